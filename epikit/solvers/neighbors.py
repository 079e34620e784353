"""Exact nearest neighbours, without measuring most of the distances.

Patches vary mostly along a few directions. So atoms are split along those into leaves, as in a k-d tree,
and a query opens a leaf only if its bounding box could hold something nearer than what it has. Inside a
leaf, a float32 matrix product sifts the atoms, and the few that pass are measured in float64.
"""

from typing import Any, NamedTuple

import numpy as np
from numba.cpython.unsafe.numbers import trailing_zeros

from .._kernels.jit import inlined, kernel
from .._kernels.lanes import WIDE, bits_less, load_wide, splat_wide, store, where_less
from ..basics.image import Array
from ..basics.parallel import in_threads, spans

BLOCK = 2 * WIDE  # atoms that are sifted at once
LEAF = 4 * BLOCK
AXES = 11  # principal directions that the boxes know of
BATCH = 256  # queries that visit the leaves together
PIECE = 8 * BATCH  # queries that a thread takes at a time
ROUNDING = 2e-7  # of a float32 product, for each dimension


class Leaves(NamedTuple):
    atoms: Array  # centred, scaled, and in the leaves' order
    labels: Array  # their indices, as int32 bits in float32, so that they can ride in lanes
    columns: Array  # block x dimension x atom: -2z, and then |z|^2 less its rounding error
    lows: Array  # leaf x axis
    highs: Array
    slack: float


class Index:
    """Float64 atoms, prepared for search."""

    def __init__(self, atoms: Array) -> None:
        self.centre, (count, dimensions) = atoms.mean(axis=0), atoms.shape
        centred = atoms - self.centre
        self.unit = abs(centred).max() or 1.0
        centred /= self.unit
        sample = centred[:: 1 + count // 1000]
        self.axes = np.random.default_rng(0).normal(size=(dimensions, min(AXES, dimensions)))
        for _ in range(4):  # any orthonormal axes give true bounds; nearly principal ones give tight bounds
            self.axes = np.linalg.qr(sample.T @ (sample @ self.axes))[0]

        places, slack = self._places(centred), ROUNDING * (dimensions + 8)
        order, firsts = _tree_order(places, np.arange(count)), np.arange(0, count, LEAF)
        centred, places = centred[order], places[order]
        rows = np.zeros((-(-count // BLOCK) * BLOCK, dimensions + 1), np.float32)
        rows[:count, :-1], rows[count:, -1] = -2 * centred, np.inf
        rows[:count, -1] = (1 - slack) * np.einsum("ij,ij->i", centred, centred)
        columns = rows.reshape(-1, BLOCK, dimensions + 1).transpose(0, 2, 1).copy()
        margin = np.float32(ROUNDING) * abs(places).max()
        box = np.minimum.reduceat(places, firsts) - margin, np.maximum.reduceat(places, firsts) + margin
        self.leaves = Leaves(centred, order.astype(np.int32).view(np.float32), columns, *box, slack)

    def nearest(self, queries: Array, count: int) -> Array:
        """For each query, its `count` nearest atoms, nearest first. Runs on one thread."""
        count = min(count, len(self.leaves.atoms))
        found = np.empty((len(queries), count), np.int64)
        for s in spans(len(queries), BATCH):
            centred = (queries[s] - self.centre) / self.unit
            places = np.zeros((self.leaves.lows.shape[1], BATCH), np.float32)
            places[:, : len(centred)] = self._places(centred).T
            # Each row starts with a lane of sentinels, and is kept sorted.
            distances = np.full((len(centred), (2 + (count - 1) // WIDE) * WIDE), np.inf, np.float32)
            distances[:, :WIDE], labels = -1, np.zeros_like(distances)
            _search(self.leaves, centred, places, count, distances, labels)
            found[s] = labels[:, WIDE : WIDE + count].view(np.int32)
        return found

    def _places(self, centred: Array) -> Array:
        """Coordinates on the axes, and the length of the rest. No two points are nearer than their places."""
        along = centred @ self.axes
        rest = centred - along @ self.axes.T
        return np.column_stack([along, np.sqrt(np.einsum("ij,ij->i", rest, rest))]).astype(np.float32)


def nearest(queries: Array, atoms: Array, count: int) -> Array:
    """`Index(atoms).nearest` on all threads."""
    index = Index(np.asarray(atoms, np.float64))
    return np.concatenate(in_threads(lambda s: index.nearest(queries[s], count), spans(len(queries), PIECE)))


def _tree_order(places: Array, members: Array) -> Array:
    """The members, halved along their widest axis again and again, into whole leaves."""
    if len(members) <= LEAF:
        return members
    axis, half = (
        places[members[:: 1 + len(members) // 256]].var(axis=0).argmax(),
        -(-len(members) // LEAF) // 2 * LEAF,
    )
    members = members[np.argpartition(places[members, axis], half)]
    return np.concatenate([_tree_order(places, members[:half]), _tree_order(places, members[half:])])


@kernel
def _search(
    leaves: Leaves, queries: Array, places: Array, count: int, distances: Array, labels: Array
) -> None:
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
