"""Pixels and places as they are saved: as small differences, which compress well."""

import math
import zlib

import numpy as np

from ..basics.image import Array, as_image, depth_of, quantize
from ..basics.resample import Grid
from .twins import Twins

DEPTHS = {1: np.uint8, 2: np.uint16, 4: np.float32}  # by bytes a value


def atlas_places(mask: Array, cell: int = 4) -> tuple[tuple[int, int], Array, Array]:
    """The atlas's shape, and the row and column there of each stored pixel.

    Every cell with a stored pixel takes the next place in a near-square grid, in reading order.
    """
    y, x = np.nonzero(mask)
    cells, ranks = np.unique(y // cell * mask.shape[1] + x // cell, return_inverse=True)
    across = max(math.ceil(math.sqrt(len(cells))), 1)
    down = max(math.ceil(len(cells) / across), 1)
    return (down * cell, across * cell), ranks // across * cell + y % cell, ranks % across * cell + x % cell


def encode(image: Array) -> Array:
    """A picture as bytes x channels x height x width, without loss, in the smallest type that holds it."""
    pixels = np.atleast_3d(quantize(image, depth_of(image)))
    values = pixels.view(f"u{pixels.itemsize}")
    for axis in 1, 2:  # minus the pixel to the left, then minus the channel before; both wrap around
        values = np.diff(values, axis=axis, prepend=values.dtype.type(0))
    return np.ascontiguousarray(to_bytes(np.moveaxis(values, 2, 0)))


def decode(code: Array, shape: tuple[int, ...], name: str) -> Array:
    """Undo `encode` for a picture of this shape."""
    if len(code) not in DEPTHS or code.shape[1:] != (math.prod(shape[2:]), *shape[:2]):
        raise ValueError(f"its {name} has shape {code.shape}, which does not fit a picture of {shape}")
    values = np.moveaxis(from_bytes(code), 0, 2)
    values = values.cumsum(axis=2, dtype=values.dtype).cumsum(axis=1, dtype=values.dtype)
    return as_image(values.view(DEPTHS[len(code)]).reshape(shape), f"its {name}")


def encode_stored(pixels: Array, mask: Array, low: Array, grid: Grid) -> Array:
    """The pixels under `mask`, in whichever of two codes compresses better.

    Photos suit bytes x channels x count, each pixel less its low pixel and then less the channel before.
    Text and drawings repeat their values, and suit bytes x values, as they are.
    """
    depth = depth_of(pixels.reshape(len(pixels), -1)) if len(pixels) else np.dtype(np.uint8)
    values = _as_bits(pixels, depth, low)
    gaps = values - _as_bits(_low_under(mask, low, grid), depth, low)
    layouts = np.diff(gaps, axis=1, prepend=gaps.dtype.type(0)).T, values.ravel()
    codes = (np.ascontiguousarray(to_bytes(layout)) for layout in layouts)
    return min(codes, key=lambda code: len(zlib.compress(code.tobytes(), 1)))


def decode_stored(code: Array, mask: Array, low: Array, grid: Grid) -> Array:
    """Undo `encode_stored`."""
    guesses = _low_under(mask, low, grid)
    shapes = (math.prod(low.shape[2:]), len(guesses)), (guesses.size,)
    if code.shape[1:] not in shapes or len(code) not in DEPTHS:
        raise ValueError(f"its pixels have shape {code.shape}, which does not fit a mask of {len(guesses)}")
    values, depth = from_bytes(code).T, np.dtype(DEPTHS[len(code)])
    if values.ndim == 2:
        values = values.cumsum(axis=1, dtype=values.dtype) + _as_bits(guesses, depth, low)
    if not len(guesses):
        return guesses
    return as_image(values.view(depth).reshape(len(guesses), -1), "its pixels").reshape(guesses.shape)


def _low_under(mask: Array, low: Array, grid: Grid) -> Array:
    """For each stored pixel, the low pixel in which its centre lies."""
    p, q = grid.scale.numerator, grid.scale.denominator
    return low[tuple((2 * at + 1) * q // (2 * p) for at in np.nonzero(mask))]


def _as_bits(pixels: Array, depth: np.dtype, low: Array) -> Array:
    return quantize(pixels, depth).view(f"u{depth.itemsize}").reshape(-1, math.prod(low.shape[2:]))


def encode_indices(indices: Array) -> Array:
    """Whole numbers as 4 x count bytes, each less the one before, modulo 2^32."""
    return to_bytes(np.diff(indices, prepend=0).astype(np.uint32))


def decode_indices(code: Array) -> Array:
    if code.ndim != 2 or len(code) != 4:
        raise ValueError(f"it has a list of places with shape {code.shape}")
    return from_bytes(code).cumsum(dtype=np.uint32).astype(np.int32).astype(np.int64)


def decode_twins(copies: Array, offsets: Array, mask: Array) -> Twins:
    places, moves = decode_indices(copies), decode_indices(offsets)
    if len(places) != len(moves) or any(
        ((at < 0) | (at >= mask.size)).any() for at in (places, places + moves)
    ):
        raise ValueError("it has twins outside its picture")
    return Twins(places, places + moves)


def to_bytes(values: Array) -> Array:
    """Unsigned integers as one array for each of their bytes, lowest first."""
    return np.array([(values >> 8 * byte).astype(np.uint8) for byte in range(values.itemsize)])


def from_bytes(code: Array) -> Array:
    if code.dtype != np.uint8:
        raise ValueError(f"it holds {code.dtype} where bytes belong")
    return np.bitwise_or.reduce([part.astype(f"u{len(code)}") << 8 * byte for byte, part in enumerate(code)])
