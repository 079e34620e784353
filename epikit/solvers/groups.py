"""Groups of similar patches, and the ridge regression by which a group's patches rebuild each other.

A patch is a square whose `side` is a multiple of 4. It is named by the flat index of its top left pixel.
"""

import numpy as np
from scipy import ndimage

from .._kernels.jit import inlined, kernel
from .._kernels.lanes import LANES, WIDE, load, load_wide, splat, splat_wide, store, where_less
from ..basics.image import Array

GROUP = 48  # patches
WINDOW = 32  # positions searched along each axis
STABLE = 1e-5  # the least ridge, as a share of a group's energy, that float32 can invert
LARGEST = 1e17  # squared and summed over a patch, this still fits float32
_ROWS = 4  # of the window, scored at once


def candidates(shape: tuple[int, ...], side: int) -> int:
    """How many patches `match` chooses from, in a guide of this shape."""
    frames, height, width = shape
    return frames * int(np.clip([height - side + 1, width - side + 1], 0, WINDOW).prod())


def match(guide: Array, tops: Array, lefts: Array, side: int) -> Array:
    """For each frame, top and left: that patch, then the GROUP - 1 others nearest to it, in no order.

    `guide` is float32, frames x height x width. The search covers one window in every frame, centred on the
    patch as far as the borders allow.
    """
    if candidates(guide.shape, side) < GROUP:
        raise ValueError(f"a guide of shape {guide.shape} has fewer than {GROUP} patches to group")
    if not np.abs(guide).max() < LARGEST:  # the kernel would pick places outside the guide
        raise ValueError(f"a guide must be finite and below {LARGEST:g}, so that its distances are too")
    groups = np.empty((len(guide) * len(tops) * len(lefts), GROUP), np.intp)
    slack = np.zeros(_ROWS * guide.shape[2] + LANES, np.float32)  # whole vectors read past a small window
    distances = np.empty(len(guide) * WINDOW * WINDOW, np.float32)
    scratch = distances, distances.view(np.int32), np.empty(len(distances) + 1, np.intp)
    _match(np.append(guide, slack), guide.shape, tops, lefts, side, *scratch, groups)
    return groups


