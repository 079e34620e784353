"""The steps of orthogonal matching pursuit, for `solvers.omp.pursue`."""

from typing import Any

import numpy as np

from .jit import Array, inlined, kernel
from .lanes import WIDE, store, where_less
from .lanes import load_wide as load
from .lanes import splat_wide as splat
from .sweeps import BLOCK, best_atom, keep_best

DEPENDENT = 1e-5  # squared distance from a span below which float32 cannot tell a unit atom from it
NEGLIGIBLE = 2e-5  # a smaller correlation with a unit signal's residual comes from that ridge alone


@kernel
def pursue_batch(
    correlations: Array,
    lengths: Array,
    masks: Array,
    bounds: Array,
    rows: Array,
    norms: Array,
    gram: Array,
    columns: Array,
    scales: Array,
    limit: int,
    scratch: Array,
    counts: Array,
    indices: Array,
    weights: Array,
) -> int:
    """Gram-Schmidt on the chosen atoms, seen only through their products with all the others."""
    p, masked = correlations.shape[1], len(masks) > 0
    basis = scratch[2:]  # each orthonormal direction times each atom
    free = scratch[0]  # each atom's squared norm outside the chosen span
    gains = scratch[1]
    along = np.empty(limit + 1, np.float32)  # the signal's coordinate on each direction
    inverses = np.empty(limit + 1, np.float32)  # of the Cholesky factor's diagonal
    spare = np.empty(2 * WIDE, np.float32)
    seen = np.empty(len(columns), np.intp)
    end = 0
    for i in range(len(correlations)):
        for b in range(0, p, WIDE):
            store(free, b, load(lengths, masked * i * p + b))
        n_seen = 0
        for d in range(masked * len(columns)):
            seen[n_seen] = d
            n_seen += masks[i, d] > 0
        k, atom, error = 0, 0, 1.0
        inverse = z = np.float32(0)  # so the first sweep only scores
        while k < limit and error > bounds[i]:
            last = max(k - 1, 0)
            if masked:
                _partial_products(columns, seen, n_seen if k else 0, atom, gram)
            row = 0 if masked else atom * p
            best = blocks = splat(0)
            for b in range(0, p, BLOCK):
                u0, u1 = load(gram, row + b), load(gram, row + b + 16)
                u2, u3 = load(gram, row + b + 32), load(gram, row + b + 48)
                for t in range(last):
                    w, at = basis[t, atom], t * p + b
                    u0, u1 = u0 - w * load(basis, at), u1 - w * load(basis, at + 16)
                    u2, u3 = u2 - w * load(basis, at + 32), u3 - w * load(basis, at + 48)
                c, at = i * p, last * p
                g0 = _deflate(u0 * inverse, z, b, basis, at, correlations, c, free, gains)
                g1 = _deflate(u1 * inverse, z, b + 16, basis, at, correlations, c, free, gains)
                g2 = _deflate(u2 * inverse, z, b + 32, basis, at, correlations, c, free, gains)
                g3 = _deflate(u3 * inverse, z, b + 48, basis, at, correlations, c, free, gains)
                best, blocks = keep_best(best, blocks, b, g0, g1, g2, g3)
            atom = best_atom(best, blocks, gains, spare)
            if not (gains[atom] > 0 and abs(correlations[i, atom]) > NEGLIGIBLE):
                break
            inverse = np.float32(1) / np.sqrt(free[atom])
            z = correlations[i, atom] * inverse
            indices[end + k], along[k], inverses[k] = atom, z, inverse
            error -= gains[atom]
            free[atom] = 0
            k += 1
        for t in range(k - 1, -1, -1):
            weight = along[t]
            for later in range(t + 1, k):
                weight -= basis[t, indices[end + later]] * along[later]
            along[t] = weight * inverses[t]
            weights[end + t] = along[t] * norms[i] * scales[indices[end + t]]
        counts[rows[i]] = k
        end += k
    return end


@inlined
def _deflate(
    u: Any, z: Any, b: int, basis: Array, at: int, correlations: Array, c: int, free: Array, gains: Array
) -> Any:
    """Take the new direction out of sixteen atoms, and return the fall in error that each now offers."""
    correlation, length = load(correlations, c + b) - z * u, load(free, b) - u * u
    gain = where_less(DEPENDENT, length, correlation * correlation / length, 0)
    store(basis, at + b, u)
    store(correlations, c + b, correlation)
    store(free, b, length)
    store(gains, b, gain)
    return gain


@inlined
def _partial_products(columns: Array, seen: Array, count: int, atom: int, out: Array) -> None:
    """One atom's row of the Gram matrix, over the first `count` entries that `seen` lists."""
    p = columns.shape[1]
    for b in range(0, p, BLOCK):
        u0 = u1 = u2 = u3 = splat(0)
        for t in range(count):
            w, at = columns[seen[t], atom], seen[t] * p + b
            u0, u1 = u0 + w * load(columns, at), u1 + w * load(columns, at + 16)
            u2, u3 = u2 + w * load(columns, at + 32), u3 + w * load(columns, at + 48)
        store(out, b, u0)
        store(out, b + 16, u1)
        store(out, b + 32, u2)
        store(out, b + 48, u3)
