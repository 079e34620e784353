"""Learning how a clip was reduced, recoloured and compressed, from a sharp picture and a low frame."""

import functools
from dataclasses import replace

import numpy as np
from numpy.lib.stride_tricks import sliding_window_view

from ..basics.blas import one_blas_thread
from ..basics.color import grey_plane
from ..basics.image import Array
from ..basics.resample import (
    Grid,
    Taps,
    Window,
    box,
    centre_of,
    cubic,
    gaussian,
    lanczos,
    reduction_matrix,
    triangle,
)
from .aliasing import CLEAN, cleanness, symptoms
from .frame import Degradation, Frame, bands, detail_of, finest, recolour, residual
from .fusion import Guess, Source, follow
from .motion import nodes
from .options import Options

WORTH = 0.8  # a learned part is kept if it cuts the misfit to this share
EQUATIONS = 8000  # low pixels that are enough to fit a filter
TAP_DOUBT = 0.1  # how far a filter's values may be expected to lie from those before, whose peak is 1
COLOUR_BLUR = 3.0  # sigma of a blur that hides filters and 4:2:0, in low pixels
QUIET, LOUD = 0.02, 0.6  # shares of the finest band: noise below one is believed, above the other never
SOFTEST = 0.45  # no usual filter passes for more blur than this, in low pixels
EXACT, RELATED = 0.005, 0.35  # misfits between which other filters are worth trying
CLOSE = 0.04  # and one below which a fit is close
STILL = 0.25  # pixels that a picture may have moved from its own low frame
LEEWAY = 1.15  # by which a frame's symptoms of aliasing may exceed its reference's


@one_blas_thread
def from_key_frame(picture: Array, low: Array, grid: Grid) -> Degradation | None:
    """From the planes of a key frame and of its own low frame. None if they are different frames."""
    grey = grey_plane(picture)
    target = grey_plane(recolour(low, fit_colour(grid.reduce(picture), low)))
    grids = grid, fit_filters(grey[0], target[0], grid)
    before, after = (finest(residual(target, each.reduce(grey))).mean() for each in grids)
    grid = grids[bool(after < WORTH * before)]

    reduced = grid.reduce(picture)
    colours = None, fit_colour(reduced, low)
    before, after = (np.square(residual(recolour(low, each), reduced)).mean() for each in colours)
    colour = colours[bool(after < WORTH * before)]

    frame = Frame(low, Degradation(grid, colour, measure_noise(reduced, recolour(low, colour))))
    if frame.noisiness > QUIET:  # then it must not be motion
        still = Source(detail_of(grey, grid), np.zeros((2, *nodes(grid).low_shape), np.float32))
        if frame.noisiness > LOUD or _has_moved(follow(still, frame, Options(flow_steps=4))[0], grid):
            return None
    return frame.degradation


def from_another_frame(picture: Array, source: Source, frame: Frame, quick: bool) -> Degradation | None:
    """From a picture that lies on the frame as `source` says: the likeliest of the usual filters.

    A filter cannot be learned freely without the picture's own low frame, since it would take in any blur.
    What is left over counts as noise only if nothing has moved, or if the frame looks noisy. None
    means that pixels were dropped with no filter. Nothing says which, so detail could lie off its place.
    """
    scale, odd = float(frame.grid.scale), frame.grid.scale.numerator % 2
    grey, grey_low = grey_plane(picture), grey_plane(frame.low)

    def fit(window: Window, planes: Array, low: Array) -> tuple[Frame, Guess]:
        seen = Frame(low, Degradation(replace(frame.grid, filters=(window, window))), guard=False)
        shift = np.float32(centre_of(window) * scale / nodes(frame.grid).scale)
        sharp = Source(detail_of(planes, seen.grid), source.flow - shift, gain=source.gain)
        return seen, follow(sharp, seen, Options(flow_steps=1))[1]

    @functools.cache
    def missed(window: Window) -> float:
        seen, guess = fit(window, grey, grey_low)
        return seen.missed(guess.weight)

    @functools.cache
    def expected(grid: Grid) -> tuple[float, ...]:
        own = symptoms(replace(grid, shape=picture.shape[1:]).reduce(grey))
        return tuple(np.maximum(LEEWAY * own, CLEAN))

    if max(source.blur) > SOFTEST * scale or missed(lanczos) > RELATED:
        return frame.degradation
    nearest = Taps((0, 0, 0, 1, 0, 0)[odd:], (2.5 - odd / 2) / scale)
    margins: dict[Window, float] = {lanczos: 1}
    # A quick search tries other filters only if the frame is more aliased than Lanczos would leave it.
    if missed(lanczos) > EXACT and not (quick and cleanness(frame.low, expected(frame.grid)) == 1):
        margins |= {cubic: WORTH, box: WORTH, nearest: WORTH}
        if missed(triangle) < CLOSE:  # bilinear reduction is much like a blur, so it must fit closely
            margins[triangle] = WORTH
    best = min(margins, key=lambda window: missed(window) / margins[window])
    if best is nearest:
        return None
    grid = replace(frame.grid, filters=(best, best))
    if _has_moved(source, grid) and cleanness(frame.low, expected(grid)) > 0.5:
        return Degradation(grid, expected=expected(grid))
    seen, guess = fit(best, picture, frame.low)
    return Degradation(
        grid, noise=measure_noise(grid.reduce(seen.base + guess.detail), frame.low, typical=True)
    )


