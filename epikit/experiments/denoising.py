"""The poster's denoising table and its extensions, as rows for `markdown`.

Each experiment takes `data_dir`, a folder with the papers' pictures and clips. Without one it runs on small
crops of the bundled samples. `methods` maps names to functions of a noisy picture and its sigma.
"""

from collections.abc import Callable, Iterable, Mapping, Sequence
from functools import partial
from typing import Any

import numpy as np

from .. import samples
from ..basics.atomic import PathLike
from ..basics.color import split_alpha
from ..basics.image import Array, as_image, quantize
from ..basics.metrics import psnr
from ..denoising.denoise import denoise
from ..denoising.estimate import estimate_sigma
from ..denoising.video import denoise_video
from ..sparse.epitome import Round, SparseEpitome
from ..sparse.learn import learn_epitome
from ..sparse.phi import Epitomes, Flat, Phi
from .data import clips, stills

Method = Callable[[Array, float], Array]
Rows = list[dict[str, Any]]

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
DEFAULT: Mapping[str, Method] = {"default": denoise}


def poster_methods() -> dict[str, Method]:
    """The default, and those of the poster's columns that the package builds."""
    from .. import baselines

    return {
        **DEFAULT,
        "IE": partial(denoise, method="paper"),
        "E": partial(denoise, method="paper", n_epitomes=1),
        "ISD": baselines.isd_denoise,
        "Epit": baselines.jojic_denoise,
        "K-SVD": baselines.ksvd_denoise,
    }


def poster_table(
    data_dir: PathLike | None = None,
    methods: Mapping[str, Method] | None = None,
    sigmas: Sequence[int] = SIGMAS,
) -> Rows:
    """Mean PSNR of each method at each sigma. On the poster's own pictures, its figures follow ours."""
    rows = []
    for row in by_sigma(_pictures(data_dir).values(), methods or poster_methods(), sigmas):
        rows.append(row)
        if data_dir and row["method"] in POSTER and set(sigmas) <= set(SIGMAS):
            rows.append(published(row["method"], sigmas))
    return rows


def published(method: str, sigmas: Sequence[int] = SIGMAS) -> dict[str, Any]:
    """One of the poster's columns, as a row like those of `poster_table`."""
    return _row(f"{method}, quoted", sigmas, [POSTER[method][SIGMAS.index(sigma)] for sigma in sigmas])


def ablation(data_dir: PathLike | None = None, sigmas: Sequence[int] = (10, 25, 50)) -> Rows:
    """What the epitome contributes: other dictionaries in its place, before and after the grouped ridge.

    Both learned ones have 2880 parameters, as the default's epitomes do, and come from the same learner.
    """

    def learned(phi: Phi) -> Callable[[Array, float], SparseEpitome]:
        return lambda noisy, sigma: learn_epitome(noisy, phi=phi, penalty=4.5 * sigma)

    def run(make: Callable[[Array, float], SparseEpitome], method: str, noisy: Array, sigma: float) -> Array:
        return denoise(noisy, sigma, method=method, epitome=make(noisy, sigma))

    dictionaries = {
        "20 epitomes of 12x12": learned(Epitomes(20, 12)),
        "flat, 45 atoms": learned(Flat(45)),
        "fixed DCT, 256 atoms": lambda noisy, sigma: _dct(),
    }
    methods = {
        f"{name}: {stage}": partial(run, make, method)
        for stage, method in (("sparse coding alone", "paper"), ("then grouped ridge", "grouped"))
        for name, make in dictionaries.items()
    }
    return by_sigma(_pictures(data_dir).values(), {**methods, **DEFAULT}, sigmas)


def kept_aside(
    data_dir: PathLike | None = None, methods: Mapping[str, Method] = DEFAULT, sigma: int = 25
) -> Rows:
    """PSNR on each grey photo that no setting was tuned on."""
    pictures = _cropped(stills(None, ("chelsea", "coffee", "rocket", "text", "grass")), data_dir)
    if data_dir:
        pictures |= stills(data_dir, ("cameraman", "couple", "man"))
    return by_picture(pictures, methods, sigma)


def color(data_dir: PathLike | None = None, methods: Mapping[str, Method] = DEFAULT, sigma: int = 25) -> Rows:
    """PSNR on each colour photo that no setting was tuned on."""
    pictures = {name: samples.image(name) for name in ("chelsea", "coffee", "rocket")}
    return by_picture(_cropped(pictures, data_dir), methods, sigma)


