"""Before and after in one picture, on either side of a line."""

from typing import Any

import numpy as np
from PIL import Image

from ..basics.image import Array, as_image, quantize
from .pictures import headroom, image, on_white
from .style import DPI, FONT, WIDTH, Figure

HEIGHT = 5.0  # inches, at most


def for_screen(pixels: Array, gain: int | None = None, *, channel_axis: int | None = None) -> Image.Image:
    """A picture in 8 bits and on white, brightened by `gain` or else by its own headroom.

    With `channel_axis=-1` no channel is alpha, and channels take turns at being red, green and blue.
    """
    shown = as_image(pixels, any_channels=True) * (gain or headroom(pixels))
    if shown.ndim == 3 and (channel_axis is not None or shown.shape[2] > 4):
        shown = np.dstack([shown[..., first::3].max(axis=2, initial=0) for first in range(3)])
    return Image.fromarray(quantize(on_white(shown), np.uint8)).convert("RGB")


def wipe(
    pictures: dict[str, Image.Image], share: float, zoom: float = 1, center: tuple[float, float] = (0.5, 0.5)
) -> Figure:
    """Two `title: for_screen(picture)`: the first on the left `share` of the view, and the second beside it.

    zoom: 1 shows them whole. center: (down, across), each from 0 to 1. The first is resized to the second.
    """
    (left, before), (right, after) = pictures.items()
    room = np.array([WIDTH, HEIGHT]) * DPI
    magnified = zoom * min(room / after.size)
    size = np.minimum(room, magnified * np.array(after.size)).round().clip(1).astype(int)
    extent = (size / magnified / after.size).clip(max=1)
    corner = np.clip(center[::-1] - extent / 2, 0, 1 - extent)
    part = np.array([corner, np.minimum(corner + extent, 1)])

    def view(picture: Image.Image) -> Array:
        square_pixels = magnified > 2 and picture.size == after.size
        kind = Image.Resampling.NEAREST if square_pixels else Image.Resampling.BICUBIC
        return np.asarray(
            picture.resize(tuple(size), kind, tuple((part * picture.size).flat), reducing_gap=1)
        )

    line = round(share * size[0])
    figure = Figure(size / DPI, DPI)
    ax = figure.add_axes((0, 0, 1, 1))
    image(np.hstack([view(before)[:, :line], view(after)[:, line:]]), ax=ax)
    ax.axvline(line, color="white", linewidth=1)
    look: dict[str, Any] = {"fontsize": FONT, "va": "top", "backgroundcolor": "white", "parse_math": False}
    figure.text(0.012, 0.975, left, visible=share > 0, **look)
    figure.text(0.988, 0.975, right, visible=share < 1, ha="right", **look)
    return figure
