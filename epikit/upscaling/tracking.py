"""Carrying a key frame, and what earlier frames revealed, from one frame to the next."""

from collections.abc import Iterable, Iterator
from typing import NamedTuple

import numpy as np

from ..basics.color import grey_plane
from ..basics.image import Array
from .degradation import from_another_frame
from .frame import Degradation, Frame, detail_of
from .fusion import Guess, Source, embedded, follow, mix, vouched
from .motion import compose, move_low, nodes, rough_flow
from .options import Options
from .registration import locate
from .self_similarity import own_detail

LACKING = 0.3  # self-similarity is worth its time once this share of a frame has nothing better
LOST = 0.25  # a key frame with less credit than this is sought anew,
PATIENCE = 32  # and again after so many frames
CLOSE = 0.06  # a key frame may rest while the last result misses less of the frame than this,
STEADY = 2  # up to this scale. Above it, a result drifts in ways that the low frames do not show


class Track(NamedTuple):
    """What is known at one frame."""

    degradation: Degradation
    picture: Array | None = None  # the key frame's planes
    key: Source | None = None  # and how they lie on the frame
    low: Array | None = None  # the frame in grey
    result: Guess | None = None
    lost: int = 0  # for how many frames the key frame has been
    rested: int = 0  # and for how many it has not been fitted

    @classmethod
    def at_key(cls, picture: Array, frame: Frame) -> "Track":
        """At a key frame's own low frame."""
        key = Source(detail_of(picture, frame.grid), np.zeros((2, *nodes(frame.grid).low_shape), np.float32))
        return cls(frame.degradation, picture, key, grey_plane(frame.low))

    @classmethod
    def towards(cls, picture: Array, frame: Frame, learn: bool, options: Options) -> "Track":
        """Ready for a frame on which the picture may lie anywhere. It may `learn` the degradation there."""
        placed, key, _ = locate(picture, frame)
        quick = options.flow_steps == 1
        degradation = from_another_frame(placed, key, frame, quick) if learn else frame.degradation
        if degradation is None:
            return cls(frame.degradation)
        if degradation.grid != frame.grid:
            key = key._replace(detail=detail_of(placed, degradation.grid), blur=(0, 0))
        return cls(degradation, picture, key, lost=1)


class Side(NamedTuple):
    """What one direction in time offers a frame: its mixed guess, and its key frame to embed in."""

    guess: Guess
    key: Source | None


def approach(track: Track, frames: Iterable[Frame], options: Options) -> Iterator[tuple[Frame, Array | None]]:
    """Each frame, with the rough flow that leads to it. No result is needed, so this can run ahead."""
    before = track.low
    for frame in frames:
        low = grey_plane(frame.low)
        if frame.noise is None:
            _ = frame.cleanness  # which the frame keeps
        yield frame, None if before is None else rough_flow(before, low, frame.grid, options.flow_steps)
        before = low


def advance(
    track: Track, frame: Frame, flow: Array | None, other: Side | None, options: Options, final: bool = True
) -> tuple[Track, Side | None]:
    """Go on along a rough `flow`. Returns the track with the frame's result, and what it offers the frame.

    The guesses are the last result moved, the key frame moved, what the `other` direction in time offers,
    and on the `final` pass neighbor embedding and self-similarity.
    """
    low, key, lost, rested = grey_plane(frame.low), track.key, 0, 0
    ones, guesses, carried = np.ones_like(low), [], []
    if flow is not None:
        if track.result:
            share = move_low(track.result.share, flow, frame.grid).clip(0, 1)
            source, guess = follow(Source(track.result.detail, flow), frame, options, share)
            flow, guesses, carried = source.flow, [guess], [(source, share)]
        key = key and key._replace(flow=compose(key.flow, flow))
    may_rest = final and not other and track.rested < options.key_rests and frame.grid.scale <= STEADY
    if may_rest and guesses and frame.missed(guesses[0].weight) < CLOSE:
        lost, rested = track.lost, track.rested + 1
    elif key:
        key, guess = follow(key, frame, options)
        if frame.average(ones * key.credit) < LOST:
            lost = track.lost + 1
            if track.picture is not None and lost % PATIENCE == 1:
                key, guess = follow(locate(track.picture, frame).source, frame, options)
        guesses.append(guess)
    side = Side(mix(guesses, frame), key) if guesses else None

    guesses = [each.guess for each in (side, other) if each]
    keys = [(each.key, ones) for each in (side, other) if each and each.key]
    if final and keys and options.max_neighbors:
        sources, shares = zip(*keys, *carried)
        guesses.append(embedded(sources, shares, frame, options))
    guesses = guesses and [vouched(mix(guesses, frame), frame)]
    lacking = frame.missed(guesses[0].weight) if guesses else 1.0
    if final and (lacking > LACKING or not keys or options.rounds > 1):
        plain = own_detail(frame, options, thorough=not carried and lacking > 1 - LACKING)
    else:
        plain = np.broadcast_to(np.float32(0), frame.base.shape)
    result = mix([Guess(plain, ones, 0 * ones), *guesses], frame)
    result = result._replace(detail=frame.correct(result.detail))
    return Track(frame.degradation, track.picture, key, low, result, lost, rested), side
