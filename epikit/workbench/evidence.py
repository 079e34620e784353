"""Figures of what a method found, for a person who has no truth to score against."""

from collections.abc import Sequence
from itertools import islice

import numpy as np
from PIL import Image

from .. import plot
from ..basics.image import Array
from .source import Source


def trust(source: Source, shares: Sequence[float], weakest: Array) -> plot.Figure:
    """Where the reference helped in the frame that it helped least, and how much in each frame."""
    index, is_clip = int(np.argmin(shares)), len(shares) > 1
    figure, axes = plot.subplots(1, 2 + is_clip, height=2.8)
    title = f"frame {index}, which it helped least" if is_clip else "the picture"
    plot.image(np.asarray(source.shown(next(islice(source.frames, index, None)))), title, ax=axes[0])
    plot.image(weakest, "white where the reference helped", ax=axes[1])
    if is_clip:
        line = {"share": (range(len(shares)), 100 * np.array(shares))}
        plot.curves(line, xlabel="frame", ylabel="detail from the reference (%)", ylim=(0, 104), ax=axes[2])
    return figure


def mask(source: Source, missing: Array) -> plot.Figure:
    """The picture, tinted where it was filled in."""
    tinted = source.shown(source.first)
    tinted.paste("magenta", mask=Image.fromarray(missing * np.uint8(160)))
    return plot.images({"the mask, in magenta": np.asarray(tinted)})
