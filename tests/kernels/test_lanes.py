import numba
import numpy as np
import pytest

from epikit._kernels.lanes import (
    bits_less,
    load,
    shifted,
    splat,
    sqrt,
    store,
    total,
    totals,
    transposed,
    where_less,
)


@numba.njit
def every_operation(values, out):
    a, b = load(values, 1), load(values, 11)
    store(out, 0, (a + b) * 2 - 1 / a)
    store(out, 8, sqrt(a) / b)
    store(out, 16, where_less(a, b, a, -1))
    store(out, 24, shifted(a, b))
    running = splat(3)
    running += a
    running *= b
    store(out, 32, running)
    return total(a)


def test_lanes_agree_with_numpy_at_unaligned_places():
    values, out = np.random.default_rng(0).random(20, np.float32) + 1, np.zeros((6, 8), np.float32)
    a, b = values[1:9], values[11:19]
    assert every_operation(values, out) == pytest.approx(a.sum())
    expected = [(a + b) * 2 - 1 / a, a**0.5 / b, np.where(a < b, a, -1), [a[7], *b[:7]], (3 + a) * b, 0 * a]
    np.testing.assert_allclose(out, expected, rtol=1e-6)


@pytest.mark.parametrize("values", [np.zeros(20), np.zeros(40, np.float32)[::2]])
def test_only_contiguous_float32_compiles(values):
    with pytest.raises(numba.TypingError):
        every_operation(values, np.zeros(40, np.float32))


def test_a_matrix_is_transposed_and_summed():
    @numba.njit
    def run(values, out):
        for x, column in enumerate(transposed(values, 3)):
            store(out, 8 * x, column)
        store(out, 64, totals(values, 3))

    values, out = np.arange(67, dtype=np.float32), np.zeros((9, 8), np.float32)
    run(values, out)
    matrix = values[3:].reshape(8, 8)
    np.testing.assert_array_equal(out, [*matrix.T, matrix.sum(axis=1)])


def test_comparisons_become_bits():
    below_two = numba.njit(lambda values: bits_less(load(values, 0), splat(2)))
    assert below_two(np.float32([1, 2, 3, 0, np.nan, 9, 9, -5])) == 0b10001001
