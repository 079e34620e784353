"""Painting a mask on a picture."""

import base64
import io
from pathlib import Path

import anywidget
import ipywidgets
import numpy as np
import traitlets
from PIL import Image, ImageDraw, ImageOps

from ..basics.image import Array
from .controls import look

SIZE = 880, 600  # the most pixels that the canvas has, across and down


class _Canvas(anywidget.AnyWidget):
    _esm = Path(__file__).with_suffix(".js").read_text(encoding="utf-8")
    picture = traitlets.Unicode().tag(sync=True)
    brush = traitlets.Float(3).tag(sync=True)
    strokes: traitlets.List = traitlets.List().tag(sync=True)


class Painter(ipywidgets.VBox):
    """A picture to paint on, with a brush's size and an undo button."""

    def __init__(self) -> None:
        self.canvas, self.undo = _Canvas(), ipywidgets.Button(description="Undo a stroke", icon="undo")
        brush = ipywidgets.FloatSlider(3, min=0.5, max=15, step=0.5, **look("brush (% of the width)"))
        ipywidgets.dlink((brush, "value"), (self.canvas, "brush"))
        self.undo.on_click(lambda _: setattr(self.canvas, "strokes", self.canvas.strokes[:-1]))
        hint = ipywidgets.Label("Paint over all that should go, with its shadow and a small margin.")
        super().__init__([hint, ipywidgets.HBox([brush, self.undo]), self.canvas])

    def show(self, picture: Image.Image | None) -> None:
        """Start afresh on this picture. With none, the painter hides."""
        self.canvas.strokes, self.layout.display = [], None if picture else "none"
        if picture:
            ImageOps.contain(picture, SIZE).save(file := io.BytesIO(), "jpeg", quality=90)
            self.canvas.picture = f"data:image/jpeg;base64,{base64.b64encode(file.getvalue()).decode()}"
            self.size = picture.size

    def mask(self) -> Array:
        """True where there is paint, at the picture's full size."""
        width, height = self.size
        pen = ImageDraw.Draw(mask := Image.new("1", (width, height)))
        for brush, shares in self.canvas.strokes:
            points, radius = np.multiply(shares, width) - 0.5, brush * width / 2
            pen.line(points.ravel().tolist(), 1, round(2 * radius))
            for point in points:
                pen.ellipse([*(point - radius), *(point + radius)], 1)
        return np.array(mask)
