"""Section 3 of the poster: block coordinate descent on

    f(D, A) = 1/2 |X - A D|^2 + penalty * sum_j |d_j| |A[:, j]|_1,    D in Im phi,

with patches X, codes A and atoms D in rows.
"""

import math
from collections.abc import Callable

import numpy as np

from .._kernels.gradient import value_and_gradient, whole_lanes
from ..basics.image import Array
from ..basics.parallel import progress
from ..solvers.coding import Codes
from .epitome import Round, SparseEpitome
from .phi import Phi

LEAST_RATE = 1e-3  # near a minimum, rounding refuses steps of any size


class Objective:
    """f as a function of the atoms, for fixed codes.

    With `known`, only those pixels of X count. With `mean_free`, f sees each atom less its mean, as a
    restoration does that fits the means apart.
    """

    def __init__(
        self,
        patches: Array,
        codes: Codes,
        penalty: float,
        known: Array | None = None,
        mean_free: bool = False,
    ) -> None:
        self.patches, self.codes, self.penalty = whole_lanes(patches), codes, penalty
        self.known = whole_lanes(np.ones_like(patches[:1]) if known is None else known)
        self.mean_free = mean_free

    def __call__(self, atoms: Array) -> tuple[float, Array]:
        """f, and its gradient  A^T (A D - X) + penalty * |A[:, j]|_1 d_j / |d_j|  in row j."""
        padded = whole_lanes(self._seen(atoms))
        gradient = np.zeros_like(padded)
        value = value_and_gradient(self.patches, self.known, *self.codes, self.penalty, padded, gradient)
        return value, self._seen(gradient[:, : atoms.shape[1]])

    def _seen(self, rows: Array) -> Array:
        return rows - np.einsum("ij->i", rows)[:, None] / rows.shape[1] if self.mean_free else rows


def descend(
    phi: Phi, images: Array, code: Callable[[Array], Objective], rounds: int, steps: int
) -> SparseEpitome:
    """Alternate step 1, `code(atoms)`, which fixes the codes, with step 2, `fista` on the atoms."""
    history: list[Round] = []
    rate = 0.25
    for _ in progress(range(rounds), "learning"):
        # f ignores the atoms' common scale, which would otherwise drift.
        images = (images / (np.linalg.norm(phi(images), axis=1).mean() or 1)).astype(np.float32)
        objective = code(atoms := phi(images))
        if not history:
            history.append(Round(objective(atoms)[0] / len(objective.patches), images))
        images, value, rate = fista(objective, phi, images, steps, min(1.3 * rate, 1))
        history.append(Round(value / len(objective.patches), images))
    atoms = np.array(phi(images), np.float32, order="C")
    return SparseEpitome(atoms, tuple(history), objective.penalty, type(phi).__name__)


def fista(
    objective: Objective, phi: Phi, images: Array, steps: int, rate: float
) -> tuple[Array, float, float]:
    """Accelerated projected gradient (Beck and Teboulle 2009): the images reached, f there, the last rate.

    D = phi(E) is carried as E, where projecting the gradient onto Im phi is `phi.invert`. The poster gives
    no step size. Here it is `rate` over the curvature at each pixel, so that seldom-used atoms move as fast
    as the rest. Whenever f would rise, the rate is halved and the momentum dropped.
    """
    value, gradient = objective(phi(images))
    _, indices, weights = objective.codes
    if not weights.any():
        return images, value, rate
    curvatures = phi.per_pixel(np.bincount(indices, np.square(weights, dtype=float), len(gradient)))
    step = 1 / (curvatures + 0.02 * curvatures.mean())
    ahead, direction, t = images, phi.invert(gradient), 1.0
    for _ in range(steps):
        following = (ahead - rate * step * direction).astype(np.float32)
        next_t = (1 + math.sqrt(1 + 4 * t * t)) / 2
        trial = following + (t - 1) / next_t * (following - images)
        trial_value, gradient = objective(phi(trial))
        if trial_value <= value:
            images, ahead, direction, value, t = following, trial, phi.invert(gradient), trial_value, next_t
        else:
            images, rate, t = ahead, max(rate / 2, LEAST_RATE), 1.0
    return ahead, value, rate