def drawn(methods: Mapping[str, Method] = DEFAULT, sigma: int = 25) -> Rows:
    """PSNR on drawn patterns, which no setting was tuned on."""
    down, across = np.mgrid[:CROP, :CROP]
    pictures = {
        "ramp": (down + across) / (2 * CROP - 2),
        "checkerboard": (down // 8 + across // 8) % 2 * 1.0,
        "flat": np.full((CROP, CROP), 0.5),
    }
    return by_picture(pictures, methods, sigma)


def blind(data_dir: PathLike | None = None, sigmas: Sequence[int] = (10, 25, 50)) -> Rows:
    """What it costs to estimate sigma, also once the noisy picture is clipped and rounded to 8 bits."""
    methods: dict[str, Method] = {
        "sigma given": denoise,
        "sigma estimated": lambda noisy, sigma: denoise(noisy),
        "8-bit file, sigma given": lambda noisy, sigma: denoise(quantize(noisy, np.uint8), sigma),
        "8-bit file, sigma estimated": lambda noisy, sigma: denoise(quantize(noisy, np.uint8)),
    }
    pictures = _pictures(data_dir).values()
    found = [
        np.mean([255 * estimate_sigma(add_noise(clean, sigma)) for clean in pictures]) for sigma in sigmas
    ]
    estimates = {"method": "(mean estimate of sigma)", **dict(zip(map(str, sigmas), found))}
    return [*by_sigma(pictures, methods, sigmas), estimates]


def video(data_dir: PathLike | None = None, methods: Mapping[str, Method] = DEFAULT, sigma: int = 25) -> Rows:
    """Mean PSNR of the frames of each clip: `denoise_video`, and `methods` frame by frame."""
    shots = {name: np.stack(frames) for name, frames in clips(None, ["realshort"], 5).items()}
    if data_dir:
        shots = {
            name: np.stack(frames) for name, frames in clips(data_dir, ("foreman", "city")).items()
        } | shots
    else:
        shots = {name: np.stack([_crop(frame) for frame in frames]) for name, frames in shots.items()}
    runs: dict[str, Callable[[Array], Iterable[Array]]] = {
        "denoise_video": partial(denoise_video, sigma=sigma / 255)
    }
    for name, method in methods.items():
        runs[f"{name}, frame by frame"] = partial(_each_frame, method, sigma / 255)
    rows = []
    for name, run in runs.items():
        row: dict[str, Any] = {"method": name}
        for clip, frames in shots.items():
            cleaned = run(_with_noise(frames / 255, sigma))
            row[clip] = np.mean([_score(*pair) for pair in zip(frames, cleaned, strict=True)])
        rows.append(row)
    return rows


def by_sigma(pictures: Iterable[Array], methods: Mapping[str, Method], sigmas: Sequence[int]) -> Rows:
    """A row for each method: its mean PSNR over the pictures at each sigma."""
    cleans = list(pictures)
    return [
        _row(name, sigmas, [np.mean([_trial(method, clean, sigma) for clean in cleans]) for sigma in sigmas])
        for name, method in methods.items()
    ]


def by_picture(pictures: Mapping[str, Array], methods: Mapping[str, Method], sigma: int) -> Rows:
    """A row for each method: its PSNR on each picture."""
    return [
        _row(name, pictures, [_trial(method, clean, sigma) for clean in pictures.values()])
        for name, method in methods.items()
    ]


def add_noise(image: Array, sigma: float, seed: int = 0) -> Array:
    """The picture with Gaussian noise of `sigma` grey levels in its colours, unclipped. Alpha is kept."""
    noisy = as_image(image).copy()
    colors, _ = split_alpha(noisy)
    colors += sigma / 255 * np.random.default_rng(seed).standard_normal(colors.shape)
    return noisy


def _with_noise(pixels: Array, sigma: float) -> Array:
    return (pixels + sigma / 255 * np.random.default_rng(0).standard_normal(pixels.shape)).astype(np.float32)


def _trial(method: Method, clean: Array, sigma: int) -> float:
    return _score(clean, method(add_noise(clean, sigma), sigma / 255))


def _score(clean: Array, estimate: Array) -> float:
    return psnr(clean, estimate.clip(0, 1))


def _each_frame(method: Method, sigma: float, frames: Array) -> list[Array]:
    return [method(frame, sigma) for frame in frames]


def _row(method: str, columns: Iterable[Any], figures: Sequence[Any]) -> dict[str, Any]:
    return {
        "method": method,
        **dict(zip(map(str, columns), map(float, figures))),
        "mean": float(np.mean(figures)),
    }


def _pictures(data_dir: PathLike | None) -> dict[str, Array]:
    return _cropped(stills(data_dir, FIVE if data_dir else ("camera", "astronaut")), data_dir)


def _cropped(pictures: dict[str, Array], data_dir: PathLike | None) -> dict[str, Array]:
    return pictures if data_dir else {name: _crop(picture) for name, picture in pictures.items()}


def _crop(picture: Array) -> Array:
    top, left = (picture.shape[0] - CROP) // 4, (picture.shape[1] - CROP) // 2
    return picture[top : top + CROP, left : left + CROP]


def _dct() -> SparseEpitome:
    """The overcomplete DCT of Elad and Aharon, in the place of a learned epitome."""
    waves = np.cos(np.outer(range(16), range(8)) * np.pi / 16)
    waves[1:] -= waves[1:].mean(axis=1, keepdims=True)
    atoms = np.kron(waves, waves).astype(np.float32)
    return SparseEpitome(atoms, (Round(0.0, atoms.reshape(-1, 8, 8)),), 0.0, "DCT")
