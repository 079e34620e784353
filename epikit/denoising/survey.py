"""What the plainest blocks of a picture hold at each brightness and frequency.

A block is ranked on one half of a checkerboard of DCT frequencies, and read on the other half. In noise the
halves are uncorrelated, so choosing the plainest blocks does not bias what is read (after Ponomarenko et al.
2007). In texture they rise and fall together, which is how the two are told apart.
"""

import math
from typing import NamedTuple

import numpy as np
from numpy.lib.stride_tricks import sliding_window_view
from scipy import fft

from ..basics.image import Array
from .clipping import variance_left

# Bands of frequency, where 16 is half a cycle a pixel.
LOW, MIDDLE, HIGH, FINEST = (1.9, 4), (4, 8), (9, 13), (14, 30)
TINY = 1e-100  # a power far below any that float32 pixels can have
BLOCK = 16
N_BLOCKS = 4000
PLAIN = 1 / 8  # the share of a bin's blocks that is read
LEAST_PIXELS = 1000  # that are read, if the picture has them
PIXELS_PER_BIN = 4500
MAX_BINS = 12
CHI_MEDIAN = 0.455  # of a squared unit normal
PERIODIC = 0.75  # a weave has more of its power than this in a fortieth of the frequencies
QUIET = 4  # a quiet area has this many times less activity than the rest
GAUSSIAN = 0.42  # (mean |step|)^2 / mean step^2 is 0.64 in Gaussian noise, and far less around glyphs


class Blocks(NamedTuple):
    """Blocks that may hold noise. `powers` is planes x blocks x frequencies: squared DCT coefficients."""

    powers: Array
    brightness: Array
    clipped: Array  # the share of each block's pixels that is piled up at black or white
    pixels: float  # how many different pixels each block stands for
    step: float  # the usual difference between one pixel value and the next
    gaps: float  # the level of white noise in the plainest 3x3 cells, which fit between lines of text
    gaussian: bool  # false if the blocks are mostly glyphs and lines, so that only `gaps` can be believed
    speckle: float  # the amplitude of colour that does not follow brightness, as a share of brightness's


class Survey(NamedTuple):
    """For each bin of brightness: the mean powers of its plainest blocks, and of the next plainest."""

    brightness: Array
    plain: Array  # bins x planes x frequencies
    busier: Array
    clipped: Array
    pixels: Array  # that `plain` was read from


def radii(size: int) -> Array:
    """Each DCT coefficient's frequency, in the units of a 16x16 block: 16 is half a cycle a pixel."""
    return np.hypot(*np.indices((size, size))).ravel() * BLOCK / size


def band(powers: Array, frequencies: tuple[float, float]) -> Array:
    """The mean power between two frequencies."""
    radius = radii(math.isqrt(powers.shape[-1]))
    return powers[..., (frequencies[0] <= radius) & (radius < frequencies[1])].mean(axis=-1) + TINY


