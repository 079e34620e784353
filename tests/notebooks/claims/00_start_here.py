# ruff: noqa: F821
assert scores[1] > scores[0] + 5
assert scores[3] > scores[2] + 7
assert epikit.psnr(grey, epikit.denoise(noisy, 25 / 255)) > scores[3] - 0.15  # the second step alone
