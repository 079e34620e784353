"""The one place where users' arrays and numbers are checked and brought to float32 in 0..1."""

import math
from numbers import Integral, Real
from typing import Any, TypeAlias

import numpy as np
from numpy.typing import ArrayLike, DTypeLike, NDArray

Array: TypeAlias = NDArray[Any]

MAX_PIXELS = 64_000_000
# Heavy noise carries floats a few units outside 0..1. Beyond this they are on another scale.
MAX_MAGNITUDE = 8.0


def check_size(height: int, width: int, name: str = "image", min_size: int = 1, channels: int = 1) -> None:
    """Refuse a picture that is too small to work on, or too large to hold."""
    if min(height, width) < min_size:
        raise ValueError(f"{name} is {height}x{width} pixels; the minimum is {min_size}x{min_size}")
    if int(height) * int(width) > MAX_PIXELS:
        raise ValueError(f"{name} is {height}x{width} pixels; the limit is {MAX_PIXELS // 10**6} megapixels")
    if int(height) * int(width) * int(channels) > 4 * MAX_PIXELS:
        raise ValueError(
            f"{name} is {height}x{width} pixels in {channels} channels; "
            f"the limit is {4 * MAX_PIXELS // 10**6} million values"
        )


def check_finite(values: Array, name: str) -> None:
    if count := values.size - np.count_nonzero(np.isfinite(values)):
        raise ValueError(f"{name} has {count} NaN or infinite values")


def as_image(
    image: ArrayLike, name: str = "image", *, min_size: int = 1, any_channels: bool = False
) -> Array:
    """A checked picture as C-ordered float32, in the shape given: HxW, or HxWxC with C from 1 to 4.

    With `any_channels`, C may be larger. The result may be the caller's own array, so never write to it.
    """
    pixels = np.asarray(image)
    if pixels.dtype.kind == "i":
        raise ValueError(
            f"{name} is {pixels.dtype}, which does not say what white is; {_advice(pixels, name)}"
        )
    if pixels.dtype.kind not in "buf":
        raise ValueError(f"{name} must be an array of pixels, not {type(image).__name__} of {pixels.dtype}")
    if pixels.ndim == 3 and pixels.shape[0] <= 4 < pixels.shape[2]:
        raise ValueError(
            f"{name} has shape {pixels.shape}, with channels on axis 0; "
            f"they belong on the last axis: np.moveaxis({name}, 0, -1)"
        )
    if not (
        pixels.ndim == 2 or (pixels.ndim == 3 and pixels.shape[2] and (any_channels or pixels.shape[2] <= 4))
    ):
        channels = "" if any_channels else " with 1 to 4 channels"
        raise ValueError(f"{name} has shape {pixels.shape}; expected HxW, or HxWxC{channels}")
    check_size(pixels.shape[0], pixels.shape[1], name, min_size, math.prod(pixels.shape[2:]))
    if pixels.dtype.kind == "u":
        return np.divide(pixels, np.iinfo(pixels.dtype).max, dtype=np.float32, order="C")
    least, most = float(pixels.min()), float(pixels.max())
    if not -MAX_MAGNITUDE <= least <= most <= MAX_MAGNITUDE:
        check_finite(pixels, name)
        raise ValueError(
            f"{name} has floats from {least:g} to {most:g}, but floats span 0 to 1; "
            f"divide by the value of white, as in {name} / {255 if most < 1000 else 65535}"
        )
    return np.require(pixels, np.float32, ["C", "A", "W", "E"])


def _advice(integers: Array, name: str) -> str:
    """A conversion that loses none of these values."""
    least, most = int(integers.min(initial=0)), int(integers.max(initial=0))
    if least < 0 or most > 65535:
        return f"its values lie in {least} to {most}, so pass ({name} + {-least}.0) / {most - least}"
    bits = 8 if most <= 255 else 16
    return f"its values lie in 0 to {most}, so pass {name}.astype(np.uint{bits}) or {name} / {2**bits - 1}"


def as_rows(rows: ArrayLike, name: str, *, dtype: DTypeLike = np.float32, width: int | None = None) -> Array:
    """A checked matrix with one vector in each row, on any scale."""
    matrix = np.asarray(rows)
    if matrix.dtype.kind not in "buif" or matrix.ndim != 2 or matrix.shape[1] == 0:
        raise ValueError(
            f"{name} must be a matrix with a vector in each row, not {matrix.dtype} {matrix.shape}"
        )
    if width is not None and matrix.shape[1] != width:
        raise ValueError(f"{name} has rows of {matrix.shape[1]} numbers; expected {width}")
    with np.errstate(over="ignore"):  # what `dtype` cannot hold becomes infinite, and is refused
        matrix = np.require(matrix, dtype, ["C", "A", "W", "E"])
    check_finite(matrix, name)
    return matrix


def as_level(level: float, name: str) -> float:
    """A checked difference between pixel values, such as a noise level or a tolerance."""
    if not isinstance(level, Real) or not level >= 0:
        raise ValueError(f"{name} must be a number of at least 0, not {level!r}")
    if level > 1:
        raise ValueError(
            f"{name}={level:g}, but pixels span 0 to 1; for grey levels use {name}={level:g}/255"
        )
    return float(level)


def as_count(count: int, name: str, least: int = 1) -> int:
    if not isinstance(count, Integral) or count < least:
        raise ValueError(f"{name} must be a whole number of at least {least}, not {count!r}")
    return int(count)


def quantize(image: Array, dtype: DTypeLike) -> Array:
    """Float pixels as `dtype`: clipped and rounded for an unsigned type, unchanged for a float."""
    if np.dtype(dtype).kind == "f":
        return image.astype(dtype)
    return np.rint(np.clip(image, 0, 1) * np.iinfo(np.dtype(dtype).name).max).astype(dtype)


def depth_of(image: Array) -> np.dtype:
    """The smallest of uint8, uint16 and float32 that holds a checked picture exactly."""
    for dtype in (np.uint8, np.uint16):
        if np.array_equal(as_image(quantize(image, dtype)), image):
            return np.dtype(dtype)
    return np.dtype(np.float32)
