"""The steps of LARS, for `solvers.lasso.lars`."""

from typing import Any

import numpy as np

from .jit import Array, inlined, kernel
from .lanes import WIDE, store, where_less
from .lanes import load_wide as load
from .lanes import splat_wide as splat
from .sweeps import BLOCK, best_atom, keep_best

ROUNDING = 1e-6  # what float32 leaves of a correlation that should be zero


@kernel
def follow_paths(
    correlations: Array,
    rows: Array,
    norms: Array,
    gram: Array,
    scales: Array,
    penalty: float,
    limit: int,
    scratch: Array,
    counts: Array,
    indices: Array,
    weights: Array,
) -> int:
    """Lower the penalty from where the code is zero. The code moves in a line until an atom comes or goes."""
    p = correlations.shape[1]
    slopes = scratch[0]  # how fast each correlation falls with the level
    gates = scratch[1]  # 1 for an atom that may enter, -inf for one that may not
    entries = scratch[2]  # the level at which each would enter
    pace = np.empty(limit, np.float32)
    spare = np.empty(2 * WIDE, np.float32)
    factor = np.empty((limit + 1, limit + 1))  # Cholesky factor of the active atoms, diagonal inverted
    code, signs, forward, direction = np.empty(limit), np.empty(limit), np.empty(limit), np.empty(limit)
    active = np.empty(limit + 1, np.intp)
    end = 0
    for i in range(len(correlations)):
        for b in range(0, p, WIDE):
            store(slopes, b, splat(0))
            store(gates, b, splat(1))
        k, level, step, goal = 0, 2.0, 0.0, max(penalty / norms[i], ROUNDING)
        for _ in range(100 * limit + p):  # far past any path; only rounding could cycle
            best = blocks = splat(0)
            for b in range(0, p, BLOCK):
                s0 = s1 = s2 = s3 = splat(0)
                for t in range(k):
                    w, at = pace[t], active[t] * p + b
                    s0, s1 = s0 + w * load(gram, at), s1 + w * load(gram, at + 16)
                    s2, s3 = s2 + w * load(gram, at + 32), s3 + w * load(gram, at + 48)
                e0 = _entry(s0, step, level, b, correlations, i * p, slopes, gates, entries)
                e1 = _entry(s1, step, level, b + 16, correlations, i * p, slopes, gates, entries)
                e2 = _entry(s2, step, level, b + 32, correlations, i * p, slopes, gates, entries)
                e3 = _entry(s3, step, level, b + 48, correlations, i * p, slopes, gates, entries)
                best, blocks = keep_best(best, blocks, b, e0, e1, e2, e3)
            atom = best_atom(best, blocks, entries, spare)
            event, leaving = max(goal, min(level, entries[atom]) if k < limit else 0.0), -1
            for t in range(k):
                if signs[t] * direction[t] < 0 and level + code[t] / direction[t] > event:
                    event, leaving = min(level, level + code[t] / direction[t]), t
            step = level - event
            for t in range(k):
                code[t] += step * direction[t]
            if event <= goal:
                break
            if leaving >= 0:
                k -= 1
                for t in range(leaving, k):
                    active[t], signs[t], code[t] = active[t + 1], signs[t + 1], code[t + 1]
                for b in range(0, p, WIDE):
                    store(gates, b, splat(1))
                for t in range(k):
                    gates[active[t]] = -np.inf
                first, stop = leaving, k
            else:
                active[k], code[k], gates[atom] = atom, 0.0, -np.inf
                signs[k] = 1.0 if correlations[i, atom] > level * slopes[atom] else -1.0
                first, stop = k, k + 1
            level = event
            for t in range(first, stop):
                pivot, rest = _cholesky_row(gram, active, t, signs[t], factor, forward)
                if t < k or pivot > ROUNDING:  # an atom inside the active span stays out
                    factor[t, t] = 1 / np.sqrt(pivot)
                    forward[t] = rest * factor[t, t]
                    k = max(k, t + 1)
            for t in range(k - 1, -1, -1):  # back substitution: the direction is (D_S D_S^T)^-1 s
                rest = forward[t]
                for s in range(t + 1, k):
                    rest -= factor[s, t] * direction[s]
                direction[t] = pace[t] = rest * factor[t, t]
        for t in range(k):
            if code[t] * signs[t] > 0:
                indices[end], weights[end] = active[t], code[t] * norms[i] * scales[active[t]]
                counts[rows[i]] += 1
                end += 1
    return end


@inlined
def _cholesky_row(
    gram: Array, active: Array, t: int, sign: float, factor: Array, forward: Array
) -> tuple[Any, Any]:
    """Row t of L, for L L^T = D_S D_S^T. Returns L[t, t]^2, and L[t, t] times entry t of L^-1 s."""
    pivot, rest = np.float64(gram[active[t], active[t]]), sign
    for s in range(t):
        product = np.float64(gram[active[s], active[t]])
        for r in range(s):
            product -= factor[t, r] * factor[s, r]
        factor[t, s] = product * factor[s, s]
        pivot -= factor[t, s] * factor[t, s]
        rest -= factor[t, s] * forward[s]
    return pivot, rest


@inlined
def _entry(
    slope: Any,
    step: float,
    level: float,
    b: int,
    correlations: Array,
    c: int,
    slopes: Array,
    gates: Array,
    entries: Array,
) -> Any:
    """Finish the last step for sixteen atoms, and return the level that each one's correlation will meet."""
    correlation = load(correlations, c + b) - step * load(slopes, b)
    final = correlation - level * slope  # what it would be at level 0
    sign = where_less(final, 0, -1, 1)
    closing = load(gates, b) - sign * slope
    entry = where_less(10 * ROUNDING, closing, sign * final / closing, 0)
    store(correlations, c + b, correlation)
    store(slopes, b, slope)
    store(entries, b, entry)
    return entry
