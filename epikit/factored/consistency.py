"""Making an estimate agree with all that is known: the stored pixels, and the low-resolution image.

With D the reduction and M the diagonal mask of unstored pixels, the likeliest correction is
M D' (D M D' + s I)^-1 (low - D x). Alternating paste and back-projection crawls toward that;
a few steps of conjugate gradients reach it, and so recover pixels beside the stored ones.
"""

import functools
from typing import NamedTuple

import numpy as np

from .._kernels.jit import kernel
from ..basics.banded import Banded, apply, multiply
from ..basics.image import Array
from ..basics.parallel import even_spans
from ..basics.resample import Grid, reduction_matrix

SLACK = 0.012  # s over the diagonal of D D': the low image is rounded, so it is not to be met exactly
STEPS = 4
BAND = 176  # rows that a thread takes at a time
MARGIN = 4  # low rows past which a band no longer feels its neighbour


class Band(NamedTuple):
    """The equations of some low rows, which touch the picture's `rows` and are trusted in `core`."""

    low_rows: slice
    rows: slice
    core: slice
    reduce: tuple[Banded, Banded]
    adjoint: tuple[Banded, Banded]
    squares: tuple[Banded, Banded]
    slack: float


@functools.lru_cache(8)
def bands(grid: Grid) -> list[Band]:
    down, across = (reduction_matrix(side, grid.scale) for side in grid.shape)
    wide = [Banded.of(matrix) for matrix in (across, across.T, across.power(2))]
    result = []
    for core in even_spans(grid.shape[0], BAND):
        low_rows = slice(max(core.start // grid.scale - MARGIN, 0), core.stop // grid.scale + 1 + MARGIN)
        touched = down[low_rows].indices
        rows = slice(min(int(touched.min()), core.start), max(int(touched.max()) + 1, core.stop))
        part = down[low_rows, rows]
        reduce, adjoint, squares = zip(map(Banded.of, (part, part.T, part.power(2))), wide)
        result.append(Band(low_rows, rows, core, reduce, adjoint, squares, SLACK / float(grid.scale) ** 2))
    return result


class Constraints:
    """What is known of one band. `stored` counts only where `mask` is set; planes are CxHxW."""

    def __init__(self, band: Band, low: Array, mask: Array, stored: Array) -> None:
        self.band, self.low, self.stored = band, low[:, band.low_rows], stored[:, band.rows]
        self.free = ~mask[band.rows]
        self.inverse_diagonal = 1 / (apply(self.free[None], *band.squares)[0] + band.slack)

    def enforce(self, planes: Array) -> Array:
        """Correct the band's `rows` in place, and return its `core`."""
        band = self.band
        for plane, low, stored in zip(planes, self.low, self.stored):
            known = low, stored, self.free, self.inverse_diagonal
            _correct(plane, *known, band.reduce, band.adjoint, np.float32(band.slack))
        return planes[:, band.core.start - band.rows.start : band.core.stop - band.rows.start]


@kernel
def _correct(
    plane: Array,
    low: Array,
    stored: Array,
    free: Array,
    inverse_diagonal: Array,
    reduce: tuple[Banded, Banded],
    adjoint: tuple[Banded, Banded],
    slack: np.float32,
) -> None:
    (height, width), (rows, columns) = plane.shape, low.shape
    change, image = np.empty((height, width), np.float32), np.empty((rows, columns), np.float32)
    residual, direction = np.empty((rows, columns), np.float32), np.empty((rows, columns), np.float32)
    for y in range(height):
        for x in range(width):
            guess, exact = plane[y, x], stored[y, x]
            plane[y, x] = guess if free[y, x] else exact
    multiply(plane, reduce[0], reduce[1], image)
    size = np.float32(0)
    for y in range(rows):
        for x in range(columns):
            gap = low[y, x] - image[y, x]
            # Black and white in the low image may stand for an overshoot that was clipped.
            clipped = ((low[y, x] == 0) & (gap > 0)) | ((low[y, x] == 1) & (gap < 0))
            residual[y, x] = np.float32(0) if clipped else gap
            direction[y, x] = inverse_diagonal[y, x] * residual[y, x]
            size += direction[y, x] * residual[y, x]
    for _ in range(STEPS):
        if size < 1e-25:
            break
        multiply(direction, adjoint[0], adjoint[1], change)
        for y in range(height):
            for x in range(width):
                change[y, x] *= np.float32(free[y, x])
        multiply(change, reduce[0], reduce[1], image)
        curvature = smaller = np.float32(0)
        for y in range(rows):
            for x in range(columns):
                image[y, x] += slack * direction[y, x]
                curvature += direction[y, x] * image[y, x]
        step = size / curvature
        for y in range(height):
            for x in range(width):
                plane[y, x] += step * change[y, x]
        for y in range(rows):
            for x in range(columns):
                residual[y, x] -= step * image[y, x]
                smaller += inverse_diagonal[y, x] * residual[y, x] * residual[y, x]
        for y in range(rows):
            for x in range(columns):
                direction[y, x] = inverse_diagonal[y, x] * residual[y, x] + smaller / size * direction[y, x]
        size = smaller