def cut(channels: Array) -> Array:
    """A grid of blocks from channels x frames x height x width, as channels x blocks x side x side."""
    roomy = min(channels.shape[2:]) >= 2 * BLOCK and math.prod(channels.shape[2:]) > (6 * BLOCK) ** 2
    size = BLOCK if roomy else BLOCK // 2  # a small picture may have no plain area of 16x16
    stride = max(1, math.isqrt(channels[0].size // N_BLOCKS)) | 1  # odd, to meet JPEG's grid in every phase
    windows = sliding_window_view(channels, (size, size), axis=(2, 3))[:, :, ::stride, ::stride]
    return windows.reshape(len(channels), -1, size, size)


def louder(blocks: Array) -> Array | None:
    """The blocks clear of quiet areas such as bars and panels, if a wide gap in activity sets those apart."""
    grey = blocks.mean(axis=0)
    sides = np.stack([grey[:, 0], grey[:, -1], grey[:, :, 0], grey[:, :, -1]])
    activity = np.abs(np.diff(sides)).mean(axis=2).min(axis=0)  # so a block that overlaps a bar is quiet too
    ordered, width = np.sort(activity), 1 + len(activity) // 20
    gaps = np.flatnonzero((ordered[width:] > QUIET * ordered[:-width])[: len(ordered) * 17 // 20])
    return blocks[:, activity > ordered[gaps[-1] + width] / 2] if len(gaps) else None


def describe(blocks: Array, rotation: Array, pixels: float, bounds: tuple[float, float]) -> Blocks | None:
    """The blocks that may hold noise, with channels mixed into planes by `rotation`; None if hardly any do.

    Noise is not flat, does not repeat, and changes from each pixel to the next. Bars, burnt-out skies, tiled
    patterns, text and drawings each fail one of these. `bounds` are the picture's black and white.
    """
    count, size = blocks.shape[1:3]
    clipped = ((blocks == bounds[0]) | (blocks == bounds[1])).mean(axis=(0, 2, 3))
    brightness = blocks.mean(axis=(0, 2, 3), dtype=float)
    values = np.unique(blocks[:, :: 1 + count // 200])
    step = float(np.median(np.diff(values))) if len(values) > 1 else 0.0
    planes = np.einsum("ij,j...->i...", rotation, blocks - blocks[:, :, :1, :1], dtype=float)
    first = planes[0]
    steps = np.abs(np.hstack([np.diff(first, axis=axis).reshape(count, -1) for axis in (1, 2)]))
    fingerprints = np.einsum("ijk,jk->i", first, np.random.default_rng(0).random((size, size)))
    _, kinds, copies = np.unique(fingerprints, return_inverse=True, return_counts=True)
    varied = ((steps > 0).mean(axis=1) > 0.15) & (copies[kinds] == 1) & (clipped < 0.85)
    if varied.mean() < 0.03:
        return None
    # Rounding leaves faint noise with many steps of zero, which are excused.
    excused = steps.mean(axis=1) + step * rotation[0].sum() / 2
    spectra = fft.dctn(planes, axes=(2, 3), norm="ortho").reshape(len(planes), -1, size**2)
    powers = spectra**2
    waves = np.sort(powers[0][:, radii(size) >= 4])
    periodic = waves[:, -waves.shape[1] // 40 :].sum(axis=1) > PERIODIC * waves.sum(axis=1)
    usable = varied & ~periodic & (excused**2 > GAUSSIAN * np.square(steps).mean(axis=1))
    gaussian = bool(usable.sum() >= 0.4 * varied.sum())
    if not gaussian and varied.mean() < 0.85:  # marks on a spotless ground
        return None
    paper = np.minimum(0.5, 1.35 * np.median(clipped[varied]))  # gaps hold no ink, so more of them is clipped
    gaps = _level_in_gaps(first[varied]) / math.sqrt(variance_left(paper))
    between_waves = np.median(powers[0, varied][:, radii(size) >= 8], axis=1) / CHI_MEDIAN
    gaps = gaps if gaussian else min(gaps, math.sqrt(np.quantile(between_waves, 0.25)))
    usable = usable if gaussian else varied
    kept = powers[:, usable], brightness[usable], clipped[usable]
    return Blocks(
        *kept, pixels, step, gaps, gaussian, _speckle(spectra[:, usable][..., abs(radii(size) - 5.4) < 2.5])
    )


def _speckle(waves: Array) -> float:
    if len(waves) == 1:
        return 0.0
    luma = np.square(waves[0]).sum(axis=1) + TINY
    own = np.square(waves[1:]).sum(axis=2) - (waves[1:] * waves[0]).sum(axis=2) ** 2 / luma
    return math.sqrt(max(np.median(own.min(axis=0) / luma), 0))


def _level_in_gaps(blocks: Array) -> float:
    cells = sliding_window_view(blocks[:: 1 + len(blocks) // 1000], (3, 3), axis=(1, 2))[:, ::3, ::3]
    powers = fft.dctn(cells, axes=(3, 4), norm="ortho").reshape(-1, 9) ** 2
    ranks = powers[:, 1::2].sum(axis=1)
    return math.sqrt(powers[ranks <= np.quantile(ranks, 0.05), 2::2][:, 1::2].mean())


def blockiness(channels: Array) -> float:
    """How much larger the steps across JPEG's 8x8 grid are than others, wherever it lies; 1 with no grid."""
    rows = channels[:, 0, :: 1 + channels.shape[2] // 256].mean(axis=0)
    steps = np.sqrt(np.abs(np.diff(rows))).mean(axis=0)
    if len(steps) < 64:
        return 1.0
    phases = steps[: len(steps) // 8 * 8].reshape(-1, 8).mean(axis=0)
    return float(np.clip(phases.max() / (np.median(phases) or np.inf), 1, 1.8))


def survey(blocks: Blocks) -> Survey:
    """Sort the blocks into bins of brightness, rank each bin on the first plane, and read all planes."""
    powers, brightness, clipped, pixels, *_ = blocks
    size, total = math.isqrt(powers.shape[2]), len(brightness) * pixels
    radius, halves = radii(size), np.indices((size, size)).sum(axis=0).ravel() % 2
    # A picture is strongest at low frequencies, but a mere slope does not make a block busy.
    busyness = [powers[0] @ ((halves == half) * (radius > 1.5) / radius.clip(1)) for half in (0, 1)]
    share = min(max(PLAIN, LEAST_PIXELS / total), 0.5)
    rows = []
    for members in _bins(brightness, int(np.clip(total // PIXELS_PER_BIN, 1, MAX_BINS))):
        count = math.ceil(share * len(members))
        orders = [members[np.argsort(score[members], kind="stable")] for score in busyness]
        plain, busier = (
            np.where(halves, *(powers[:, order[ranks]].mean(axis=1) for order in orders))
            for ranks in (slice(count), slice(min(count, len(members) - 1), 4 * count))
        )
        chosen = np.concatenate([order[:count] for order in orders])
        rows.append((brightness[chosen].mean(), plain, busier, clipped[chosen].mean(), count * pixels))
    return Survey(*map(np.array, zip(*rows)))


def _bins(brightness: Array, count: int) -> list[Array]:
    """Bins halfway between equal in width and equal in number, so that rare highlights have their own."""
    order = np.argsort(brightness, kind="stable")
    values = brightness[order] - brightness.min()
    places = (np.linspace(0, 1, len(order)) + values / (values[-1] or 1)) / 2
    edges = [0]
    for edge in np.searchsorted(places, np.arange(1, count) / count):
        if min(edge - edges[-1], len(order) - edge) >= len(order) / count / 12:
            edges.append(edge)
    return np.split(order, edges[1:])
