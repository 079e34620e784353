"""Estimating the noise of a picture or a shot, channel by channel. Notebook 11 teaches this module."""

import itertools
from collections.abc import Iterable
from numbers import Integral
from typing import Any

import numpy as np
from numpy.typing import ArrayLike
from scipy import ndimage

from ..basics.frames import as_frames
from ..basics.image import Array, as_image, as_level, check_size
from ..basics.parallel import in_threads
from .measure import HIGH, Measured, measure
from .noise import Noise
from .survey import BLOCK, TINY, band, cut, mixing, read

FRAMES = 8  # of a shot that are measured
SAMPLES = 64_000_000  # after which no more frames are read
SHARED = 0.6  # a camera's colour differences have less than this share of the fine noise of its brightness
GLANCE = 200  # blocks that show whether the colours may share their noise
MATTE = 1 / 300  # a true alpha has less noise than this share of its range
NONE = Measured(np.zeros(1), np.zeros(1), np.ones((1, 1, 1)), 0.0)


def estimate_noise(image: ArrayLike | Iterable[ArrayLike], *, channel_axis: int | None = None) -> Noise:
    """Measure the noise of a picture or a shot, by channel, brightness and frequency.

    Parameters
    ----------
    image : array_like or iterable of array_like
        A picture, or the frames of a shot: a list, a video or a generator. Up to 8 frames are read.
    channel_axis : int, optional
        The axis of a picture or frame that holds any number of measured channels, none of which is alpha.

    Returns
    -------
    Noise
        It prints what was found, draws itself in a notebook, and can be passed to `denoise` as `sigma`.

    Notes
    -----
    The picture is cut into 16x16 blocks, which are sorted by brightness. The noise is read off the DCT of
    the plainest blocks at each brightness [1]_. Flat areas, repeated patterns, glyphs and dithering are not
    counted, and neither is a texture that fills the whole picture.

    References
    ----------
    .. [1] N. Ponomarenko et al., "An automatic approach to lossy compression of AVIRIS images", IGARSS 2007.

    Examples
    --------
    >>> import numpy as np
    >>> from epikit import estimate_noise, samples
    >>> photons = np.random.default_rng(0).poisson(samples.image("camera") / 255 * 100)
    >>> estimate_noise(photons / 100).kind
    'shot'
    """
    if channel_axis is None:
        channel_axis = getattr(image, "channel_axis", None)
    if hasattr(image, "__array__") or hasattr(image, "__array_interface__"):
        image = np.asarray(image)
    if isinstance(image, np.ndarray) and image.ndim < 4:
        frames = as_picture(image, channel_axis)[None]
    elif isinstance(image, Iterable) and not isinstance(image, str | bytes):
        frames = _first_frames(image, channel_axis)
    else:
        raise ValueError(f"image must be an array of pixels or frames of them, not {type(image).__name__}")
    return noise_of(frames, None, measured=channel_axis is not None)


