"""Banded matrices, applied to the rows and columns of a picture."""

from typing import NamedTuple

import numpy as np
from scipy import sparse

from .._kernels.jit import kernel
from .._kernels.lanes import LANES, load, total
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


@kernel
def multiply(plane: Array, vertical: Banded, horizontal: Banded, out: Array) -> None:
    """`apply` for one plane. The pass along rows is the slower one, so it gets the smaller picture."""
    if len(out) < len(plane):
        between = np.empty((len(out), plane.shape[1]), np.float32)
        _along_columns(plane, vertical, between)
        _along_rows(between, horizontal, out)
    else:
        between = np.empty((len(plane), out.shape[1]), np.float32)
        _along_rows(plane, horizontal, between)
        _along_columns(between, vertical, out)


@kernel
def _along_columns(plane: Array, matrix: Banded, out: Array) -> None:
    first, weights = matrix
    last = len(plane) - 1
    for y in range(len(out)):
        for x in range(out.shape[1]):
            out[y, x] = 0
        for t in range(0, weights.shape[1], 4):
            w0, w1, w2, w3 = weights[y, t], weights[y, t + 1], weights[y, t + 2], weights[y, t + 3]
            if w0 or w1 or w2 or w3:
                top = first[y] + t
                r0, r1 = plane[min(top, last)], plane[min(top + 1, last)]
                r2, r3 = plane[min(top + 2, last)], plane[min(top + 3, last)]
                for x in range(out.shape[1]):
                    out[y, x] += w0 * r0[x] + w1 * r1[x] + w2 * r2[x] + w3 * r3[x]


@kernel
def _along_rows(plane: Array, matrix: Banded, out: Array) -> None:
    first, weights = matrix
    taps = weights.shape[1]
    row = np.empty(plane.shape[1] + taps, np.float32)
    for x in range(len(row)):
        row[x] = 0
    for y in range(len(plane)):
        for x in range(plane.shape[1]):
            row[x] = plane[y, x]
        for x in range(len(first)):
            sums = load(weights, x * taps) * load(row, first[x])
            for t in range(LANES, taps, LANES):
                sums += load(weights, x * taps + t) * load(row, first[x] + t)
            out[y, x] = total(sums)
