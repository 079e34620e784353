# ruff: noqa: F821
def scores_of(rows, column="PSNR (dB)"):
    return [row[column] for row in rows.values() if column in row]


assert library.history[1].objective < after < before
assert np.diff(objectives).max() <= 1e-3 * objectives[0]
assert psnrs["the poster"] > epikit.psnr(clean, noisy) + 6
assert psnrs["non-local means"] + 0.3 < psnrs["the poster"] < psnrs["default"] - 0.7
assert np.ptp(scores_of(by_start)) < 0.2
assert np.argmax(scores_of(by_size)) in (1, 2)
assert 0.1 < scores_of(by_number)[-1] - scores_of(by_number)[0] < 0.6
assert by_sigma["default"]["measured"] > psnrs["default"] - 0.2
_, by_poster, by_default = (epikit.psnr(scene, picture) for picture in on_camera.values())
assert by_default > by_poster
shared_atoms, few_atoms, many_atoms, cosines = scores_of(by_dictionary, "the poster (dB)")
assert max(few_atoms, cosines) < shared_atoms < many_atoms
assert max(scores_of(by_dictionary, "default (dB)")) < psnrs["default"] + 0.1
assert scores[1] - scores[0] > psnrs["default"] - epikit.psnr(clean, noisy)
