"""What the plainest blocks of a picture hold at each brightness and frequency.

A block is ranked on one half of a checkerboard of DCT frequencies, and read on the other half. In noise the
halves are uncorrelated, so choosing the plainest blocks does not bias what is read (after Ponomarenko et al.
2007). In texture they rise and fall together, which is how the two are told apart.
"""

import functools
import math
from collections.abc import Callable
from typing import NamedTuple

import numpy as np
from numpy.lib.stride_tricks import sliding_window_view
from scipy import fft

from .._kernels import blocks as kernels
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


class Grid(NamedTuple):
    """What each block holds. Steps are the differences between neighbouring pixels of the first plane."""

    blocks: Array  # channels x blocks x side x side
    rotation: Array  # from channels to planes
    powers: Array  # planes x blocks x frequencies: squared DCT coefficients
    brightness: Array
    clipped: Array  # the share of the pixels that is piled up at black or white
    moving: Array  # the share of the steps that is not zero
    mean_step: Array
    mean_square_step: Array
    activity: Array  # the sum of the steps along the calmest side, so a block that overlaps a bar has little
    fingerprint: Array  # equal in blocks that differ only by a constant
    speckle: Array  # the power of colour that does not follow brightness, as a share of brightness's
    peak: Array  # sum(power^2) / sum(power)^2 above the low frequencies: 1 for a single wave


class Blocks(NamedTuple):
    """The blocks of a grid that may hold noise."""

    grid: Grid
    chosen: Array  # their numbers
    bins: list[Array]  # the same, by brightness
    pixels: float  # how many different pixels each block stands for
    step: float  # the usual difference between one pixel value and the next
    gaussian: bool  # false if the blocks are mostly glyphs and lines, so that only `gaps` can be believed
    gaps: Callable[[], float]  # measures white noise in the plainest 3x3 cells, as between lines of text


class Survey(NamedTuple):
    """For each bin of brightness: the mean powers of its plainest blocks, and of the next plainest."""

    brightness: Array
    plain: Array  # bins x planes x frequencies
    busier: Array
    clipped: Array
    pixels: Array  # that `plain` was read from


@functools.cache
def radii(size: int) -> Array:
    """Each DCT coefficient's frequency, in the units of a 16x16 block: 16 is half a cycle a pixel."""
    return np.hypot(*np.indices((size, size))).ravel() * BLOCK / size


def band(powers: Array, frequencies: tuple[float, float]) -> Array:
    """The mean power between two frequencies."""
    return powers @ _band_weights(math.isqrt(powers.shape[-1]), *frequencies) + TINY


@functools.cache
def _band_weights(size: int, low: float, high: float) -> Array:
    inside = (low <= radii(size)) & (radii(size) < high)
    return inside / inside.sum()


