"""Checking a stream of frames as it passes."""

from collections.abc import Iterable, Iterator

import numpy as np
from numpy.typing import ArrayLike

from .image import Array, as_image


def as_frames(
    frames: Iterable[ArrayLike], *, min_size: int = 1, any_channels: bool = False
) -> Iterator[Array]:
    """Each frame through `as_image`. There must be at least one, and all must have one shape.

    The arrays are new, since a camera's reader may fill one buffer again and again.
    """
    shape = None
    for index, frame in enumerate(frames):
        pixels = as_image(frame, f"frame {index}", min_size=min_size, any_channels=any_channels)
        shape = shape or pixels.shape
        if pixels.shape != shape:
            raise ValueError(f"frame {index} has shape {pixels.shape}, but frame 0 has shape {shape}")
        yield pixels.copy() if np.may_share_memory(pixels, frame) else pixels
    if shape is None:
        raise ValueError("there are no frames; the minimum is 1")
