"""Denoising with a flat dictionary learned by K-SVD."""

from functools import partial

import numpy as np
from numpy.typing import ArrayLike

from ..basics.image import Array
from ..basics.patches import dct_atoms
from ..solvers.coding import Dictionary, code_in_threads
from ..solvers.omp import pursue
from ..sparse.estimate import PATCH_SIZE, sparse_estimate
from ..sparse.schedule import noise_bound
from ..sparse.sliding import centered, sample
from .channels import by_channel


def ksvd_denoise(image: ArrayLike, sigma: float, *, random_state: int | None = 0) -> Array:
    """Denoise with a flat dictionary that K-SVD learns from the noisy picture.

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
    It starts from an overcomplete DCT of 256 atoms of 8x8, and learns for ten rounds. Every patch is then
    coded by OMP, and the average includes the noisy picture.

    Simplified: one power iteration stands for each SVD (Rubinstein et al. 2008), and an unused atom stays
    as it is. OMP and its error bound are those of `denoise(method="paper")`.

    References
    ----------
    .. [1] M. Elad and M. Aharon, "Image denoising via sparse and redundant representations over learned
           dictionaries", IEEE Transactions on Image Processing 15(12), 2006.

    Examples
    --------
    >>> import epikit
    >>> clean = epikit.samples.image("camera")[100:148, 200:248] / 255
    >>> noisy = clean + np.random.default_rng(0).normal(0, 0.1, clean.shape)
    >>> epikit.psnr(clean, ksvd_denoise(noisy, 0.1)) > epikit.psnr(clean, noisy) + 3
    True
    """
    return by_channel(_denoise, image, sigma, random_state)


def ksvd(patches: Array, atoms: Array, max_error: float, rounds: int) -> Array:
    """Code the patches, then refit each atom with its weights to what the other atoms leave."""
    atoms = atoms.copy()
    for _ in range(rounds):
        solve = partial(pursue, dictionary=Dictionary(atoms), max_error=max_error)
        codes = code_in_threads(solve, patches).matrix(len(atoms)).tocsc()
        residuals = patches - codes @ atoms
        for atom, start, stop in zip(atoms, codes.indptr, codes.indptr[1:]):
            users, weights = codes.indices[start:stop], codes.data[start:stop]
            share = residuals[users] + np.outer(weights, atom)
            direction = weights @ share
            if norm := np.linalg.norm(direction):
                atom[:] = direction / norm
                residuals[users] = share - np.outer(share @ atom, atom)
    return atoms


def _denoise(plane: Array, sigma: float, rng: np.random.Generator) -> Array:
    patches = centered(sample([plane], PATCH_SIZE, 65_000, rng))
    atoms = ksvd(patches, dct_atoms(PATCH_SIZE, 16), noise_bound(PATCH_SIZE**2, sigma), rounds=10)
    estimate = sparse_estimate(plane[None], sigma, atoms)[0]
    trust = 30 / 255 * np.ptp(estimate) / sigma  # the paper's 30 / sigma, for a picture of any contrast
    overlaps = np.outer(*(np.convolve(np.ones(n - PATCH_SIZE + 1), np.ones(PATCH_SIZE)) for n in plane.shape))
    return (trust * plane + overlaps * estimate) / (trust + overlaps)
