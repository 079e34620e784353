"""Denoising a clip, in windows of frames that overlap in time. Notebook 10 teaches this module."""

import operator
from collections.abc import Iterable, Iterator
from functools import partial
from typing import NamedTuple

import numpy as np
from numpy.typing import ArrayLike

from ..basics.frames import as_frames
from ..basics.image import Array, as_level
from ..basics.parallel import progress, spread
from ..basics.shots import is_cut
from .estimate import channels_last, noise_of, planar
from .noise import Noise
from .white import MIN_SIZE, Options, remove_white_noise
from .whitening import Whitener

LENGTHS = 6, 16  # the fewest and the most frames in a full window
SAMPLES = 64_000_000  # in a window, unless its frames are too large for that
CODED = 1.08  # times the noise of a window, which chance does not give one of its frames
STALE = 0.1  # frames closer than this share their noise: fresh noise gives a mean squared change of 2
HOLD = 16  # copies of a frame that make it a still picture, and end its shot


class Window(NamedTuple):
    """Consecutive different frames of one shot."""

    frames: Array
    copies: list[int]  # how many times in a row the clip shows each
    shared: int  # how many of the last ones begin the next window too


def denoise_video(
    frames: Iterable[ArrayLike],
    sigma: float | Noise | None = None,
    *,
    effort: str = "normal",
    channel_axis: int | None = None,
    patch_size: int | None = None,
    group_size: int | None = None,
    stride: int | None = None,
    ridge: float | None = None,
    rounds: int | None = None,
    random_state: int | None = 0,
) -> Iterator[Array]:
    """Remove the noise from a clip, a time series or a z-stack, drawing on the frames around each one.

    Parameters
    ----------
    frames : iterable of array_like
        Pictures of one shape. They are read a window at a time, so there may be any number.
    sigma : float or Noise, optional
        The standard deviation of white noise in each channel, such as ``25 / 255``, or what `estimate_noise`
        returned. By default each window measures its noise, and one that has none comes back unchanged.
    effort : {"normal", "fast", "best"}
        A preset of the five options below, which trades time for quality.
    channel_axis : int, optional
        The axis of a frame that holds any number of measured channels. A stack knows its own.
    patch_size, group_size, stride, ridge, rounds : optional
        As for `denoise`.
    random_state : int or None
        It has no effect, since nothing here is random.

    Returns
    -------
    iterator of ndarray
        One float32 frame for each that was given, in the same shape.

    Notes
    -----
    Groups of similar patches follow the motion through a window of up to 16 frames. A window shares half
    of its frames with the next, and fades into it. None reaches across a cut. Windows are independent, so
    `joblib.parallel_config` spreads them over processes or a cluster with the same result.

    References
    ----------
    .. [1] P. Arias and J.-M. Morel, "Video denoising via empirical Bayesian estimation of space-time
           patches", Journal of Mathematical Imaging and Vision, 2018.

    Examples
    --------
    >>> from epikit import denoise, denoise_video, psnr, samples
    >>> from epikit.experiments.denoising import add_noise
    >>> scene = samples.image("camera")[100:164, 200:264]
    >>> frames = [add_noise(scene, 25, seed) for seed in range(8)]
    >>> cleaned = list(denoise_video(frames))
    >>> psnr(scene, cleaned[4]) > psnr(scene, denoise(frames[4])) + 3
    True
    """
    if not (sigma is None or isinstance(sigma, Noise)):
        as_level(sigma, "sigma")
    options = Options(
        effort, patch_size=patch_size, group_size=group_size, stride=stride, ridge=ridge, rounds=rounds
    )
    axis = getattr(frames, "channel_axis", None) if channel_axis is None else channel_axis
    moved = (channels_last(frame, axis) for frame in frames)
    checked = as_frames(moved, min_size=MIN_SIZE, any_channels=axis is not None)
    cleaned = cross_fade(spread(partial(_clean, sigma, options, axis is not None), windows(checked)))
    results = cleaned if axis is None else (np.moveaxis(frame, -1, axis) for frame in cleaned)
    return progress(results, "denoising frames", operator.length_hint(frames))


def windows(frames: Iterable[Array]) -> Iterator[Window]:
    """Cut a clip into windows. A repeated frame counts once, or its noise would pass for detail."""
    held: list[Array] = []
    copies: list[int] = []
    for frame in frames:
        repeats = bool(held) and np.array_equal(held[-1], frame)
        if held and (copies[-1] == HOLD if repeats else is_cut(held[-1], frame)):
            yield Window(np.stack(held), copies, 0)
            held, copies = [], []
        elif repeats:
            copies[-1] += 1
            continue
        elif len(held) == np.clip(SAMPLES // frame.size, *LENGTHS):
            shared = len(held) // 2  # with less, a still scene would visibly change during each fade
            yield Window(np.stack(held), copies, shared)
            held, copies = held[-shared:], copies[-shared:]
        held.append(frame)
        copies.append(1)
    yield Window(np.stack(held), copies, 0)


def cross_fade(cleaned: Iterable[Window]) -> Iterator[Array]:
    """The clip again. Of n shared frames, number i is old + (i + 0.5) / n * (new - old)."""
    tail: Iterable[Array] = ()
    for frames, copies, shared in cleaned:
        for place, old in enumerate(tail := list(tail)):
            frames[place] = old + (place + 0.5) / len(tail) * (frames[place] - old)
        done = len(frames) - shared
        for frame, count in zip(frames[:done], copies):
            yield from (frame.copy() for _ in range(count))
        tail = frames[done:].copy()


def _clean(sigma: float | Noise | None, options: Options, measured: bool, window: Window) -> Window:
    frames = planar(window.frames)
    whitener = Whitener.of(frames, _noise(frames, measured) if sigma is None else sigma, measured=measured)
    stacks = [_remove(planes, options) for planes in whitener.whiten(frames)]
    return window._replace(frames=whitener.restore(stacks, frames))


def _remove(planes: Array, options: Options) -> Array:
    """`remove_white_noise`, but a frame that a codec nearly repeats loses the noise of its original."""
    fresh, originals = [0], []
    for index, frame in enumerate(planes[0]):
        if np.mean(np.square(frame - planes[0, fresh[-1]])) > STALE:
            fresh.append(index)
        originals.append(len(fresh) - 1)
    if len(fresh) == len(originals):
        return remove_white_noise(planes, options)
    return planes - (planes[:, fresh] - remove_white_noise(planes[:, fresh], options))[:, originals]


def _noise(frames: Array, measured: bool) -> Noise:
    """The noise of all the frames, or of the roughest if that has clearly more.

    A codec keeps the noise in a few frames, and predicts the others from them. Those have less noise, but
    it is the same noise, so in a group it adds up to the full amount.
    """
    roughness = [np.abs(np.diff(np.diff(frame, axis=0)[::2], axis=1)).mean() for frame in frames]
    whole = noise_of(frames, None, measured=measured)
    one = noise_of(frames[[np.argmax(roughness)]], None, measured=measured)
    return one if one.sigma > CODED * whole.sigma else whole
