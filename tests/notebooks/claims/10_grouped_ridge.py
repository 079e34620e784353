# ruff: noqa: F821
assert epikit.psnr(clean, results["grouped ridge"]) > epikit.psnr(clean, blurred) + 2
assert np.allclose(ridge_weights(X, 0.5), [[0.4, 0, -0.4], [0, 0, 0], [-0.4, 0, 0.4]])
assert epikit.psnr(clean, ours) > epikit.psnr(clean, blurred) + 1
assert rows[5]["PSNR (dB)"] > rows[0]["PSNR (dB)"] + 0.7
assert epikit.psnr(clean, one_round(noisy, clean, variance)) > epikit.psnr(clean, results["grouped ridge"])
assert np.mean(scores["as a video"]) > np.mean(scores["frame by frame"]) + 1.5
assert changes["windows apart"][15] > 3 * changes["overlapping"].max()
assert gains["brick"] > 3 * gains["grass"]
