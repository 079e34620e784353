import numpy as np
import pytest
from scipy import sparse

from epikit.basics.banded import Banded, apply


def band(rng, n_out, n_in):
    """Rows of 0 to 9 random weights, each beginning anywhere."""
    first, taps = rng.integers(n_in, size=(n_out, 1)), rng.integers(10, size=(n_out, 1))
    taps[0] = 1
    return rng.normal(size=(n_out, n_in)) * ((np.arange(n_in) >= first) & (np.arange(n_in) < first + taps))


@pytest.mark.parametrize("after", [(1, 1), (16, 32), (33, 47), (700, 650)])
@pytest.mark.parametrize("before", [(1, 1), (5, 31), (40, 33), (200, 300)])
def test_it_equals_the_product_of_dense_matrices(before, after):
    rng = np.random.default_rng(0)
    planes, matrices = rng.random((2, *before)), [band(rng, *sides) for sides in zip(after, before)]
    vertical, horizontal = (Banded.of(sparse.csr_array(matrix)) for matrix in matrices)
    result = apply(planes, vertical, horizontal)
    np.testing.assert_allclose(result, matrices[0] @ planes @ matrices[1].T, atol=1e-4)
    assert np.array_equal(apply(planes, vertical.rows(np.s_[::3]), horizontal), result[:, ::3])