def _has_moved(source: Source, grid: Grid) -> bool:
    return bool(np.median(np.hypot(*source.flow)) * float(nodes(grid).scale) > STILL)


def measure_noise(reduced: Array, low: Array, typical: bool = False) -> Array:
    """The variance of  low - D picture  in each band. A `typical` one ignores things that came or went."""
    energies = np.square(bands(residual(low, reduced)))
    if typical:
        return np.median([gaussian(band, 2) for band in energies], axis=(2, 3), keepdims=True)
    return energies.mean(axis=(2, 3), keepdims=True)


def fit_colour(reduced: Array, low: Array) -> Array | None:
    """min |reduced - A low - b|^2,  as the matrix [A b]. A ridge pulls A towards no change."""
    if len(low) in (2, 4):
        return None
    x, y = (gaussian(p, COLOUR_BLUR)[:, ::2, ::2].reshape(len(low), -1).astype(float) for p in (low, reduced))
    centred, same = x - x.mean(axis=1, keepdims=True), np.eye(len(low))
    gram = centred @ centred.T
    ridge = 1e-4 * np.trace(gram) + 1e-10 * np.square(x).sum() + 1e-30
    matrix = same + np.linalg.solve(gram + ridge * same, centred @ (y - x).T).T
    return np.column_stack([matrix, y.mean(axis=1) - matrix @ x.mean(axis=1)]).astype(np.float32)


def fit_filters(picture: Array, low: Array, grid: Grid) -> Grid:
    """min |low - V picture H'|^2  over the filters of V and H, by least squares on each in turn."""
    if min(low.shape) < 16:
        return grid
    down, across = grid.filters
    for _ in range(3):
        down = _fit_filter(picture, low, grid, grid.filters[0], across)
        across = _fit_filter(picture.T, low.T, grid, grid.filters[1], down)
    return replace(grid, filters=(down, across))


def _fit_filter(picture: Array, low: Array, grid: Grid, prior: Window, across: Window) -> Window:
    """The filter down the columns. At scale p/q its taps lie a q-th of a pixel apart."""
    p, q, every = grid.scale.numerator, grid.scale.denominator, 1 + low.size // EQUATIONS
    count = 6 * p - (p - q + 1) % 2
    places = (np.arange(count) - (count - 1) / 2) / p
    lines = np.zeros((q * len(picture), len(low.T[::every])))
    lines[::q] = (reduction_matrix(picture.shape[1], grid.scale, 0, across)[::every] @ picture.T).T
    first = (7 * p - q - count + 1) // 2  # the first tap of low row 3, the first to have all its taps
    windows = sliding_window_view(lines, count, axis=0)[first::p][: len(low) - 7].reshape(-1, count)
    values = low[3:-4, ::every].ravel()
    unclipped = (values != 0) & (values != 1)
    windows, taps = windows[unclipped] * (q / p), prior(places) * (p / prior(places).sum())
    gram, gap, change = windows.T @ windows, values[unclipped] - windows @ taps, np.zeros(count)
    for _ in range(2):  # the ridge follows the noise, which the first fit measures
        noise = np.square(gap - windows @ change).sum() / max(len(gap), 1)
        ridge = noise / TAP_DOUBT**2 + 1e-12 * np.trace(gram) + 1e-30
        change = np.linalg.solve(gram + ridge * np.eye(count), windows.T @ gap)
    taps = taps + change
    is_a_filter = 0.5 < taps.sum() / p < 2 and abs(taps @ places) < 0.55 * taps.sum()
    return Taps(tuple(taps), places[-1]) if is_a_filter else prior
