"""SISR: up-scaling by neighbor embedding on the picture's own pyramid."""

import itertools
from fractions import Fraction

import numpy as np
from numpy.typing import ArrayLike
from scipy.ndimage import gaussian_filter

from ..basics.image import Array
from ..basics.resample import Grid
from ..solvers.embedding import Embedder
from .examples import SCALE, Features, Predictor

FEATURES = Features(lambda plane: plane - gaussian_filter(plane, 1), size=8)
LEVELS = Fraction(5, 4), Fraction(3, 2)
EXAMPLES = 24_000
NEIGHBORS, CANDIDATES, RIDGE = 12, 18, 0.5


def sisr(low: ArrayLike) -> Array:
    """Single-image super-resolution from the picture's own self-similarity across scales.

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
    Each patch is embedded among patches of the picture's own reduced copies, and the same weights combine
    their sharper originals. 20 back-projections follow.

    Simplified: one step of 2, from a sample of the patches of three levels, flipped and negated too.
    Patches are high-passed and normalised, and the weights are those of `embed`, with its ridge.

    References
    ----------
    .. [1] M. Türkan, D. Thoreau and P. Guillotel, "Self-content super-resolution for ultra-HD up-sampling",
           European Conference on Visual Media Production, 2012.

    Examples
    --------
    >>> import epikit
    >>> sharp = epikit.samples.image("text")[40:104, 100:164]
    >>> low = epikit.downscale(sharp)
    >>> epikit.psnr(sharp, sisr(low)) > epikit.psnr(sharp, epikit.bicubic(low))
    True
    """
    return FEATURES.upscale(low, _train)


def _train(low: Array) -> Predictor:
    pyramid = [low, *(Grid(low.shape, level).reduce(low[None])[0] for level in LEVELS)]
    views = [view for level in pyramid for view in (level, level.T, level[::-1, ::-1], level[:, ::-1])]
    phases = [view[y:, x:] for view in views for y, x in itertools.product(range(SCALE), repeat=2)]
    features, details = FEATURES.examples([p for p in phases if min(p.shape) >= FEATURES.size], EXAMPLES)
    embedder = Embedder(features.astype(np.float64), NEIGHBORS, CANDIDATES, RIDGE)
    return lambda queries: embedder(queries.astype(np.float64)).combine(details)
