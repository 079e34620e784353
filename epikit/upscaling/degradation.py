"""What made the low frames: a reduction filter, a change of colour and noise, learned from a key frame.

low = colour^-1 (D picture) + noise
"""

from dataclasses import dataclass, replace
from functools import cached_property

import numpy as np
from numpy.lib.stride_tricks import sliding_window_view
from scipy import fft

from ..basics.color import LUMA, grey_plane
from ..basics.image import Array
from ..basics.resample import Grid, Taps, Window, cubic, gaussian, hann, reduction_matrix

EQUATIONS = 8000  # low pixels that are enough to fit a filter
WORTH = 0.8  # a learned part is kept if it cuts the squared residual to this share
TAP_DOUBT = 0.1  # how far a filter's values may be expected to lie from Lanczos, whose peak is 1
BAND = 0.6  # sigma, in low pixels, that parts the finest band from the rest
WINDOW = 0.8
NOISE_WINDOW = 1.5
NOISE_GAIN = 1.5
BLOCK, BLOCKS = 16, 250  # the side of a block whose spectrum is taken, and about how many
# Ratios of power in `cleanness`, from no sign of aliasing or noise to certainty.
CORNER, RIM, STRIPES = (0.26, 0.45), (0.46, 0.6), (0.5, 1.0)
# Luma and the two colour differences, which a codec treats so differently.
OPPONENT = np.array([LUMA, [0, 0, 1] - LUMA, [1, 0, 0] - LUMA], np.float32)


@dataclass(frozen=True, eq=False)
class Degradation:
    """`colour` is Cx(C+1), from a low frame's channels and 1 to the key frame's. `noise` is the variance in
    each band and opponent channel, and is None until it has been measured."""

    grid: Grid
    colour: Array | None = None
    noise: Array | None = None

    @classmethod
    def learn(cls, picture: Array, low: Array, grid: Grid) -> "Degradation":
        """From the planes of a key frame and of its own low frame."""

        def misfit(grid: Grid, colour: Array | None = None) -> float:
            return float(np.square(residual(recolour(low, colour), grid.reduce(picture))).mean())

        colour = fit_colour(grid.reduce(picture), low)
        learned = fit_filters(grey_plane(picture)[0], grey_plane(recolour(low, colour))[0], grid)
        grey, target = grey_plane(picture), grey_plane(recolour(low, colour))
        before, after = (
            np.square(bands(residual(target, g.reduce(grey)))[0]).mean() for g in (grid, learned)
        )
        grid = learned if after < WORTH * before else grid
        colour = fit_colour(grid.reduce(picture), low)
        colour = colour if misfit(grid, colour) < WORTH * misfit(grid) else None
        noise = bands(_opponent(residual(recolour(low, colour), grid.reduce(picture))))
        return cls(grid, colour, np.square(noise).mean(axis=(2, 3), keepdims=True))


class Frame:
    """A low frame, split as low = D base + target. The base is smooth, and detail must explain the target."""

    def __init__(self, low: Array, degradation: Degradation, guard: bool = True) -> None:
        self.grid, self.noise, self.guard = degradation.grid, degradation.noise, guard
        self.degradation = degradation
        self.low = recolour(low, degradation.colour)
        self.base = self.grid.enlarge(self.low, hann)
        self.target = grey_plane(self.low) - self.grid.reduce(grey_plane(self.base))
        self.finest = finest(self.target)

    def average(self, values: Array) -> float:
        """The mean of a map on the low grid, in which places count as they are detailed."""
        return float(np.average(values, weights=np.sqrt(self.finest) + np.float32(1e-12)))

    @cached_property
    def cleanness(self) -> float:
        return cleanness(self.low) if self.guard else 1.0

    def project(self, detail: Array) -> Array:
        """x + lift(g (low - D x)) for x = base + detail: the picture, made to agree with the frame.

        The Wiener gain g = 1 - noise / (local energy of the residual) leaves out what the codec added. Where
        the noise is unknown and the frame does not look clean, bicubic interpolation stands in for the lift.
        """
        planes = self.base + detail
        gap = residual(self.low, self.grid.reduce(planes))
        if self.noise is not None:
            parts = bands(_opponent(gap))
            for part, noise in zip(parts, self.noise):
                energy = gaussian(part * part, NOISE_WINDOW)
                if len(part) in (2, 4):  # one gain for all, so that colour stays in proportion to alpha
                    energy, noise = energy.mean(axis=0), noise.mean()
                part *= np.maximum(1 - NOISE_GAIN * noise / (energy + np.float32(1e-20)), 0)
            gap = _opponent(parts.sum(axis=0), inverse=True)
        elif self.cleanness < 1:
            planes += self.grid.enlarge(np.float32(1 - self.cleanness) * gap, cubic)
            gap *= np.float32(self.cleanness)
        planes += self.grid.lift(gap)
        return planes


def detail_of(planes: Array, grid: Grid) -> Array:
    """Sharp planes of any size, less their base."""
    grid = replace(grid, shape=planes.shape[1:])
    return planes - grid.enlarge(grid.reduce(planes), hann)


def residual(low: Array, reduced: Array) -> Array:
    """low - reduced, but black and white in the low frame may stand for an overshoot that was clipped."""
    gap = low - reduced
    if len(low) in (1, 3):  # with alpha, all channels must change in proportion
        gap[((low == 0) & (gap > 0)) | ((low == 1) & (gap < 0))] = 0
    return gap


