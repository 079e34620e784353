"""The poster's denoising table. `methods` maps names to functions of a noisy picture and its sigma."""

from collections.abc import Callable, Iterable, Mapping, Sequence
from functools import partial
from typing import Any

import numpy as np

from ..basics.atomic import PathLike
from ..basics.color import split_alpha
from ..basics.image import Array, as_image
from ..basics.metrics import psnr
from ..denoising.denoise import denoise
from .data import Rows, stills

Method = Callable[[Array, float], Array]

SIGMAS = (10, 15, 20, 25, 50)  # in grey levels
CROP = 128
FIVE = ("house", "peppers", "lena", "barbara", "boat")
# Mean PSNR at SIGMAS, as printed on the poster of Benoît et al.
POSTER = {
    "IE": (34.83, 32.95, 31.55, 30.41, 26.57),
    "E": (34.67, 32.79, 31.41, 30.29, 26.52),
    "ISD": (34.71, 32.84, 31.36, 29.99, 25.91),
    "Epit": (28.83, 28.92, 28.55, 28.12, 25.21),
    "K-SVD": (34.76, 32.87, 31.52, 30.42, 26.66),
    "BM3D": (35.24, 33.43, 32.15, 31.15, 27.69),
    "LSSC": (35.32, 33.50, 32.18, 31.11, 27.87),
}


def poster_methods() -> dict[str, Method]:
    """Those of the poster's columns that the package builds."""
    from .. import baselines

    return {
        "IE": partial(denoise, method="paper"),
        "E": partial(denoise, method="paper", n_epitomes=1),
        "ISD": baselines.isd_denoise,
        "Epit": baselines.jojic_denoise,
        "K-SVD": baselines.ksvd_denoise,
    }


def poster_pictures(data_dir: PathLike | None = None) -> list[Array]:
    """The poster's five pictures; or, without a folder, crops of two bundled photos."""
    if data_dir:
        return list(stills(data_dir, FIVE).values())
    return [photo[96:, 192:][:CROP, :CROP] for photo in stills(None, ("camera", "astronaut")).values()]


def by_sigma(pictures: Iterable[Array], methods: Mapping[str, Method], sigmas: Sequence[float]) -> Rows:
    """A row for each method: its mean PSNR over the pictures at each sigma, and the mean of those."""
    cleans = list(pictures)

    def score(method: Method, sigma: float) -> float:
        estimates = (method(add_noise(clean, sigma), sigma / 255).clip(0, 1) for clean in cleans)
        return float(np.mean(list(map(psnr, cleans, estimates))))

    return [row(name, {sigma: score(method, sigma) for sigma in sigmas}) for name, method in methods.items()]


def row(method: str, scores: Mapping[float, float]) -> dict[str, Any]:
    by_level = {f"sigma {sigma:g}": score for sigma, score in scores.items()}
    return {"method": method, **by_level, "mean": float(np.mean(list(scores.values())))}


def add_noise(image: Array, sigma: float, seed: int = 0) -> Array:
    """The picture with Gaussian noise of `sigma` grey levels in its colours, unclipped. Alpha is kept."""
    noisy = as_image(image).copy()
    colors, _ = split_alpha(noisy)
    colors += sigma / 255 * np.random.default_rng(seed).standard_normal(colors.shape)
    return noisy
