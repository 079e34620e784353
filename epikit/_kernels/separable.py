"""The vector code behind `basics.banded.apply`."""

from typing import Any

import numpy as np

from .jit import Array, exact
from .lanes import LANES, WIDE, load, load_wide, splat_wide, store, totals


@exact
def multiply(plane: Array, vertical: Any, horizontal: Any, out: Array) -> None:
    """vertical @ plane @ horizontal.T. The pass along rows is slower, so it gets the smaller picture."""
    if len(out) < len(plane):
        between = np.empty((len(out), plane.shape[1]), np.float32)
        _along_columns(plane, vertical, between)
        _along_rows(between, horizontal, out)
    else:
        between = np.empty((len(plane), out.shape[1]), np.float32)
        _along_rows(plane, horizontal, between)
        _along_columns(between, vertical, out)


@exact
def _along_columns(plane: Array, matrix: Any, out: Array) -> None:
    first, weights = matrix
    (height, width), taps = plane.shape, weights.shape[1]
    whole = width - width % (2 * WIDE)
    for y in range(len(out)):
        top, used = first[y], min(taps, height - first[y])
        while used and not weights[y, used - 1]:
            used -= 1
        for x in range(0, whole, 2 * WIDE):
            left = right = splat_wide(0)
            for t in range(used):
                weight, at = weights[y, t], (top + t) * width + x
                left, right = (
                    left + weight * load_wide(plane, at),
                    right + weight * load_wide(plane, at + WIDE),
                )
            store(out, y * width + x, left)
            store(out, y * width + x + WIDE, right)
        for x in range(whole, width):
            rest = np.float32(0)
            for t in range(used):
                rest += weights[y, t] * plane[top + t, x]
            out[y, x] = rest


@exact
def _along_rows(plane: Array, matrix: Any, out: Array) -> None:
    first, weights = matrix
    taps = weights.shape[1]
    row, sums = np.zeros(plane.shape[1] + taps, np.float32), np.zeros((len(first) + LANES, LANES), np.float32)
    result = np.empty(len(first) + LANES, np.float32)
    for y in range(len(plane)):
        for x in range(plane.shape[1]):
            row[x] = plane[y, x]
        for x in range(len(first)):
            store(sums, x * LANES, load(weights, x * taps) * load(row, first[x]))
        for t in range(LANES, taps, LANES):
            for x in range(len(first)):
                store(
                    sums,
                    x * LANES,
                    load(sums, x * LANES) + load(weights, x * taps + t) * load(row, first[x] + t),
                )
        for x in range(0, len(first), LANES):
            store(result, x, totals(sums, x * LANES))
        for x in range(len(first)):
            out[y, x] = result[x]
