"""SPARS: up-scaling with a pair of dictionaries that share their sparse codes."""

import functools

import numpy as np
from numpy.typing import ArrayLike
from scipy.ndimage import correlate1d
from scipy.sparse import csr_array

from .. import samples
from ..basics.color import luma
from ..basics.image import Array
from ..basics.resample import downscale
from ..solvers.coding import Dictionary
from ..solvers.lasso import lars, lasso
from .examples import Features, Predictor

DERIVATIVES = [-1, 0, 1], [1, 0, -2, 0, 1]
FEATURES = Features(
    lambda plane: np.dstack([correlate1d(plane, taps, axis) for taps in DERIVATIVES for axis in (0, 1)]), 6
)
PHOTOS = ("astronaut", "brick", "camera", "gravel")  # the other samples are kept aside for testing
EXAMPLES, ATOMS, ROUNDS = 48_000, 1024, 6
JOINT_PENALTY, PENALTY = 0.15, 0.1
DETAIL_WEIGHT = 0.7  # against the features', in joint training


def spars(low: ArrayLike) -> Array:
    """Super-resolution with a pair of dictionaries that share their sparse codes.

    Parameters
    ----------
    low : array
        The low-resolution picture. Channels are treated one by one.

    Returns
    -------
    array
        The picture with each side doubled, as float32.

    Notes
    -----
    The first and second derivatives of each interpolated patch are coded by the lasso in one dictionary,
    and the same code draws the patch from its partner. 20 back-projections follow. The 1024 pairs of atoms
    are learned jointly from four bundled photos, in a few seconds at first use.

    Simplified: patches are coded independently and averaged. The partner draws only what interpolation
    lacks, and is refitted to the codes that it will meet in use (Zeyde, Elad and Protter 2010).

    References
    ----------
    .. [1] J. Yang, J. Wright, T. Huang and Y. Ma, "Image super-resolution via sparse representation", IEEE
           Transactions on Image Processing 19, 2010.

    Examples
    --------
    >>> import epikit
    >>> sharp = epikit.samples.image("text")[40:104, 100:164]
    >>> low = epikit.downscale(sharp)
    >>> epikit.psnr(sharp, spars(low)) > epikit.psnr(sharp, epikit.bicubic(low))
    True
    """
    return FEATURES.upscale(low, lambda plane: _trained())


@functools.cache
def _trained() -> Predictor:
    photos = [luma(samples.image(name)) for name in PHOTOS]
    views = [view for photo in photos for view in (photo, downscale(photo, 1.5).T, downscale(photo)[::-1])]
    features, details = FEATURES.examples(views, EXAMPLES)
    joint = np.hstack([features, details * DETAIL_WEIGHT / np.sqrt(np.square(details).sum(axis=1).mean())])
    joint = np.random.default_rng(0).permutation(joint)
    atoms = joint[-ATOMS:]
    for batch in np.array_split(joint, ROUNDS // 2) * 2:
        atoms = _fit(lasso(batch, atoms, JOINT_PENALTY), batch)
    low_atoms = atoms[:, : features.shape[1]]
    high_atoms, dictionary = _fit(lasso(features, low_atoms, PENALTY), details), Dictionary(low_atoms)
    return lambda queries: lars(queries, dictionary, PENALTY).matrix(ATOMS) @ high_atoms


def _fit(codes: csr_array, targets: Array) -> Array:
    """The atoms with which these codes come nearest to the targets. A ridge holds those that few use."""
    return np.linalg.solve((codes.T @ codes).toarray() + 0.05 * np.eye(ATOMS), codes.T @ targets)
