"""Speed cases for `denoise` and `denoise_video`, beside the `bm3d` package."""

from functools import partial

import numba
import numpy as np
from inputs import picture

import epikit
from epikit.experiments.camera import photograph
from epikit.experiments.denoising import add_noise

SIGMA = 25


def bm3d_denoise(image, sigma):
    import bm3d

    profile = bm3d.BM3DProfile()
    profile.num_threads = numba.get_num_threads()
    return (bm3d.bm3d_rgb if image.ndim == 3 else bm3d.bm3d)(image, sigma, profile)


def cases():
    for size, color in ("128x128", False), ("CIF", False), ("CIF", True):
        arguments = add_noise(picture(size, color), SIGMA), SIGMA / 255
        peer = partial(bm3d_denoise, *arguments)
        yield (
            "denoise",
            f"{size} {'colour' if color else 'grey'}",
            partial(epikit.denoise, *arguments),
            "bm3d",
            peer,
        )

    for size, color in ("128x128", False), ("CIF", True), ("1080p", True):
        photo = photograph(picture(size, color), photons=100)
        label = f"{size} {'colour' if color else 'grey'}, camera"
        yield "estimate_noise", label, partial(epikit.estimate_noise, photo), "", None
        for effort in "fast", "normal":
            yield (
                f"denoise, {effort}, no sigma",
                label,
                partial(epikit.denoise, photo, effort=effort),
                "",
                None,
            )

    # Noise is drawn for the whole strip, so that no two frames share it.
    strip = add_noise(np.vstack([picture("CIF", shift=shift) for shift in range(5)]), SIGMA)
    frames = np.split(strip, 5)
    yield (
        "denoise_video",
        "5 CIF frames, grey",
        lambda: list(epikit.denoise_video(frames, SIGMA / 255)),
        "bm3d, frame by frame",
        lambda: [bm3d_denoise(frame, SIGMA / 255) for frame in frames],
    )
