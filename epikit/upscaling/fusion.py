"""Guesses at a frame's detail, and their mix: each counts, place by place, as it explains the low frame."""

import functools
from collections.abc import Sequence
from fractions import Fraction
from typing import NamedTuple

import numpy as np

from ..basics.color import grey_plane
from ..basics.image import Array
from ..basics.parallel import in_threads, strips
from ..basics.resample import Grid, Pair, box, gaussian, triangle
from .embedding import embed
from .frame import WIDE, WINDOW, Frame, finest
from .motion import borrowed, move, refine
from .options import Options

# Errors are measured as shares of the frame's finest band.
NO_DETAIL = 2.5  # the error that a guess must beat
INHERITED = 0.05  # added to that of an earlier result, for its part that no reference gave
NEAREST = 0.4  # a blend's error, as a share of its nearest atom's
BLURRY = 0.03  # and more for each unit of scale above 2, since a blend loses what its patch cannot show
FITS_NOISE = 5.0  # and more for the noise's share of that band, since a blend fits a codec's errors too
DOUBT = 0.05  # what is left of a reference's weight on a frame that is aliased or noisy in an unknown way
UNSEEN = 1e-3  # detail is unseen if less of its energy than this reaches the finest band
ROUNDING = 3.0  # and so is what stays below this many times the rounding error
RELATED, UNRELATED = 0.3, 0.7  # errors over a wide window that mean the same scene, and another

BLURS = (0, *(0.18 * 1.18**step for step in range(16)))  # sigmas that may soften a source, in low pixels
BLUR_STEPS = (1, 0), (0, 1), (1, 1), (4, 4)
BLUR_COST = 1.01  # so that no blur wins a tie
DIMMING_COST = 0.3  # less contrast may come from dimming or from blur, and blur is the safer reading
AS_SHARP = 0.02  # a frame that fits with a gain this near 1 is not searched for blur
ENOUGH = 80_000  # low pixels from which blur and gain are fitted to some of the rows
GAINS = 0.05, 20.0  # the least and the most change of contrast
TINY = np.float32(1e-18)


class Source(NamedTuple):
    """A sharp picture's `detail`, and how it lies on a frame."""

    detail: Array
    flow: Array
    blur: Pair = (0, 0)
    gain: float = 1.0
    credit: Array | float = 1.0  # on the low grid: from 0 where it shows another scene, to 1

    @property
    def adapted(self) -> Array:
        """With the frame's focus and contrast, but not moved."""
        return np.float32(self.gain) * gaussian(self.detail, self.blur)


class Guess(NamedTuple):
    """Detail for a frame. On the low grid lie its `weight`, and the `share` of it that a reference gave."""

    detail: Array
    weight: Array
    share: Array


def weight(error: Array, share: Array, frame: Frame, credit: Array | float = 1.0) -> Array:
    """w = credit r min(r, 1)^2,  with  r = NO_DETAIL (local energy of the frame) / (local error).

    Adding no detail has weight 1. The cube silences a guess that is worse than that.
    """
    floor = np.float32(1e-4 * frame.finest.mean() + 1e-20)
    ratio = (NO_DETAIL * frame.finest + floor) / (error + INHERITED * (1 - share) * frame.finest + floor)
    if frame.noise is None:
        ratio *= frame.cleanness + (1 - frame.cleanness) * DOUBT * frame.clarity * share
    return credit * ratio * np.square(np.minimum(ratio, 1)) + np.float32(1e-9)


def mix(guesses: Sequence[Guess], frame: Frame) -> Guess:
    """detail = sum_k w_k detail_k / sum_k w_k. Mixing in stages gives the same as mixing at once."""
    if len(guesses) == 1:
        return guesses[0]
    total = functools.reduce(np.add, (guess.weight for guess in guesses))
    parts = np.concatenate([guess.weight / total for guess in guesses[1:]])
    detail = np.empty_like(frame.base)

    def work(rows: slice) -> None:
        result, first = detail[:, rows], guesses[0].detail[:, rows]
        for k, part in enumerate(frame.grid.enlarge(parts, triangle, rows)):
            change = guesses[k + 1].detail[:, rows] - first
            change *= part
            np.add(result if k else first, change, out=result)

    in_threads(work, strips(detail.shape[1], detail.size * len(parts)))
    share = functools.reduce(np.add, (guess.weight * guess.share for guess in guesses))
    return Guess(detail, total, share / total)


def follow(
    source: Source, frame: Frame, options: Options, share: Array | None = None
) -> tuple[Source, Guess]:
    """Fit a source to a frame,  min |target - gain D blur W detail|,  and return it with its guess.

    `share` is given if the source is an earlier result, and says how much of that a reference gave.
    """
    grid, share = frame.grid, np.ones_like(frame.target) if share is None else share

    def error_of(detail: Array) -> Array:
        return finest(frame.target - grid.reduce(grey_plane(detail)))

    grey, target = gaussian(grey_plane(source.detail), source.blur), frame.target / np.float32(source.gain)
    flow = refine(grey, target, grid, source.flow, options.flow_steps)
    moved = move(source.detail, flow, grid)
    blur, gain, reduced = _fit_look(grey_plane(moved), frame, source.blur)
    moved = gaussian(moved, blur)
    moved *= np.float32(gain)
    source, error = Source(source.detail, flow, blur, max(gain, GAINS[0])), finest(frame.target - reduced)
    if options.borrowed_flows:
        adapted = source.adapted
        details = [moved, *(move(adapted, other, grid) for other in borrowed(flow, options.borrowed_flows))]
        moved = mix([Guess(d, weight(error_of(d), share, frame) ** 2, share) for d in details], frame).detail
        error = error_of(moved)
    credit = _credit(error, frame)
    return source._replace(credit=credit), Guess(moved, weight(error, share, frame, credit), share)


