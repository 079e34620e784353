"""The vector code behind `solvers.matching.match`.

A place is packed as y << 32 | x. The low bits of a float32 distance carry the number of its candidate, so
sorting these keys, which takes no branch, also says who is where.
"""

from typing import Any, NamedTuple

import numpy as np

from .jit import Array, inlined, uncounted
from .lanes import LANES, load, shifted, splat, store, total, totals, where_less

MOST_TRIED = 256  # candidates that the low bits of a key can tell apart
FAR = np.float32(2.0**100)  # the distance of a match that does not exist; its low bits name candidate 0
TINY = np.float32(1e-32)  # added to a distance, since denormal numbers are slow


class Runs(NamedTuple):
    """A window cut into runs of eight pixels: where each begins among the queries and among the atoms."""

    in_queries: Array
    in_atoms: Array
    weights: Array  # zero past the window's edge
    before: Array  # how many of the window's pixels precede each run, and lastly how many there are


def cut(window: Array, query_pitch: int, atom_pitch: int) -> Runs:
    side = len(window)
    rows, columns = np.mgrid[:side, :side:LANES].reshape(2, -1)
    weights = np.zeros((side, -(-side // LANES) * LANES), np.float32)
    weights[:, :side] = window[:, :side]
    before = np.append(rows * side + columns, side * side)
    return Runs(rows * query_pitch + columns, rows * atom_pitch + columns, weights.reshape(-1, LANES), before)


def flat(array: Array, overrun: bool) -> Array:
    """The numbers in one row, followed by zeros if a run of eight may pass their end."""
    return np.append(array, np.zeros(LANES, np.float32)) if overrun else array.reshape(-1)


@inlined
def pack(y: int, x: int) -> int:
    """A place, or a move that can be added to one."""
    return (y << 32) + x


@inlined
def unpack(place: int) -> tuple[int, int]:
    return place >> 32, place & 0xFFFFFFFF


@inlined
def address(atoms: Any, place: int, row_phase: int, column_phase: int) -> int:
    """Where the features of the atom at `place` begin, in the phase of a query."""
    y, x = unpack(place)
    row = atoms.rows[np.uint64(atoms.step * y + row_phase)]
    return row + atoms.columns[np.uint64(atoms.step * x + column_phase)]


def workspace(runs: Runs) -> tuple[Array, ...]:
    """The arrays that one call of `improve` works in."""
    tried, corners = np.zeros((2, MOST_TRIED), np.int64)
    costs, *ranking = np.zeros((4, MOST_TRIED), np.float32)
    patch, squares = np.empty((2, *runs.weights.shape), np.float32), np.zeros((MOST_TRIED, LANES), np.float32)
    bits = (numbers.view(np.int32) for numbers in ranking)
    return tried, corners, np.zeros(64 * 64, np.int32), *patch, squares, costs, *ranking, *bits


@uncounted
def improve(
    queries: Any,
    atoms: Any,
    runs: Runs,
    old: Array,
    start: int,
    sweep: int,
    guesses: int,
    floor: np.float32,
    calm: np.float32,
    skip_own: bool,
    new: Array,
    distances: Array,
    scratch: Any,
) -> None:
    """Fill `new` with better matches than `old`, nearest first, for the query rows from `start` on.

    Odd sweeps run backwards, so that good matches travel both ways.
    """
    down, across, limits = queries.down, queries.across, atoms.cost.shape
    n_rows, n_columns, wanted = new.shape
    tried, corners, seen, query, weights, squares, costs, scores, keys, best = scratch[:10]
    score_bits, key_bits, best_bits = scratch[10:]
    way = 1 - 2 * (sweep & 1)
    for row in range(n_rows) if way > 0 else range(n_rows - 1, -1, -1):
        for j in range(n_columns) if way > 0 else range(n_columns - 1, -1, -1):
            i = start + row
            row_phase, column_phase = down.phases[i], across.phases[j]
            stamp = 1 + (row * n_columns + j) * atoms.cost.size
            own = pack(down.starts[i], across.starts[j]) if skip_own else -1
            energy = _read(queries, runs, down.offsets[i] + across.offsets[j], query, weights)
            least, is_calm = floor * energy, energy < calm
            listed = _inherit(down.starts, across.starts, old, new, start, i, j, way, tried)
            listed = wanted if is_calm else listed  # its own matches come first
            scored, kept, worst = 0, 0, FAR
            for stage in range(1 if is_calm else 2):
                count = _sift(tried, scored, listed, own, seen, stamp, limits)
                for c in range(np.uint64(scored), np.uint64(count)):
                    corners[c] = address(atoms, tried[c], row_phase, column_phase)
                    y, x = unpack(tried[c])
                    costs[c] = atoms.cost[np.uint64(y), np.uint64(x)]
                for c in range(scored, count, 4):
                    _squares(atoms.features, corners, c, runs.in_atoms, query, weights, squares)
                for c in range(scored, count, LANES):
                    store(scores, c, (totals(squares, c * LANES) + least) * load(costs, c) + TINY)
                for c in range(scored, count):
                    key_bits[np.uint64(kept)] = score_bits[np.uint64(c)] & -MOST_TRIED | c
                    kept += scores[np.uint64(c)] < worst
                _smallest(keys, kept, wanted, best)
                if stage == 0 and not is_calm:
                    for k in range(0, wanted, LANES):
                        store(keys, k, load(best, k))
                    scored, kept, worst = count, wanted, best[wanted - 1]
                    seed = (sweep * len(old) + i) * n_columns + j
                    listed = _explore(best_bits, own, seed, guesses, tried, count)
            if not count:  # a picture so small that it has no other patch
                tried[0] = old[i, j, 0]
            for k in range(wanted):
                new[row, j, k], distances[row, j, k] = _place_of(best_bits, k, tried), best[k]


@inlined
def _read(queries: Any, runs: Runs, at: int, query: Array, weights: Array) -> Any:
    """Copy out one query and the weight of each of its pixels, and return its energy."""
    energy = splat(0)
    for r in range(len(query)):
        run = at + runs.in_queries[r]
        store(query, r * LANES, load(queries.features, run))
        store(weights, r * LANES, load(queries.emphasis, run) * load(runs.weights, r * LANES))
        energy += load(query, r * LANES) * load(query, r * LANES) * load(weights, r * LANES)
    return total(energy)


@inlined
def _squares(
    values: Array, corners: Array, c: int, offsets: Array, query: Array, weights: Array, out: Array
) -> None:
    """For four atoms from number `c` on, eight partial sums of the weighted squared differences."""
    s0 = s1 = s2 = s3 = splat(0)
    for r in range(len(offsets)):
        run, weight, offset = load(query, r * LANES), load(weights, r * LANES), offsets[r]
        d0, d1 = load(values, corners[c] + offset) - run, load(values, corners[c + 1] + offset) - run
        d2, d3 = load(values, corners[c + 2] + offset) - run, load(values, corners[c + 3] + offset) - run
        s0, s1, s2, s3 = (
            s0 + d0 * d0 * weight,
            s1 + d1 * d1 * weight,
            s2 + d2 * d2 * weight,
            s3 + d3 * d3 * weight,
        )
    for k, sums in enumerate((s0, s1, s2, s3)):
        store(out, (c + k) * LANES, sums)


@inlined
def _inherit(
    tops: Array, lefts: Array, old: Array, new: Array, start: int, i: int, j: int, way: int, tried: Array
) -> int:
    """List a query's own matches, and the better half of those of the four queries beside it."""
    count, wanted = 0, old.shape[2]
    for di, dj in ((0, 0), (0, -way), (-way, 0), (0, way), (way, 0)):
        u, v = i + di, j + dj
        if 0 <= u < len(tops) and 0 <= v < len(lefts):
            visited = di + dj == -way and start <= u < start + len(new)
            move, taken = (
                pack(tops[i] - tops[u], lefts[j] - lefts[v]),
                (wanted + 1) // 2 if di or dj else wanted,
            )
            if visited:
                for k in range(taken):
                    tried[np.uint64(count + k)] = new[u - start, v, k] + move
            else:
                for k in range(taken):
                    tried[np.uint64(count + k)] = old[u, v, k] + move
            count += taken
    return count


@inlined
def _explore(best: Array, own: int, seed: int, guesses: int, tried: Array, count: int) -> int:
    """List the places around the best match, and random ones near the best four or the query itself."""
    for k, (dy, dx) in enumerate(((-1, -1), (-1, 0), (-1, 1), (0, -1), (0, 1), (1, -1), (1, 0), (1, 1))):
        tried[np.uint64(count + k)] = _place_of(best, 0, tried) + pack(dy, dx)
    state = (seed + 1) * 0x1E3779B97F4A7C15
    for guess in range(guesses):
        state, octave = _next_random(state), guess & 7
        centre = own if own >= 0 and octave < 4 else _place_of(best, state >> 62 & 3, tried)
        move = pack(_within(2 << octave, state >> 42), _within(2 << octave, state >> 22))
        tried[np.uint64(count + 8 + guess)] = centre + move
    return count + 8 + guesses


@inlined
def _next_random(state: int) -> int:
    """Knuth's 64-bit linear congruential generator. Its high bits are the random ones."""
    return state * 6364136223846793005 + 1442695040888963407


@inlined
def _within(radius: int, bits: int) -> int:
    """A number from -radius to radius, made of twenty random bits."""
    return ((bits & 0xFFFFF) * (2 * radius + 1) >> 20) - radius


@inlined
def _sift(tried: Array, count: int, listed: int, own: int, seen: Array, stamp: int, limits: Any) -> int:
    """Keep those places from `count` to `listed` that exist, and that a small hash table has not `seen`."""
    height, width = np.uint64(limits[0]), np.uint64(limits[1])
    for c in range(np.uint64(count), np.uint64(listed)):
        place = tried[c]
        y, x = unpack(place)
        slot, key = np.uint64((y & 63) << 6 | x & 63), np.int32(stamp + y * limits[1] + x)
        tried[np.uint64(count)] = place
        count += (seen[slot] != key) & (np.uint64(y) < height) & (np.uint64(x) < width) & (place != own)
        seen[slot] = key
    return count


@inlined
def _place_of(keys: Array, rank: int, tried: Array) -> int:
    return tried[np.uint64(keys[np.uint64(rank)] & MOST_TRIED - 1)]


@inlined
def _smallest(keys: Array, count: int, wanted: int, out: Array) -> None:
    """The `wanted` smallest of the first `count` keys, in order. Each pass finds the next sixteen."""
    floor = np.float32(0)
    for first in range(0, wanted, 2 * LANES):
        near = far = splat(FAR)
        for c in range(count):
            key = keys[c] if keys[c] > floor else FAR
            near, far = _insert(key, near, splat(0)), _insert(key, far, near)
        store(out, first, near)
        store(out, first + LANES, far)
        floor = out[first + 2 * LANES - 1]


@inlined
def _insert(key: Any, ranked: Any, before: Any) -> Any:
    """Eight sorted keys that follow those `before`, with one more put in its place."""
    moved = shifted(before, ranked)
    entering = where_less(key, moved, moved, key)
    return where_less(entering, ranked, entering, ranked)
