# ruff: noqa: F821
assert shares[1] > 0.98
assert abs(filters["learned"] / filters["learned"].sum() - (abs(places) < 0.5) / scale).max() < 0.03
assert 8 < scores["both key frames"] - scores["bicubic"] < 10
assert 1.3 < scores["both key frames"] - scores["one key frame"] < 2.7
assert scores["one key frame"] > scores["no key frame"] + 3 > scores["bicubic"] + 3
assert epikit.psnr(wanted, larger["upscale"]) > epikit.psnr(wanted, larger["bicubic"]) + 2
assert found[0].map.min() < 0.05 < 0.9 < found[0].map.max()
assert cases["moved and out of focus"]["gain on bicubic (dB)"] > 3
assert cases["another scene"]["median of the map"] < 0.1
assert cases["fine stripes, moved"]["median of the map"] < 0.1
