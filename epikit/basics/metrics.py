"""How near an estimate is to its reference."""

import math

import numpy as np
from numpy.typing import ArrayLike

from .image import Array, as_count, as_image


def decibels(mean_squared_error: float) -> float:
    return -10 * math.log10(mean_squared_error) if mean_squared_error > 0 else math.inf


def psnr(reference: ArrayLike, estimate: ArrayLike, *, border: int = 0) -> float:
    """Peak signal-to-noise ratio in decibels: -10 log10 of the mean squared error, with white as 1.

    Parameters
    ----------
    reference, estimate : array_like
        Two pictures of one shape. Their types may differ, such as uint8 and float.
    border : int
        How many pixels to leave out on each side.

    Returns
    -------
    float
        Higher is better, and equal pictures give infinity. Halving the error adds 6 dB.

    Notes
    -----
    Every channel counts alike, even alpha and the colour under transparent pixels. Nothing is clipped.

    Examples
    --------
    >>> import numpy as np
    >>> round(psnr(np.zeros((4, 4)), np.full((4, 4), 0.1)), 3)
    20.0
    """
    truth, guess = _pair(reference, estimate, min_size=2 * as_count(border, "border", 0) + 1)
    inside = np.s_[border : -border or None]
    return decibels(np.square(truth[inside, inside] - guess[inside, inside]).mean(dtype=np.float64))


def ssim(reference: ArrayLike, estimate: ArrayLike) -> float:
    """Structural similarity of two pictures, averaged over channels.

    Parameters
    ----------
    reference, estimate : array_like
        Two pictures of one shape, at least 11x11.

    Returns
    -------
    float
        At most 1, which equal pictures give.

    Notes
    -----
    This is scikit-image's `structural_similarity`, with the Gaussian window and constants of [1]_.

    References
    ----------
    .. [1] Z. Wang, A. C. Bovik, H. R. Sheikh and E. P. Simoncelli, "Image quality assessment: from error
       visibility to structural similarity", IEEE Transactions on Image Processing 13(4), 2004.

    Examples
    --------
    >>> import numpy as np
    >>> round(ssim(np.eye(16), np.eye(16)), 3)
    1.0
    """
    from skimage.metrics import structural_similarity

    truth, guess = (np.atleast_3d(image).astype(float) for image in _pair(reference, estimate, min_size=11))
    window = {"gaussian_weights": True, "sigma": 1.5, "use_sample_covariance": False}
    return float(structural_similarity(truth, guess, data_range=1, channel_axis=2, **window))


def _pair(reference: ArrayLike, estimate: ArrayLike, min_size: int) -> tuple[Array, Array]:
    truth = as_image(reference, "reference", min_size=min_size)
    guess = as_image(estimate, "estimate", min_size=min_size)
    if truth.shape != guess.shape:
        raise ValueError(f"reference has shape {truth.shape} but estimate has shape {guess.shape}")
    return truth, guess
