"""What OMP and the lasso share: unit atoms with their Gram matrix, and batches of correlations.

Neither solver touches a residual. Each starts from a signal's correlations with all atoms, one matrix
product for a batch, and then takes every step in a single sweep over rows of the Gram matrix.
"""

from collections.abc import Callable
from typing import NamedTuple

import numpy as np
from numpy.typing import ArrayLike, DTypeLike
from scipy.sparse import csr_array

from .._kernels.lanes import WIDE
from .._kernels.sweeps import BLOCK, normalize
from ..basics.image import Array, as_rows
from ..basics.parallel import in_threads, spans

MAX_ATOMS = 16_384  # their Gram matrix takes 1 GB
CACHED = 1 << 18  # correlations in a batch
PIECE = 2048  # the most signals that a thread takes at a time


class Codes(NamedTuple):
    """Sparse rows, one after another: row i has the next `counts[i]` indices and weights."""

    counts: Array
    indices: Array
    weights: Array

    @classmethod
    def join(cls, parts: list["Codes"]) -> "Codes":
        empty = cls(np.empty(0, np.int32), np.empty(0, np.int32), np.empty(0, np.float32))
        return cls(*map(np.concatenate, zip(empty, *parts)))

    def matrix(self, n_atoms: int) -> csr_array:
        ends = np.zeros(len(self.counts) + 1, np.int32 if len(self.indices) < 2**31 else np.int64)
        np.cumsum(self.counts, out=ends[1:])
        return csr_array((self.weights, self.indices, ends), shape=(len(self.counts), n_atoms))


class Dictionary:
    """Atoms prepared once for coding: scaled to unit norm, and padded with zero atoms to whole blocks.

    BLAS rounds a row by its place in the batch. With `dtype` float64, `lars` no longer shows that.
    """

    def __init__(self, atoms: ArrayLike, dtype: DTypeLike = np.float32) -> None:
        rows = as_rows(atoms, "atoms")
        self.count, self.width = rows.shape
        if not 1 <= self.count <= MAX_ATOMS:
            raise ValueError(f"there are {self.count} atoms; the minimum is 1 and the limit is {MAX_ATOMS}")
        norms = np.sqrt(np.einsum("ij,ij->i", rows, rows, dtype=np.float64))
        self.scales = 1 / np.where(norms > 0, norms, np.inf)
        self.columns = np.zeros((self.width, -(-self.count // BLOCK) * BLOCK), dtype)
        self.columns[:, : self.count] = rows.T * self.scales
        self.gram = self.scratch(self.count)
        units = self.columns.T.copy()
        in_threads(lambda s: np.matmul(units[s], self.columns, out=self.gram[s]), spans(self.count, 256))

    def scratch(self, height: int) -> Array:
        """Empty rows with a number for each atom. They start on a cache line, so no vector straddles two."""
        width = self.columns.shape[1]
        room = np.empty(height * width + WIDE, np.float32)
        return room[-room.ctypes.data // 4 % WIDE :][: height * width].reshape(height, width)

    def code(self, signals: Array, floor: float, limit: int, solve: Callable[..., int]) -> Codes:
        """Run `solve` on the signals whose norm passes `floor`, brought to unit norm. The rest take no atom.

        `solve(correlations, rows, norms, *codes)` fills in the codes of these rows, at most `limit` atoms
        each, and returns how many weights it wrote.
        """
        units, rows, norms = np.empty_like(signals), np.empty(len(signals), np.intp), np.empty(len(signals))
        live = normalize(signals, floor, units, rows, norms)
        counts = np.zeros(len(signals), np.int32)
        indices, weights = np.empty(live * limit, np.int32), np.empty(live * limit, np.float32)
        batch = max(32, CACHED // self.columns.shape[1])
        buffer = self.scratch(min(batch, live))
        end = 0
        for s in spans(live, batch):
            correlations = np.matmul(units[s], self.columns, out=buffer[: s.stop - s.start])
            end += solve(correlations, rows[s], norms[s], counts, indices[end:], weights[end:])
        return Codes(counts, indices[:end].copy(), weights[:end].copy())


def code_in_threads(code: Callable[..., Codes], *arrays: Array, label: str | None = None) -> Codes:
    """`code(*arrays)`, in pieces of their rows. A small batch is still cut, so that threads can share it."""
    count = len(arrays[0])
    pieces = spans(count, min(PIECE, max(PIECE // 8, -(-count // 4))))
    return Codes.join(in_threads(lambda s: code(*(rows[s] for rows in arrays)), pieces, label))
