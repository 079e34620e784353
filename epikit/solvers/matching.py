"""Sixteen near neighbours for each patch of a picture, found by propagation (Barnes et al., PatchMatch).

A patch tries its own last matches, those of the patches around it, and a few at random. Patches are read
in place from planes, eight numbers to a row, so no table of patches is ever built.
"""

from typing import Any, NamedTuple

import numpy as np

from .._kernels.jit import inlined, kernel
from .._kernels.lanes import LANES, load, shifted, splat, store, totals, where_less
from ..basics.image import Array

PATCH = LANES  # side of the full-resolution patch that a match stands for
MATCHES = 2 * LANES
SHARED = 8  # matches that a patch takes from each patch beside it
GUESSES = 16
MOST_TRIED = MATCHES + 4 * SHARED + 9 + GUESSES + LANES
FAR = np.float32(1e30)  # the distance of a match that does not exist


class Axis(NamedTuple):
    """Where queries lie along one axis."""

    starts: Array  # of their full-resolution patches
    offsets: Array  # of their features, as flat indices
    phases: Array  # added to an atom's place, so that its features are in phase with the query's


class Queries(NamedTuple):
    """A grid of patches to be matched. Squared differences are weighted by `window` times `emphasis`."""

    features: Array
    emphasis: Array
    window: Array
    down: Axis
    across: Axis


class Atoms(NamedTuple):
    """A patch at every place (y, x) of `cost`, which multiplies its distances.

    Its features begin at the flat index `rows[step * y + phase] + columns[step * x + phase]`.
    """

    features: Array
    rows: Array
    columns: Array
    step: int
    cost: Array


def bell(size: int, sigma: float) -> Array:
    """A Gaussian window of size x size, padded with zeros to whole lanes."""
    side = np.exp(-0.5 * ((np.arange(size) - (size - 1) / 2) / sigma) ** 2)
    return np.pad(np.outer(side, side), ((0, 0), (0, LANES - size))).astype(np.float32)


