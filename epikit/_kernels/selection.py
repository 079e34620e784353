"""The steps of Algorithm 1 of Türkan et al., for `solvers.embedding.Embedder`."""

import numpy as np

from .jit import Array, inlined, kernel

ROUNDING = 1e-11  # a share of a squared length that float64 products cannot tell from zero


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
def select_each(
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
