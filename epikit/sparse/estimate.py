"""Section 5 of the poster: learn on the noisy picture, code each patch down to the noise, and average.

Planes are float32, CxHxW, each with white noise of the same positive `sigma`.
"""

import numpy as np

from ..basics.image import Array
from ..solvers.coding import Dictionary
from ..solvers.omp import pursue
from .epitome import SparseEpitome
from .learn import epitomes, learn
from .schedule import Schedule, noise_bound
from .sliding import centered, rebuild

# The poster gives no settings. These were chosen on its five pictures, and serve every sigma.
PATCH_SIZE = 8
N_ATOMS = 1000
PIXELS_PER_ATOM = 50  # with fewer, epitomes learn the picture's noise by heart


def affordable(n_atoms: int, n_pixels: int) -> int:
    """`n_atoms`, or fewer if the picture is too small to teach them all."""
    return min(n_atoms, max(100, n_pixels // PIXELS_PER_ATOM))  # 100 still span the 8x8 patches


def learn_for_noise(
    planes: Array, sigma: float, *, n_epitomes: int | None, random_state: int | None, quick: bool = False
) -> SparseEpitome:
    """`learn` with `Schedule.for_noise`, and epitomes of a size that suits the picture.

    They hold about 1000 atoms: by default 40 epitomes of 12x12, and one is 39x39. Small pictures get fewer,
    and `quick` halves them.
    """
    n_atoms = affordable(N_ATOMS // 2 if quick else N_ATOMS, planes.size)
    phi = epitomes(n_atoms // 25 if n_epitomes is None else n_epitomes, None, PATCH_SIZE, n_atoms)
    return learn(list(planes), phi, Schedule.for_noise(float(sigma), quick=quick), random_state=random_state)


def sparse_estimate(planes: Array, sigma: float, atoms: Array, *, stride: int = 1) -> Array:
    """Each patch, every `stride` pixels, as its mean plus the fewest atoms that reach the noise; averaged."""
    shapes = centered(atoms)  # the mean is given, so atoms need not spend themselves on it
    dictionary, bound = Dictionary(shapes), noise_bound(atoms.shape[1], sigma)
    estimate = np.empty(planes.shape, np.float32)
    for plane, out in zip(planes, estimate):
        out[:] = rebuild(plane, shapes, lambda patches, _: pursue(patches, dictionary, bound), stride)
    return estimate
