# ruff: noqa: F821
assert scores[1] > scores[0] + 5
assert scores[3] > scores[2] + 7
