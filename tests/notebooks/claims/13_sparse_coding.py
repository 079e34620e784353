# ruff: noqa: F821
assert gaps["FISTA"][40] < gaps["ISTA"][40] / 10
sparse = both(4, 0.3)
assert 3 < sparse["lasso"].count_nonzero() / len(patches) < 5
assert rebuilt(sparse["lasso"]).std() < rebuilt(sparse["OMP"]).std()
assert greedy[2] != 0
