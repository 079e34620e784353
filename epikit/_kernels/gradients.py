"""The conjugate gradients behind `factored.consistency.make_consistent`."""

from typing import Any

import numpy as np

from .jit import Array, exact, inlined
from .lanes import LANES, load, splat, total
from .separable import multiply


@exact
def correct(
    plane: Array,
    low: Array,
    noise: np.float32,
    clipped: bool,
    doubt: Array,
    diagonal: Array,
    reduce: Any,
    adjoint: Any,
    slack: np.float32,
    share: np.float32,
    steps: int,
) -> None:
    """plane += V D' (D V D' + s I)^-1 (low - D plane), where V is `doubt` and D V D' has this `diagonal`.

    s is `slack`, plus a `share` of the ratio of the variance of rounding, `noise`, to that of the errors.
    """
    change, image = np.empty_like(plane), np.empty_like(low)
    residual, scaled, direction = np.empty_like(low), np.empty_like(low), np.zeros_like(low)
    multiply(plane, reduce[0], reduce[1], image)
    for y in range(low.shape[0]):
        for x in range(low.shape[1]):
            gap = low[y, x] - image[y, x]
            beyond = ((low[y, x] == 0) & (gap > 0)) | ((low[y, x] == 1) & (gap < 0))
            residual[y, x] = np.float32(0) if clipped & beyond else gap
    # The gaps' energy, less that of rounding, says how wrong the free pixels are.
    image[:] = 1
    wrong = max(_dot(residual, residual) - noise * np.float32(low.size), np.float32(1e-30))
    slack += min(noise * share * _dot(diagonal, image) / wrong, np.float32(1e3))
    inverse_diagonal = np.float32(1) / (diagonal + slack)
    before = np.float32(np.inf)
    for _ in range(steps):
        _product(inverse_diagonal, residual, scaled)
        size = _dot(scaled, residual)
        if size < 1e-25:
            break
        _sum(scaled, size / before, direction, direction)
        multiply(direction, adjoint[0], adjoint[1], change)
        _product(doubt, change, change)
        multiply(change, reduce[0], reduce[1], image)
        _sum(image, slack, direction, image)
        step, before = size / _dot(direction, image), size
        _sum(plane, step, change, plane)
        _sum(residual, -step, image, residual)


@inlined
def _product(a: Array, b: Array, out: Array) -> None:
    for y in range(a.shape[0]):
        for x in range(a.shape[1]):
            out[y, x] = a[y, x] * b[y, x]


@inlined
def _sum(a: Array, factor: np.float32, b: Array, out: Array) -> None:
    for y in range(a.shape[0]):
        for x in range(a.shape[1]):
            out[y, x] = a[y, x] + factor * b[y, x]


@inlined
def _dot(a: Array, b: Array) -> np.float32:
    """Added up in one fixed order."""
    sums, whole = splat(0), a.size - a.size % LANES
    for at in range(0, whole, LANES):
        sums += load(a, at) * load(b, at)
    result = total(sums)
    for at in range(whole, a.size):
        result += a.flat[at] * b.flat[at]
    return result
