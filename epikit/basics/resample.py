"""The pixel grid that ties a picture to its low-resolution copy, as linear operators.

Low pixel i is centred on full-resolution position (i + 1/2) * scale, and the low side is
ceil(side / scale), so the grids stay in phase at any size. Where the scale divides the size,
the operators equal Pillow's `resize`. They are explicit matrices because the algorithms also need
shifted copies of them, and their inverse.
"""

import functools
import math
from collections.abc import Callable
from dataclasses import dataclass
from fractions import Fraction
from numbers import Real

import numpy as np
from numpy.typing import ArrayLike
from scipy import sparse

from .banded import Banded, apply
from .color import from_planes, to_planes
from .image import Array, as_image, check_size

MAX_SCALE = 8

Window = Callable[[Array], Array]
Pair = tuple[float, float]  # down, across


def lanczos(x: Array) -> Array:
    return np.sinc(x) * np.sinc(x / 3) * (abs(x) < 3)


def cubic(x: Array) -> Array:
    """Keys' kernel with a = -1/2."""
    x = abs(x)
    return np.where(x < 1, (1.5 * x - 2.5) * x * x + 1, (((-0.5 * x + 2.5) * x - 4) * x + 2) * (x < 2))


def box(x: Array) -> Array:
    return (np.sign(0.5 - abs(x).round(9)) + 1) / 2


def triangle(x: Array) -> Array:
    return np.maximum(1 - abs(x), 0)


def hann(x: Array) -> Array:
    """A blur of about one low pixel, which leaves none of the aliasing."""
    return np.cos(np.pi * x / 6) ** 2 * (abs(x) < 3)


@dataclass(frozen=True)
class Taps:
    """A window given by its `values` at evenly spaced points from `-reach` to `reach` low pixels."""

    values: tuple[float, ...]
    reach: float

    def __call__(self, x: Array) -> Array:
        return np.interp(x, np.linspace(-self.reach, self.reach, len(self.values)), self.values, 0, 0)


def as_scale(scale: float | Fraction) -> Fraction:
    """A checked scale p/q. The grids meet every q low pixels, so q must be small."""
    if not isinstance(scale, Real) or not 1 < scale <= MAX_SCALE:
        raise ValueError(f"scale must be above 1 and at most {MAX_SCALE}, not {scale!r}")
    ratio = Fraction(float(scale)).limit_denominator(4)
    if abs(ratio - scale) > 1e-3 or ratio == 1:
        raise ValueError(f"scale={scale} is not a whole number of halves, thirds or quarters, like 1.5")
    return ratio


@dataclass(frozen=True)
class Grid:
    """Operators between planes of `shape` and their low-resolution copies. Planes are CxHxW.

    `filters` are the windows that reduce a picture down its columns and along its rows. A method that is
    given `rows` makes only those of its result.
    """

    shape: tuple[int, ...]
    scale: Fraction
    filters: tuple[Window, Window] = (lanczos, lanczos)

    @property
    def low_shape(self) -> tuple[int, ...]:
        return tuple(math.ceil(side / self.scale) for side in self.shape)

    def reduce(
        self, planes: Array, shift: Pair = (0, 0), sigmas: Pair = (0, 0), rows: slice | None = None
    ) -> Array:
        """The low-resolution planes, with the low grid moved down and right by `shift` full pixels.

        The planes are first smoothed by a Gaussian of `sigmas`, at no extra cost.
        """
        axes = zip(self.shape, shift, self.filters, sigmas)
        down, across = (_reduction(side, self.scale, *axis) for side, *axis in axes)
        return apply(planes, down.rows(rows), across)

    def slopes(self, plane: Array) -> Array:
        """How the reduction of one plane changes as the low grid moves down, and right, by a pixel."""
        (down, dy), (across, dx) = (
            (_reduction(side, self.scale, 0, window, 0), _slope(side, self.scale, window))
            for side, window in zip(self.shape, self.filters)
        )
        return np.concatenate([apply(plane, dy, across), apply(plane, down, dx)])

    def enlarge(self, low: Array, window: Window = lanczos, rows: slice | None = None) -> Array:
        axes = zip(self.shape, map(centre_of, self.filters))
        down, across = (_enlargement(side, self.scale, window, centre) for side, centre in axes)
        return apply(low, down.rows(rows), across)

    def lift(self, low: Array) -> Array:
        """The smooth planes that reduce to `low`: where back-projection ends, in one step."""
        axes = zip(self.shape, self.filters)
        return apply(low, *(_right_inverse(side, self.scale, window) for side, window in axes))

    def project(self, planes: Array, low: Array) -> Array:
        """`planes`, corrected so that they reduce to `low`."""
        return planes + self.lift(low - self.reduce(planes))


def downscale(image: ArrayLike, scale: float = 2) -> Array:
    """The low-resolution copy: Lanczos-3 with pixel centres aligned, sides rounded up, not quantized."""
    pixels = as_image(image)
    return from_planes(Grid(pixels.shape[:2], as_scale(scale)).reduce(to_planes(pixels)), pixels)


