"""The figure that every plot is drawn on, and its look."""

import functools
import io
import textwrap
from typing import Any

import matplotlib.figure
import numpy as np
from matplotlib.axes import Axes
from matplotlib.backends.backend_agg import FigureCanvasAgg
from matplotlib.font_manager import FontProperties
from matplotlib.textpath import text_to_path
from PIL import Image

WIDTH, DPI = 9.0, 100  # inches, and pixels in each
FONT = 10
MIN_LETTERS = 8  # in a line of a wrapped title
# Okabe and Ito's palette, which colour-blind readers can tell apart.
COLORS = ("#0072B2", "#D55E00", "#009E73", "#CC79A7", "#E69F00", "#56B4E9", "#000000", "#999999")


class Figure(matplotlib.figure.Figure):
    """A matplotlib figure that shows itself in a notebook, in few bytes."""

    def encoded(self) -> tuple[bytes, str]:
        """A file's bytes and its format: JPEG if the figure shows pictures, PNG if only lines."""
        canvas = FigureCanvasAgg(self)
        canvas.draw()
        pixels, file = Image.fromarray(np.asarray(canvas.buffer_rgba())).convert("RGB"), io.BytesIO()
        if any(ax.images for ax in self.axes):
            pixels.save(file, "jpeg", quality=88, subsampling=0, optimize=True)
            return file.getvalue(), "jpeg"
        pixels.save(file, "png")
        return file.getvalue(), "png"

    def _ipython_display_(self) -> None:
        from IPython.display import display

        data, kind = self.encoded()
        display({f"image/{kind}": data, "text/plain": "<Figure>"}, raw=True)


def subplots(
    rows: int = 1, columns: int = 1, *, height: float = 3.2, width: float | None = None, **options: Any
) -> tuple[Figure, Any]:
    """As in pyplot, for a figure of several kinds of plot. `height` is that of a row, in inches."""
    size = width or (WIDTH if columns > 1 else 0.7 * WIDTH), rows * height
    figure = Figure(size, DPI, facecolor="white", layout="constrained")
    return figure, figure.subplots(rows, columns, **options)


def start(ax: Axes | None, title: str) -> Any:
    """The given axes or new ones, with a title. It may be a file's name, so $ starts no formula."""
    ax = ax or subplots()[1]
    title = wrapped(title, room(ax)[0])
    # A given y spares matplotlib a slow search for one.
    ax.set_title(title, fontsize=FONT, y=1, pad=4, parse_math=False)
    return ax


def room(ax: Any) -> tuple[float, float]:
    """The inches across and down that the axes will have. Automatic layout gives them some of the margins."""
    figure = ax.figure
    return tuple(
        ax.get_position(original=True).size
        * figure.get_size_inches()
        * (1.15 if figure.get_layout_engine() else 1)
    )


def wrapped(text: str, inches: float) -> str:
    """The text in lines that fit the width, so that it neither runs into its neighbor nor is cut off."""
    return "\n".join(_fitted(line, inches) for line in text.split("\n"))


@functools.lru_cache
def length(line: str) -> float:
    """In inches."""
    return text_to_path.get_text_width_height_descent(line, FontProperties(size=FONT), False)[0] / 72


def _fitted(line: str, inches: float) -> str:
    lines, letters = [line], len(line)
    while letters > MIN_LETTERS and (longest := max(map(length, lines))) > inches:
        letters = max(MIN_LETTERS, min(letters - 1, int(letters * inches / longest) + 2))
        lines = textwrap.wrap(line, letters) or [""]
    return "\n".join(lines)
