# ruff: noqa: F821
import re

import numpy as np

import epikit

portrait, clip, rocket = (summary.results[0] for summary in summaries)

scene, noisy = epikit.samples.image("astronaut")[:300], epikit.read_image(portrait.source)
assert epikit.psnr(scene, epikit.read_image(portrait.file)) > epikit.psnr(scene, noisy) + 3
noise = epikit.estimate_noise(noisy)
assert noise.kind == "correlated"
shadows, highlights = np.interp([0.15, 0.8], noise.brightness[0], noise.levels[0])
assert shadows > highlights

truth, small, large = (
    list(epikit.read_video(file))[4] for file in (epikit.samples.path("realshort"), clip.source, clip.file)
)
assert epikit.psnr(truth, large) > epikit.psnr(truth, epikit.bicubic(small, 4)) + 3
assert int(re.search(r"(\d+)%", clip.note)[1]) > 60

before, after = (
    epikit.luma(epikit.read_image(file))[130:280, 440:462] for file in (rocket.source, rocket.file)
)
assert abs(np.diff(after)).mean() < abs(np.diff(before)).mean() / 3
