"""What clipping to black and white does to Gaussian noise, and undoing it."""

import numpy as np
from scipy import special

from ..basics.image import Array
from ..basics.patches import counts

AROUND = 7  # the side of the square in which piled pixels are counted


def unclip(channel: Array, sigma: float) -> Array:
    """Frames in which each pixel piled up at the least or greatest value is where noise likely took it.

    Left alone, such pixels lighten shadows and darken highlights by up to 0.4 sigma.
    """
    share = (np.arange(AROUND**2 + 1) / AROUND**2).clip(1e-9, 0.5)
    depth, density = _tail(share)
    restored, beyond = channel.copy(), sigma * (density / share - depth)
    for bound, outwards in (channel.min(), -1), (channel.max(), 1):
        for frame, out in zip(channel, restored):
            piled = frame == bound
            if len(places := np.flatnonzero(piled)) > 1:
                around = counts(np.pad(piled, AROUND // 2, "symmetric"), AROUND)
                out.ravel()[places] += outwards * beyond[around.ravel()[places]]
    return restored


def _tail(share: Array) -> tuple[Array, Array]:
    """Where a unit normal leaves this share in its upper tail, and its density there."""
    depth = -special.ndtri(share.clip(1e-9, 1 - 1e-6))
    return depth, np.exp(-(depth**2) / 2) / np.sqrt(2 * np.pi)


def variance_left(share: Array) -> Array:
    """The variance of a unit normal once this share of it is clipped on one side."""
    depth, density = _tail(share)
    return (1 - share - depth * density + share * depth**2 - (share * depth - density) ** 2).clip(min=0.01)
