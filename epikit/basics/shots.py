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
    (before, old_steps), (after, new_steps) = _thumbnail(previous), _thumbnail(frame)
    contrast = max(_blocks(thumbnail).std(axis=-1).mean() for thumbnail in (before, after))
    rounding = 1e-5 * max(np.abs(before).max(), np.abs(after).max())
    limit, change = math.hypot(UNEXPLAINED * contrast, rounding), _blocks(before - after).std(axis=-1).mean()
    if change <= limit:  # most frames need no more
        return False
    limit = math.hypot(limit, np.median(old_steps), np.median(new_steps))
    return bool(change > limit) and max(_unexplained(before, after), _unexplained(after, before)) > limit


def _thumbnail(image: Array) -> tuple[Array, Array]:
    """The grey means of square cells, and numbers whose median is roughly the noise left in them."""
    colors, _ = split_alpha(image)
    cell = max(1, min(image.shape[:2]) // CELLS)
    down, across = (length // cell for length in image.shape[:2])
    rows = colors[: down * cell, : across * cell].reshape(down, cell, -1).mean(axis=1)
    lines = sum(np.moveaxis(colors[::cell], 2, 0)) / colors.shape[2]
    return rows.reshape(down, across, -1).mean(axis=2), np.abs(np.diff(lines, append=lines[:, -1:])) / cell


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
