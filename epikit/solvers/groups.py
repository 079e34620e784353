"""The three steps of the grouped ridge: group similar patches, filter each group, and average.

Pictures are float32, planes x frames x height x width. A patch is named by the flat index of its first pixel
in a plane. Notebook 10 teaches this module.
"""

import functools
import itertools
import math
from collections.abc import Iterable
from typing import NamedTuple

import numpy as np

from .._kernels import grouping, ridge
from .._kernels.batch import BATCH
from .._kernels.lanes import LANES
from ..basics.image import Array

LARGEST = 1e15  # squared and summed over a group, this still fits float32
TAPER = 0.7  # how much less than its middle the edge of a patch counts in the average


class Patch(NamedTuple):
    """A square of `side` pixels, in each of `depth` consecutive frames."""

    side: int
    depth: int = 1


class Votes(NamedTuple):
    """At each pixel, the weighted sum of the noise that patches found there, and the sum of their weights."""

    noise: Array
    weights: Array


def candidates(shape: tuple[int, ...], patch: Patch, window: int, reach: int = 0) -> int:
    """The fewest patches that `group` has to choose from, in a guide of this shape."""
    frames, *sides = shape
    own, other = (
        math.prod(min(max(side - patch.side + 1, 0), span) for side in sides)
        for span in (window, min(window, grouping.TRACK))
    )
    return own + other * min(reach, frames - patch.depth) if frames >= patch.depth else 0


def group(
    guide: Array, references: Array, patch: Patch, size: int, window: int, reach: int = 0, pull: float = 0.0
) -> Array:
    """For each reference patch r: r itself, and in no order the `size` - 1 other patches c with the least

        mean((guide[c] - guide[r])^2) + pull * (the distance in pixels from c to where r is expected)^2.

    `guide` is frames x height x width. In its own frame, r is expected where it is, and the search covers
    `window` x `window` places around it. The search then follows r for `reach` frames either way: in each,
    r is expected at its best match in the frame before, moved on at its mean speed so far.
    """
    if candidates(guide.shape, patch, window, reach) < size:
        raise ValueError(f"a guide of shape {guide.shape} has fewer than {size} patches to group")
    if not np.abs(guide).max() < LARGEST:  # the kernel would pick places outside the guide
        raise ValueError(f"a guide must be finite and below {LARGEST:g}, so that its distances are too")
    groups = np.empty((len(references), size), np.intp)
    flat = _flat(guide, grouping.ROWS * guide.shape[2] + BATCH)
    penalty = float(pull * patch.depth * patch.side**2)
    grouping.search(flat, guide.shape, (patch.depth, patch.side), references, window, reach, penalty, groups)
    return groups


def filter_groups(
    pilot: Array, noisy: Array, groups: Array, patch: Patch, variance: float, gain: float = 1.0
) -> Votes:
    """Estimate the noise in every patch of every group. All planes of a patch are filtered as one.

    Put a group's patches, less their mean patch, in the rows of X (from `pilot`) and Y (from `noisy`).
    Ridge regression finds how the pilot's patches rebuild each other,

        Theta = argmin |Theta X - X|^2 + ridge |Theta|^2 = I - (I + X X^T / ridge)^-1,

    where the ridge is the energy that noise of this `variance` has in a row. Then Theta Y is signal, and
    N = (I - Theta) Y is noise. If a patch has no more pixels than the group has patches, X and Y are
    transposed: pixels rebuild each other, which is the group's Wiener filter.

    What is removed is min(gain, 1.15 <Y, N> / <N, N>) * N. Without that bound, a gain above 1 would invert
    faint detail wherever there is less noise than was claimed.

    A patch's vote has the weight 1 / (0.02 + the share of its noise that Theta lets through), times `taper`.
    """
    (n_groups, size), (planes, _, height, width) = groups.shape, pilot.shape
    profile, (runs, tapers) = taper(patch.side), _runs(pilot.shape, patch)
    n_pixels = planes * patch.depth * patch.side**2
    few, many = sorted((size, n_pixels))
    shapes = (many, few), (few, many), (few, many), (few, 2 * few + 6), (few, few)
    scratch = *itertools.starmap(ridge.matrix, shapes), np.zeros((size, BATCH), np.float32)
    batches = np.resize(groups, (-(-n_groups // BATCH), BATCH, size)).swapaxes(1, 2).copy()
    noise, weights = np.zeros(pilot.size + LANES, np.float32), np.zeros(pilot[0].size, np.float32)
    images, strength = (_flat(pilot, LANES), _flat(noisy, LANES)), (float(variance), float(gain))
    ridge.regress(
        *images, batches, n_groups, runs, tapers, n_pixels <= size, *strength, scratch, noise, weights
    )

    for step, along in (1, profile), (width, profile), (height * width, np.ones(patch.depth, np.float32)):
        corners, weights = weights, np.zeros(len(weights), np.float32)
        ridge.spread(corners, step, along, weights)
    return Votes(noise[:-LANES].reshape(pilot.shape), weights.reshape(pilot.shape[1:]))


def average(noisy: Array, parts: Iterable[tuple[tuple[slice, slice], Votes]]) -> Array:
    """noisy - sum(weight * noise) / sum(weight), over all the patches that cover each pixel.

    Each part has the rows and columns that it covers, and its votes. Every pixel needs one vote at least.
    """
    noise, weights = np.zeros_like(noisy), np.zeros_like(noisy)
    for (down, across), votes in parts:
        noise[..., down, across] += votes.noise
        weights[..., down, across] += votes.weights
    noise /= weights
    return np.subtract(noisy, noise, out=noise)


def taper(side: int) -> Array:
    """The weights of a patch's rows, and of its columns: a parabola that is highest in the middle."""
    return 1 - TAPER * (np.arange(1 - side, side, 2, dtype=np.float32) / side) ** 2


@functools.lru_cache
def _runs(shape: tuple[int, ...], patch: Patch) -> tuple[Array, Array]:
    """A patch cut into the runs of up to 8 pixels that the kernel moves, and the taper of each run."""
    plane, frame, y, x = np.mgrid[: shape[0], : patch.depth, : patch.side, : patch.side : LANES].reshape(
        4, -1
    )
    counts, profile = np.minimum(patch.side - x, LANES), _flat(taper(patch.side), LANES)
    runs = np.stack([np.ravel_multi_index((plane, frame, y, x), shape), counts.cumsum() - counts, counts], 1)
    return runs, profile[y, None] * profile[x[:, None] + np.arange(LANES)]


def _flat(array: Array, spare: int) -> Array:
    """A flat copy that ends in zeros, since kernels read whole vectors."""
    flat = np.zeros(array.size + spare, np.float32)
    flat[: array.size].reshape(array.shape)[:] = array
    return flat
