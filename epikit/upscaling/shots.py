"""Deciding which frames of a clip get an epitome of their own."""

import functools
import itertools
from collections.abc import Callable, Iterator
from typing import NamedTuple

import numpy as np

from ..basics.color import pixel_range, to_planes
from ..basics.image import Array
from ..basics.metrics import decibels
from ..basics.parallel import spread, workers
from ..basics.resample import Grid, cubic
from ..basics.shots import is_cut
from ..factored.epitome import Epitome
from ..factored.factorize import low_copy
from .frame import Degradation, Frame
from .options import Options
from .registration import locate
from .tracking import Track, advance

PATIENCE = 8  # frames that an epitome is kept despite drift, so that a noisy clip is not stored whole
HARM = 0.1  # dB below bicubic that no frame may fall
KNOWN = 0.3  # an epitome that gives less of a frame's detail than this no longer knows the scene


class Trial(NamedTuple):
    """How a frame fares with the present epitome: its gain on bicubic in dB, and if it knows the scene."""

    low: Array
    gain: float
    known: bool


def divide(
    frames: Iterator[Array], factorize: Callable[[Array], Epitome], drift: float
) -> Iterator[Epitome | Array]:
    """For each frame, a new epitome, or else its low image for the epitome before it to up-scale."""
    previous = next(frames)
    yield (epitome := factorize(previous))
    waiting: list[Array] = []
    age, best = 0, -np.inf
    while waiting := waiting + list(itertools.islice(frames, workers() - len(waiting))):
        # Workers try frames ahead. Trials past a new epitome are dropped, so their number changes nothing.
        attempt = functools.partial(_trial, picture=to_planes(epitome.reconstruct()), grid=epitome.grid)
        for trial in list(spread(attempt, waiting)):
            frame, age, best = waiting.pop(0), age + 1, max(best, trial.gain)
            drifted = trial.gain < best - drift or not trial.known
            renew = is_cut(previous, frame) or trial.gain < -HARM or (drifted and age >= PATIENCE)
            previous = frame
            if renew:
                age, best = 0, -np.inf
                yield (epitome := factorize(frame))
                break
            yield trial.low


def _trial(frame: Array, picture: Array, grid: Grid) -> Trial:
    low, truth = low_copy(frame, grid), to_planes(frame)
    # A quick look, with no help from other frames. The rebuilt clip is better.
    seen = Frame(to_planes(low), Degradation(grid), guard=False)
    track = Track(seen.degradation, key=locate(picture, seen, search=False).source)
    result = advance(track, seen, None, None, Options.of("fast"))[0].result
    assert result
    ours, known = seen.base + result.detail, seen.average(result.share) > KNOWN
    floor = (1e-4 * abs(truth).max()) ** 2 + 1e-30  # below this, both are perfect
    psnrs = [
        decibels(np.square(planes.clip(*pixel_range(low)) - truth).mean(dtype=np.float64) + floor)
        for planes in (ours, grid.enlarge(to_planes(low), cubic))
    ]
    return Trial(low, psnrs[0] - psnrs[1], known)
