"""A simulated camera, so that lessons and tests have real-looking noise with a known truth."""

import io

import numpy as np
from numpy.typing import ArrayLike
from PIL import Image
from scipy import ndimage

from ..basics.color import split_alpha
from ..basics.image import Array, as_image, quantize

GAMMA = 2.2
READ_NOISE = 1.5  # in photons
BAYER = np.array([[0, 1], [1, 2]])  # the channel that each pixel of a 2x2 cell sees


def photograph(
    scene: ArrayLike, *, photons: float = 400, mosaic: bool = True, quality: int | None = 95, seed: int = 0
) -> Array:
    """The scene as a camera in dim light would record it, as uint8 without alpha.

    Each pixel counts photons, which brings shot noise, and adds read noise. Behind a colour mosaic it sees
    one channel, and the other two are interpolated. The result is gamma-encoded and saved as JPEG. Only the
    noise goes through the interpolation, so the scene itself stays the truth to score against.

    Parameters
    ----------
    scene : array_like
        A clean picture.
    photons : float
        The mean count of a white pixel. Fewer photons give more noise.
    mosaic : bool
        Whether to simulate the Bayer mosaic.
    quality : int or None
        The JPEG quality, or None for no JPEG.
    seed : int
        Chooses the noise.
    """
    pixels, rng = as_image(scene, "scene"), np.random.default_rng(seed)
    light = split_alpha(pixels)[0].clip(0, 1) ** GAMMA
    noise = rng.normal(rng.poisson(light * photons), READ_NOISE) / photons - light
    if mosaic:
        noise = _demosaic(noise)
    shot = quantize((light + noise).clip(0) ** (1 / GAMMA), np.uint8)
    shot = shot if shot.shape[2] == 3 else shot[..., 0]
    if quality is None:
        return shot
    Image.fromarray(shot).save(file := io.BytesIO(), "jpeg", quality=quality)
    return np.array(Image.open(file))


def _demosaic(channels: Array) -> Array:
    """Keep one channel at each pixel, and fill in the rest from the nearest pixels that have them."""
    down, across = np.indices(channels.shape[:2]) % 2
    seen = BAYER[down, across][..., None] == ([0, 1, 2] if channels.shape[2] == 3 else [1])
    tent = np.outer([1, 2, 1], [1, 2, 1])[..., None]
    sums, weights = (ndimage.convolve(x, tent, mode="mirror") for x in (channels * seen, 1.0 * seen))
    return np.where(seen, channels, sums / weights.clip(1e-9))
