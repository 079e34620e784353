"""Removing blotches that are wider than a patch, by denoising at half the size too."""

from collections.abc import Callable

import numpy as np
from scipy import fft

from ..basics.image import Array
from ..basics.parallel import in_threads, spans

COARSE = 0.8  # the level of noise that the half-size pass is told
FADE = 0.9  # its share at the lowest frequency, from where it fades out to none at its highest
LINES = 256  # in a thread's piece of a transform


def at_two_scales(remove: Callable[[Array], Array], planes: Array) -> Array:
    """`remove(planes)`, with its low frequencies taken from a pass at half the size (Facciolo et al. 2017).

    The half-size copy is the low quarter of the orthonormal DCT, which keeps white noise white, at its level.
    """
    height, width = (side // 2 for side in planes.shape[2:])
    low = np.s_[..., :height, :width]
    half = transform(transform(planes.copy(), fft.dct)[low] / COARSE, fft.idct)
    coarse, fine = COARSE * transform(remove(half), fft.dct), transform(remove(planes), fft.dct)
    radius = np.hypot(np.arange(height)[:, None] / height, np.arange(width) / width)
    fine[low] += (FADE * (1 - radius / 1.15)).clip(0).astype(np.float32) * (coarse - fine[low])
    return transform(fine, fft.idct)


def transform(pictures: Array, dct: Callable[..., Array]) -> Array:
    """`fft.dct` or `fft.idct`, orthonormal, along the last two axes. It works in place, on all threads."""

    def work(piece: tuple[Array, int]) -> None:
        lines, axis = piece
        lines[:] = dct(lines, axis=axis, norm="ortho", overwrite_x=True)

    rows, columns = (spans(side, LINES) for side in pictures.shape[-2:])
    in_threads(work, [(pictures[..., part, :], -1) for part in rows])
    in_threads(work, [(pictures[..., part], -2) for part in columns])
    return pictures
