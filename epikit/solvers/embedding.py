"""Algorithm 1 and Eq. 4 of Türkan et al.: a query as a few atoms, with weights that sum to one.

Notebook 01 teaches this module.
"""

import math
from dataclasses import dataclass
from numbers import Real

import numpy as np
from numpy.typing import ArrayLike
from scipy.sparse import csr_array

from .._kernels.selection import select_each, workspace
from ..basics.image import Array, as_count, as_rows
from ..basics.parallel import in_threads, spans
from .neighbors import PIECE, Index

RIDGE = 0.3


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
    """Write each query as a weighted mean of a few atoms, as in locally linear embedding.

    Parameters
    ----------
    queries : array, n x m
        A query in each row.
    atoms : array, p x m
        The rows to choose from.
    max_neighbors : int
        The most atoms that a query may use: the paper's K.
    n_candidates : int, optional
        Choose only among this many nearest atoms: the paper's kappa. Try 2K. By default all atoms compete,
        which costs each query p x K x m operations.
    ridge : float
        The penalty r, as a multiple of the squared distance to the nearest atom, so that an exact match
        stays exact. 0 is the algorithm as printed, whose weights grow very large once K nears m.

    Returns
    -------
    Embedding
        With `.indices`, `.weights` and `.errors`. Its `.combine(rows)` gives the same weights to other rows.

    Notes
    -----
    It greedily solves  min |x - sum w_k z_k|^2 + r |w|^2  with  sum w_k = 1,  by Algorithm 1 of [1]_. The
    nearest atom is picked first. Each further step picks the one that lowers the objective most, until none
    does. The paper prints no ridge, but one on the Gram matrix is standard in locally linear embedding [2]_.

    References
    ----------
    .. [1] M. Türkan, M. Alain, D. Thoreau, P. Guillotel and C. Guillemot, "Epitomic image factorization
           via neighbor-embedding", ICIP 2015. https://inria.hal.science/hal-01204755
    .. [2] S. Roweis and L. Saul, "Nonlinear dimensionality reduction by locally linear embedding",
           Science 290, 2000.

    Examples
    --------
    >>> found = embed([[1.0, 0]], [[0.0, 0], [4, 0], [0, 4]], max_neighbors=2, ridge=0)
    >>> found.indices.tolist(), found.weights.round(3).tolist()
    ([[0, 1]], [[0.75, 0.25]])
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
        select_each(queries, self.atoms, candidates, self.ridge, work, *result)
        return Embedding(*result)
