"""Algorithm 1 and Eq. 4 of Türkan et al.: a query as a few atoms, with weights that sum to one.

Notebook 01 teaches this module.
"""

import math
from dataclasses import dataclass
from numbers import Real

import numpy as np
from numpy.typing import ArrayLike
from scipy.sparse import csr_array

from .._kernels.jit import inlined, kernel
from ..basics.image import Array, as_count, as_rows
from ..basics.parallel import in_threads, spans
from .neighbors import PIECE, Index

RIDGE = 0.3
ROUNDING = 1e-11  # a share of a squared length that float64 products cannot tell from zero


@dataclass(frozen=True, eq=False, repr=False)
class Embedding:
    """A row for each query: the atoms in the order picked, their weights, and the squared error left.

    Rows that stopped early are padded with index -1 and weight 0.
    """

    indices: Array
    weights: Array
    errors: Array

    def combine(self, atoms: ArrayLike) -> Array:
        """The same weighted sums of other rows, such as the atoms' full-resolution partners."""
        rows, (n_queries, width) = np.asarray(atoms), self.indices.shape
        if self.indices.max(initial=-1) >= len(rows):
            raise ValueError(f"the embedding uses atom {self.indices.max()}, but there are {len(rows)} rows")
        entries = self.weights.ravel(), self.indices.ravel().clip(0), np.arange(n_queries + 1) * width
        return csr_array(entries, shape=(n_queries, len(rows))) @ rows

    def __repr__(self) -> str:
        count = max(len(self.errors), 1)
        return (
            f"Embedding of {len(self.errors)} queries: on average {(self.indices >= 0).sum() / count:.1f} "
            f"neighbours and a squared error of {self.errors.sum() / count:.3g}"
        )


