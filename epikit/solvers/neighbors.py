"""Exact nearest neighbours, without measuring most of the distances.

Patches vary mostly along a few directions. So atoms are split along those into leaves, as in a k-d tree,
and a query opens a leaf only if its bounding box could hold something nearer than what it has. Inside a
leaf, a float32 matrix product sifts the atoms, and the few that pass are measured in float64.

scikit-learn's brute force and k-d tree take over ten times as long on patches of 16 or 64 pixels. With them,
`embed` would be slower than faiss with NumPy.
"""

import numpy as np

from .._kernels.lanes import WIDE
from .._kernels.leaves import BATCH, BLOCK, LEAF, Leaves, search_leaves
from ..basics.image import Array
from ..basics.parallel import in_threads, spans

AXES = 11  # principal directions that the boxes know of
PIECE = 8 * BATCH  # queries that a thread takes at a time
ROUNDING = 2e-7  # of a float32 product, for each dimension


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
            search_leaves(self.leaves, centred, places, count, distances, labels)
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
