"""Banded matrices, applied to the rows and columns of a picture."""

from typing import NamedTuple

import numpy as np
from scipy import sparse

from .._kernels.lanes import LANES
from .._kernels.separable import multiply
from .image import Array


class Banded(NamedTuple):
    """Output i is `weights[i]` times the inputs from `first[i]` on. Zeros pad weights to whole lanes."""

    first: Array
    weights: Array

    @classmethod
    def of(cls, matrix: sparse.sparray) -> "Banded":
        entries = sparse.coo_array(matrix)
        entries.sum_duplicates()
        first = np.full(matrix.shape[0], matrix.shape[1] - 1)
        np.minimum.at(first, entries.row, entries.col)
        taps = entries.col - first[entries.row]
        weights = np.zeros((len(first), (taps.max() // LANES + 1) * LANES), np.float32)
        weights[entries.row, taps] = entries.data
        return cls(first, weights)


def apply(planes: Array, vertical: Banded, horizontal: Banded) -> Array:
    """vertical @ plane @ horizontal.T for each of CxHxW planes."""
    out = np.empty((len(planes), len(vertical.first), len(horizontal.first)), np.float32)
    for plane, result in zip(planes, out):
        multiply(np.require(plane, np.float32, ["C", "W"]), vertical, horizontal, result)
    return out