def first_matches(queries: Queries, atoms: Atoms) -> Array:
    """A 4x4 spread of places around each query's own. A place is packed as y << 32 | x."""
    spread = np.array([-4, -1, 1, 4])
    y, x = (
        np.clip(axis.starts[:, None] * (side - 1) // max(axis.starts[-1], 1) + spread, 0, side - 1)
        for axis, side in zip((queries.down, queries.across), atoms.cost.shape)
    )
    return ((y << 32)[:, None, :, None] | x[:, None]).reshape(len(y), len(x), MATCHES)


@inlined
def address(queries: Queries, atoms: Atoms, i: int, j: int, place: int) -> int:
    """Where the features of the atom at `place` begin, in phase with query (i, j)."""
    row = atoms.rows[np.uint64(atoms.step * (place >> 32) + queries.down.phases[i])]
    return row + atoms.columns[np.uint64(atoms.step * (place & 0xFFFFFFFF) + queries.across.phases[j])]


@kernel
def improve(
    queries: Queries,
    atoms: Atoms,
    old: Array,
    start: int,
    sweep: int,
    skip_own: bool,
    new: Array,
    distances: Array,
) -> None:
    """Fill `new` with better matches than `old`, nearest first, for the query rows from `start` on.

    Odd sweeps run backwards, so that good matches travel both ways. With `skip_own`, the queries and
    the atoms are the same picture, and no patch may match itself.
    """
    features, emphasis, window, down, across = queries
    values, atom_rows, atom_columns, step, cost = atoms
    tops, lefts = down.starts, across.starts
    pitch, atom_pitch = features.shape[1], values.shape[1]
    height, width = cost.shape
    stop = start + len(new)
    tried, seen = np.empty(MOST_TRIED, np.int64), np.zeros(4096, np.int32)
    squares, scores = np.zeros((MOST_TRIED, LANES), np.float32), np.empty(MOST_TRIED, np.float32)
    hopeful = np.empty(MOST_TRIED, np.uint64)
    query, weights, order = np.empty(64, np.float32), np.empty(64, np.float32), np.empty(16, np.float32)
    way = 1 - 2 * (sweep & 1)
    for visit in range((stop - start) * len(lefts)):
        index = visit if way > 0 else (stop - start) * len(lefts) - 1 - visit
        i, j = start + index // len(lefts), index % len(lefts)
        for r in range(len(window)):
            at = down.offsets[i] + across.offsets[j] + r * pitch
            store(query, r * LANES, load(features, at))
            store(weights, r * LANES, load(emphasis, at) * load(window, r * LANES))

        count, stamp = 0, 1 + visit * cost.size
        for di, dj in ((0, 0), (0, -way), (-way, 0), (0, way), (way, 0)):
            u, v = i + di, j + dj
            if 0 <= u < len(tops) and 0 <= v < len(lefts):
                visited = di + dj == -way and start <= u < stop
                dy, dx = tops[i] - tops[u], lefts[j] - lefts[v]
                for k in range(SHARED if di or dj else MATCHES):
                    place = new[u - start, v, k] if visited else old[u, v, k]
                    y, x = (place >> 32) + dy, (place & 0xFFFFFFFF) + dx
                    count = _try(tried, count, seen, stamp, y, x, height, width)

        near = far = splat(FAR)
        near_ids = far_ids = splat(0)
        own, scored = (tops[i] << 32 | lefts[j]) if skip_own else -1, 0
        row_phase, column_phase = down.phases[i], across.phases[j]
        for stage in range(2):
            for c in range(scored, count):
                place = tried[np.uint64(c)]
                y, x = place >> 32, place & 0xFFFFFFFF
                at = (
                    atom_rows[np.uint64(step * y + row_phase)]
                    + atom_columns[np.uint64(step * x + column_phase)]
                )
                even = odd = splat(0)
                for r in range(0, len(window), 2):
                    a = load(values, at + r * atom_pitch) - load(query, r * LANES)
                    b = load(values, at + (r + 1) * atom_pitch) - load(query, (r + 1) * LANES)
                    even += a * a * load(weights, r * LANES)
                    odd += b * b * load(weights, (r + 1) * LANES)
                store(
                    squares, c * LANES, splat(FAR) if place == own else (even + odd) * cost[np.uint64(y), x]
                )
            for c in range(scored, count, LANES):
                store(scores, c, totals(squares, c * LANES))
            store(order, 0, far)
            waiting, worst = 0, order[LANES - 1]
            for c in range(scored, count):
                hopeful[np.uint64(waiting)] = c
                waiting += scores[np.uint64(c)] < worst
            for pick in hopeful[:waiting]:
                far, far_ids = _insert(scores[pick], np.int32(pick), far, far_ids, near, near_ids)
                near, near_ids = _insert(scores[pick], np.int32(pick), near, near_ids, splat(-1), near_ids)
            scored = count
            store(order, 0, near_ids)
            store(order, LANES, far_ids)
            state = ((sweep * len(tops) + i) * len(lefts) + j + 1) * 0x1E3779B97F4A7C15
            for guess in range(9 + GUESSES if stage == 0 else 0):
                state = state * 6364136223846793005 + 1442695040888963407
                if guess < 9:
                    place, dy, dx = tried[int(order[0])], guess // 3 - 1, guess % 3 - 1
                else:
                    place, radius = tried[int(order[state >> 62 & 3])], 2 << guess % 8
                    place = own if skip_own and guess % 8 < 4 else place
                    dy = ((state >> 42 & 0xFFFFF) * (2 * radius + 1) >> 20) - radius
                    dx = ((state >> 22 & 0xFFFFF) * (2 * radius + 1) >> 20) - radius
                y, x = (place >> 32) + dy, (place & 0xFFFFFFFF) + dx
                count = _try(tried, count, seen, stamp, y, x, height, width)

        for k in range(MATCHES):
            new[i - start, j, k] = tried[int(order[k])]
        store(distances, index * MATCHES, near)
        store(distances, index * MATCHES + LANES, far)


@inlined
def _try(tried: Array, count: int, seen: Array, stamp: int, y: int, x: int, height: int, width: int) -> int:
    """Add a place to the first `count` of `tried`, unless a small hash table has it under this stamp."""
    y, x = min(max(y, 0), height - 1), min(max(x, 0), width - 1)
    slot, key = np.uint64((y & 63) << 6 | x & 63), np.int32(stamp + y * width + x)
    tried[np.uint64(count)] = y << 32 | x
    fresh, seen[slot] = seen[slot] != key, key
    return count + fresh


@inlined
def _insert(distance: Any, index: Any, ranked: Any, ids: Any, before: Any, ids_before: Any) -> Any:
    """Eight sorted distances and their ids, with one more put in its place and no branch taken."""
    moved, ids_moved = shifted(before, ranked), shifted(ids_before, ids)
    return (
        where_less(distance, ranked, where_less(distance, moved, moved, distance), ranked),
        where_less(distance, ranked, where_less(distance, moved, ids_moved, index), ids),
    )