def embed(
    queries: ArrayLike,
    atoms: ArrayLike,
    *,
    max_neighbors: int,
    n_candidates: int | None = None,
    ridge: float = RIDGE,
) -> Embedding:
    """Greedily solve  min |x - sum w_k z_k|^2 + r |w|^2  with  sum w_k = 1,  for each row x of `queries`.

    The nearest row of `atoms` is picked first. Each further step picks the one that lowers the objective
    most, until none does or there are `max_neighbors` (the paper's K).

    n_candidates: pick only among this many nearest atoms (the paper's kappa; try 2K). By default all
        atoms compete, which costs each query atoms x K x dimensions.
    ridge: r, as a multiple of the squared distance to the nearest atom, so that an exact match stays
        exact. 0 is the algorithm as printed, whose weights run wild once K nears the dimension.
    """
    rows = as_rows(atoms, "atoms", dtype=np.float64)
    points = as_rows(queries, "queries", dtype=np.float64, width=rows.shape[1])
    if not len(rows):
        raise ValueError("there are no atoms; the minimum is 1")
    embedder = Embedder(rows, *checked(max_neighbors, n_candidates, ridge))
    piece = PIECE if embedder.index else max(1, 2_000_000 // rows.size)
    parts = in_threads(lambda s: embedder(points[s]), spans(len(points), piece) or [slice(0)], "embed")
    return Embedding(
        *map(np.concatenate, zip(*((part.indices, part.weights, part.errors) for part in parts)))
    )


def checked(max_neighbors: int, n_candidates: int | None, ridge: float) -> tuple[int, int | None, float]:
    if not (isinstance(ridge, Real) and 0 <= ridge < math.inf):
        raise ValueError(f"ridge must be a number of at least 0, not {ridge!r}")
    kappa = None if n_candidates is None else as_count(n_candidates, "n_candidates")
    return as_count(max_neighbors, "max_neighbors"), kappa, float(ridge)


class Embedder:
    """`embed` on one thread, for checked float64 rows, with the atoms prepared once."""

    def __init__(self, atoms: Array, max_neighbors: int, n_candidates: int | None, ridge: float) -> None:
        self.atoms, self.ridge, self.n_candidates = atoms, ridge, min(n_candidates or len(atoms), len(atoms))
        self.width = min(max_neighbors, len(atoms))
        self.index = Index(atoms) if self.n_candidates < len(atoms) else None

    def __call__(self, queries: Array) -> Embedding:
        if self.index:
            candidates = self.index.nearest(queries, self.n_candidates)
        else:
            candidates = np.tile(np.arange(len(self.atoms)), (len(queries), 1))
        shape = len(queries), self.width
        result = np.full(shape, -1), np.zeros(shape), np.empty(len(queries))
        work = workspace(self.atoms.shape[1], self.width, self.n_candidates)
        _embed(queries, self.atoms, candidates, self.ridge, work, *result)
        return Embedding(*result)


def workspace(dimensions: int, max_neighbors: int, n_candidates: int) -> Array:
    """Scratch memory for `select`."""
    return np.empty((dimensions + max_neighbors + 3, n_candidates))


@kernel
def select(
    query: Array, atoms: Array, candidates: Array, ridge: float, work: Array, picks: Array, weights: Array
) -> int:
    """Algorithm 1 for one query. Fills in `picks` and `weights`, and returns how many there are.

    With the nearest atom z as origin, weights that sum to one become free weights on the offsets u of the
    others. Then this is orthogonal least squares: one Gram-Schmidt step a pick, and no system to solve.
    The ridge gives each atom a private extra coordinate of length sqrt(r).
    """
    n, dimensions = len(candidates), len(query)
    # Rows of `work`: the offsets, a dimension in each; each orthonormal direction times each offset; then
    # each offset's product with the residual, its squared length outside the span, and its whole one.
    basis, products, free, whole = dimensions, len(work) - 3, len(work) - 2, len(work) - 1
    first, nearest = 0, np.inf
    for c in range(n):
        distance = 0.0
        for d in range(dimensions):
            work[d, c] = atoms[candidates[c], d]
            distance += (atoms[candidates[c], d] - query[d]) ** 2
        if distance < nearest:
            first, nearest = c, distance
    r = ridge * nearest
    for c in range(n):
        work[products, c], work[whole, c] = r, 2 * r
    for d in range(dimensions):
        origin = work[d, first]
        target = query[d] - origin
        for c in range(n):
            offset = work[d, c] - origin
            work[d, c] = offset
            work[products, c] += target * offset
            work[whole, c] += offset * offset
    for c in range(n):
        work[free, c] = work[whole, c]
    picks[0], work[free, first], k = first, 0, 1

    while k < min(len(picks), n):
        row, best, gain = basis + k - 1, -1, ROUNDING * nearest
        for c in range(n):  # apart from the search for the best, so that neither loop branches
            fall = work[products, c] ** 2 / work[free, c]
            work[row, c] = fall if work[free, c] > ROUNDING * work[whole, c] else 0.0
        for c in range(n):
            best = c if work[row, c] > gain else best
            gain = max(gain, work[row, c])
        if best < 0:
            break
        for c in range(n):
            work[row, c] = r
        work[row, best] += r
        _add_products(work, row, best, 0, basis, 1.0)
        _add_products(work, row, best, basis, row, -1.0)
        inverse = 1 / np.sqrt(work[free, best])
        along = work[products, best] * inverse
        for c in range(n):
            work[row, c] *= inverse
            work[products, c] -= along * work[row, c]
            work[free, c] -= work[row, c] ** 2
        picks[k], weights[k], work[free, best] = best, along, 0
        k += 1

    weights[0] = 1
    for t in range(k - 1, 0, -1):
        for later in range(t + 1, k):
            weights[t] -= work[basis + t - 1, picks[later]] * weights[later]
        weights[t] /= work[basis + t - 1, picks[t]]
        weights[0] -= weights[t]
    for t in range(k):
        picks[t] = candidates[picks[t]]
    return k


@inlined
def _add_products(work: Array, row: int, column: int, start: int, stop: int, sign: float) -> None:
    """work[row] += sign * work[start:stop, column] @ work[start:stop], four rows at a time."""
    out, whole = work[row], stop - (stop - start) % 4
    for t in range(start, whole, 4):
        a, b, c, d = work[t], work[t + 1], work[t + 2], work[t + 3]
        fa, fb, fc, fd = sign * a[column], sign * b[column], sign * c[column], sign * d[column]
        for i in range(len(out)):
            out[i] += fa * a[i] + fb * b[i] + fc * c[i] + fd * d[i]
    for t in range(whole, stop):
        factor = sign * work[t, column]
        for i in range(len(out)):
            out[i] += factor * work[t, i]


@kernel
def squared_error(target: Array, atoms: Array, picks: Array, weights: Array, count: int) -> float:
    error = 0.0
    for d in range(len(target)):
        rest = target[d]
        for t in range(count):
            rest -= weights[t] * atoms[np.uint64(picks[t]), d]
        error += rest * rest
    return error


@kernel
def _embed(
    queries: Array,
    atoms: Array,
    candidates: Array,
    ridge: float,
    work: Array,
    indices: Array,
    weights: Array,
    errors: Array,
) -> None:
    for i in range(len(queries)):
        count = select(queries[i], atoms, candidates[i], ridge, work, indices[i], weights[i])
        errors[i] = squared_error(queries[i], atoms, indices[i], weights[i], count)
