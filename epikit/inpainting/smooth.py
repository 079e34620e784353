"""Smooth surfaces: through known pixels, and with known slopes."""

from typing import Any

import numpy as np
from scipy import fft, ndimage

from ..basics.image import Array


def smooth_fill(plane: Array, trust: Array, slopes: bool = True) -> Array:
    """Pixels of little trust, from 0 to 1, relaxed towards their neighbours: at half the size, then here.

    With `slopes`, a slope at the rim carries on into a hole. Without, the fill stays in the range of the rim.
    """
    if plane.size == 1 or trust.min() == 1:
        return plane.copy()
    trust = trust.astype(np.float32)
    weights, sums = halved(trust), halved(trust * plane)
    coarse = smooth_fill(sums / np.where(weights, weights, 1), np.minimum(4 * weights, 1), slopes)
    filled = coarse.repeat(2, axis=0).repeat(2, axis=1)[: len(plane), : plane.shape[1]]
    for _ in range(5 if slopes else 2):
        blurred = ndimage.uniform_filter(filled, 3)
        if slopes:
            blurred += blurred - ndimage.uniform_filter(blurred, 3)
        filled = np.where(trust == 1, plane, blurred + trust * (plane - blurred))
    return filled


def likely_range(planes: Array, trust: Array, deviations: float) -> Array:
    """The least and the most to expect at each pixel, from the mean and spread of trusted ones near it."""
    moments = ndimage.uniform_filter(trust * np.concatenate([planes, planes**2]), 5, axes=(1, 2))
    moments /= ndimage.uniform_filter(trust, 5) + 1e-6
    mean, square = np.split(np.stack([smooth_fill(moment, trust, slopes=False) for moment in moments]), 2)
    spread = deviations * np.sqrt((square - mean**2).clip(0))
    return np.stack([mean - spread, mean + spread])


def integrated(down: Array, across: Array) -> Array:
    """The planes of mean zero whose differences to the next row and column are nearest to these.

    This is Poisson's equation, which the cosine transform solves. The last difference each way is ignored.
    """
    height, width = down.shape[-2:]
    zero = np.float32(0)
    divergence = np.diff(down[..., :-1, :], axis=-2, prepend=zero, append=zero)
    divergence += np.diff(across[..., :-1], axis=-1, prepend=zero, append=zero)
    rows, columns = (
        -4 * np.sin(np.pi / 2 * np.arange(n, dtype=np.float32) / n) ** 2 for n in (height, width)
    )
    eigenvalues = rows[:, None] + columns
    eigenvalues[0, 0] = np.inf
    return fft.idctn(fft.dctn(divergence, axes=(-2, -1)) / eigenvalues, axes=(-2, -1))


def halved(planes: Array, mode: Any = "constant") -> Array:
    """The means of 2x2 blocks in the last two axes. An odd side is padded in NumPy's `mode`."""
    odd = [(0, 0)] * (planes.ndim - 2) + [(0, side % 2) for side in planes.shape[-2:]]
    even = np.pad(planes, odd, mode) if odd[-1][1] or odd[-2][1] else planes
    return (even[..., ::2, ::2] + even[..., ::2, 1::2] + even[..., 1::2, ::2] + even[..., 1::2, 1::2]) / 4
