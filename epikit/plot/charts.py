"""Curves. Axis labels are required, and name their units."""

from collections.abc import Collection, Mapping
from typing import Any

import numpy as np
from matplotlib.axes import Axes
from matplotlib.ticker import MaxNLocator
from numpy.typing import ArrayLike

from .style import COLORS, FONT, Figure, length, room, start, subplots, wrapped

MARKERS, MAX_MARKERS = "os^Dv", 40


def curves(
    lines: Mapping[str, tuple[ArrayLike, ArrayLike]],
    *,
    xlabel: str,
    ylabel: str,
    title: str = "",
    mark: float | None = None,
    dots: Collection[str] = (),
    ax: Axes | None = None,
    **settings: Any,
) -> Figure:
    """A curve for each `name: (x, y)`. `settings` go to `ax.set`.

    mark: an x at which to draw an upright line. dots: the names whose points are not joined.
    The legend lies outside the axes. Charts in one figure share it, and give a name the same look.
    """
    axes = start(ax or subplots(width=8 if len(lines) > 1 else None)[1], title)
    figure = axes.figure
    named = {line.get_gid(): line for other in figure.axes for line in other.lines if line.get_gid()}
    for name, (x, y) in lines.items():
        index = [*named, str(name)].index(str(name))
        marker = MARKERS[index % len(MARKERS)] if np.size(x) <= MAX_MARKERS else ""
        look = {"color": COLORS[index % len(COLORS)], "marker": marker, "markersize": 3.5}
        look |= {"linestyle": "", "marker": "o", "markersize": 6} if name in dots else {}
        if len(lines) > 1:
            named[str(name)] = axes.plot(x, y, label=name, gid=str(name), **look)[0]
        else:  # it is in no legend, so it must not look like a line that is
            axes.plot(x, y, label=name, **look | ({"color": "0.2"} if len(figure.axes) > 1 else {}))
    if all(np.asarray(x).dtype.kind in "iu" for x, _ in lines.values()):
        axes.xaxis.set_major_locator(MaxNLocator("auto", integer=True, steps=[1, 2, 5, 10]))
    if mark is not None:
        axes.axvline(mark, color="0.3", linestyle=":", linewidth=1.2)
    if len(lines) > 1:
        _legend(figure, named)
    across, down = room(axes)
    axes.set(axisbelow=True, xlabel=wrapped(xlabel, across), ylabel=wrapped(ylabel, 0.9 * down), **settings)
    axes.grid(color="0.92")
    axes.spines[["top", "right"]].set_visible(False)
    axes.tick_params(labelsize=FONT - 1)
    return figure


def _legend(figure: Any, lines: dict[str, Any]) -> None:
    """Beside a lone chart, and below several."""
    figure.legends.clear()
    fit = max(1, int(figure.get_figwidth() / (max(map(length, lines)) + 0.5)))
    place = (
        {"loc": "outside lower center", "ncols": fit}
        if len(figure.axes) > 1
        else {"loc": "outside right center"}
    )
    legend = figure.legend(lines.values(), [""] * len(lines), fontsize=FONT - 1, frameon=False, **place)
    # Names are set afterwards, as text: matplotlib would read $ as a formula, and hide a leading _.
    for text, name in zip(legend.get_texts(), lines):
        text.set(text=wrapped(name, 3), parse_math=False)
