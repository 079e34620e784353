"""The patches of a picture's planes: drawing some to learn from, and rebuilding a plane from all of them."""

from collections.abc import Callable, Sequence

import numpy as np
from numpy.lib.stride_tricks import sliding_window_view

from .._kernels.tiles import add_decoded, cut_centered
from ..basics.image import Array
from ..basics.patches import average_tiles, starts
from ..solvers.coding import Codes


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

    def add(ys: Array, xs: Array) -> Array:
        patches, means = np.empty((len(ys) * len(xs), size * size), np.float32), np.empty(len(ys) * len(xs))
        cut_centered(plane, ys, xs, size, patches, means)
        sums = np.zeros((ys[-1] - ys[0] + size, xs[-1] - xs[0] + size), np.float32)
        add_decoded(*code(patches, np.ix_(ys, xs)), atoms, means, ys - ys[0], xs - xs[0], size, sums)
        return sums

    return average_tiles(add, tops, lefts, size, "coding patches")
