"""Finding the cuts in a stream of frames."""

import math

import numpy as np

from .color import split_alpha
from .image import Array

CELLS = 32  # along a thumbnail's shorter side
BLOCK = 8  # cells along the side of a block, and also the farthest that it may move
UNEXPLAINED = 0.55  # share of the contrast that motion must fail to account for


def is_cut(previous: Array, frame: Array) -> bool:
    """Whether `frame` starts a new shot. Both are checked images of one shape.

    Each block of either thumbnail looks for itself in the other. At a cut, what they fail to find is a large
    share of the thumbnails' contrast, and more than their noise accounts for. A slow dissolve is not a cut.
    """
    (before, old_noise), (after, new_noise) = _thumbnail(previous), _thumbnail(frame)
    contrast = max(_blocks(thumbnail).std(axis=-1).mean() for thumbnail in (before, after))
    rounding = 1e-5 * max(np.abs(before).max(), np.abs(after).max())
    limit = math.hypot(UNEXPLAINED * contrast, old_noise, new_noise, rounding)
    if _blocks(before - after).std(axis=-1).mean() <= limit:  # most frames need no search
        return False
    return max(_unexplained(before, after), _unexplained(after, before)) > limit


def _thumbnail(image: Array) -> tuple[Array, float]:
    """The grey means of square cells, and roughly how much noise is left in them."""
    colors, _ = split_alpha(image)
    grey = sum(np.moveaxis(colors, 2, 0)) / colors.shape[2]
    cell = max(1, min(grey.shape) // CELLS)
    down, across = (length // cell for length in grey.shape)
    rows = grey[: down * cell, : across * cell].reshape(down, cell, -1).mean(axis=1)
    steps = np.abs(np.diff(grey[::cell], append=grey[::cell, -1:]))
    return rows.reshape(down, across, cell).mean(axis=2), float(np.median(steps)) / cell


def _blocks(thumbnail: Array) -> Array:
    """Whole blocks of the last two axes, as ... x down x across x cells."""
    height, width = (min(BLOCK, length) for length in thumbnail.shape[-2:])
    windows = np.lib.stride_tricks.sliding_window_view(thumbnail, (height, width), axis=(-2, -1))  # type: ignore[call-overload]
    blocks = windows[..., ::height, ::width, :, :]
    return blocks.reshape(*blocks.shape[:-2], -1)


def _unexplained(source: Array, target: Array) -> float:
    """How far the target's blocks lie from their best matches in the source, brightness apart."""
    shifted = np.lib.stride_tricks.sliding_window_view(np.pad(source, BLOCK, "edge"), source.shape)
    return float(_blocks(shifted - target).std(axis=-1).min(axis=(0, 1)).mean())
