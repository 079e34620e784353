"""One frame's detail: several guesses, mixed at each place by how well they explain the low frame."""

import functools
from collections.abc import Sequence
from typing import NamedTuple

import numpy as np

from ..basics.color import grey_plane
from ..basics.image import Array
from ..basics.resample import Grid, Pair, box, gaussian, triangle
from .degradation import WINDOW, Frame, finest
from .embedding import embed
from .motion import move, refine
from .options import Options

MOST_GAIN = 20.0
EFL = 0.03
OB = 0
OBW = 1
HF = 0
HS = 0.2
OBC=0
# The sigmas, in low pixels, by which a source may be softened.
BLURS = (0, *(0.18 * 1.18**step for step in range(16)))
BLUR_WORTH = 1.01
DIMMING = 0.3
TINY = np.float32(1e-12)
NO_DETAIL = 1.5  # the error of adding no detail, as a share of the frame's finest band
CARRIED = 1.0
INHERIT = 0.1
EMBEDDED = 0.4
DOUBT = 0.15
UNSEEN = 1e-3
UW = 3.0
EF = 1e-4
NF = 0.0
POWER = 2.0


class Source(NamedTuple):
    """A sharp picture's `detail`, and how it lies on a frame: moved by `flow`, and softened by `blur`."""

    detail: Array
    flow: Array
    blur: Pair = (0, 0)
    gain: float = 1.0

    @property
    def softened(self) -> Array:
        return np.float32(self.gain) * gaussian(self.detail, self.blur)


class Guess(NamedTuple):
    """Detail for a frame. On the low grid lie its `weight`, and the `share` of it that a reference gave."""

    detail: Array
    weight: Array
    share: Array


def follow(source: Source, frame: Frame, steps: int, share: Array | None = None) -> tuple[Source, Guess]:
    """Fit a source to a frame,  min |target - gain D blur W detail|,  and return it with its guess.

    `share` is given if the source is an earlier result, and says how much of that a reference gave.
    """
    grid, grey = frame.grid, gaussian(grey_plane(source.detail), source.blur)
    flow = refine(grey, frame.target / np.float32(source.gain), grid, source.flow, steps)
    moved = move(source.detail, flow, grid)
    blur, gain, reduced = _fit_blur(grey_plane(moved), frame, source.blur)
    moved = gaussian(moved, blur)
    moved *= gain
    error = finest(frame.target - gain * reduced)
    error, share = (error, np.ones_like(error)) if share is None else (CARRIED * error, share)
    fitted = Source(source.detail, flow, blur, max(float(gain), 0.05))
    guess = Guess(moved, weight(error, share, frame), share)
    if OB and (OBC or share.min() == 1):
        gs, soft = [guess], fitted.softened
        pad = np.pad(flow, ((0, 0), (OB, OB), (OB, OB)), "edge")
        h, w = flow.shape[1:]
        for y, x in (0, OB), (2 * OB, OB), (OB, 0), (OB, 2 * OB):
            m = move(soft, pad[:, y : y + h, x : x + w], grid)
            gs.append(Guess(m, weight(finest(frame.target - grid.reduce(grey_plane(m))), share, frame), share))
        top = np.max([g.weight for g in gs], axis=0)
        guess = mix([g._replace(weight=(g.weight / top) ** OBW + 1e-9) for g in gs], frame)
        guess = guess._replace(weight=weight(finest(frame.target - grid.reduce(grey_plane(guess.detail))), share, frame))
    return fitted, guess


def embedded(sources: Sequence[Source], shares: Sequence[Array], frame: Frame, options: Options) -> Guess:
    """The guess of neighbor embedding, which needs no smooth motion, nor even the same object."""
    details, flows = [source.softened for source in sources], [source.flow for source in sources]
    detail, misfit, origins = embed(frame.target, frame.grid, details, flows, options)
    share = np.choose(origins, shares)
    return Guess(detail, weight(gaussian(EMBEDDED * misfit + EFL * float(frame.grid.scale - 2), WINDOW) * frame.finest, share, frame), share)


