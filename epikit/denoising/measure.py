"""From a survey of plain blocks to a verdict: whether they hold noise, and with what curve and spectrum."""

import math
from typing import NamedTuple

import numpy as np
from scipy import ndimage

from ..basics.blas import one_blas_thread
from ..basics.image import Array
from .clipping import variance_left
from .curves import free_curve, shot_curve
from .survey import (
    FINEST,
    HIGH,
    LOW,
    MIDDLE,
    TINY,
    Blocks,
    Survey,
    band,
    blockiness,
    cut,
    describe,
    louder,
    radii,
    read,
    survey,
)

WHITE = 1.5  # the most power in HIGH over that in FINEST that counts as white; cameras have 3 to 20
DITHER = 1.8  # the most power in FINEST over that in MIDDLE that noise has
ROUNDING = 0.45  # noise below this many steps of the pixel values is only their rounding
SPECKLE = 0.15  # textures seldom have this much colour of their own, and noise often has
STEEP = 14  # power in MIDDLE over that in FINEST: cameras mostly have more, and sharp textures less
FAINT = 0.03  # an amplitude, as a share of white, whose removal can do little harm
# The doubt that is allowed falls as the amplitude at stake grows.
STAKES, DOUBTS = (0.01, 0.03, 0.05, 0.07, 0.12, 0.25), (5, 3.8, 3.1, 2.6, 2.1, 1.6)


class Measured(NamedTuple):
    """Noise has the amplitude `interp(b, brightness, levels) * spectra[plane, u, v]`."""

    brightness: Array
    levels: Array
    spectra: Array
    sigma: float  # over the whole picture


def measure(channels: Array, rotation: Array) -> Measured | None:
    """The noise in the planes `rotation @ channels`, which share one curve; None if they show none."""
    bounds = float(channels.min()), float(channels.max())
    exponent = math.frexp(max(bounds[1], -bounds[0]))[1]  # pixels may be on any scale, and are brought near 1
    bounds, every = (math.ldexp(bounds[0], -exponent), math.ldexp(bounds[1], -exponent)), cut(channels)
    grid = read(np.ldexp(every, -exponent, out=every), rotation, bounds)
    # Quiet areas do not set the level if the rest has plain noise. If it has not, they may be a clear sky.
    for some, strict in (louder(grid.activity), True), (np.arange(every.shape[1]), False):
        blocks = describe(grid, some, channels[0].size / every.shape[1])
        with one_blas_thread:
            found = _fit(blocks, bounds, rotation[0].sum(), strict) if blocks else None
        if found:
            brightness, levels, spectra = found
            # JPEG rounds the noise away in the plainest blocks, and adds its own to the others.
            levels = levels * (blockiness(channels) if np.ptp(spectra[0]) else 1)
            scale = math.sqrt(np.square(spectra).mean())
            typical = math.sqrt(np.square(np.interp(every[..., 0, 0], brightness, levels)).mean())
            # A plane with no noise at all could not be brought to a level of 1.
            spectra = np.maximum(spectra, 0.02 * spectra[0]) / scale
            unit = 2.0**exponent
            return Measured(unit * brightness, unit * scale * levels, spectra, unit * scale * typical)
    return None


def _fit(blocks: Blocks, bounds: tuple[float, float], gain: float, strict: bool) -> tuple[Array, ...] | None:
    """The curve and the spectra. `gain` is what the first plane makes of a 1 in every channel."""
    bins, rounding = survey(blocks), gain * blocks.step
    white = _has_white_bins(bins, rounding)
    plain, busier = _pool(bins, white)
    if band(plain[0], FINEST) > DITHER * band(plain[0], MIDDLE):
        return None
    if is_white(plain[0]) or _has_white_colors(plain, rounding):
        white |= not _has_blotches(plain[0], busier[0])
    brightness, levels = shot_curve(bins, bounds[1]) if white else free_curve(bins)

    # With the curve divided out, a second survey gives the spectra.
    grid, chosen, *_ = blocks
    variances = np.interp(grid.brightness, brightness, levels) ** 2
    left = variance_left(grid.clipped) if np.ptp(levels) == 0 else 1
    even, more = _pool(survey(blocks, np.maximum(variances * left, 1e-30)), white)
    unit = math.sqrt(variances[chosen].mean()) / (gain * max(bounds[1], -bounds[0]))
    trust = _trust(even[0], more[0], unit, math.sqrt(max(np.median(grid.speckle[chosen]), 0)))
    # The fewer the pixels, the more of the finest frequencies must be noise.
    least = min(0.72, 0.6 + 15 / math.sqrt(len(chosen) * blocks.pixels)) * blocks.gaussian
    if blocks.gaussian and white:  # JPEG may have coloured the chroma alone
        chroma = [_white(p, b) if is_white(p) else _coloured(p) for p, b in zip(even[1:], more[1:])]
        spectra = [_white(even[0], more[0], least), *chroma]
    elif blocks.gaussian and trust > 0.5 * strict:
        spectra = [trust * _coloured(p) for p in even]
    elif strict:
        return None
    else:  # texture or text everywhere, under which only white noise can be told
        floor = np.minimum(_white(plain[0], busier[0], least), blocks.gaps())
        levels, spectra = np.ones_like(levels), [floor] * len(plain)
    loudest = levels.max() * math.sqrt(np.square(spectra[0]).mean())
    return (brightness, levels, np.array(spectra)) if loudest > ROUNDING * rounding else None


