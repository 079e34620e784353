"""Pictures, zooms and error maps. Panels of one figure share their crop and their grey scale."""

import math
from collections.abc import Mapping
from typing import Any

import numpy as np
from matplotlib.axes import Axes
from matplotlib.patches import Rectangle
from numpy.typing import ArrayLike
from PIL import Image
from scipy.ndimage import uniform_filter

from ..basics.color import has_alpha, luma, split_alpha, to_planes
from ..basics.image import Array, as_count, as_image, quantize
from .style import DPI, FONT, WIDTH, Figure, start, wrapped

Window = tuple[slice, slice]
WHOLE = np.s_[:, :]
ERROR_MAP = "inferno"
GAP, LINE, BAR = 0.06, 0.19, 0.75  # inches between panels, for a line of title, and for a colour bar
MAX_PANEL = 4.0  # inches


def window(picture: ArrayLike, size: int, center: tuple[float, float] | None = None) -> Window:
    """Slices that cut a square of at most `size` pixels: `picture[window(picture, 64)]`.

    center: (down, across), each from 0 to 1. By default the square goes where there is most detail.
    """
    shape = np.shape(picture)[:2]
    size = min(as_count(size, "size"), *shape)
    if center is None:
        step = 1 + min(shape) // 512
        grey = luma(np.asarray(picture)[::step, ::step]).astype(float)
        detail = uniform_filter(abs(grey - uniform_filter(grey, 3)), math.ceil(size / step), mode="constant")
        middle = step * np.array(np.unravel_index(detail.argmax(), detail.shape))
    else:
        middle = np.multiply(center, shape)
    top, left = (int(np.clip(at - size // 2, 0, side - size)) for at, side in zip(middle, shape))
    return np.s_[top : top + size, left : left + size]


def headroom(picture: Array) -> int:
    """The power of two that makes 16-bit pixels fill their range, such as 16 for 12-bit counts; else 1."""
    return 2 ** (16 - max(int(picture.max()), 255).bit_length()) if picture.dtype == np.uint16 else 1


def on_white(picture: Array) -> Array:
    """The picture laid on white, so that colours hidden by alpha count in no score. Without alpha, itself."""
    if not has_alpha(picture):
        return picture
    colors, alpha = split_alpha(as_image(picture))
    flat = colors * alpha + (1 - alpha)
    return flat if flat.shape[2] == 3 else flat[..., 0]


def image(
    picture: ArrayLike,
    title: str = "",
    *,
    limits: tuple[float, float] = (0, 1),
    box: Window | None = None,
    ax: Axes | None = None,
) -> Figure:
    """One picture, with `limits` as black and white. `box` outlines a window."""
    axes, pixels = start(ax, title), as_image(picture)
    planes = to_planes(pixels)
    if has_alpha(pixels):
        planes = planes[:-1] + (1 - planes[-1]) * limits[1]
    colors = [quantize((plane - limits[0]) / (limits[1] - limits[0]), np.uint8) for plane in planes]
    _show(axes, np.dstack(colors * (3 // len(colors))))
    if box is not None:
        rows, columns = (range(side)[part] for side, part in zip(pixels.shape, box))
        corner = columns.start, rows.start
        axes.add_patch(Rectangle(corner, len(columns), len(rows), fill=False, color="#F0E442", linewidth=1.5))
    return axes.figure


def images(
    pictures: Mapping[str, ArrayLike],
    *,
    zoom: Window = WHOLE,
    columns: int | None = None,
    limits: tuple[float, float] = (0, 1),
    place: tuple[ArrayLike, Window] | None = None,
) -> Figure:
    """A panel for each `title: picture`, all cut to `zoom`.

    place: a larger picture and the window in it that these show, for a last panel.
    """
    crops = {title: as_image(np.asarray(picture)[zoom], title) for title, picture in pictures.items()}
    aspect = max(crop.shape[0] / crop.shape[1] for crop in crops.values())
    count = len(crops) + (place is not None)
    figure, axes = _panels(count, columns or count, aspect, list(crops))
    if place is not None:
        _show_place(axes[-1], np.asarray(place[0]), place[1])
    for ax, (title, crop) in zip(axes, crops.items()):
        image(crop, title, limits=limits, ax=ax)
    return figure


def error(
    reference: ArrayLike, estimate: ArrayLike, title: str = "", *, limit: float = 30, ax: Axes | None = None
) -> Figure:
    """The error of each pixel in false colour, up to `limit` grey levels of 255."""
    axes = start(ax, title)
    _color_bar(_show_error(axes, reference, estimate, limit), axes.inset_axes((1.03, 0, 0.05, 1)))
    return axes.figure


def compare(
    reference: ArrayLike,
    estimates: Mapping[str, ArrayLike],
    *,
    zoom: Window | None = None,
    limit: float = 30,
    name: str = "original",
) -> Figure:
    """Above, one zoom of `reference` and of each `title: estimate`. Below, where it lies, and their errors.

    zoom: from `window`; by default the most detailed 96 pixels. limit: as in `error`.
    """
    whole = np.asarray(reference)
    zoom = zoom or window(whole, 96)
    truth, count = whole[zoom], len(estimates) + 1
    figure, axes = _panels(2 * count, count, truth.shape[0] / truth.shape[1], [name, *estimates], margin=BAR)
    image(truth, name, ax=axes[0])
    _show_place(axes[count], whole, zoom)
    for column, (title, estimate) in enumerate(estimates.items(), 1):
        if np.shape(estimate) != whole.shape:
            raise ValueError(f"{title} has shape {np.shape(estimate)}, but {name} has shape {whole.shape}")
        crop = np.asarray(estimate)[zoom]
        image(crop, title, ax=axes[column])
        errors = _show_error(start(axes[count + column], "its error"), truth, crop, limit)
    last, width = axes[-1].get_position(), figure.get_figwidth()
    _color_bar(errors, figure.add_axes((last.x1 + GAP / width, last.y0, 0.12 / width, last.height)))
    return figure


def _panels(
    count: int, columns: int, aspect: float, titles: list[str], margin: float = 0
) -> tuple[Figure, Any]:
    """Panels in reading order, placed by hand: automatic layout would double the time of a redraw."""
    across = min((WIDTH - margin - GAP) / columns - GAP, MAX_PANEL / max(aspect, 1))
    lines = max(wrapped(title, across).count("\n") + 1 for title in titles)
    rows, title, down = math.ceil(count / columns), lines * LINE + GAP, across * aspect
    width, height = columns * (across + GAP) + GAP + margin, rows * (down + title + GAP)
    figure = Figure((width, height), DPI, facecolor="white")
    places = [
        (GAP + column * (across + GAP), GAP + (rows - 1 - row) * (down + title + GAP), across, down)
        for row, column in (divmod(index, columns) for index in range(count))
    ]
    return figure, [figure.add_axes(tuple(np.divide(place, [width, height] * 2))) for place in places]


def _show(ax: Any, pixels: Array, **options: Any) -> Any:
    """Small pictures show their square pixels. Large ones are first averaged down, which is quicker."""
    height, width = pixels.shape[:2]
    room = ax.get_position().width * ax.figure.get_figwidth() * DPI
    if width > 2 * room:
        pixels = np.asarray(Image.fromarray(pixels).reduce(int(width / room)))
    ax.set_axis_off()
    smoothing = "nearest" if room > 1.9 * width else "hanning"  # or pixels would be of plainly uneven width
    return ax.imshow(pixels, extent=(0, width, height, 0), interpolation=smoothing, **options)


def _show_place(ax: Any, whole: Array, zoom: Window) -> None:
    step = 1 + max(whole.shape) // 1000  # a photo's every pixel would make each redraw slow
    rows, columns = (range(side)[part] for side, part in zip(whole.shape, zoom))
    box = np.s_[rows.start // step : rows.stop // step, columns.start // step : columns.stop // step]
    image(whole[::step, ::step], "zoomed area", box=box, ax=ax)


def _show_error(ax: Any, reference: ArrayLike, estimate: ArrayLike, limit: float) -> Any:
    difference = to_planes(as_image(reference, "reference")) - to_planes(as_image(estimate, "estimate"))
    return _show(ax, 255 * np.sqrt(np.square(difference).mean(axis=0)), cmap=ERROR_MAP, vmin=0, vmax=limit)


def _color_bar(errors: Any, ax: Any) -> None:
    ax.figure.colorbar(errors, cax=ax).set_label("error (grey levels)", fontsize=FONT - 1)
    ax.locator_params(nbins=4)
    ax.tick_params(labelsize=FONT - 1)
