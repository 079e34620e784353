"""Removing blotches that are wider than a patch, by denoising at half the size too."""

from collections.abc import Callable

import numpy as np
from scipy import fft

from ..basics.image import Array

COARSE = 0.8  # the level of noise that the half-size pass is told
FADE = 0.9  # its share at the lowest frequency, from where it fades out to none at its highest


def at_two_scales(remove: Callable[[Array], Array], planes: Array) -> Array:
    """`remove(planes)`, with its low frequencies taken from a pass at half the size (Facciolo et al. 2017).

    The half-size copy is the low quarter of the orthonormal DCT, which keeps white noise white, at its level.
    """
    height, width = (side // 2 for side in planes.shape[2:])
    low = np.s_[..., :height, :width]
    half = fft.idctn(_dct(planes)[low], axes=(2, 3), norm="ortho")
    coarse, fine = COARSE * _dct(remove(half / COARSE)), _dct(remove(planes))
    radius = np.hypot(np.arange(height)[:, None] / height, np.arange(width) / width)
    fine[low] += (FADE * (1 - radius / 1.15)).clip(0).astype(np.float32) * (coarse - fine[low])
    return np.asarray(fft.idctn(fine, axes=(2, 3), norm="ortho", overwrite_x=True))


def _dct(planes: Array) -> Array:
    return np.asarray(fft.dctn(planes, axes=(2, 3), norm="ortho"))
