"""Measuring white noise, and undoing what clipping to black and white did to it."""

import numpy as np
from numpy.typing import ArrayLike
from scipy import fft, ndimage, special

from ..basics.color import split_alpha
from ..basics.image import Array, as_image
from ..sparse.sliding import centered, sample

BLOCK = 8
N_BLOCKS = 30_000
PLAIN = 0.1  # share of the blocks that the noise is measured on
FINE = np.add.outer(range(BLOCK), range(BLOCK)).ravel() >= 10  # the DCT frequencies that pictures hardly use


def estimate_sigma(image: ArrayLike) -> float:
    """The standard deviation of a picture's white noise in each channel, before any clipping.

    Blocks are ranked by their coarse DCT coefficients, and the noise is read off the fine coefficients of
    the plainest (Ponomarenko et al. 2007). The two sets are independent in noise, so ranking adds no bias.
    """
    return measure(channels_of(as_image(image, min_size=BLOCK)[None]))


def channels_of(frames: Array) -> Array:
    """Checked frames as channels x frames x height x width, with no alpha. Grey saved as RGB is grey."""
    channels = np.stack([np.moveaxis(split_alpha(frame)[0], 2, 0) for frame in frames], axis=1)
    return channels[:1] if (channels[1:] == channels[0]).all() else channels


def measure(channels: Array) -> float:
    """`estimate_sigma` of channels x frames x height x width."""
    # One seed draws the same places in every channel.
    blocks = np.stack([sample(frames, BLOCK, N_BLOCKS, np.random.default_rng(0)) for frames in channels])
    clipped = ((blocks == channels.min()) | (blocks == channels.max())).mean(axis=2)
    grey = centered(blocks.sum(axis=0, dtype=float))
    # Noise is neither flat nor ever the same twice, as bars, burnt-out skies and drawn patterns are.
    flat = (grey[:, 1:] == grey[:, :-1]).mean(axis=1)
    fingerprints = np.einsum("ij,j->i", grey, np.random.default_rng(0).random(BLOCK**2))
    _, kinds, copies = np.unique(fingerprints, return_inverse=True, return_counts=True)
    usable = (np.maximum(clipped.mean(axis=0), flat) < 0.7) & (copies[kinds] == 1)
    if usable.mean() < PLAIN / 2:
        return 0.0
    energy = fft.dctn(grey[usable].reshape(-1, BLOCK, BLOCK), axes=(1, 2), norm="ortho").reshape(-1, BLOCK**2)
    energy = energy**2 / _variance_left(clipped[:, usable]).sum(axis=0)[:, None]
    plainest = np.argsort(energy[:, ~FINE].sum(axis=1))[: max(500, int(PLAIN * len(energy)))]
    return float(np.sqrt(energy[plainest][:, FINE].mean()))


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


def _variance_left(share: Array) -> Array:
    """The variance of a unit normal once this share of it is clipped on one side."""
    depth, density = _tail(share)
    return (1 - share - depth * density + share * depth**2 - (share * depth - density) ** 2).clip(min=0.01)
