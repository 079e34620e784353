"""Denoising a clip: one epitome for each shot, and groups of patches that reach into neighbouring frames."""

import itertools
from collections.abc import Iterable, Iterator
from typing import NamedTuple

import numpy as np
from numpy.typing import ArrayLike

from ..basics.frames import as_frames
from ..basics.image import Array, as_level
from ..basics.parallel import progress, spread
from ..basics.shots import is_cut
from .white import MIN_SIZE, Options, remove_white_noise
from .whitening import Whitener

RUN = 5  # frames that are denoised together
LEAST = 3  # a shot's last frames join the run before them if they are fewer than this


class Job(NamedTuple):
    frames: Array
    sigma: float | None
    random_state: int | None
    order: Array  # which of the noisy frames stands at each place in the run


def denoise_video(
    frames: Iterable[ArrayLike], sigma: float | None = None, *, random_state: int | None = 0
) -> Iterator[Array]:
    """Yield each frame without its white Gaussian noise, as `denoise` would but drawing on nearby frames.

    Frames are read a few at a time, so a clip may be of any length. Runs of frames are independent, and
    `joblib.parallel_config` spreads them over processes or a cluster with the same result.

    sigma: the noise's standard deviation in each channel, such as 25 / 255. By default each run measures it.
    """
    sigma = None if sigma is None else as_level(sigma, "sigma")
    jobs = _jobs(as_frames(frames, min_size=MIN_SIZE), sigma, random_state)
    return iter(progress((frame for run in spread(_clean, jobs) for frame in run), "denoising frames"))


def _jobs(frames: Iterable[Array], sigma: float | None, random_state: int | None) -> Iterator[Job]:
    for run, _ in _runs(frames):
        # A repeated frame would pass its noise off as detail that recurs.
        fresh = [True, *(not np.array_equal(*pair) for pair in itertools.pairwise(run))]
        yield Job(np.stack(list(itertools.compress(run, fresh))), sigma, random_state, np.cumsum(fresh) - 1)


def _runs(frames: Iterable[Array]) -> Iterator[tuple[list[Array], bool]]:
    """Consecutive frames with no cut among them, and whether they end their shot."""
    held: list[Array] = []
    for frame in frames:
        if held and is_cut(held[-1], frame):
            yield held, True
            held = []
        held.append(frame.copy())  # a reader may fill the same buffer again
        if len(held) == RUN + LEAST:
            yield held[:RUN], False
            held = held[RUN:]
    yield held, True


def _clean(job: Job) -> Array:
    whitener = Whitener.of(job.frames, job.sigma)
    stacks = [
        remove_white_noise(p, Options(), random_state=job.random_state) for p in whitener.whiten(job.frames)
    ]
    return whitener.restore(stacks, job.frames)[job.order]
