"""The vector code behind `basics.banded.apply`."""

from typing import Any

import numpy as np

from .jit import Array, exact, inlined, uncounted
from .lanes import WIDE, load_wide, splat_wide, store, turn

STRIP = 2 * WIDE


@exact
def multiply(plane: Array, vertical: Any, horizontal: Any, out: Array) -> None:
    """vertical @ plane @ horizontal.T.

    Vectors run along rows, so only columns filter well. Each strip is turned on its side for the second pass.
    """
    width, count = plane.shape[1], out.shape[1]
    rows, turned = _aligned(STRIP, width), _aligned(width, STRIP)
    filtered, done = _aligned(count, STRIP), _aligned(STRIP, count)
    for top in range(0, len(out), STRIP):
        height = min(STRIP, len(out) - top)
        _along_columns(plane, vertical, top, height, rows)
        _transpose(rows, turned)
        _along_columns(turned, horizontal, 0, count, filtered)
        _transpose(filtered, done)
        for y in range(height):
            source, target = done[y], out[top + y]
            for x in range(count):
                target[x] = source[x]


@inlined
def _aligned(height: int, width: int) -> Array:
    """Zeros in whole blocks, of which no vector straddles two cache lines."""
    height, width = -(-height // WIDE) * WIDE, -(-width // WIDE) * WIDE
    zeros = np.zeros(height * width + WIDE, np.float32)
    return zeros[-(np.int64(zeros.ctypes.data) // 4) % WIDE :][: height * width].reshape(height, width)


@uncounted
def _transpose(source: Array, target: Array) -> None:
    for y in range(0, source.shape[0], WIDE):
        for x in range(0, source.shape[1], WIDE):
            turn(source, y, x, target)


@uncounted
def _along_columns(plane: Array, matrix: Any, start: int, count: int, out: Array) -> None:
    first, taps, weights = matrix
    width, pitch = plane.shape[1], out.shape[1]
    for y in range(count):
        row = np.uint64(start + y)
        top, used = first[row] * width, np.uint64(taps[row])
        if width < STRIP:
            for x in range(width):
                total = np.float32(0)
                for t in range(used):
                    total += weights[row, t] * plane[first[row] + np.int64(t), x]
                out[y, x] = total
            continue
        for block in range(0, width, STRIP):
            x = min(block, width - STRIP)  # the last block overlaps the one before
            left = right = splat_wide(0)
            at = top + x
            for t in range(used):
                left += weights[row, t] * load_wide(plane, at)
                right += weights[row, t] * load_wide(plane, at + WIDE)
                at += width
            store(out, y * pitch + x, left)
            store(out, y * pitch + x + WIDE, right)
