# ruff: noqa: F821
assert 3.5 < psnrs["neighbor embedding"] - psnrs["bicubic"] < 4
assert (np.diff([left["objective"] for left in by_count.values()]) < 0).all()
assert by_count[5]["error at full resolution"] > by_count[4]["error at full resolution"]
assert final["2x2"]["as printed (dB)"] < psnrs["bicubic"] - 3
assert gains["astronaut"]["this notebook"] < 0 < gains["astronaut"]["epikit.upscale"]
assert [name for name, row in gains.items() if row["this notebook"] > row["epikit.upscale"]] == ["brick"]
