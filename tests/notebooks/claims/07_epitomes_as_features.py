# ruff: noqa: F821
epitomes, few_atoms, many_atoms, fourier, *pixels = (classified[method, 200] for method in methods)
assert 0.85 < accuracy == epitomes < 0.92
assert max(pixels) + 0.3 < few_atoms + 0.03 < epitomes < many_atoms
assert abs(fourier - epitomes) < 0.04
assert min(found["Fourier magnitudes", 200], found["flat, 288 atoms", 200]) > found[methods[0], 200]
assert max(cases["turned by a right angle"], cases["at half the contrast"]) < accuracy - 0.1
assert np.mean(labels == truth) > found[methods[0], 200] + 0.1
