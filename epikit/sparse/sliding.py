"""The patches of a picture's planes: drawing some to learn from, and rebuilding a plane from all of them."""

import itertools
from collections.abc import Callable, Sequence

import numpy as np
from numpy.lib.stride_tricks import sliding_window_view

from .._kernels.jit import kernel
from ..basics.image import Array
from ..basics.parallel import in_threads, spans
from ..basics.patches import starts
from ..solvers.coding import Codes

TILE = 48  # patches along each side of a thread's piece of work


def centered(rows: Array) -> Array:
    """Rows less their means. A flat row becomes exactly zero, whatever its level."""
    shifted = rows - rows[:, :1]
    shifted -= shifted.mean(axis=1, keepdims=True)
    return shifted


def sample(planes: Sequence[Array] | Array, size: int, count: int, rng: np.random.Generator) -> Array:
    """`count` different patches in random order, or all if there are fewer. Planes may differ in size."""
    ends = np.cumsum([0] + [(len(plane) - size + 1) * (plane.shape[1] - size + 1) for plane in planes])
    picks = rng.choice(ends[-1], min(count, ends[-1]), replace=False)
    owners = np.searchsorted(ends, picks, "right") - 1
    patches = np.empty((len(picks), size, size), np.float32)
    for owner in np.flatnonzero(np.bincount(owners)).tolist():
        windows, here = sliding_window_view(planes[owner], (size, size)), owners == owner
        patches[here] = windows[np.divmod(picks[here] - ends[owner], windows.shape[1])]
    return patches.reshape(len(picks), -1)


def rebuild(
    plane: Array,
    atoms: Array,
    code: Callable[[Array, tuple[Array, ...]], Codes],
    stride: int = 1,
    shift: tuple[int, int] = (0, 0),
) -> Array:
    """Replace each patch by its mean plus its code times the atoms, and average.

    `code(patches, corners)` gets patches less their means, and the index of their top left pixels. Patches
    lie `stride` apart, on a grid moved up and left by `shift`.
    """
    size = round(atoms.shape[1] ** 0.5)
    plane = np.require(plane, np.float32, ["C", "W"])
    tops, lefts = (
        np.unique((starts(n + by, size, stride) - by).clip(0)) for n, by in zip(plane.shape, shift)
    )

    def work(tile: tuple[slice, slice]) -> Array:
        ys, xs = tops[tile[0]], lefts[tile[1]]
        patches, means = np.empty((len(ys) * len(xs), size * size), np.float32), np.empty(len(ys) * len(xs))
        _cut(plane, ys, xs, size, patches, means)
        sums = np.zeros((ys[-1] - ys[0] + size, xs[-1] - xs[0] + size), np.float32)
        _add(*code(patches, np.ix_(ys, xs)), atoms, means, ys - ys[0], xs - xs[0], size, sums)
        return sums

    tiles = list(itertools.product(spans(len(tops), TILE), spans(len(lefts), TILE)))
    result = np.zeros_like(plane)
    for (down, across), sums in zip(tiles, in_threads(work, tiles, "coding patches")):
        result[tops[down.start] :, lefts[across.start] :][: sums.shape[0], : sums.shape[1]] += sums
    result /= np.convolve(np.bincount(tops), np.ones(size)).astype(np.float32)[:, None]
    result /= np.convolve(np.bincount(lefts), np.ones(size)).astype(np.float32)
    return result


@kernel
def _cut(plane: Array, tops: Array, lefts: Array, size: int, patches: Array, means: Array) -> None:
    n = np.uintp(size)  # unsigned indices spare the check for negative ones, so these loops vectorise
    for i in range(len(patches)):
        top, left = np.uintp(tops[i // len(lefts)]), np.uintp(lefts[i % len(lefts)])
        for y in range(n):
            for x in range(n):
                patches[i, y * n + x] = plane[top + y, left + x]
        total = 0.0
        for d in range(patches.shape[1]):
            total += patches[i, d]
        means[i] = mean = np.float32(total / patches.shape[1])
        for d in range(patches.shape[1]):
            patches[i, d] -= mean


@kernel
def _add(
    counts: Array,
    indices: Array,
    weights: Array,
    atoms: Array,
    means: Array,
    tops: Array,
    lefts: Array,
    size: int,
    sums: Array,
) -> None:
    n, start = np.uintp(size), 0
    patch = np.empty(atoms.shape[1], np.float32)
    for i in range(len(counts)):
        top, left = np.uintp(tops[i // len(lefts)]), np.uintp(lefts[i % len(lefts)])
        for d in range(len(patch)):
            patch[d] = means[i]
        for t in range(start, start + counts[i]):
            atom, weight = indices[t], weights[t]
            for d in range(len(patch)):
                patch[d] += weight * atoms[atom, d]
        start += counts[i]
        for y in range(n):
            for x in range(n):
                sums[top + y, left + x] += patch[y * n + x]
