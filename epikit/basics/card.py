"""The picture and summary that a record shows as the last line of a cell."""

import io
import math
import textwrap

import numpy as np

from .image import Array, quantize

PANEL = 300


def tiles(images: Array) -> Array:
    """Small signed images, count x height x width, in a grid on white: in 0..1, with zero at mid-grey."""
    count, height, width = images.shape
    across = math.ceil(math.sqrt(count))
    down = math.ceil(count / across)
    cells = np.ones((down * across, height + 1, width + 1), np.float32)
    contrast = (
        np.quantile(np.abs(images), 0.97) or 1
    )  # an epitome's corners belong to few atoms, and run wild
    cells[:count, :height, :width] = np.clip(0.5 + 0.5 * images / contrast, 0, 1)
    return np.block([list(row) for row in np.split(cells, down)])[:-1, :-1]


def card(summary: str, *pictures: Array) -> bytes:
    """A PNG of float pictures side by side, with the summary below."""
    from PIL import Image, ImageDraw, ImageOps

    panels = []
    for picture in pictures:
        pixels = quantize(picture, np.uint8)
        panel = Image.fromarray(pixels[..., 0] if pixels.shape[2:] == (1,) else pixels).convert("RGBA")
        shrinks = max(panel.size) > PANEL
        resample = Image.Resampling.BOX if shrinks else Image.Resampling.NEAREST
        size = [max(1, side * PANEL // max(panel.size)) for side in panel.size]
        panels.append(ImageOps.expand(panel.resize((size[0], size[1]), resample), 4, "white"))
    width, height = max(2, len(panels)) * (PANEL + 8), max(panel.height for panel in panels)
    lines = textwrap.wrap(summary, width // 8)
    sheet = Image.new("RGB", (width, height + 20 * len(lines) + 4), "white")
    for index, panel in enumerate(panels):
        sheet.paste(panel, (index * (PANEL + 8), 0), panel)
    ImageDraw.Draw(sheet).multiline_text((4, height), "\n".join(lines), fill="black", font_size=14)
    sheet.save(png := io.BytesIO(), "png")
    return png.getvalue()