def _credit(error: Array, frame: Frame) -> Array:
    """A flow can bend any picture to fit a few pixels. Only the same scene fits over a wide window."""
    noise = np.float32(frame.noisiness * frame.finest.mean())
    missed = (gaussian(error, WIDE) - noise) / (frame.widely + np.float32(1e-20))
    return ((UNRELATED - missed) / np.float32(UNRELATED - RELATED)).clip(0, 1)


def _fit_look(moved: Array, frame: Frame, blur: Pair) -> tuple[Pair, float, Array]:
    """Blur, gain, and the reduction with both, by walking through BLURS while the fit improves."""
    sigmas = [float(frame.grid.scale) * sigma for sigma in BLURS]
    best = start = sigmas.index(blur[0]), sigmas.index(blur[1])
    reduced = frame.grid.reduce(moved, sigmas=blur)
    every = 1 + 2 * (reduced.size // ENOUGH)  # odd, so as to meet every row of a codec's blocks
    rows = slice(None, None, every)
    alike, target = _alike(reduced, frame.target)[:, rows], frame.target[:, rows]
    contrast = (alike * abs(target)).sum() + TINY

    @functools.cache
    def trial(y: int, x: int) -> tuple[float, float]:
        seen = reduced[:, rows]
        if (y, x) != start:
            seen = frame.grid.reduce(moved, sigmas=(sigmas[y], sigmas[x]), rows=rows)
        gain = min(float(contrast / ((alike * abs(seen)).sum() + TINY)), GAINS[1])
        cost = (alike * abs(target - gain * seen)).sum() * (1 + DIMMING_COST * abs(np.log(gain)))
        return cost * (BLUR_COST if y or x else 1), gain

    cost, gain = trial(*best)
    walking = any(best) or abs(gain - 1) > AS_SHARP or cost > contrast / 3
    while walking:
        y, x = best
        steps = best, *((y + way * dy, x + way * dx) for dy, dx in BLUR_STEPS for way in (1, -1))
        best = min((s for s in steps if 0 <= min(s) <= max(s) < len(BLURS)), key=lambda s: trial(*s)[0])
        walking = best != (y, x)
    blur, gain = (sigmas[best[0]], sigmas[best[1]]), trial(*best)[1]
    return blur, gain, gain * (reduced if best == start else frame.grid.reduce(moved, sigmas=blur))


def _alike(one: Array, other: Array) -> Array:
    """A high power of two low planes' correlation in each block: near 1 only where they show the same."""
    blocks = Grid(one.shape[1:], Fraction(8), (box, box))
    product, first, second = blocks.reduce(np.concatenate([one * other, one * one, other * other]))[:, None]
    correlation = (product / (np.sqrt(first) * np.sqrt(second) + TINY)).clip(0.1, 1)
    return blocks.enlarge(correlation**8, box)


def embedded(sources: Sequence[Source], shares: Sequence[Array], frame: Frame, options: Options) -> Guess:
    """The guess of neighbor embedding, which needs no smooth motion, nor even the same object.

    A blend can fit any low patch, so its error is judged by its nearest atom.
    """
    details, flows = [source.adapted for source in sources], [source.flow for source in sources]
    detail, misfit, origins = embed(frame.target, frame.grid, details, flows, options)
    error = NEAREST * gaussian(misfit, WINDOW) + BLURRY * max(float(frame.grid.scale) - 2, 0)
    error += FITS_NOISE * frame.noisiness + (1 - frame.cleanness if frame.noise is None else 0)
    # Where the flow has lost a source, its patches still count if it shows the scene elsewhere.
    credits = [
        np.broadcast_to(source.credit if frame.guard else np.float32(1), error.shape) for source in sources
    ]
    share, local = np.choose(origins, shares), np.choose(origins, credits)
    credit = np.maximum(local, np.choose(origins, [np.float32(frame.average(c)) for c in credits]) ** 2)
    return Guess(detail, weight(error * frame.finest, share, frame, credit), share * np.sqrt(local))


def vouched(guess: Guess, frame: Frame) -> Guess:
    """The guess, with less weight where the frame shows too little of its detail to say where that lies.

    Stripes finer than the low grid reduce to plain grey, however they have moved or faded.
    """
    grid, grey = frame.grid, grey_plane(guess.detail)
    energy = Grid(grid.shape, grid.scale, (box, box)).reduce(grey * grey)
    added, seen = gaussian(
        np.concatenate([energy, np.minimum(frame.finest, finest(grid.reduce(grey)))]), WIDE
    )
    seen = np.maximum(seen - ROUNDING * frame.rounding, np.float32(1e-20))
    unseen = np.minimum(UNSEEN * added / seen, 1e4)
    return guess._replace(weight=guess.weight / (1 + unseen * unseen * unseen * (1 + guess.weight)))