def _first_frames(shot: Iterable[Any], channel_axis: int | None) -> Array:
    """The start of a shot. A repeated frame counts once, or its noise would pass for a pattern."""
    moved = (channels_last(frame, channel_axis) for frame in itertools.islice(shot, FRAMES))
    held: list[Array] = []
    for frame in as_frames(moved, min_size=BLOCK // 2, any_channels=channel_axis is not None):
        if not any(np.array_equal(frame, other) for other in held):
            held.append(frame)
        if len(held) * frame.size > SAMPLES:
            break
    return np.stack(held)


def estimate_sigma(image: ArrayLike) -> float:
    """The standard deviation of a picture's noise as one number: ``estimate_noise(image).sigma``.

    Examples
    --------
    >>> import numpy as np
    >>> from epikit import estimate_sigma
    >>> round(estimate_sigma(np.random.default_rng(0).normal(0.5, 0.1, (256, 256))), 2)
    0.1
    """
    return estimate_noise(np.asarray(image)).sigma


def channels_last(image: ArrayLike, channel_axis: int | None) -> Array:
    pixels = np.asarray(image)
    if channel_axis is None:
        return pixels
    if pixels.ndim != 3 or not isinstance(channel_axis, Integral) or not -3 <= channel_axis < 3:
        raise ValueError(
            f"channel_axis={channel_axis!r} needs a picture of three axes, one of which it names, but the "
            f"shape is {pixels.shape}; a stack of pictures goes to denoise_video"
        )
    pixels = np.moveaxis(pixels, channel_axis, -1)
    check_size(pixels.shape[0], pixels.shape[1], f"with channel_axis={channel_axis}, a channel", BLOCK // 2)
    return pixels


def as_picture(image: ArrayLike, channel_axis: int | None) -> Array:
    """A checked picture with its channels last."""
    pixels = channels_last(image, channel_axis)
    if channel_axis is None and pixels.ndim == 3 and pixels.shape[2] > 4:
        raise ValueError(
            f"image has shape {pixels.shape}, and not HxWxC with 1 to 4 channels; for channels on axis 0 "
            "or -1, pass channel_axis=0 or -1; for frames, give list(image) to estimate_noise "
            "or denoise_video"
        )
    return as_image(pixels, min_size=BLOCK // 2, any_channels=channel_axis is not None)


def channels_of(frames: Array) -> Array:
    """A view of checked frames as channels x frames x height x width."""
    return np.moveaxis(frames, 3, 0) if frames.ndim == 4 else frames[None]


def planar(frames: Array) -> Array:
    """The same frames, with each channel in one piece of memory, where it is much quicker to read."""
    return np.moveaxis(np.ascontiguousarray(channels_of(frames)), 0, 3) if frames.ndim == 4 else frames


def originals_of(channels: Array) -> list[int]:
    """For each channel, the first that equals it: grey may be saved as RGB, and a stain as magenta."""

    def equal(a: Array, b: Array) -> bool:
        return np.array_equal(a[:, ::64], b[:, ::64]) and np.array_equal(a, b)  # a few rows mostly settle it

    return [
        next((k for k in range(index) if equal(channels[k], channel)), index)
        for index, channel in enumerate(channels[:3])
    ] + list(range(3, len(channels)))


def noise_of(frames: Array, sigma: float | Noise | None, *, measured: bool) -> Noise:
    """The noise that `sigma` stands for in checked frames. With `measured`, no channel can be alpha."""
    channels = channels_of(frames)
    if isinstance(sigma, Noise):
        if len(sigma.sigmas) != len(channels):
            raise ValueError(f"sigma describes {len(sigma.sigmas)} channels, but there are {len(channels)}")
        return sigma
    has_alpha = len(channels) in (2, 4) and not measured
    if sigma is not None:
        given = [as_level(sigma, "sigma")] * len(channels)
        if has_alpha and sigma and _alpha(channels[-1:], float(sigma)) is NONE:
            given[-1] = 0.0
        return Noise.white(given)
    colors = _without_lace(channels) if has_alpha else channels
    originals = originals_of(colors)
    is_color = originals == [0, 1, 2]
    camera = None
    if is_color and _has_palette(colors):
        found = [NONE] * 3
    elif is_color and (camera := _camera(colors)):
        found = [camera._replace(spectra=camera.spectra[[plane]]) for plane in range(3)]
    else:
        distinct = sorted(set(originals))
        each = in_threads(_one, [colors[index, None] for index in distinct])
        found = [each[distinct.index(original)] for original in originals]
    if has_alpha:
        found.append(_alpha(channels[-1:], max(color.sigma for color in found)))
    brightness, levels, spectra, sigmas = zip(*found)
    return Noise(brightness, levels, tuple(stack[0] for stack in spectra), camera is not None, sigmas)


def _without_lace(channels: Array) -> Array:
    """The colours, blanked where pixels that alpha has erased lie so thick that they would pass for noise."""
    colors, hidden = channels[:-1], channels[-1] == 0
    if not hidden.any() or np.ptp(colors[:, hidden], axis=1).any():
        return colors
    return colors * ~ndimage.grey_closing(hidden, (1, BLOCK // 2 - 1, BLOCK // 2 - 1))


def _has_palette(colors: Array) -> bool:
    """Whether the picture was reduced to 256 colours, as for a GIF. Its grain is then dithering."""
    pixels = colors[:, 0, :: 1 + colors.shape[2] // 64, :: 1 + colors.shape[3] // 64].reshape(3, -1)
    count = 1 + np.diff(pixels[:, np.lexsort(pixels)]).any(axis=0).sum()
    return bool(count <= min(256, pixels.shape[1] // 4) and count < 2 * len(np.unique(pixels)))


def _one(channel: Array) -> Measured:
    return measure(channel, mixing(1)) or NONE


def _alpha(channel: Array, others: float) -> Measured:
    """A last channel is alpha unless its noise is large for its range, or for the other channels' noise."""
    found = _one(channel)
    return found if found.sigma > min(MATTE * np.ptp(channel), others / 4 or np.inf) else NONE


def _camera(colors: Array) -> Measured | None:
    """The noise that the colours share, if they do. A glance at a few blocks mostly shows if they do not."""
    glance = cut(colors, GLANCE)
    powers = read(glance / (np.abs(glance).max() or 1), mixing(3), (0.0, 1.0)).powers
    if np.mean(_is_colored(powers)) > 0.6:
        return None
    found = measure(colors, mixing(3))
    return found if found and not _is_colored(np.square(found.spectra).reshape(3, -1)) else None


def _is_colored(powers: Array) -> Array:
    """Demosaicing and JPEG leave little fine noise in the colour differences."""
    luma, *chroma = band(powers, HIGH)
    return np.maximum(*chroma) >= SHARED * luma + TINY
