"""What clipping to black and white does to Gaussian noise, and undoing it."""

import numpy as np
from scipy import ndimage, special

from ..basics.image import Array


def unclip(channels: Array, sigma: float) -> Array:
    """A copy in which each pixel piled up at the least or greatest value is where noise likely took it.

    Left alone, such pixels lighten shadows and darken highlights by up to 0.4 sigma.
    """
    restored = channels.copy()
    for bound, outwards in (channels.min(), -sigma), (channels.max(), sigma):
        for frame in np.ndindex(channels.shape[:2]):
            piled = channels[frame] == bound
            if np.count_nonzero(piled) > 1:
                share = ndimage.uniform_filter(piled.astype(np.float32), 7)[piled].clip(max=0.5)
                depth, density = _tail(share)
                restored[frame][piled] += outwards * (density / share - depth)
    return restored


def _tail(share: Array) -> tuple[Array, Array]:
    """Where a unit normal leaves this share in its upper tail, and its density there."""
    depth = -special.ndtri(share.clip(1e-9, 1 - 1e-6))
    return depth, np.exp(-(depth**2) / 2) / np.sqrt(2 * np.pi)


def variance_left(share: Array) -> Array:
    """The variance of a unit normal once this share of it is clipped on one side."""
    depth, density = _tail(share)
    return (1 - share - depth * density + share * depth**2 - (share * depth - density) ** 2).clip(min=0.01)
