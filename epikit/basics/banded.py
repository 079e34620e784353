"""Banded matrices, applied to the rows and columns of a picture."""

from typing import NamedTuple

import numpy as np
from scipy import sparse

from .._kernels.separable import multiply
from .image import Array
from .parallel import PIECE, in_threads, strips

WEIGHT_COST, PIXEL_COST = 0.02, 0.25  # nanoseconds to apply a weight, and to store a result


class Banded(NamedTuple):
    """Output i is `weights[i]` times the `taps[i]` inputs from `first[i]` on."""

    first: Array
    taps: Array
    weights: Array

    @classmethod
    def of(cls, matrix: sparse.sparray) -> "Banded":
        entries = sparse.coo_array(matrix)
        entries.sum_duplicates()
        first = np.full(matrix.shape[0], matrix.shape[1] - 1)
        np.minimum.at(first, entries.row, entries.col)
        places, taps = entries.col - first[entries.row], np.zeros_like(first)
        np.maximum.at(taps, entries.row, places + 1)
        weights = np.zeros((len(first), taps.max()), np.float32)
        weights[entries.row, places] = entries.data
        return cls(first, taps, weights)

    def rows(self, span: slice | None) -> "Banded":
        return Banded(*(np.ascontiguousarray(part[span]) for part in self)) if span else self


def apply(planes: Array, vertical: Banded, horizontal: Banded) -> Array:
    """vertical @ plane @ horizontal.T for each of CxHxW planes."""
    out = np.empty((len(planes), len(vertical.first), len(horizontal.first)), np.float32)
    planes = np.require(planes, np.float32, ["C", "W"])

    def work(rows: slice | None) -> None:
        down = vertical.rows(rows)
        for plane, result in zip(planes, out[:, rows] if rows else out):
            multiply(plane, down, horizontal, result)

    weights = len(planes) * (vertical.weights.size * planes.shape[2] + horizontal.weights.size * out.shape[1])
    if (cost := WEIGHT_COST * weights + PIXEL_COST * out.size) < PIECE:
        work(None)  # most calls are so small that holding BLAS would slow them
    else:
        in_threads(work, strips(out.shape[1], cost))
    return out