def cut(channels: Array, count: int = N_BLOCKS) -> Array:
    """About `count` blocks of channels x frames x height x width, as channels x blocks x side x side."""
    roomy = min(channels.shape[2:]) >= 2 * BLOCK and math.prod(channels.shape[2:]) > (6 * BLOCK) ** 2
    size = BLOCK if roomy else BLOCK // 2  # a small picture may have no plain area of 16x16
    # Closer blocks would add little. An odd stride meets JPEG's grid in every phase.
    stride = max(size // 5, math.isqrt(channels[0].size // count)) | 1
    windows = sliding_window_view(channels, (size, size), axis=(2, 3))[:, :, ::stride, ::stride]
    return windows.copy().reshape(len(channels), -1, size, size)


def read(blocks: Array, rotation: Array, bounds: tuple[float, float]) -> Grid:
    """`bounds` are the picture's black and white. They must be near 1, since powers are float32."""
    flat = blocks.reshape(*blocks.shape[:2], -1)
    powers, facts = np.empty_like(flat), np.empty((9, flat.shape[1]))
    kernels.read(flat, rotation, bounds, *_tables(blocks.shape[2]), powers, facts)
    return Grid(blocks, rotation, powers, *facts)


@functools.cache
def _tables(size: int) -> tuple[tuple[Array, Array], Array]:
    basis, places = mixing(size), np.arange(size**2)
    speckled, key = abs(radii(size) - 5.4) < 2.5, np.random.default_rng(0).random(size**2)
    return (basis, basis.T.copy()), np.array(
        [(places + 1) % size > 0, places >= 0, speckled, key, radii(size) >= 4], np.float32
    )


def mixing(count: int) -> Array:
    """The orthonormal DCT, whose first row is a mean. For RGB it gives brightness, R - B and R - 2G + B."""
    return np.asarray(fft.dct(np.eye(count, dtype=np.float32), axis=0, norm="ortho"))


def louder(activity: Array) -> Array:
    """The blocks clear of quiet areas such as bars and panels, if a wide gap in activity sets those apart."""
    ordered, width = np.sort(activity), 1 + len(activity) // 20
    gaps = np.flatnonzero((ordered[width:] > QUIET * ordered[:-width])[: len(ordered) * 17 // 20])
    return np.flatnonzero(activity > ordered[gaps[-1] + width] / 2) if len(gaps) else gaps


def describe(grid: Grid, some: Array, pixels: float) -> Blocks | None:
    """Those of the blocks numbered `some` that may hold noise; None if hardly any do.

    Noise is not flat, does not repeat, and changes from each pixel to the next. Bars, burnt-out skies, tiled
    patterns, text and drawings each fail one of these.
    """
    _, firsts, copies = np.unique(grid.fingerprint[some], return_index=True, return_counts=True)
    single = some[np.sort(firsts[copies == 1])]
    varied = single[(grid.moving[single] > 0.15) & (grid.clipped[single] < 0.85)]
    if len(varied) <= 0.03 * len(some):
        return None
    values = np.unique(grid.blocks[:, some[:: 1 + len(some) // 200]])
    step = float(np.median(np.diff(values)))
    # Rounding leaves faint noise with many steps of zero, which are excused.
    excused = grid.mean_step + step * grid.rotation[0].sum() / 2
    usable = varied[((excused**2 > GAUSSIAN * grid.mean_square_step) & ~_periodic(grid))[varied]]
    gaussian = len(usable) >= 0.4 * len(varied)
    if not gaussian and len(varied) < 0.85 * len(some):  # marks on a spotless ground
        return None
    gaps = functools.partial(_level_in_gaps, grid, varied, gaussian)
    chosen = usable if gaussian else varied
    bins = _bins(grid.brightness[chosen], int(np.clip(len(chosen) * pixels // PIXELS_PER_BIN, 1, MAX_BINS)))
    return Blocks(grid, chosen, [chosen[places] for places in bins], pixels, step, gaussian, gaps)


def _periodic(grid: Grid) -> Array:
    counted = radii(grid.blocks.shape[2]) >= 4
    few = math.ceil(counted.sum() / 40)
    periodic = few * grid.peak > PERIODIC**2  # by Cauchy's inequality no others can be, so few need sorting
    waves = np.sort(grid.powers[0, periodic].compress(counted, axis=1))
    periodic[periodic] = waves[:, -few:].sum(axis=1) > PERIODIC * waves.sum(axis=1)
    return periodic


def _level_in_gaps(grid: Grid, varied: Array, gaussian: bool) -> float:
    first = np.tensordot(grid.rotation[0], grid.blocks[:, varied[:: 1 + len(varied) // 1000]], 1)
    cells = sliding_window_view(first, (3, 3), axis=(1, 2))[:, ::3, ::3].reshape(-1, 9)
    powers = np.square((cells - cells[:, :1]) @ np.kron(mixing(3), mixing(3)).T)
    ranks = powers[:, 1::2].sum(axis=1)
    variance = powers[ranks <= np.quantile(ranks, 0.05), 4::4].mean()
    # Gaps hold no ink, so more of them is clipped.
    variance /= variance_left(np.minimum(0.5, 1.35 * np.median(grid.clipped[varied])))
    if not gaussian:
        between_waves = np.median(grid.powers[0, varied].compress(radii(first.shape[1]) >= 8, 1), axis=1)
        variance = min(variance, np.quantile(between_waves, 0.25) / CHI_MEDIAN)
    return math.sqrt(variance)


def blockiness(channels: Array) -> float:
    """How much larger the steps across JPEG's 8x8 grid are than others, wherever it lies; 1 with no grid."""
    rows = channels[:, 0, :: 1 + channels.shape[2] // 256].mean(axis=0)
    steps = np.sqrt(np.abs(np.diff(rows))).mean(axis=0)
    if len(steps) < 64:
        return 1.0
    phases = steps[: len(steps) // 8 * 8].reshape(-1, 8).mean(axis=0)
    return float(np.clip(phases.max() / (np.median(phases) or np.inf), 1, 1.8))


def survey(blocks: Blocks, variances: Array | float = 1.0) -> Survey:
    """Rank each bin's blocks on the first plane, and read all planes.

    Each block's powers are divided by its entry of `variances`, which has one for every block of the grid.
    """
    grid, chosen, bins, pixels, *_ = blocks
    size, total = grid.blocks.shape[2], len(chosen) * pixels
    radius, halves = radii(size), np.indices((size, size)).sum(axis=0).ravel() % 2
    weights = np.broadcast_to(1 / variances, grid.brightness.shape).astype(np.float32)
    # A picture is strongest at low frequencies, but a mere slope does not make a block busy.
    ranked = ((halves == [[0], [1]]) * (radius > 1.5) / radius.clip(1)).astype(np.float32)
    busyness = np.array([grid.powers[0] @ half for half in ranked]) * weights
    share = min(max(PLAIN, LEAST_PIXELS / total), 0.5)
    rows = []
    for members in bins:
        count, orders = math.ceil(share * len(members)), members[np.argsort(busyness[:, members])]
        plainest, next_plainest = orders[:, :count], orders[:, min(count, len(members) - 1) : 4 * count]
        plain, busier = (
            np.where(halves, *(weights[row] @ grid.powers.take(row, axis=1) for row in some)) / some.shape[1]
            for some in (plainest, next_plainest)
        )
        rows.append(
            (grid.brightness[plainest].mean(), plain, busier, grid.clipped[plainest].mean(), count * pixels)
        )
    return Survey(*(np.array(column, float) for column in zip(*rows)))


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
