"""The search behind `solvers.groups.group`."""

import numpy as np

from .batch import BATCH, least, load_entry, lowest_bit, splat_entry
from .jit import Array, inlined, kernel
from .lanes import bits_less, store, where_less

ROWS = 8  # of a window, scored at once
TRACK = 16  # positions searched along each axis, in frames where the motion so far says where to look
_RAMP = np.arange(BATCH, dtype=np.float32)


@kernel
def search(
    guide: Array,
    shape: tuple[int, int, int],
    patch: tuple[int, int],
    references: Array,
    window: int,
    reach: int,
    pull: float,
    groups: Array,
) -> None:
    """Fill each row of `groups`. `guide` is flat, and may be read ROWS rows and BATCH pixels past its end."""
    (frames, height, width), (depth, side) = shape, patch
    area, last_top, last_left = height * width, height - side, width - side
    room = (2 * reach + 1) * (max(window, TRACK) + BATCH) ** 2
    distances, corners = np.empty(room, np.float32), np.empty(room // BATCH, np.intp)
    for i in range(len(groups)):
        reference, filled = references[i], 0
        frame, top, left = reference // area, reference % area // width, reference % width
        for direction in 1, -1:
            y, x, down, across = top, left, 0, 0
            for step in range(direction < 0, reach + 1):
                t = frame + direction * step
                if not 0 <= t <= frames - depth:
                    break
                span, start = (window if step < 2 else TRACK), filled
                aim_y, aim_x = min(max(y + down, 0), last_top), min(max(x + across, 0), last_left)
                y0 = max(min(aim_y - span // 2, last_top + 1 - span), 0)
                x0 = max(min(aim_x - span // 2, last_left + 1 - span), 0)
                y1, x1 = min(y0 + span, last_top + 1), min(x0 + span, last_left + 1)
                for column in range(x0, x1, BATCH):
                    xs = load_entry(_RAMP, 0) + column
                    bias = where_less(xs, x1, (xs - aim_x) * (xs - aim_x) * pull, np.inf)
                    for row in range(y0, y1, ROWS):
                        corner = t * area + row * width + column
                        _score(guide, shape, patch, reference, corner, distances, filled)
                        for r in range(min(ROWS, y1 - row)):
                            far = bias + np.float32(pull * (row + r - aim_y) ** 2)
                            far = where_less(xs, x1, far, np.inf)
                            store(distances, filled, load_entry(distances, filled) + far)
                            corners[np.uintp(filled // BATCH)] = corner + r * width
                            filled += BATCH
                if step:
                    best = _nearest(distances, start, filled)
                    y, x = divmod(corners[best // BATCH] + best % BATCH - t * area, width)
                    down, across = (y - top) // step, (x - left) // step
                else:
                    own = (left - x0) // BATCH * (y1 - y0) + top - y0
                    distances[own * BATCH + (left - x0) % BATCH] = np.inf
        groups[i, 0] = reference
        _choose(distances, filled, corners, groups, i)


@inlined
def _score(
    guide: Array,
    shape: tuple[int, int, int],
    patch: tuple[int, int],
    reference: int,
    corner: int,
    distances: Array,
    at: int,
) -> None:
    """Squared distances from the reference to the ROWS x BATCH patches that begin at `corner`."""
    (_, height, width), (depth, side) = shape, patch
    a = b = c = d = e = f = g = h = splat_entry(0)
    for t in range(depth):
        for x in range(t * height * width, t * height * width + side):
            # Going down a column, each row of pixels that is loaded serves all eight rows of patches.
            other = corner + x
            p, q = load_entry(guide, other), load_entry(guide, other + width)
            r, s = load_entry(guide, other + 2 * width), load_entry(guide, other + 3 * width)
            u, v = load_entry(guide, other + 4 * width), load_entry(guide, other + 5 * width)
            w = load_entry(guide, other + 6 * width)
            for y in range(side):
                z = load_entry(guide, other + (y + 7) * width)
                k = splat_entry(guide[np.uintp(reference + x + y * width)])
                a, b = a + (p - k) * (p - k), b + (q - k) * (q - k)
                c, d = c + (r - k) * (r - k), d + (s - k) * (s - k)
                e, f = e + (u - k) * (u - k), f + (v - k) * (v - k)
                g, h = g + (w - k) * (w - k), h + (z - k) * (z - k)
                p, q, r, s, u, v, w = q, r, s, u, v, w, z
    for row, total in enumerate((a, b, c, d, e, f, g, h)):
        store(distances, at + row * BATCH, total)


@kernel
def _least(distances: Array, start: int, stop: int) -> float:
    low = splat_entry(np.inf)
    for at in range(start, stop, BATCH):
        low = where_less(load_entry(distances, at), low, load_entry(distances, at), low)
    return least(low)


@inlined
def _nearest(distances: Array, start: int, stop: int) -> int:
    low, at = splat_entry(_least(distances, start, stop)), start
    while bits_less(low, load_entry(distances, at)) == (1 << BATCH) - 1:
        at += BATCH
    return at + lowest_bit(~bits_less(low, load_entry(distances, at)))


@inlined
def _choose(distances: Array, filled: int, corners: Array, groups: Array, i: int) -> None:
    """Complete group i with the nearest patches.

    Bisecting for a threshold counts whole vectors at a time, where a heap would branch on every number.
    """
    size = groups.shape[1]
    low, high = (
        np.float32(0),
        np.float32(np.inf),
    )  # fewer than enough lie below one, and enough below the other
    middle = np.float32(1.5) * _least(distances, 0, filled) + np.float32(1e-3)
    while low < middle < high:
        below = np.int32(0)
        for j in range(np.uintp(filled)):
            below = np.int32(below + np.int32(distances[j] < middle))
        low, high = (middle if below < size else low), (middle if below >= size - 1 else high)
        middle = min(np.float32(2) * middle, np.float32(0.5) * (low + high))
        if middle < 1e-6:
            break
    found = 1
    for bound, skipped in (low, np.float32(-1)), (high, low):  # ties fill the rest
        for start in range(0, filled if found < size else 0, 64):
            bits = 0
            for at in range(start, min(start + 64, filled), BATCH):
                some = load_entry(distances, at)
                wanted = bits_less(some, splat_entry(bound)) & ~bits_less(some, splat_entry(skipped))
                bits |= wanted << at - start
            while bits and found < size:
                j = start + lowest_bit(bits)
                groups[i, np.uintp(found)] = corners[np.uintp(j // BATCH)] + j % BATCH
                found, bits = found + 1, bits & bits - 1
