"""Cutting a picture into square patches, and the adjoint that adds them back."""

import functools
import itertools
import math
from collections.abc import Callable

import numpy as np
from numpy.lib.stride_tricks import sliding_window_view

from .image import Array
from .parallel import in_threads, spans

TILE = 48  # patches along each side of a thread's piece of work


def starts(length: int, size: int, stride: int = 1) -> Array:
    """Where patches begin along one axis. The last touches the end, so every pixel is covered."""
    return np.append(np.arange(0, length - size, stride), length - size)


def extract(image: Array, size: int, stride: int = 1) -> Array:
    """The patches of an HxW or HxWxC picture as rows, in reading order, channel after channel."""
    tops, lefts = (starts(length, size, stride) for length in image.shape[:2])
    windows = sliding_window_view(image, (size, size), axis=(0, 1))
    return windows[tops[:, None], lefts].reshape(len(tops) * len(lefts), -1)


def counts(mask: Array, size: int) -> Array:
    """How many pixels are set in each patch. SciPy's filter sums floats, and is many times slower."""
    pixels, (height, width) = mask.astype(np.uint16), (side - size + 1 for side in mask.shape)
    columns = functools.reduce(np.add, (pixels[y : y + height] for y in range(size)))
    return functools.reduce(np.add, (columns[:, x : x + width] for x in range(size)))


def accumulate(patches: Array, shape: tuple[int, ...], size: int, stride: int = 1) -> Array:
    """The adjoint of `extract`: each patch added to its place in a picture of this shape."""
    places = extract(np.arange(np.prod(shape)).reshape(shape), size, stride)
    return np.bincount(places.ravel(), patches.ravel(), np.prod(shape)).reshape(shape).astype(patches.dtype)


def average(patches: Array, shape: tuple[int, ...], size: int, stride: int = 1) -> Array:
    """The picture whose patches are nearest to these: the mean over overlaps."""
    return accumulate(patches, shape, size, stride) / accumulate(np.ones_like(patches), shape, size, stride)


def average_tiles(
    add: Callable[[Array, Array], Array], tops: Array, lefts: Array, size: int, label: str
) -> Array:
    """The mean over overlaps of the patches at tops x lefts, which cover the picture, a tile at a time.

    `add(ys, xs)` returns the sum of the patches at ys x xs, as the part of the picture that they cover.
    """
    tiles = [
        (tops[a], lefts[b]) for a, b in itertools.product(spans(len(tops), TILE), spans(len(lefts), TILE))
    ]
    parts = in_threads(lambda tile: add(*tile), tiles, label)
    result = np.zeros((tops[-1] + size, lefts[-1] + size, *parts[0].shape[2:]), parts[0].dtype)
    for (ys, xs), sums in zip(tiles, parts):
        result[ys[0] : ys[-1] + size, xs[0] : xs[-1] + size] += sums
    for axis, places in enumerate((tops, lefts)):
        overlaps = np.convolve(np.bincount(places), np.ones(size)).astype(result.dtype)
        result /= overlaps.reshape(-1, *[1] * (result.ndim - 1 - axis))
    return result


def map_patches(
    paint: Callable[[Array, tuple[Array, ...]], Array],
    image: Array,
    size: int,
    stride: int,
    label: str,
    zoom: int = 1,
) -> Array:
    """Replace each patch by `paint(patches, corners)`, and average overlaps into an HxWxC picture.

    `corners` indexes the patches' top left pixels. The painted patches may be `zoom` times as wide, and may
    have other channels.
    """

    def add(ys: Array, xs: Array) -> Array:
        ys, xs = ys // zoom, xs // zoom
        part = image[ys[0] : ys[-1] + size, xs[0] : xs[-1] + size]
        painted = paint(extract(part, size, stride), np.ix_(ys, xs))
        shape = zoom * part.shape[0], zoom * part.shape[1], painted.shape[1] // (zoom * size) ** 2
        return accumulate(painted, shape, zoom * size, zoom * stride)

    tops, lefts = (zoom * starts(length, size, stride) for length in image.shape[:2])
    return average_tiles(add, tops, lefts, zoom * size, label)


def dct_atoms(size: int, waves: int) -> Array:
    """The overcomplete DCT of Elad and Aharon: waves^2 patches in rows. All but the first have mean zero."""
    cosines = np.cos(np.outer(np.arange(waves), np.arange(size)) * math.pi / waves).astype(np.float32)
    cosines[1:] -= cosines[1:].mean(axis=1, keepdims=True)
    return np.kron(cosines, cosines)
