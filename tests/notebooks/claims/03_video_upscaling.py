# ruff: noqa: F821
assert mean["paper, as printed"] < -3 and abs(mean["paper, with ridge"]) < 1
assert mean["epikit's default"] > 4
assert later["epitome"][0] > later["epitome"][1] > 4 > later["epitome"][-1]
assert abs(drift["epitome"]["frame 1"] - drift["optical flow"]["frame 1"]) < 1
assert drift["epitome"]["last frame"] > drift["optical flow"]["last frame"] + 0.3
assert each.starts == (0, 6)
assert trusts[5].share > 0.7 > 0.2 > trusts[6].share
assert min(across_cut["the first epitome only"]) > 0
assert between.mean() > drift["epitome"]["mean"]