def _fit_blur(moved: Array, frame: Frame, blur: Pair) -> tuple[Pair, float, Array]:
    """Walk through BLURS along both axes while the fit improves. A frame may be shaken or out of focus."""
    sigmas, contrast = [float(frame.grid.scale) * sigma for sigma in BLURS], abs(frame.target).sum() + TINY

    @functools.cache
    def trial(y: int, x: int) -> tuple[float, Pair, float, Array]:
        reduced = frame.grid.reduce(moved, sigmas=(sigmas[y], sigmas[x]))
        gain = float(contrast / (abs(reduced).sum() + TINY))
        # Less contrast may come from dimming or from blur. Blur is the safer reading.
        cost = abs(frame.target - gain * reduced).sum() * (1 + DIMMING * abs(np.log(gain)))
        return cost * (BLUR_WORTH if y or x else 1), (sigmas[y], sigmas[x]), min(gain, MOST_GAIN), reduced

    best = sigmas.index(blur[0]), sigmas.index(blur[1])
    while True:
        y, x = best
        steps = best, (y + 1, x), (y, x + 1), (y - 1, x), (y, x - 1), (y + 3, x + 3), (y - 3, x - 3)
        best = min((s for s in steps if 0 <= min(s) <= max(s) < len(BLURS)), key=lambda s: trial(*s)[0])
        if best == (y, x):
            return trial(y, x)[1:]


def mix(guesses: Sequence[Guess], frame: Frame) -> Guess:
    """detail = sum_k w_k detail_k / sum_k w_k. Mixing in stages gives the same as mixing at once."""
    if len(guesses) == 1:
        return guesses[0]
    total = np.sum([guess.weight for guess in guesses], axis=0)
    detail = guesses[0].detail.copy()
    for guess in guesses[1:]:
        detail += frame.grid.enlarge(guess.weight / total, triangle) * (guess.detail - guesses[0].detail)
    return Guess(detail, total, np.sum([guess.weight * guess.share for guess in guesses], axis=0) / total)


def weight(error: Array, share: Array, frame: Frame) -> Array:
    """w = (error of adding no detail) / error, so that the guess with no reference has weight 1."""
    plain = frame.finest
    error = error + INHERIT * (1 - share) * plain
    floor = np.float32(EF * plain.mean() + 1e-20)
    if frame.noise is not None and NF:
        noise = np.float32(NF * frame.noise[0, 0].item())
        error, plain = np.maximum(error - noise, 0) + noise / 4, np.maximum(plain - noise, 0) + noise / 4
    doubt = 1 if frame.noise is not None else DOUBT + (1 - DOUBT) * frame.cleanness
    ratio = doubt * (NO_DETAIL * plain + floor) / (error + floor)
    return ratio * np.minimum(ratio, 1) ** POWER + np.float32(1e-9)


def vouched(guess: Guess, frame: Frame) -> Guess:
    """The guess, with less weight where the frame shows too little of its detail to say where that lies.

    Stripes finer than the low grid reduce to plain grey, however they have moved or faded.
    """
    grid, grey = frame.grid, grey_plane(guess.detail)
    energy = Grid(grid.shape, grid.scale, (box, box)).reduce(grey * grey)
    added, seen = gaussian(np.concatenate([energy, np.minimum(frame.finest, finest(grid.reduce(grey)))]), UW)
    if HF:
        fine = guess.detail - gaussian(guess.detail, HS * float(grid.scale))
        guess = guess._replace(detail=guess.detail - fine * grid.enlarge(HF / (HF + guess.weight), triangle))
    unseen = np.minimum(UNSEEN * added / (seen + np.float32(1e-20)), 1e4)
    return guess._replace(weight=guess.weight / (1 + unseen * unseen * unseen * (1 + guess.weight)))
