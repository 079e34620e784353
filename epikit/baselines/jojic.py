"""Denoising with the first epitome: a mixture of Gaussians whose components overlap."""

from functools import partial

import numpy as np
from numpy.typing import ArrayLike
from scipy import ndimage

from ..basics.image import Array
from ..basics.parallel import in_threads
from ..basics.patches import map_patches
from ..sparse.sliding import sample
from .channels import by_channel
from .isd import Torus

SIZE = 64
PATCH_SIZE = 6
ROUNDS = 15
BATCH = 8000
STRIDE = 2


def jojic_denoise(image: ArrayLike, sigma: float, *, random_state: int | None = 0) -> Array:
    """Denoise with the probabilistic epitome of Jojic et al.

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
    Each pixel of a cyclic epitome has a mean and a variance, and each patch is drawn from one unknown place
    in it. Expectation-maximisation learns both from the noisy picture. Each pixel becomes its expected
    clean value, averaged over patches.

    Simplified: appearance only, one patch size, a uniform prior on places, a fresh sample of patches in
    each round, and every second patch in the end. Variances are held to at least sigma^2.

    References
    ----------
    .. [1] N. Jojic, B. Frey and A. Kannan, "Epitomic analysis of appearance and shape", ICCV 2003.

    Examples
    --------
    >>> import epikit
    >>> clean = epikit.samples.image("camera")[100:148, 200:248] / 255
    >>> noisy = clean + np.random.default_rng(0).normal(0, 0.1, clean.shape)
    >>> epikit.psnr(clean, jojic_denoise(noisy, 0.1)) > epikit.psnr(clean, noisy) + 3
    True
    """
    return by_channel(_denoise, image, sigma, random_state)


def posterior(patches: Array, means: Array, variances: Array) -> Array:
    """The E step: for each patch, the probability of each place, whose means and variances are rows."""
    logs = np.hstack([patches, patches**2]) @ np.hstack([means / variances, -0.5 / variances]).T
    logs -= 0.5 * (means**2 / variances + np.log(variances)).sum(axis=1)
    logs -= logs.max(axis=1, keepdims=True)
    odds = np.exp(logs.clip(-40, None, out=logs), out=logs)  # smaller numbers are denormal, and slow
    odds /= odds.sum(axis=1, keepdims=True)
    return odds


def _denoise(plane: Array, sigma: float, rng: np.random.Generator) -> Array:
    level, phi = plane.mean(), Torus.fitting(plane, SIZE, PATCH_SIZE)
    unit = max(sigma, np.ptp(plane) / 200)  # float32 likelihoods resolve no finer noise
    noisy, noise = (plane - level) / unit, (sigma / unit) ** 2
    means, variances = _learn(noisy, phi, rng)
    kept = 1 - noise / variances  # of a pixel's distance from its mean, the share that is not noise

    def expect(patches: Array, _: object) -> Array:
        for piece in np.array_split(patches, 8):  # small enough for its posteriors to stay in the cache
            places = posterior(piece, means, variances)
            piece[:] = places @ ((1 - kept) * means) + (places @ kept) * piece
        return patches

    return level + unit * map_patches(expect, noisy, PATCH_SIZE, STRIDE, "epitome patches")[..., 0]


def _learn(noisy: Array, phi: Torus, rng: np.random.Generator) -> tuple[Array, Array]:
    """The means and variances of every place, for a mean-free plane with noise of variance at most 1."""
    start = ndimage.gaussian_filter(rng.standard_normal(phi.shape, np.float32), (0, 4, 4), mode="wrap")
    means = phi(start * noisy.std() / start.std())
    variances = np.full_like(means, max(1, noisy.var() / 4))
    for _ in range(ROUNDS):
        batches = np.array_split(sample([noisy], PATCH_SIZE, BATCH, rng), 16)
        sums = np.sum(in_threads(partial(_moments, means=means, variances=variances), batches), axis=0)
        count, first, second = (phi.adjoint(part) for part in np.hsplit(sums, 3))
        means, variances = phi(first / count), phi((second / count - (first / count) ** 2).clip(1))
    return means, variances


def _moments(patches: Array, means: Array, variances: Array) -> Array:
    """What the M step needs: for each place, the expected sums of the pixels' powers 0, 1 and 2."""
    return posterior(patches, means, variances).T @ np.hstack([patches**power for power in range(3)])
