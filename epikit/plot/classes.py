"""Showing a class at each pixel: a colour for each, and the key to them."""

import math
from collections.abc import Sequence

import numpy as np
from matplotlib.colors import hsv_to_rgb, to_rgba_array
from matplotlib.patches import Patch

from ..basics.image import Array
from .style import COLORS, FONT, WIDTH, Figure, length, wrapped

HUES = 6  # the first colours of the palette; its black and grey would not show on a grey picture


def palette(count: int) -> Array:
    """`count` different colours in rows. Beyond the usual palette, hues are evenly spaced, light and dark."""
    if count <= HUES:
        return to_rgba_array(COLORS[:count])[:, :3]
    steps = np.arange(count)
    return hsv_to_rgb(np.stack([steps / count, np.full(count, 0.9), 1 - 0.45 * (steps % 2)], axis=1))


def tinted(grey: Array, labels: Array, count: int) -> Array:
    """A grey picture, mixed half and half with the colour of each pixel's class, from 0 to `count` - 1."""
    return (grey[..., None] + palette(count).astype(np.float32)[labels]) / 2


def add_key(figure: Figure, names: Sequence[str]) -> Figure:
    """The figure, made taller to hold the name of each class beside its colour."""
    labels = [wrapped(name, WIDTH / 4) for name in names]
    widest = max(length(line) for label in labels for line in label.split("\n"))
    rows = math.ceil(len(names) / max(1, figure.get_figwidth() // (widest + 0.6)))
    columns = math.ceil(len(names) / rows)
    swatches = [Patch(color=color) for color in tinted(np.array(0.5), np.arange(len(names)), len(names))]
    key = figure.legend(swatches, labels, loc="lower center", ncols=columns, frameon=False, fontsize=FONT)
    for text in key.get_texts():
        text.set_parse_math(False)  # a file's name is no formula
    added, old = key.get_window_extent().height / figure.dpi + 0.1, figure.get_figheight()
    figure.set_figheight(old + added)
    for ax in figure.axes:
        left, bottom, width, height = ax.get_position(original=True).bounds
        ax.set_position((left, (bottom * old + added) / (old + added), width, height * old / (old + added)))
    return figure