def bicubic(low: ArrayLike, scale: float = 2) -> Array:
    """Plain bicubic enlargement on the same grid: the baseline of every comparison."""
    pixels = as_image(low, "low")
    return from_planes(grid_above(pixels.shape, as_scale(scale)).enlarge(to_planes(pixels), cubic), pixels)


def grid_above(low_shape: tuple[int, ...], scale: Fraction) -> Grid:
    """The largest grid whose low-resolution copy has this shape."""
    height, width = (math.floor(side * scale) for side in low_shape[:2])
    check_size(height, width, "the up-scaled image")
    return Grid((height, width), scale)


def resize(planes: Array, shape: tuple[int, ...], window: Window = lanczos) -> Array:
    """Planes stretched to any size, edge to edge, as video scalers do."""
    axes = zip(shape, planes.shape[1:])
    return apply(planes, *(_stretch(old, new, window) for new, old in axes))


def blur(planes: Array) -> Array:
    """Planes smoothed by `hann` on their own grid."""
    return apply(planes, *(_enlargement(side, Fraction(1), hann) for side in planes.shape[1:]))


def gaussian(planes: Array, sigma: float | Pair) -> Array:
    """Planes smoothed by a Gaussian of `sigma` pixels."""
    sigmas = sigma if isinstance(sigma, tuple) else (sigma, sigma)
    return apply(planes, *map(_gaussian, planes.shape[1:], sigmas)) if any(sigmas) else planes


def reduction_matrix(
    side: int, scale: Fraction, shift: float = 0, window: Window = lanczos
) -> sparse.csr_array:
    """`Grid.reduce` along one axis."""
    return _matrix(math.ceil(side / scale), side, float(scale), shift, window)


def _enlargement_matrix(side: int, scale: Fraction, window: Window, centre: float) -> sparse.csr_array:
    return _matrix(side, math.ceil(side / scale), float(1 / scale), -centre, window)


def _gaussian_matrix(side: int, sigma: float) -> sparse.csr_array:
    return _matrix(side, side, 1, 0, lambda x: np.exp(-x * x / 2) * (abs(x) <= 3), max(sigma, 0.2))


@functools.lru_cache(64)
def centre_of(window: Window) -> float:
    """How far a reduction filter is off the middle of its low pixel."""
    x = np.linspace(-3, 3, 1201)
    return round(float(np.average(x, weights=window(x))), 3) + 0.0


def _matrix(
    n_out: int, n_in: int, step: float, shift: float, window: Window, width: float = 1
) -> sparse.csr_array:
    stretch = max(step, 1) * width
    centres = (np.arange(n_out)[:, None] + 0.5) * step + shift
    taps = np.floor(centres - 3 * stretch).astype(int) + np.arange(math.ceil(6 * stretch) + 1)
    # Past a ragged or shifted end the last pixel repeats; past the grid itself, weights are renormalised.
    inside = (taps >= 0) & (taps < max(n_in, n_out * step + shift))
    weights = window((taps + 0.5 - centres) / stretch) * inside
    weights /= weights.sum(axis=1, keepdims=True)
    rows, used = np.broadcast_to(np.arange(n_out)[:, None], taps.shape), abs(weights) > 1e-12
    places = rows[used], np.minimum(taps[used], n_in - 1)
    return sparse.csr_array((weights[used], places), shape=(n_out, n_in), dtype=np.float32)


@functools.lru_cache(512)
def _reduction(side: int, scale: Fraction, shift: float, window: Window, sigma: float) -> Banded:
    matrix = reduction_matrix(side, scale, shift, window)
    return Banded.of(matrix @ _gaussian_matrix(side, sigma) if sigma else matrix)


@functools.lru_cache(16)
def _stretch(old: int, new: int, window: Window) -> Banded:
    return Banded.of(_matrix(new, old, old / new, 0, window))


@functools.lru_cache(64)
def _slope(side: int, scale: Fraction, window: Window) -> Banded:
    after, before = (_matrix(side, side, 1, shift, lanczos) for shift in (0.25, -0.25))
    return Banded.of(reduction_matrix(side, scale, 0, window) @ (2 * (after - before)))


@functools.lru_cache(256)
def _gaussian(side: int, sigma: float) -> Banded:
    return Banded.of(_gaussian_matrix(side, sigma))


@functools.lru_cache(64)
def _enlargement(side: int, scale: Fraction, window: Window, centre: float = 0) -> Banded:
    return Banded.of(_enlargement_matrix(side, scale, window, centre))


@functools.lru_cache(64)
def _right_inverse(side: int, scale: Fraction, window: Window) -> Banded:
    down = reduction_matrix(side, scale, 0, window)
    inverse = up = _enlargement_matrix(side, scale, lanczos, centre_of(window))
    for _ in range(10):
        inverse = inverse + up - up @ (down @ inverse)
    inverse.data[abs(inverse.data) < 5e-4] = 0
    inverse.eliminate_zeros()
    return Banded.of(inverse / inverse.sum(axis=1)[:, None])
