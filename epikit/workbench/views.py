"""What a person is shown in place of a score: the saved file beside its source, and what the method found."""

import io
from collections.abc import Callable
from typing import Any

import ipywidgets
import numpy as np
from IPython.display import display
from PIL import ImageChops

from .. import plot, widgets
from ..plot.wipe import wipe
from ..widgets.controls import detailed_place, place_sliders
from .batch import Summary
from .job import Result
from .source import Source

FITTED = {"max_width": "100%", "align_self": "flex-start"}
STILL = 400  # the most pixels across a still figure's panel, so that noise can be seen
ZOOMS = 1, 2, 3, 4, 6, 8, 12, 16, 32
FRAMES = 7  # of a clip, spread over its length
PLAYABLE, MAX_PLAYED = (".mp4", ".webm"), 50_000_000  # bytes


class Comparison:
    """A result as it is read back from its file, under a wipe with its source."""

    def __init__(self, result: Result) -> None:
        self.result, saved = result, Source(result.file)
        chosen = np.linspace(0, saved.count, FRAMES + 2)[1:-1].astype(int)
        self.pairs = {}
        for index, pair in zip(range(chosen[-1] + 1), zip(Source(result.source).frames, saved.frames)):
            if index in chosen:
                gain = plot.headroom(pair[0])
                self.pairs[index] = [saved.shown(frame, gain) for frame in pair]
        self.middle = list(self.pairs)[len(self.pairs) // 2]
        before, after = self.pairs[self.middle]
        first = "before" if before.size == after.size else "before, enlarged by bicubic interpolation"
        self.titles = first, f"after: {result.file.name}"
        change = np.asarray(ImageChops.difference(before, after.resize(before.size)))
        self.place = detailed_place(change, max(min(before.size) // 4, 1))

    def still(self) -> plot.Figure:
        """Both side by side, where they differ most."""
        before, after = self.pairs[self.middle]
        size = min(2 * min(after.size) // 3 + 1, STILL)
        square = plot.window(
            whole := np.asarray(after), size, (self.place["down"] / 100, self.place["across"] / 100)
        )
        return plot.images(
            dict(zip(self.titles, (np.asarray(before.resize(after.size)), whole))),
            zoom=square,
            place=(whole, square),
        )

    def wipe(self, line: int, zoom: int, across: int, down: int, frame: int | None = None) -> plot.Figure:
        pictures = dict(zip(self.titles, self.pairs[self.middle if frame is None else frame]))
        return wipe(pictures, line / 100, zoom, (down / 100, across / 100))

    def live(self) -> Any:
        """The wipe with its sliders, what the method found, and a player for a clip."""
        width = self.pairs[self.middle][1].width  # noise shows only where a pixel is not reduced
        controls = {
            "line": widgets.slider("wipe (%)", range(101), 50),
            "zoom": widgets.slider(
                "zoom (times)", ZOOMS, next(z for z in ZOOMS if z >= np.clip(width / 600, 2, 32))
            ),
            **place_sliders(**self.place),
        }
        controls["line"].layout.width = "890px"
        if len(self.pairs) > 1:
            controls["frame"] = widgets.slider("frame", self.pairs, self.middle)
        parts, file = [widgets.live(self.wipe, **controls)], self.result.file
        if self.result.evidence:
            parts.append(ipywidgets.Image(value=_png(self.result.evidence), layout=FITTED))
        if file.suffix in PLAYABLE and file.stat().st_size < MAX_PLAYED:
            parts.append(
                ipywidgets.Video(
                    value=file.read_bytes(), format=file.suffix[1:], autoplay=False, layout=FITTED
                )
            )
        return parts


def show(summary: Summary) -> None:
    """Print the summary, and display its last result as still figures, which stay in a saved notebook."""
    print(summary)
    for result in summary.results[-1:]:
        display(Comparison(result).still())
        if result.evidence:
            display({"image/png": _png(result.evidence), "text/plain": "<Figure>"}, raw=True)


def _png(draw: Callable[[], Any]) -> bytes:
    draw().savefig(png := io.BytesIO(), format="png")
    return png.getvalue()
