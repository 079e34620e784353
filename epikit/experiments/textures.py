"""Epitome codes as texture features, as rows for `markdown`.

Classifiers learn on the left half of each texture and are tested on the right half. `textures` maps names
to grey pictures; without it the bundled ones serve.
"""

import itertools
import math
import os
from collections.abc import Iterable, Mapping, Sequence
from glob import glob
from typing import Any

import numpy as np
from numpy.lib.stride_tricks import sliding_window_view
from sklearn.linear_model import LogisticRegression
from sklearn.pipeline import Pipeline, make_pipeline
from sklearn.preprocessing import FunctionTransformer, StandardScaler
from sklearn.svm import SVC

from ..basics.color import luma
from ..basics.image import Array, as_image
from ..basics.parallel import progress, spans
from ..basics.resample import downscale
from ..files.images import read_image
from ..sparse.features import EpitomeFeatures
from ..sparse.phi import Epitomes, Flat
from ..sparse.sliding import sample
from .data import stills

WINDOW = 24
STEP = 4  # pixels between the windows that a segmentation labels
TILE = 160  # windows along each side of a piece: all those of a large photo would take gigabytes


def bundled(names: Iterable[str] = ("brick", "gravel", "grass")) -> dict[str, Array]:
    """Two textures from each photo: as it is, and at half the size."""
    photos = stills(None, names)
    return photos | {f"small {name}": downscale(photo) for name, photo in photos.items()}


def read(pattern: str) -> dict[str, Array]:
    """The files that match a pattern such as "textures/*.png", in grey, by name."""
    files = sorted(glob(os.path.expanduser(pattern)))
    if len(files) < 2:
        raise ValueError(f"{pattern} must match at least two pictures, and it matches {len(files)}")
    folder = os.path.commonpath(files)
    names = [os.path.relpath(file, folder) for file in files]
    return {
        name: luma(as_image(read_image(file), name, min_size=2 * WINDOW)) for name, file in zip(names, files)
    }


def halves(textures: Mapping[str, Array]) -> tuple[list[Array], list[Array]]:
    """The left and the right halves, all with one mean and contrast, so that neither gives a class away."""
    pairs = [np.array_split(luma(texture), 2, axis=1) for texture in textures.values()]
    left, right = ([_standard(half) for half in side] for side in zip(*pairs))
    return left, right


def _standard(grey: Array) -> Array:
    """A flat picture has no contrast to scale, and stays flat."""
    return 0.5 + 0.15 * (grey - grey.mean()) / (grey.std() if np.ptp(grey) else np.float32(np.inf))


def windows(pictures: Sequence[Array], count: int, seed: int = 0) -> tuple[Array, Array]:
    """`count` random windows of each picture as rows, and the number of the picture that each is from."""
    rng = np.random.default_rng(seed)
    rows = [sample([picture], WINDOW, count, rng) for picture in pictures]
    return np.vstack(rows), np.repeat(np.arange(len(rows)), [len(part) for part in rows])


def pipelines(seed: int = 0) -> dict[str, Pipeline]:
    """The classifiers to compare. One flat dictionary has the epitomes' 800 pixels, one their 288 atoms."""

    def linear(features: Any) -> Pipeline:
        return make_pipeline(
            features, FunctionTransformer(np.sqrt), StandardScaler(), LogisticRegression(C=0.1, max_iter=1000)
        )

    return {
        "8 epitomes of 10x10": linear(EpitomeFeatures(Epitomes(8, 10, 5), random_state=seed)),
        "flat, 32 atoms": linear(EpitomeFeatures(Flat(32, 5), random_state=seed)),
        "flat, 288 atoms": linear(EpitomeFeatures(Flat(288, 5), random_state=seed)),
        "Fourier magnitudes": linear(FunctionTransformer(_spectra)),
        "raw pixels, linear": make_pipeline(StandardScaler(), LogisticRegression(C=0.001, max_iter=1000)),
        "raw pixels, RBF SVM": make_pipeline(SVC(C=10)),
    }


def mosaic(pictures: Sequence[Array], side: int = 128) -> tuple[Array, Array]:
    """A square with a wedge of each picture, and the number of the picture at each pixel."""
    y, x = np.mgrid[:side, :side] - (side - 1) / 2
    labels = (np.arctan2(y, x) / (2 * np.pi) % 1 * len(pictures)).astype(int)
    crops = [np.pad(picture, (0, side), "symmetric")[:side, :side] for picture in pictures]
    return np.take_along_axis(np.array(crops), labels[None], axis=0)[0], labels


def segment(classifier: Pipeline, picture: Array) -> Array:
    """Each pixel's label, from the window round its block of STEP x STEP pixels."""
    padded = np.pad(picture, ((WINDOW - STEP) // 2, (WINDOW + STEP) // 2 - 1), "symmetric")
    labels = np.empty([math.ceil(side / STEP) for side in picture.shape], int)
    tiles = list(itertools.product(*(spans(side, TILE) for side in labels.shape)))
    for tile in progress(tiles, "segmenting", len(tiles)):
        piece = padded[tuple(slice(STEP * span.start, STEP * (span.stop - 1) + WINDOW) for span in tile)]
        if isinstance(classifier[0], EpitomeFeatures):  # overlapping windows share their patches' codes
            grid, rest = classifier[0].transform_windows(piece, step=STEP), classifier[1:]
        else:
            grid, rest = sliding_window_view(piece, (WINDOW, WINDOW))[::STEP, ::STEP], classifier
        labels[tile] = rest.predict(grid.reshape(labels[tile].size, -1)).reshape(grid.shape[:2])
    return labels.repeat(STEP, axis=0).repeat(STEP, axis=1)[: picture.shape[0], : picture.shape[1]]


def accuracies(
    textures: Mapping[str, Array] | None = None, counts: Sequence[int] = (20, 200), repeats: int = 1
) -> list[dict[str, Any]]:
    """The percentage of right labels after training on each count of windows a class, meaned over seeds."""
    left, right = halves(textures or bundled())
    (tests, truth), (picture, regions) = windows(right, 300), mosaic(right)
    rows: dict[str, dict[str, float]] = {name: {} for name in pipelines()}
    for count in counts:
        for seed in range(repeats):
            for name, classifier in pipelines(seed).items():
                classifier.fit(*windows(left, count, seed))
                hits = {
                    "classify": classifier.predict(tests) == truth,
                    "segment": segment(classifier, picture) == regions,
                }
                for task, hit in hits.items():
                    key = f"{task}, {count}"
                    rows[name][key] = rows[name].get(key, 0) + 100 * hit.mean() / repeats
    return [{"features": name, **row} for name, row in rows.items()]


def _spectra(rows: Array) -> Array:
    taper = np.outer(*[np.hanning(WINDOW + 2)[1:-1]] * 2)
    squares = (rows - rows.mean(axis=1, keepdims=True)).reshape(-1, WINDOW, WINDOW)
    return abs(np.fft.rfft2(squares * taper)).reshape(len(rows), -1)
