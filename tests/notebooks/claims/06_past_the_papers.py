# ruff: noqa: F821
assert sum(row["our gain (dB)"] > 2 for row in by_damage.values()) >= 3
assert all(row["our gain on fur (dB)"] < 1 for row in by_damage.values())
assert by_damage["16x16 holes"]["our gain on fur (dB)"] < 0
assert 0.7 < detail_energy(fills["copied"], wide) / detail_energy(wall, wide) < 1.3
assert 0.15 < missing.mean() < 0.25
leads = [row["denoise_video"] - row["frame by frame"] for row in by_motion.values()]
assert leads[0] > 1.3 and leads[-1] < 0.3
still = by_motion["gravel, 0 pixels a frame"]
assert abs(still["mean of the frames"] - still["with noise added"] - 7) < 0.3
assert still["denoise_video"] > still["mean of the frames"]
assert 1.5 < by_method["spline, in phase"]["scale 1.5"] - by_method["spline, out of phase"]["scale 1.5"] < 2.5
assert all(by_method["epitome"][scale] > by_method["back-projection"][scale] + 1 for scale in by_scale)
unshared, *shared = (row["denoised (dB)"] for row in by_map.values())
assert unshared + 2 < min(shared) and np.ptp(shared) < 0.6
