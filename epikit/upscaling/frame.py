"""A low frame with what made it:  low = colour^-1 (D picture) + noise,  where D filters and samples."""

from dataclasses import dataclass, replace
from functools import cached_property

import numpy as np

from ..basics.color import LUMA, grey_plane
from ..basics.image import Array
from ..basics.resample import Grid, cubic, gaussian, hann
from .aliasing import CLEAN, cleanness

# Sigmas of Gaussians, in low pixels.
BAND = 0.6  # parts the finest band from the rest
WINDOW = 0.8  # in which the error of a guess is measured
WIDE = 3.0  # in which a guess must show the same scene
NOISE_WINDOW = 1.5  # in which a residual is compared with the noise
NOISIER = 1.5  # codecs spend less on other frames than on the one that the noise is measured on
ROUNDING_8_BITS = 0.3 / 12 / 255**2  # the part of its variance that falls in the finest band
# Luma and the two colour differences, which a codec treats so differently.
OPPONENT = np.array([LUMA, [0, 0, 1] - LUMA, [1, 0, 0] - LUMA], np.float32)


@dataclass(frozen=True, eq=False)
class Degradation:
    """How sharp frames became low ones."""

    grid: Grid  # holds D
    colour: Array | None = None  # Cx(C+1), from a low frame's channels and 1 to the key frame's
    noise: Array | None = None  # the variance in each of `bands`, once it has been measured
    expected: tuple[float, ...] = CLEAN  # the `aliasing.symptoms` that this scene has anyway


class Frame:
    """A low frame, split as  low = D base + rest.  The base is smooth, and detail must explain the rest.

    `target` is that rest in grey. `finest` is the local energy of its finest band, and `widely` is the same
    over a wide window.
    """

    def __init__(self, low: Array, degradation: Degradation, guard: bool = True) -> None:
        self.degradation, self.grid, self.noise = degradation, degradation.grid, degradation.noise
        self.low, self.guard = recolour(low, degradation.colour), guard
        self.base = self.grid.enlarge(self.low, hann)
        self._smooth = self.grid.reduce(self.base)
        self.target = grey_plane(self.low - self._smooth)
        self.finest = finest(self.target)
        self._importance = np.sqrt(self.finest) + np.float32(1e-12)
        self.widely = gaussian(self.finest, WIDE)
        self.rounding = (
            ROUNDING_8_BITS if np.allclose(levels := 255 * low[:, ::7, ::7], levels.round(), 0, 1e-3) else 0.0
        )

    @cached_property
    def cleanness(self) -> float:
        return self.clarity * cleanness(self.low, self.degradation.expected) if self.guard else 1.0

    @cached_property
    def clarity(self) -> float:
        """From 0 if the finest band holds little but the errors of rounding, to 1."""
        return float(np.interp(self.finest.mean() / (self.rounding + 1e-30), (4, 16), (0, 1)))

    @cached_property
    def noisiness(self) -> float:
        """The share of the finest band that is known to be noise."""
        noise = 0.0 if self.noise is None else self.noise[0, 0].item()
        return min(noise / (float(self.finest.mean()) + 1e-20), 1.0)

    def average(self, values: Array) -> float:
        """The mean of a map on the low grid, in which places count as they are detailed."""
        return float((values * self._importance).sum() / self._importance.sum())

    def missed(self, weight: Array) -> float:
        """The share of the frame's detail that a guess of this weight leaves to interpolation."""
        return self.average(1 / (1 + weight))

    def project(self, detail: Array) -> Array:
        """The picture that has this detail, made to agree with the frame."""
        return self.base + self.correct(detail)

    def correct(self, detail: Array) -> Array:
        """detail + lift(g (low - D x)),  for the picture  x = base + detail.

        The Wiener gain  g = 1 - noise / (local energy of the residual)  leaves out what a codec added. If the
        noise is unknown and the frame does not look clean, bicubic interpolation stands in for the lift.
        """
        gap = residual(self.low, self._smooth + self.grid.reduce(detail))
        if self.noise is not None:
            parts = bands(gap)
            for part, noise in zip(parts, self.noise):
                energy = gaussian(part * part, NOISE_WINDOW)
                if len(part) in (2, 4):  # one gain for all, so that colour stays in proportion to alpha
                    energy, noise = energy.mean(axis=0), noise.mean()
                part *= np.maximum(1 - NOISIER * noise / (energy + np.float32(1e-20)), 0)
            gap = _mixed(np.linalg.inv(OPPONENT), np.add(*parts))
        elif self.cleanness < 1:
            plain = self.grid.enlarge(gap + self._smooth, cubic) - self.base
            detail = detail + np.float32(1 - self.cleanness) * plain
            gap *= np.float32(self.cleanness)
        change = self.grid.lift(gap)
        return np.add(detail, change, out=change)


def detail_of(planes: Array, grid: Grid) -> Array:
    """Sharp planes of any size, less their base."""
    grid = replace(grid, shape=planes.shape[1:])
    base = grid.enlarge(grid.reduce(planes), hann)
    return np.subtract(planes, base, out=base)


def residual(low: Array, reduced: Array) -> Array:
    """low - reduced, but black and white in the low frame may stand for an overshoot that was clipped."""
    gap = low - reduced
    if len(low) in (1, 3):  # with alpha, all channels must change in proportion
        gap[((low == 0) & (gap > 0)) | ((low == 1) & (gap < 0))] = 0
    return gap


def bands(low: Array) -> tuple[Array, Array]:
    """The finest band of low planes, and the rest. Colour becomes luma and two differences."""
    coarse = gaussian(low := _mixed(OPPONENT, low), BAND)
    return low - coarse, coarse


def finest(low: Array) -> Array:
    """The local energy of a grey low plane's finest band, which says most about the detail above it."""
    return gaussian(np.square(low - gaussian(low, BAND)), WINDOW)


def recolour(low: Array, colour: Array | None) -> Array:
    return low if colour is None else np.einsum("dc,cyx->dyx", colour[:, :-1], low) + colour[:, -1:, None]


def _mixed(matrix: Array, planes: Array) -> Array:
    return np.einsum("dc,cyx->dyx", matrix, planes) if len(planes) == 3 else planes
