"""The lasso by LARS (Efron et al. 2004), with the norm-weighted penalty of Benoît et al."""

import math
from numbers import Real

from numpy.typing import ArrayLike
from scipy.sparse import csr_array

from .._kernels.lars import follow_paths
from ..basics.image import Array, as_rows
from .coding import Codes, Dictionary, code_in_threads


def lasso(signals: ArrayLike, atoms: ArrayLike, penalty: float) -> csr_array:
    """Sparse codes by the lasso, which trades the error against the sum of the weights' sizes.

    Parameters
    ----------
    signals : array, n x m
        A signal in each row.
    atoms : array, p x m
        The dictionary D. Its rows may have any norm, and may be zero or repeated.
    penalty : float
        In the signals' units: no unit atom correlates with a residual by more than this. A higher penalty
        gives sparser codes.

    Returns
    -------
    scipy.sparse.csr_array, n x p
        The codes, so that `codes @ atoms` approximates the signals.

    Notes
    -----
    It minimises  1/2 |x - a D|^2 + penalty * sum_j |d_j| |a_j|  exactly, by least angle regression [1]_ in
    float32. The factor |d_j| is that of [2]_. It makes the fit independent of the atoms' norms, so this is
    the plain lasso on unit atoms.

    References
    ----------
    .. [1] B. Efron, T. Hastie, I. Johnstone and R. Tibshirani, "Least angle regression", Annals of
           Statistics 32(2), 2004.
    .. [2] L. Benoît, J. Mairal, F. Bach and J. Ponce, "Sparse image representation with epitomes",
           CVPR 2011. https://arxiv.org/abs/1110.2855

    Examples
    --------
    >>> lasso([[3.0, 0.5]], [[1, 0], [0, 1]], penalty=1).toarray().round(3).tolist()
    [[2.0, 0.0]]
    """
    level = as_penalty(penalty)
    dictionary = Dictionary(atoms)
    rows = as_rows(signals, "signals", width=dictionary.width)
    codes = code_in_threads(lambda piece: lars(piece, dictionary, level), rows, label="lasso")
    return codes.matrix(dictionary.count)


def as_penalty(penalty: float) -> float:
    if not (isinstance(penalty, Real) and math.inf > penalty >= 0):
        raise ValueError(f"penalty must be a finite number of at least 0, not {penalty!r}")
    return float(penalty)


def lars(signals: Array, dictionary: Dictionary, penalty: float) -> Codes:
    """`lasso` on checked rows and one thread. At a penalty t, the unit atoms S in use, with signs s, have

        a_S = (D_S D_S^T)^-1 (D_S x - t s).

    LARS lowers t from where the code is zero. An atom joins S when its correlation with the residual
    reaches t, and leaves when its weight reaches zero.
    """
    limit, scratch = min(dictionary.count, dictionary.width), dictionary.scratch(3)

    def solve(correlations: Array, rows: Array, norms: Array, *codes: Array) -> int:
        problem = correlations, rows, norms, dictionary.gram, dictionary.scales, penalty
        return follow_paths(*problem, limit, scratch, *codes)

    return dictionary.code(signals, penalty, limit, solve)
