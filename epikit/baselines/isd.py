"""Denoising with an image-signature dictionary: one epitome on a torus, learned with OMP."""

from functools import partial
from typing import Self

import numpy as np
from numpy.typing import ArrayLike

from ..basics.image import Array
from ..basics.patches import extract
from ..solvers.coding import Dictionary, code_in_threads
from ..solvers.omp import pursue
from ..sparse.descent import Objective, descend
from ..sparse.estimate import PATCH_SIZE, sparse_estimate
from ..sparse.learn import initial
from ..sparse.phi import Epitomes
from ..sparse.schedule import noise_bound
from ..sparse.sliding import centered, sample
from .channels import by_channel

SIZE = 75
ROUNDS = 24
BATCH = 4000


class Torus(Epitomes):
    """Epitomes whose patches wrap round the edges, so that one starts at every pixel."""

    @classmethod
    def fitting(cls, plane: Array, size: int, patch_size: int) -> Self:
        """One of `size`, or less in proportion under 256x256 pixels, whose noise it would learn by heart."""
        return cls(1, max(2 * patch_size, round(size * min(1, plane.size / 256**2) ** 0.5)), patch_size)

    def _cut(self, image: Array, patch_size: int) -> Array:
        return extract(np.pad(image, (0, patch_size - 1), "wrap"), patch_size)


def isd_denoise(image: ArrayLike, sigma: float, *, random_state: int | None = 0) -> Array:
    """Denoise with an image-signature dictionary (ISD): one epitome whose edges wrap round.

    Parameters
    ----------
    image : array
        The noisy picture. Colour channels are denoised one by one, and alpha is kept.
    sigma : float
        The level of its white Gaussian noise, such as 25 / 255.
    random_state : int or None
        The seed of the patches that it learns from.

    Returns
    -------
    array
        The denoised picture, as float32.

    Notes
    -----
    Every 8x8 patch of one cyclic image, here 75x75, is an atom. Learning alternates OMP on the noisy
    picture's patches with gradient steps on the squared error. All patches are then coded and averaged.

    Simplified: the steps take batches of patches, not one at a time, and have momentum. OMP and its error
    bound are those of `denoise(method="paper")`.

    References
    ----------
    .. [1] M. Aharon and M. Elad, "Sparse and redundant modeling of image content using an
           image-signature-dictionary", SIAM Journal on Imaging Sciences 1(3), 2008.

    Examples
    --------
    >>> import epikit
    >>> clean = epikit.samples.image("camera")[100:148, 200:248] / 255
    >>> noisy = clean + np.random.default_rng(0).normal(0, 0.1, clean.shape)
    >>> epikit.psnr(clean, isd_denoise(noisy, 0.1)) > epikit.psnr(clean, noisy) + 3
    True
    """
    return by_channel(_denoise, image, sigma, random_state)


def _denoise(plane: Array, sigma: float, rng: np.random.Generator) -> Array:
    phi, bound = Torus.fitting(plane, SIZE, PATCH_SIZE), noise_bound(PATCH_SIZE**2, sigma)

    def code(atoms: Array) -> Objective:
        patches = centered(sample([plane], PATCH_SIZE, BATCH, rng))
        solve = partial(pursue, dictionary=Dictionary(centered(atoms)), max_error=bound)
        return Objective(patches, code_in_threads(solve, patches), 0.0, mean_free=True)

    signature = descend(phi, initial("lowpass", phi, [plane], rng), code, ROUNDS, steps=3)
    return sparse_estimate(plane[None], sigma, signature.atoms)[0]
