"""The search through the leaves of `solvers.neighbors.Index`."""

from typing import Any, NamedTuple

import numpy as np
from numba.cpython.unsafe.numbers import trailing_zeros

from .jit import Array, inlined, kernel
from .lanes import WIDE, bits_less, load_wide, splat_wide, store, where_less

BLOCK = 2 * WIDE  # atoms that are sifted at once
LEAF = 4 * BLOCK
BATCH = 256  # queries that visit the leaves together


class Leaves(NamedTuple):
    atoms: Array  # centred, scaled, and in the leaves' order
    labels: Array  # their indices, as int32 bits in float32, so that they can ride in lanes
    columns: Array  # block x dimension x atom: -2z, and then |z|^2 less its rounding error
    lows: Array  # leaf x axis
    highs: Array
    slack: float


@kernel
def search_leaves(
    leaves: Leaves, queries: Array, places: Array, count: int, distances: Array, labels: Array
) -> None:
    """Fill each query's row of `distances` and `labels` with its `count` nearest atoms, in order."""
    atoms, names, columns, lows, highs, slack = leaves
    n, dimensions = queries.shape
    bounds, limits = np.empty((len(lows), BATCH), np.float32), np.empty(BATCH, np.float32)
    for start in range(0, BATCH, WIDE):
        least = splat_wide(np.inf)
        for leaf in range(len(lows)):
            bound = splat_wide(0)
            for axis in range(lows.shape[1]):
                place = load_wide(places, axis * BATCH + start)
                gap = place - where_less(place, lows[leaf, axis], lows[leaf, axis], place)
                gap += place - where_less(highs[leaf, axis], place, highs[leaf, axis], place)
                bound += gap * gap
            store(bounds, leaf * BATCH + start, bound * (1 - slack))
            least = where_less(bound, least, bound, least)
        store(limits, start, least + np.float32(1e-30))
    fast, norms = np.empty((n, dimensions), np.float32), np.empty(n, np.float32)
    for i in range(n):
        norm = 0.0
        for d in range(dimensions):
            fast[i, d] = queries[i, d]
            norm += queries[i, d] * queries[i, d]
        norms[i] = (1 - slack) * norm

    # The nearest leaf first, then the near ones, so that few of the rest can still compete.
    visitors, last = np.empty(BATCH + 3, np.uint64), WIDE + count - 1
    for share in (0.0, 0.05, 0.25, 1.0):
        for leaf in range(len(lows)):
            waiting = 0
            for i in range(n):
                visitors[waiting] = i
                waiting += bounds[leaf, i] < (np.float32(share) * distances[i, last] if share else limits[i])
            for v in range(waiting):
                bounds[leaf, visitors[v]] = np.inf
            for v in range(0, waiting, 4):
                four = min(4, waiting - v)
                a, b = visitors[v], visitors[v + min(1, four - 1)]
                c, e = visitors[v + min(2, four - 1)], visitors[v + four - 1]
                for block in range(leaf * LEAF // BLOCK, min((leaf + 1) * LEAF // BLOCK, len(columns))):
                    at = block * (dimensions + 1) * BLOCK
                    a0 = b0 = c0 = e0 = load_wide(columns, at + dimensions * BLOCK)
                    a1 = b1 = c1 = e1 = load_wide(columns, at + dimensions * BLOCK + WIDE)
                    for d in range(dimensions):
                        z0, z1 = load_wide(columns, at + d * BLOCK), load_wide(columns, at + d * BLOCK + WIDE)
                        a0, a1 = a0 + fast[a, d] * z0, a1 + fast[a, d] * z1
                        b0, b1 = b0 + fast[b, d] * z0, b1 + fast[b, d] * z1
                        c0, c1 = c0 + fast[c, d] * z0, c1 + fast[c, d] * z1
                        e0, e1 = e0 + fast[e, d] * z0, e1 + fast[e, d] * z1
                    passed = (
                        _below(a0, a1, distances[a, last] - norms[a]),
                        _below(b0, b1, distances[b, last] - norms[b]),
                        _below(c0, c1, distances[c, last] - norms[c]),
                        _below(e0, e1, distances[e, last] - norms[e]),
                    )
                    for member in range(four if passed[0] | passed[1] | passed[2] | passed[3] else 0):
                        query, bits = visitors[v + member], passed[member]
                        while bits:
                            lane: int = trailing_zeros(bits)  # type: ignore[call-arg]
                            atom, distance = np.uint64(block * BLOCK + lane), 0.0
                            for d in range(dimensions):
                                distance += (queries[query, d] - atoms[atom, d]) ** 2
                            _insert(distances, labels, np.int64(query), np.float32(distance), names[atom])
                            bits &= bits - 1


@inlined
def _below(first: Any, second: Any, limit: Any) -> int:
    return bits_less(first, splat_wide(limit)) | bits_less(second, splat_wide(limit)) << WIDE


@inlined
def _insert(distances: Array, labels: Array, row: Any, distance: Any, label: Any) -> None:
    """Put an entry in its place in a sorted row, with no branch taken."""
    width = distances.shape[1]
    for at in range((row + 1) * width - WIDE, row * width, -WIDE):
        here, before = load_wide(distances, at), load_wide(distances, at - 1)
        moved = where_less(distance, before, load_wide(labels, at - 1), label)
        store(labels, at, where_less(distance, here, moved, load_wide(labels, at)))
        store(distances, at, where_less(distance, here, where_less(distance, before, before, distance), here))
