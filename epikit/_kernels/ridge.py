"""The regression behind `solvers.groups.filter_groups`, on BATCH groups at once.

Matrices are rows x columns x BATCH, with both sides padded by zeros to a multiple of 4.
"""

import math
from typing import Any

import numpy as np

from .batch import BATCH, STRIP, cut, load_entry, load_strip, paste, repeated, splat_entry, splat_strip
from .jit import Array, inlined, kernel
from .lanes import LANES, load, sqrt, store, where_less

STABLE = 1e-5  # the least ridge, as a share of a group's energy, that float32 can invert
OVERSHOOT = 1.15  # a little helps, since it cancels the noise that other groups leave
DOUBT = 0.02  # the error, in variances of the noise, that even the surest patch is taken to have
CACHED = 2048  # numbers that stay in the nearest cache while every tap is added to them


def matrix(rows: int, columns: int) -> Array:
    """Zeros that begin on a cache line, with room for `paste` to read on.

    An odd number of entries to a row keeps a column from crowding into one set of the cache.
    """
    shape = rows + 3 + LANES, (columns + 3) // 4 * 4 + 1, BATCH
    room = np.zeros(math.prod(shape) + 16, np.float32)
    return room[-room.ctypes.data // 4 % 16 :][: math.prod(shape)].reshape(shape)


@kernel
def regress(
    pilot: Array,
    noisy: Array,
    batches: Array,
    n_groups: int,
    runs: Array,
    tapers: Array,
    transposed: bool,
    ridge: float,
    gain: float,
    scratch: tuple[Array, Array, Array, Array, Array, Array],
    sums: Array,
    weights: Array,
) -> None:
    """Add each patch's weighted noise to `sums`, and its weight to `weights` at its corner.

    `batches` is batches x group size x BATCH. A run is up to 8 pixels of a patch that lie side by side: their
    offset in the picture, the number of the first in the patch, and their count.
    """
    x, y, noise, work, inverse, trust = scratch
    size, n_pixels = batches.shape[1], runs[-1, 1] + runs[-1, 2]
    rows, columns = (n_pixels, size) if transposed else (size, n_pixels)
    for b in range(len(batches)):
        corners = batches[b]
        _gather(pilot, corners, runs, not transposed, x)
        _gather(noisy, corners, runs, transposed, y)
        _gram(x, rows, columns, work)
        _invert(work, rows, ridge * columns, inverse)
        _multiply(inverse, y, rows, columns, noise)
        scale = _scale(y, noise, rows, columns, gain * ridge * columns)
        _trust(inverse, rows, size, transposed, scale, scale / (ridge * columns), trust)
        trust[:, n_groups - b * BATCH :] = 0  # the last batch may not be full
        member, pixel = _steps(noise, transposed)
        for j in range(size):
            weight = load_entry(trust, j * BATCH) * scale
            for r in range(len(runs)):
                places = j * BATCH, runs[r, 0], j * member + runs[r, 1] * pixel, pixel, runs[r, 2]
                paste(sums, corners, noise, places, weight, load(tapers, r * LANES))
            for lane in range(BATCH):
                weights[np.uintp(corners[j, lane])] += trust[j, lane]


@inlined
def _steps(patches: Array, transposed: bool) -> tuple[int, int]:
    """How far apart two patches lie in the matrix, and two pixels."""
    row = patches.shape[1] * BATCH
    return (BATCH, row) if transposed else (row, BATCH)


@kernel
def _gather(image: Array, corners: Array, runs: Array, transposed: bool, out: Array) -> None:
    """The group's patches less their mean patch, as rows or, transposed, as columns."""
    member, pixel = _steps(out, transposed)
    for r in range(len(runs)):
        offset, first, count = runs[r, 0], runs[r, 1], runs[r, 2]
        for j in range(len(corners)):
            cut(image, corners, out, (j * BATCH, offset, j * member + first * pixel, pixel, count))
        for d in range(first, first + count):
            mean = splat_entry(0)
            for j in range(len(corners)):
                mean += load_entry(out, d * pixel + j * member)
            mean *= 1 / len(corners)
            for j in range(len(corners)):
                store(out, d * pixel + j * member, load_entry(out, d * pixel + j * member) - mean)


@inlined
def _block(left: Array, right: Array, i: int, j: int, start: int, stop: int) -> Any:
    """Rows i to i + 3 of left[start:stop]^T right[start:stop], in the strip of columns that begins at j."""
    a = b = c = d = splat_strip(0)
    for t in range(start, stop):
        at, strip = (t * left.shape[1] + i) * BATCH, load_strip(right, (t * right.shape[1] + j) * BATCH)
        a += repeated(load_entry(left, at)) * strip
        b += repeated(load_entry(left, at + BATCH)) * strip
        c += repeated(load_entry(left, at + 2 * BATCH)) * strip
        d += repeated(load_entry(left, at + 3 * BATCH)) * strip
    return a, b, c, d


@inlined
def _at(out: Array, i: int, j: int) -> int:
    return (i * out.shape[1] + j) * BATCH


@inlined
def _put(out: Array, i: int, j: int, block: Any) -> None:
    for r in range(4):
        store(out, _at(out, i + r, j), block[r])


@kernel
def _gram(x: Array, rows: int, columns: int, out: Array) -> None:
    """The upper triangle of x^T x."""
    for i in range(0, rows, 4):
        for j in range(i, rows, STRIP):
            _put(out, i, j, _block(x, x, i, j, 0, columns))


@kernel
def _multiply(symmetric: Array, y: Array, rows: int, columns: int, out: Array) -> None:
    for j in range(0, columns, STRIP):
        for i in range(0, rows, 4):
            _put(out, i, j, _block(symmetric, y, i, j, 0, rows))


@kernel
def _invert(work: Array, rows: int, ridge: float, inverse: Array) -> None:
    """(G + ridge I)^-1, for the G that `work` begins with.

    Cholesky's elimination turns [G + ridge I, I] into [U, W], where W = U^-T. The inverse is W^T W.
    """
    size, energy = (rows + 3) // 4 * 4, splat_entry(0)
    for i in range(rows):
        energy += load_entry(work, _at(work, i, i))
    raised = where_less(energy * STABLE, ridge, ridge, energy * STABLE)
    for i in range(0, size, 4):
        for r in range(i, i + 4):
            for j in range(size, size + i + 4, STRIP):
                store(work, _at(work, r, j), splat_strip(0))
            store(work, _at(work, r, r), load_entry(work, _at(work, r, r)) + raised)
            store(work, _at(work, r, size + r), splat_entry(1))
        for j in range(i, size + i, STRIP):
            block = _block(work, work, i, j, max(0, j - size), i)
            for r in range(4):
                store(work, _at(work, i + r, j), load_strip(work, _at(work, i + r, j)) - block[r])
        for r in range(i, i + 4):
            pivot = load_entry(work, _at(work, r, r))
            shrink = repeated(1 / sqrt(where_less(pivot, raised, raised, pivot)))
            for j in range(i, size + i + 4, STRIP):
                store(work, _at(work, r, j), load_strip(work, _at(work, r, j)) * shrink)
            for s in range(r + 1, i + 4):
                factor = repeated(load_entry(work, _at(work, r, s)))
                for j in range(i, size + i + 4, STRIP):
                    less = factor * load_strip(work, _at(work, r, j))
                    store(work, _at(work, s, j), load_strip(work, _at(work, s, j)) - less)
    for i in range(0, size, 4):
        for j in range(i, size, STRIP):
            _put(inverse, i, j, _block(work, work, size + i, size + j, j, size))
        for r in range(i, i + 4):
            for j in range(i + 4, size):
                store(inverse, _at(inverse, j, r), load_entry(inverse, _at(inverse, r, j)))


@inlined
def _scale(y: Array, noise: Array, rows: int, columns: int, most: float) -> Any:
    """OVERSHOOT times the s that leaves least of y - s * noise, or `most` if that is less."""
    product = energy = splat_entry(0)
    for i in range(rows):
        for j in range(columns):
            found = load_entry(noise, _at(noise, i, j))
            product, energy = product + found * load_entry(y, _at(y, i, j)), energy + found * found
    return where_less(OVERSHOOT * product, energy * most, OVERSHOOT * product / energy, most)


@kernel
def _trust(
    inverse: Array, rows: int, size: int, transposed: bool, scale: Any, gain: Any, trust: Array
) -> None:
    """1 / (DOUBT + the share of the noise that each patch keeps), where Theta = I - scale * inverse."""
    whole = splat_entry(0)
    for i in range(rows):
        squares = splat_entry(0)
        for j in range(rows):
            squares += load_entry(inverse, _at(inverse, i, j)) * load_entry(inverse, _at(inverse, i, j))
        kept = 1 + scale * (scale * squares - 2 * load_entry(inverse, _at(inverse, i, i)))
        whole += kept
        kept += gain * (2 - gain) / size  # the mean patch passes whole
        store(trust, i * BATCH, 1 / (where_less(kept, 1 / size, 1 / size, kept) + DOUBT))
    for j in range(size if transposed else 0):
        store(trust, j * BATCH, 1 / (whole * (1 / rows) + (1 / size + DOUBT)))


@kernel
def spread(values: Array, step: int, taper: Array, out: Array) -> None:
    """out[i + j * step] += taper[j] * values[i], for flat arrays."""
    for start in range(0, len(out), CACHED):
        for j in range(len(taper)):
            first = max(start, j * step)
            moved, source = out[first : start + CACHED], values[first - j * step :]
            for i in range(len(moved)):
                moved[i] += taper[j] * source[i]
