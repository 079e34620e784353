"""Orthogonal matching pursuit: the fewest atoms that bring a signal within an error."""

import math
from numbers import Real

import numpy as np
from numpy.typing import ArrayLike
from scipy.sparse import csr_array

from .._kernels.pursuit import pursue_batch
from ..basics.image import Array, as_count, as_rows
from .coding import Codes, Dictionary, code_in_threads

LEAST_RIDGE = 2e-6  # keeps the rounded Gram matrix positive definite, however alike the atoms are


def omp(
    signals: ArrayLike, atoms: ArrayLike, *, max_error: float | None = None, max_atoms: int | None = None
) -> csr_array:
    """Sparse codes by orthogonal matching pursuit (OMP), which adds one atom at a time.

    Parameters
    ----------
    signals : array, n x m
        A signal in each row.
    atoms : array, p x m
        The dictionary D. Its rows may have any norm, and may be zero or repeated.
    max_error : float, optional
        Stop once the squared error is at most this. A signal that is already within it takes no atom.
    max_atoms : int, optional
        Stop at this many atoms. Give either limit, or both.

    Returns
    -------
    scipy.sparse.csr_array, n x p
        The codes, so that `codes @ atoms` approximates the signals.

    Notes
    -----
    It greedily solves  min |a|_0  such that  |x - a D|^2 <= max_error.  Each step adds the atom that lowers
    the error most once all weights are refitted (the order-recursive variant), and it also stops when no
    atom helps. Arithmetic is float32, which resolves errors down to about 1e-6 of a signal's energy.

    References
    ----------
    .. [1] S. F. Cotter, J. Adler, B. D. Rao and K. Kreutz-Delgado, "Forward sequential algorithms for best
           basis selection", IEE Proceedings: Vision, Image and Signal Processing 146(5), 1999.

    Examples
    --------
    >>> omp([[3.0, 0.5]], [[1, 0], [0, 1]], max_error=1).toarray().round(3).tolist()
    [[3.0, 0.0]]
    """
    if max_error is None and max_atoms is None:
        raise ValueError("give max_error, max_atoms or both, to say when to stop")
    if max_error is not None and not (isinstance(max_error, Real) and max_error >= 0):
        raise ValueError(f"max_error must be a number of at least 0, not {max_error!r}")
    limit = None if max_atoms is None else as_count(max_atoms, "max_atoms", 0)
    dictionary = Dictionary(atoms)
    rows = as_rows(signals, "signals", width=dictionary.width)
    codes = code_in_threads(lambda piece: pursue(piece, dictionary, max_error or 0, limit), rows, label="omp")
    return codes.matrix(dictionary.count)


def pursue(
    signals: Array,
    dictionary: Dictionary,
    max_error: float,
    max_atoms: int | None = None,
    known: Array | None = None,
    ridge: float = LEAST_RIDGE,
) -> Codes:
    """`omp` on checked rows and one thread. Each step adds the atom j with the largest fall in error,

        <r, d_j>^2 / |d_j - P d_j|^2,

    where P projects on the atoms chosen so far, and r = x - P x is the residual.

    With `known`, float32 ones and zeros in the shape of `signals`, only the known entries are fitted, and
    the others must be zero. `max_error` then shrinks with the share that is known. `ridge` times the squared
    weights of the unit atoms counts as error, which keeps an atom that is mostly unseen from a wild weight.
    """
    columns = dictionary.columns
    limit = min(dictionary.count, dictionary.width, dictionary.width if max_atoms is None else max_atoms)
    squares = columns if known is None else np.square(columns)
    whole, scratch = np.ones((1, columns.shape[1]), np.float32), dictionary.scratch(limit + 3)

    def solve(correlations: Array, rows: Array, norms: Array, *codes: Array) -> int:
        if known is None:
            masks, lengths, gram, share = signals[:0], whole, dictionary.gram, 1.0
        else:
            masks = known[rows]
            lengths, gram, share = masks @ squares, dictionary.scratch(1), masks.mean(axis=1)
        bounds = float(max_error) * share / norms**2
        problem = correlations, lengths + np.float32(ridge), masks, bounds, rows, norms
        return pursue_batch(*problem, gram, columns, dictionary.scales, limit, scratch, *codes)

    return dictionary.code(signals, math.sqrt(max_error) if known is None else 0.0, limit, solve)
