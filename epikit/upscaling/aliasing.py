"""Telling from a low frame alone whether it is aliased or noisy, in which case sharpening it does harm.

A good reduction filter nearly empties the rim of the spectrum, and most of all its corner. Aliasing and noise
fill them. A spectrum that rises with frequency is suspect too: such stripes may be the aliases of finer ones.
"""

import numpy as np
from numpy.lib.stride_tricks import sliding_window_view
from scipy import fft

from ..basics.color import grey_plane
from ..basics.image import Array

BLOCK, BLOCKS = 16, 250  # the side of a block whose spectrum is taken, and about how many
CLEAN = 0.26, 0.46, 0.5  # `symptoms` of photos that Lanczos or bicubic reduced stay below these
CERTAIN = 1.6, 1.3, 2.0  # times as much leaves no doubt
STRIPED = 0.85, 0.95  # shares of the power in eight frequencies, at which doubt begins and is full

_least, _most = np.sort(np.meshgrid(fft.rfftfreq(BLOCK), abs(fft.fftfreq(BLOCK))), axis=0)
UPPER = _least > 0.4, _most == 0.5, _most > 0.3
LOWER = (_least > 0.3) & (_most < 0.4), _most == 0.375, (_most > 0.1) & (_most < 0.3)
FINE = np.hypot(_least, _most) > 0.13


def _powers(low: Array) -> Array:
    """The power spectra of tapered blocks."""
    grey = grey_plane(low)[0]
    step = max(BLOCK // 2, int(np.sqrt(grey.size / BLOCKS)))
    blocks = sliding_window_view(grey, (BLOCK, BLOCK))[::step, ::step].reshape(-1, BLOCK, BLOCK)  # type: ignore[call-overload]
    taper = np.hanning(BLOCK + 2)[1:-1].astype(np.float32)
    spectra = fft.rfft2((blocks - blocks.mean(axis=(1, 2), keepdims=True)) * np.outer(taper, taper))
    return np.asarray(np.square(abs(spectra), dtype=float) + 1e-30)


def _stripedness(powers: Array) -> float:
    """1 if the frame is one fine wave. Nothing in it then says whether that is the alias of a finer one."""
    power = powers.mean(axis=0)
    return float(np.interp(np.sort(power[FINE])[-8:].sum() / power.sum(), STRIPED, (0, 1)))


def symptoms(low: Array) -> Array:
    """The power in the corner, on the rim and at high frequencies, each over that just below it.

    These are geometric means over blocks, which count as they are detailed.
    """
    return _symptoms(_powers(low)) if min(low.shape[1:]) >= BLOCK else np.zeros(3)


def _symptoms(powers: Array) -> Array:
    above, below = (np.array([powers[:, part].mean(axis=1) for part in parts]) for parts in (UPPER, LOWER))
    return np.exp(np.average(np.log(above / below), axis=1, weights=np.sqrt(above[2])))


def cleanness(low: Array, expected: tuple[float, ...] = CLEAN) -> float:
    """From 1 if no symptom is above what is `expected` of the scene, to 0 if one is far above."""
    if min(low.shape[1:]) < BLOCK:
        return 1.0
    excess = (_symptoms(powers := _powers(low)) / expected - 1) / (np.array(CERTAIN) - 1)
    return float(np.clip(1 - excess.max(), 0, 1 - _stripedness(powers)))
