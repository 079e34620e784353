from epikit._kernels.jit import kernel


def test_a_kernel_compiles_where_nothing_can_be_cached():
    names = {}
    exec("def twice(x): return 2 * x", names)  # as in a read-only install, numba finds no folder for it
    assert kernel(names["twice"])(4) == 8
