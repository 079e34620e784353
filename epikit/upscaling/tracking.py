"""Carrying key frames, and what earlier frames revealed, from one frame to the next."""

from typing import NamedTuple

import numpy as np

from ..basics.color import grey_plane
from ..basics.image import Array
from .frame import Degradation, Frame, detail_of
from .fusion import Guess, Source, embedded, follow, mix, vouched
from .motion import compose, move_low, nodes, rough_flow
from .options import Options
from .self_similarity import own_detail

LACKING = 0.3  # self-similarity is worth its time once this share of a frame has nothing better


class Track(NamedTuple):
    """What is known at one frame: where the key frames lie on it, its grey low plane, and its result."""

    keys: tuple[Source, ...]
    degradation: Degradation
    low: Array | None = None
    result: Guess | None = None

    @classmethod
    def at_key(cls, picture: Array, frame: Frame) -> "Track":
        still = np.zeros((2, *nodes(frame.grid).low_shape), np.float32)
        return cls((Source(detail_of(picture, frame.grid), still),), frame.degradation, grey_plane(frame.low))


class Side(NamedTuple):
    """What one direction in time offers a frame: its mixed guess, and its key frames to embed in."""

    guess: Guess
    keys: tuple[Source, ...]


def advance(
    track: Track, frame: Frame, other: Side | None, options: Options, final: bool = True
) -> tuple[Track, Side | None, Array]:
    """Go on to the next frame. Returns the new track, what it offers the frame, and the frame's planes.

    The guesses are each key frame moved, the last result moved, what the `other` direction in time offers,
    and on the `final` pass neighbor embedding and self-similarity.
    """
    grid, low = frame.grid, grey_plane(frame.low)
    keys, guesses, carried = track.keys, [], []
    if track.low is not None:
        flow = rough_flow(track.low, low, grid, options.flow_steps)
        if track.result:
            share = move_low(track.result.share, flow, grid).clip(0, 1)
            source, guess = follow(Source(track.result.detail, flow), frame, options, share)
            flow, guesses, carried = source.flow, [guess], [(source, share)]
        keys = tuple(key._replace(flow=compose(key.flow, flow)) for key in keys)
    followed = [follow(key, frame, options) for key in keys]
    keys, guesses = tuple(key for key, _ in followed), guesses + [guess for _, guess in followed]
    side = Side(mix(guesses, frame), keys) if guesses else None

    guesses, ones = [s.guess for s in (side, other) if s], np.ones_like(low)
    atoms = [(key, ones) for key in keys + (other.keys if other else ())]
    if atoms and options.max_neighbors and final:
        sources, shares = zip(*atoms, *carried)
        guesses.append(embedded(sources, shares, frame, options))
    guesses = guesses and [vouched(mix(guesses, frame), frame)]
    lacking = frame.average(1 / sum((guess.weight for guess in guesses), ones))
    if final and lacking > LACKING / options.rounds**3:
        plain = own_detail(frame, options, thorough=not carried and lacking > 1 - LACKING)
    else:
        plain = np.zeros_like(frame.base)
    result = mix([Guess(plain, ones, 0 * ones), *guesses], frame)
    planes = frame.project(result.detail)
    return Track(keys, frame.degradation, low, result._replace(detail=planes - frame.base)), side, planes
