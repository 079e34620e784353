# ruff: noqa: F821
assert epikit.psnr(square, results["rebuilt"]) > epikit.psnr(square, results["pasted"]) + 2
assert np.allclose(w, [1, 0.5])
assert best <= found < 2 * best
assert epikit.psnr(square, ours) > epikit.psnr(square, base + detail) + 0.3
assert np.argmax(np.diff(by_round)) == 0 and by_round[8] < by_round[4] + 0.3
for worse in "patch_size=16", "max_neighbors=1", "ridge=0", "ridge=10":
    assert varied[worse] < varied["the defaults"] - 0.1
assert gains["brick"]["gain (dB)"] > gains["grass"]["gain (dB)"] + 0.5
assert gains["white noise"]["gain (dB)"] < 0.2
