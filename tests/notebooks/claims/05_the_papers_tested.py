# ruff: noqa: F821
whole, elected, printed = readings.values()
assert 1 < whole["rebuilt photo, dB"] - elected["rebuilt photo, dB"] < 3.5
assert abs(whole["stored, %"] - elected["stored, %"]) < 5 < printed["stored, %"] - whole["stored, %"]
assert all(row["stored, %"] < row["charts, %"] - 10 and row["file, kB"] > row["charts, kB"] for row in sizes)

means = {row["method"]: row["mean"] for row in video}
assert abs(means["paper"] - means["bicubic"]) < 0.5 and means["paper, no ridge"] < means["bicubic"] - 3
assert all(1 < means[rival] - means["paper"] < 2 for rival in ("SISR", "SPARS"))
assert turkan[-1]["verdict"] == "holds on photo; fails on clip"

*close, last = sorted(denoised, key=lambda row: -row["mean"])
assert close[0]["mean"] - close[-1]["mean"] < 0.5 and last["method"] == "Epit"
