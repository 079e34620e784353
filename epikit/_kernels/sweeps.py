"""What the kernels of OMP and LARS share: unit signals, and the best atom of a sweep over all of them."""

from typing import Any

import numpy as np

from .jit import Array, inlined, kernel
from .lanes import WIDE, store, where_less

BLOCK = 4 * WIDE  # atoms that a sweep holds in registers at once


@kernel
def normalize(signals: Array, floor: float, units: Array, rows: Array, norms: Array) -> int:
    """x / |x|, its row and |x| for each signal with |x| > floor. Returns how many there are."""
    live = 0
    for i in range(len(signals)):
        energy = 0.0
        for d in range(signals.shape[1]):
            energy += np.float64(signals[i, d]) * signals[i, d]
        norm = np.sqrt(energy)
        if norm > floor:
            for d in range(signals.shape[1]):
                units[live, d] = signals[i, d] / norm
            rows[live], norms[live] = i, norm
            live += 1
    return live


@inlined
def keep_best(best: Any, blocks: Any, block: int, a: Any, b: Any, c: Any, d: Any) -> tuple[Any, Any]:
    """Each lane's highest score so far and its block, after this block's four vectors of scores."""
    left, right = where_less(a, b, b, a), where_less(c, d, d, c)
    top = where_less(left, right, right, left)
    return where_less(best, top, top, best), where_less(best, top, block, blocks)


@inlined
def best_atom(best: Any, blocks: Any, scores: Array, spare: Array) -> int:
    """The atom with the highest score, from what `keep_best` kept."""
    store(spare, 0, best)
    store(spare, WIDE, blocks)
    lane, top = 0, spare[0]
    for other in range(1, WIDE):
        lane = other if spare[other] > top else lane
        top = max(top, spare[other])
    first = int(spare[WIDE + lane]) + lane
    atom = first
    for back in range(BLOCK - WIDE, -1, -WIDE):
        atom = first + back if scores[first + back] == top else atom
    return atom