def bands(low: Array) -> Array:
    """The finest band of low planes, and the rest."""
    coarse = gaussian(low, BAND)
    return np.array([low - coarse, coarse])


def finest(low: Array) -> Array:
    """The local energy of a grey low plane's finest band, which says most about the detail above it."""
    return gaussian(np.square(low - gaussian(low, BAND)), WINDOW)


def cleanness(low: Array) -> float:
    """From 1 for a frame that was filtered well before it was sampled, to 0 for an aliased or noisy one.

    A good filter nearly empties the rim of the spectrum, and most of all its corner. Aliasing and
    noise fill them. Blocks compare them with the frequencies just below, and count as they are detailed.
    A spectrum that rises with frequency is suspect too: such stripes may be the aliases of finer ones.
    """
    grey = grey_plane(low)[0]
    if min(grey.shape) < BLOCK:
        return 1.0
    step = max(BLOCK // 2, int(np.sqrt(grey.size / BLOCKS)))
    blocks = sliding_window_view(grey, (BLOCK, BLOCK))[::step, ::step].reshape(-1, BLOCK, BLOCK)  # type: ignore[call-overload]
    taper = np.hanning(BLOCK + 2)[1:-1].astype(np.float32)
    spectra = fft.rfft2((blocks - blocks.mean(axis=(1, 2), keepdims=True)) * np.outer(taper, taper))
    least, most = np.sort(np.meshgrid(fft.rfftfreq(BLOCK), abs(fft.fftfreq(BLOCK))), axis=0)
    power = np.square(abs(spectra), dtype=float) + 1e-30
    weights = np.sqrt(power[:, most > 0.3].mean(axis=1))

    def verdict(upper: Array, lower: Array, clean: float, aliased: float) -> float:
        ratios = power[:, upper].mean(axis=1) / power[:, lower].mean(axis=1)
        return float(np.interp(np.exp(np.average(np.log(ratios), weights=weights)), (clean, aliased), (1, 0)))

    return min(
        verdict(least > 0.4, (least > 0.3) & (most < 0.4), *CORNER),
        verdict(most == 0.5, most == 0.375, *RIM),
        verdict(most > 0.3, (most > 0.1) & (most < 0.3), *STRIPES),
    )


def recolour(low: Array, colour: Array | None) -> Array:
    return low if colour is None else np.einsum("dc,cyx->dyx", colour[:, :-1], low) + colour[:, -1:, None]


def fit_colour(reduced: Array, low: Array) -> Array | None:
    """The affine map from the low frame's colours to the key frame's, where no filter shows."""
    if len(low) in (2, 4):
        return None
    x, y = (gaussian(planes, 3)[:, ::2, ::2].reshape(len(low), -1).astype(float) for planes in (low, reduced))
    centred = x - x.mean(axis=1, keepdims=True)
    gram = centred @ centred.T
    ridge = (1e-4 * np.trace(gram) + 1e-10 * np.square(x).sum() + 1e-30) * np.eye(
        len(low)
    )  # towards no change
    matrix = np.eye(len(low)) + np.linalg.solve(gram + ridge, centred @ (y - x).T).T
    return np.column_stack([matrix, y.mean(axis=1) - matrix @ x.mean(axis=1)]).astype(np.float32)


def fit_filters(picture: Array, low: Array, grid: Grid) -> Grid:
    """min |low - V picture H'|^2 over the filters of V and H, by least squares on each in turn."""
    if min(low.shape) < 16:
        return grid
    down, across = grid.filters
    for _ in range(3):
        down = _fit_filter(picture, low, grid, across)
        across = _fit_filter(picture.T, low.T, grid, down)
    return replace(grid, filters=(down, across))


def _fit_filter(picture: Array, low: Array, grid: Grid, across: Window) -> Window:
    """The filter down the columns. Its taps lie a q-th of a pixel apart, at scale p/q."""
    p, q, every = grid.scale.numerator, grid.scale.denominator, 1 + low.size // EQUATIONS
    count = 6 * p - (p - q + 1) % 2
    reach = (count - 1) / (2 * p)
    lines = np.zeros((q * len(picture), len(low.T[::every])))
    lines[::q] = (reduction_matrix(picture.shape[1], grid.scale, 0, across)[::every] @ picture.T).T
    values = low[3:-4, ::every].ravel()
    first = (7 * p - q - count + 1) // 2  # of low row 3, whose taps are all inside
    windows = sliding_window_view(lines, count, axis=0)[first::p][: len(low) - 7].reshape(-1, count)
    unclipped = (values != 0) & (values != 1)
    windows, prior = windows[unclipped] * (q / p), grid.filters[0](np.linspace(-reach, reach, count))
    gram, gap = windows.T @ windows, values[unclipped] - windows @ prior
    change, pull = np.zeros(count), windows.T @ gap
    for _ in range(2):  # the ridge is the noise, which the first fit measures
        noise = np.square(gap - windows @ change).sum() / max(len(gap), 1)
        change = np.linalg.solve(
            gram + (noise / TAP_DOUBT**2 + 1e-12 * np.trace(gram) + 1e-30) * np.eye(count), pull
        )
    taps = prior + change
    return Taps(tuple(taps), reach) if 0.5 < taps.sum() / p < 2 else grid.filters[0]


def _opponent(planes: Array, inverse: bool = False) -> Array:
    matrix = np.linalg.inv(OPPONENT) if inverse else OPPONENT
    return np.einsum("dc,cyx->dyx", matrix, planes) if len(planes) == 3 else planes
