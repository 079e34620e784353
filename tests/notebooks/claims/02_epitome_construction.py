# ruff: noqa: F821
assert share > 0.8
printed, ridged, masked = (on_square[name].history[-1].psnr for name in readings)
assert printed < ridged < masked < on_square["default"].history[-1].psnr - 3
assert psnrs["epitome"] > max(psnrs["worst cells"] + 1.5, psnrs["bicubic"] + 10)
assert psnrs["worst cells"] - psnrs["bicubic"] > psnrs["epitome"] - psnrs["worst cells"]
assert 1.1 * files["JPEG"]["size (MB)"] < files["epitome"]["size (MB)"]
assert np.argmax(np.diff(growth["epitome"][1])) == 0
small_copy, large_copy = (epikit.factorize(truth, scale=k, fraction=0.35 - 1 / k**2) for k in (4, 2))
assert small_copy.history[-1].psnr > large_copy.history[-1].psnr + 0.3
