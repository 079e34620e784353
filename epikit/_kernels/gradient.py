"""The objective of dictionary learning and its gradient, for `sparse.descent.Objective`."""

import numpy as np

from .jit import Array, kernel
from .lanes import LANES, load, splat, store, total


def whole_lanes(rows: Array) -> Array:
    spare = np.zeros((len(rows), -rows.shape[1] % LANES), np.float32)
    return np.ascontiguousarray(np.hstack([rows, spare]) if spare.size else rows, np.float32)


@kernel
def value_and_gradient(
    patches: Array,
    known: Array,
    counts: Array,
    indices: Array,
    weights: Array,
    penalty: float,
    atoms: Array,
    gradient: Array,
) -> float:
    """Codes are so sparse that one pass over the residuals costs less than a product with A^T A."""
    m, masked = patches.shape[1], len(known) > 1
    usage = np.zeros(len(atoms))
    value, start = 0.0, 0
    for i in range(len(patches)):
        stop, squares = start + counts[i], splat(0)
        for d in range(0, m, LANES):
            residual = 0 - load(patches, i * m + d)
            for t in range(start, stop):
                residual += weights[t] * load(atoms, indices[t] * m + d)
            residual *= load(known, masked * i * m + d)
            squares += residual * residual
            for t in range(start, stop):
                at = indices[t] * m + d
                store(gradient, at, load(gradient, at) + weights[t] * residual)
        for t in range(start, stop):
            usage[indices[t]] += abs(weights[t])
        value += 0.5 * total(squares)
        start = stop
    for j in range(len(atoms)):
        squares = splat(0)
        for at in range(j * m, (j + 1) * m, LANES):
            squares += load(atoms, at) * load(atoms, at)
        norm = np.sqrt(total(squares))
        if norm > 0:
            value += penalty * usage[j] * norm
            for at in range(j * m, (j + 1) * m, LANES):
                store(gradient, at, load(gradient, at) + penalty * usage[j] / norm * load(atoms, at))
    return value
