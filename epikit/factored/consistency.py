"""Making an estimate agree with all that is known: the stored pixels, and the low-resolution image."""

import functools
from typing import NamedTuple

import numpy as np

from .._kernels.gradients import correct
from ..basics.banded import Banded, apply
from ..basics.color import has_alpha, to_planes
from ..basics.image import Array, depth_of
from ..basics.parallel import even_spans
from ..basics.resample import Grid, reduction_matrix

SLACK = 0.012  # the least s, over the diagonal of D D'
ROUNDING = 0.2  # the share of the low image's rounding that a correction allows for; a rebuild makes many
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
    slack: np.float32


@functools.lru_cache(8)
def bands(grid: Grid) -> list[Band]:
    down, across = (reduction_matrix(side, grid.scale) for side in grid.shape)
    wide = [Banded.of(matrix) for matrix in (across, across.T, across * across)]
    slack, result = np.float32(SLACK / grid.scale**2), []
    for core in even_spans(grid.shape[0], BAND):
        low_rows = slice(max(core.start // grid.scale - MARGIN, 0), core.stop // grid.scale + 1 + MARGIN)
        touched = down[low_rows].indices
        rows = slice(min(int(touched.min()), core.start), max(int(touched.max()) + 1, core.stop))
        part = down[low_rows, rows]
        reduce, adjoint, squares = zip(map(Banded.of, (part, part.T, part * part)), wide)
        result.append(Band(low_rows, rows, core, reduce, adjoint, squares, slack))
    return result


class Low(NamedTuple):
    """The planes of a low image, and what rounding and clipping have done to them."""

    planes: Array
    noise: np.float32  # the variance of rounding
    clipped: bool  # whether black and white may stand for an overshoot that was cut

    @classmethod
    def of(cls, image: Array) -> "Low":
        level = 1 / 255 if depth_of(image) == np.uint8 else 0
        # With alpha, a rule for white would free the alpha plane but not the colours that it multiplies.
        return cls(to_planes(image), np.float32(level**2 / 12), not has_alpha(image))


class Known(NamedTuple):
    """What is known of one band. `doubt` is how far each pixel may move: about 1, and 0 if it is stored."""

    band: Band
    low: Low
    places: Array  # of the stored pixels, as flat indices
    values: Array
    doubt: Array
    diagonal: Array

    @classmethod
    def of(cls, band: Band, low: Low, mask: Array, stored: Array, doubt: Array) -> "Known":
        """From whole CxHxW planes, of which `stored` counts where `mask` is set, and the band's `doubt`."""
        places, doubt = np.flatnonzero(mask[band.rows]), doubt * ~mask[band.rows]
        values = np.array([plane[band.rows].take(places) for plane in stored])
        diagonal = apply(doubt[None], *band.squares)[0]
        return cls(band, low, places, values, doubt, diagonal)


def make_consistent(planes: Array, known: Known, steps: int) -> Array:
    """Paste the stored pixels, and move the others so that the picture x reduces to the low image.

        x += V D' (D V D' + s I)^-1 (low - D x)

    D is the reduction, and V has the doubts on its diagonal. Back-projection crawls toward this correction,
    and a few `steps` of conjugate gradients reach it. The slack s grows as the gap low - D x shrinks to the
    low image's own rounding, which would otherwise be sharpened into noise.

    The planes are a band's `rows`, and are changed in place. Its `core` is returned.
    """
    band = known.band
    system = known.doubt, known.diagonal, band.reduce, band.adjoint, band.slack
    for plane, low, values in zip(planes, known.low.planes[:, band.low_rows], known.values):
        plane.reshape(-1)[known.places] = values
        correct(plane, low, known.low.noise, known.low.clipped, *system, np.float32(ROUNDING), steps)
    return planes[:, band.core.start - band.rows.start : band.core.stop - band.rows.start]