def regress(pilot: Array, noisy: Array, groups: Array, side: int, variance: float) -> tuple[Array, Array]:
    """Filter every group, and return the sum of the estimates at each pixel, and their number.

    Both pictures are float32, planes x the guide's shape. With a group's patches in the rows of X (from
    `pilot`) and Y (from `noisy`), less their mean patch, the estimate is that mean plus Theta Y, where

        Theta = argmin |Theta X - X|^2 + ridge |Theta|^2 = I - (I + X X^T / ridge)^-1

    and the ridge is the energy that noise of this `variance` has in a row. So patches rebuild each other,
    plane by plane. Where patches of all planes have at most GROUP pixels, X and Y are transposed instead:
    pixels rebuild each other, across planes too, which is the group's Wiener filter.
    """
    square = np.add.outer(pilot.shape[-1] * np.arange(side), np.arange(side)).ravel()
    pixels = np.add.outer(pilot[0].size * np.arange(len(pilot)), square)
    transposed = pixels.size <= GROUP
    offsets = pixels.reshape(1, -1) if transposed else pixels
    width = offsets.shape[1]
    rows, columns = (width, GROUP) if transposed else (GROUP, width)
    # A row of a narrow patch is moved as a whole vector too, so the arrays end in room to spare.
    x, y, noise = (np.zeros((GROUP + 1, width), np.float32)[:GROUP] for _ in range(3))
    scratch = x, y, noise, np.empty((width, GROUP), np.float32), np.empty((rows, rows), np.float32)
    spare = np.zeros(LANES, np.float32)
    images = np.append(pilot, spare), np.append(noisy, spare)
    sums = np.zeros(pilot.size + LANES, np.float32)
    _regress(*images, groups, offsets, min(side, LANES), transposed, variance * columns, *scratch, sums)
    counts = np.bincount(groups.ravel(), minlength=pilot[0].size).reshape(pilot.shape[1:]).astype(np.float32)
    for axis in (1, 2):
        counts = ndimage.convolve1d(counts, np.ones(side), axis, mode="constant", origin=-(side // 2))
    return sums[:-LANES].reshape(pilot.shape), counts


@kernel
def _match(
    guide: Array,
    shape: tuple[int, int, int],
    tops: Array,
    lefts: Array,
    side: int,
    distances: Array,
    bits: Array,
    picks: Array,
    groups: Array,
) -> None:
    frames, height, width = shape
    down, across = min(WINDOW, height - side + 1), min(WINDOW, width - side + 1)
    for i in range(len(groups)):
        frame, place = divmod(i, len(tops) * len(lefts))
        top, left = tops[place // len(lefts)], lefts[place % len(lefts)]
        y0 = min(max(top - WINDOW // 2, 0), height - side + 1 - down)
        x0 = min(max(left - WINDOW // 2, 0), width - side + 1 - across)
        patch = (frame * height + top) * width + left
        for t in range(frames):
            for y in range(0, down, _ROWS):
                for x in range(0, across, LANES):
                    corner = (t * height + y0 + y) * width + x0 + x
                    _score(guide, width, side, patch, corner, distances, (t * WINDOW + y) * WINDOW + x)
        if down < WINDOW or across < WINDOW:
            for j in range(len(distances)):
                if j // WINDOW % WINDOW >= down or j % WINDOW >= across:
                    distances[j] = np.inf
        distances[(frame * WINDOW + top - y0) * WINDOW + left - x0] = np.inf
        _smallest(bits, GROUP - 1, picks)
        groups[i, 0] = patch
        for member in range(1, GROUP):
            row, x = divmod(picks[member - 1], WINDOW)
            groups[i, member] = (row // WINDOW * height + y0 + row % WINDOW) * width + x0 + x


@inlined
def _score(guide: Array, width: int, side: int, patch: int, corner: int, distances: Array, at: int) -> None:
    """Squared distances from a patch to the _ROWS x LANES patches that begin at `corner`."""
    a = b = c = d = splat(0)
    for y in range(side):
        for x in range(y * width, y * width + side):
            pixel, other = splat(guide[np.uintp(patch + x)]), corner + x
            p, q = load(guide, other) - pixel, load(guide, other + width) - pixel
            r, s = load(guide, other + 2 * width) - pixel, load(guide, other + 3 * width) - pixel
            a, b, c, d = a + p * p, b + q * q, c + r * r, d + s * s
    store(distances, at, a)
    store(distances, at + WINDOW, b)
    store(distances, at + 2 * WINDOW, c)
    store(distances, at + 3 * WINDOW, d)


@inlined
def _smallest(bits: Array, count: int, picks: Array) -> None:
    """Start `picks` with the places of the `count` smallest floats, which sort as their `bits` do.

    Bisecting for a threshold counts whole vectors at a time, where a heap would branch on every number.
    """
    low, high = 0, 0x7F800000  # zero and infinity
    while high - low > 1:
        middle, below = np.int32((low + high) // 2), np.int32(0)
        for j in range(len(bits)):
            below = np.int32(below + np.int32(bits[j] < middle))
        low, high = (int(middle) if below <= count else low), (int(middle) if below >= count else high)
    found = 0
    for j in range(len(bits)):
        picks[np.uintp(found)] = j
        found += bits[j] < low
    for j in range(len(bits) if found < count else 0):  # ties fill the rest
        picks[np.uintp(found)] = j
        found += bits[j] == low


@kernel
def _regress(
    pilot: Array,
    noisy: Array,
    groups: Array,
    offsets: Array,
    run: int,
    transposed: bool,
    ridge: float,
    x: Array,
    y: Array,
    noise: Array,
    turned: Array,
    gram: Array,
    sums: Array,
) -> None:
    width, lanes = offsets.shape[1], load(np.arange(LANES).astype(np.float32), 0)
    for g in range(len(groups)):
        for plane in range(len(offsets)):
            group, pixels = groups[g], offsets[plane]
            _gather(pilot, group, pixels, run, x)
            _gather(noisy, group, pixels, run, y)
            for j in range(GROUP):
                for d in range(width):
                    turned[d, j] = x[j, d]
            _multiply(turned if transposed else x, x if transposed else turned, gram)
            _noise_filter(gram, ridge)
            _multiply(y if transposed else gram, gram if transposed else y, noise)
            for d in range(0, width, run):
                for j in range(GROUP):
                    at = group[j] + pixels[d]
                    estimate = load(noisy, at) - load(noise, j * width + d)
                    store(sums, at, load(sums, at) + where_less(lanes, run, estimate, 0))


@kernel
def _gather(image: Array, group: Array, pixels: Array, run: int, rows: Array) -> None:
    """The group's patches as rows, less their mean patch. Pixels lie side by side in runs of `run`."""
    width = len(pixels)
    for j in range(GROUP):
        for d in range(0, width, run):
            store(rows, j * width + d, load(image, group[j] + pixels[d]))
    for d in range(0, width, WIDE):
        total = splat_wide(0)
        for at in range(d, rows.size, width):
            total += load_wide(rows, at)
        for at in range(d, rows.size, width):
            store(rows, at, load_wide(rows, at) - total * (1 / GROUP))


@kernel
def _multiply(left: Array, right: Array, out: Array) -> None:
    """out = left @ right. At this size BLAS is slower, and its own threads can stall ours."""
    height, width = out.shape
    for i in range(0, height, 4):
        for j in range(0, width, WIDE):
            a = b = c = d = splat_wide(0)
            for k in range(len(right)):
                lanes = load_wide(right, k * width + j)
                a, b = a + left[i, k] * lanes, b + left[i + 1, k] * lanes
                c, d = c + left[i + 2, k] * lanes, d + left[i + 3, k] * lanes
            store(out, i * width + j, a)
            store(out, (i + 1) * width + j, b)
            store(out, (i + 2) * width + j, c)
            store(out, (i + 3) * width + j, d)


@kernel
def _noise_filter(gram: Array, ridge: float) -> None:
    """Turn G into I - Theta = (I + G / ridge)^-1 by Gauss-Jordan elimination. It needs no pivoting."""
    size, energy = len(gram), 0.0
    for j in range(size):
        energy += gram[j, j]
    raised = max(ridge, STABLE * energy)
    _scale(gram, 0, gram.size, 1 / raised)
    for j in range(size):
        gram[j, j] += 1
    for j in range(size):
        pivot, row = np.float32(1) / gram[j, j], j * size
        gram[j, j] += 1  # so that the sweep leaves the inverse's column where it clears this one
        for i in range(size):
            if i != j:
                factor, at = splat(gram[i, j] * pivot), i * size
                for d in range(0, size, 2 * LANES):
                    store(gram, at + d, load(gram, at + d) - factor * load(gram, row + d))
                    store(
                        gram,
                        at + d + LANES,
                        load(gram, at + d + LANES) - factor * load(gram, row + d + LANES),
                    )
        _scale(gram, row, row + size, pivot)
        gram[j, j] = pivot
    _scale(gram, 0, gram.size, ridge / raised)  # a raised ridge would remove more than the noise


@inlined
def _scale(values: Array, start: int, stop: int, factor: float) -> None:
    for at in range(start, stop, LANES):
        store(values, at, load(values, at) * factor)