def _has_white_bins(bins: Survey, rounding: float) -> bool:
    """The shape of noise is the same at every brightness, so a few bins that are plainly white settle it."""
    middle, fine = (band(bins.plain[:, 0], f) for f in (MIDDLE, FINEST))
    return bool(np.average((middle < WHITE * fine) & (fine > rounding**2), weights=bins.pixels) > 0.15)


def _has_white_colors(plain: Array, rounding: float) -> bool:
    """Texture can hide white noise in brightness, but seldom in the colour differences too."""
    (luma, *fine), (_, *middle) = band(plain, FINEST), band(plain, MIDDLE)
    return bool(fine and max(middle) < WHITE * min(fine) and min(fine) > max(luma / 2, rounding**2))


def _has_blotches(plain: Array, busier: Array) -> bool:
    """Whether coarse noise lies over any white noise. Unlike texture, it hardly grows in busier blocks."""
    growth = min(float(band(busier, f) / band(plain, f)) for f in (LOW, MIDDLE))
    return bool(band(plain, MIDDLE) > 2.5 * band(plain, FINEST) and growth < 1.3)


def is_white(power: Array) -> bool:
    return bool(band(power, HIGH) < WHITE * band(power, FINEST))


def _pool(found: Survey, white: bool) -> tuple[Array, Array]:
    """The mean of `plain` and of `busier` over the bins that show the least of the picture."""
    first = found.plain[:, 0]
    roughness = (
        band(first, (1.9, 8)) / band(first, FINEST) if white else band(first, LOW) / band(first, (4, 13))
    ).clip(1)
    weights = found.pixels / roughness**2 * (roughness <= np.median(roughness) * 1.2)
    scale = np.exp(np.average(logs := np.log(band(first, (4, 30))), weights=weights) - logs)[:, None, None]
    return np.average(found.plain * scale, 0, weights), np.average(found.busier * scale, 0, weights)


def _trust(plain: Array, busier: Array, unit: float, speckle: float) -> float:
    """The share of a falling spectrum's amplitude that is correlated noise, and not a fine texture.

    Noise levels off at low frequencies, falls fast at high ones, and is as strong in busier blocks as in the
    plainest. Texture does none of these. The stronger it is, the more a mistake would erase, so the more
    evidence is asked for. `unit` turns its amplitude into a share of white.
    """
    low, middle, fine = (float(band(plain, f)) for f in (LOW, MIDDLE, FINEST))
    growth = max(1.0, min(float(band(busier, f) / band(plain, f)) for f in (MIDDLE, HIGH, FINEST)))
    slope, strength = math.sqrt(low / middle), unit * math.sqrt(middle)
    limit, steep = float(np.interp(strength, STAKES, DOUBTS)), middle > STEEP * fine
    if _has_blotches(plain, busier) and min(growth * slope, 2.6) < limit:
        return 1.0
    if (steep and strength < FAINT) or (speckle > SPECKLE and middle > 3 * fine):
        return min(1.0, limit / (min(growth, 2.2) * slope)) ** 1.5
    if not steep:  # white noise may be what holds the finest frequencies still, so the middle ones count too
        growth, limit = math.sqrt(growth * band(busier, MIDDLE) / middle), min(limit, 2.2)
    return float(middle / fine > 2 * slope**2 and growth * slope < limit)


def _white(plain: Array, busier: Array, least: float = 0.5) -> Array:
    """A flat spectrum at the level of the finest frequencies, less the texture that reaches them.

    From the plainest blocks to the busier ones, only the texture grows. That gives the share of its middle
    frequencies that shows in the finest. Where most of the finest is texture, nothing can be measured.
    """
    (fine, middle), more = (band(plain, f) for f in (FINEST, MIDDLE)), busier - plain
    leak = np.clip(band(more, FINEST) / max(band(more, MIDDLE), TINY), 0, 0.1)
    variance = fine - leak * max(middle - fine, 0) / (1 - leak)
    size = math.isqrt(len(plain))
    return np.full((size, size), math.sqrt(variance) if variance > least * fine else 0.0)


def _coloured(plain: Array) -> Array:
    """The amplitudes, smoothed, and levelled off at the low frequencies that the picture itself fills."""
    size = math.isqrt(len(plain))
    power = np.where(radii(size) < 1.2, band(plain, (1.2, 2.9)), plain).reshape(size, size)
    power = np.exp(ndimage.gaussian_filter(np.log(power + TINY), 0.8, mode="nearest"))
    return np.sqrt(power)
