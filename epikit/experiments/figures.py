"""Section 3 of Türkan et al.: Fig. 4, 5 and 6 as rows of numbers. Notebook 05 draws them."""

import itertools
from collections.abc import Iterable, Mapping
from typing import Any

import numpy as np
from numpy.typing import ArrayLike

from .. import lesson
from ..baselines import ChartEpitome, back_project, chart_epitome, sisr, spars
from ..baselines.simple import project_back
from ..basics.atomic import PathLike
from ..basics.image import Array, as_count
from ..basics.metrics import decibels, psnr
from ..basics.patches import extract
from ..basics.resample import bicubic
from ..upscaling.upscale import upscale
from .data import Rows, clips, grey, stills
from .shot import Saved, Shot, Upscaler, middle

TOLERANCE = 5 / 255
# The paper does not say where it stopped growth, and its verdicts depend on that. So two rules are tried.
STOPS: dict[str, dict[str, float]] = {"5 levels": {"tolerance": TOLERANCE}, "10%": {"fraction": 0.10}}
READINGS: dict[str, dict[str, Any]] = {
    "paper": {},
    "paper, elected only": {"atoms": "elected"},
    "paper, no ridge": {"ridge": 0},
}
RIVALS: dict[str, Upscaler] = {
    "bicubic": bicubic,
    "back-projection": back_project,
    "SISR": sisr,
    "SPARS": spars,
}
PROJECTED = "paper, back-projected"  # the paper gives that last step to its rivals only
METHODS = (*RIVALS, *READINGS, PROJECTED)
FRAME = 6  # the seventh, which Fig. 6 shows
CROP = 144
MIN_SIZE = 32


class Subject(Shot):
    """A shot with the paper's n for it. What the figures share is computed once, when first needed."""

    def __init__(self, frames: Iterable[ArrayLike], patch_size: int = 4) -> None:
        super().__init__(frames)
        self.patch_size = patch_size
        self._charts: dict[float, ChartEpitome] = {}
        self._upscaled: dict[tuple[str, int], Array] = {}

    def by_paper(self, reading: str = "paper", **stop: float) -> Saved:
        """The epitome of frame 1 in one of the `READINGS`. By default it grows to 5 grey levels."""
        options = {**READINGS[reading], **(stop or STOPS["5 levels"])}
        return self.saved(method="paper", patch_size=self.patch_size, **options)

    def charts(self, reading: str = "paper", **stop: float) -> ChartEpitome:
        """The chart-based epitome that rebuilds frame 1 as well as that one does."""
        if (quality := stop.get("psnr") or self.by_paper(reading, **stop).psnr) not in self._charts:
            self._charts[quality] = chart_epitome(self.frames[0], psnr=quality)
        return self._charts[quality]

    def upscaled(self, method: str, index: int) -> Array:
        """A frame by one of the `METHODS`."""
        if (method, index) not in self._upscaled:
            low = self.lows[index]
            if method in RIVALS:
                frame = RIVALS[method](low)
            elif method in READINGS:
                frame = upscale(low, self.by_paper(method).epitome)
            elif method == PROJECTED:
                grid, start = self.by_paper().epitome.grid, self.upscaled("paper", index)
                frame = project_back(grid, start[None], low[None])[0].clip(0, 1)
            else:
                raise ValueError(f"method must be one of {METHODS}, not {method!r}")
            self._upscaled[method, index] = frame
        return self._upscaled[method, index]

    def curve(self, method: str) -> Array:
        """Fig. 5: the PSNR of each frame."""
        return np.array(
            [self.score(index, self.upscaled(method, index)) for index in range(len(self.frames))]
        )

    def by_texture(self, method: str) -> tuple[float, float]:
        """Fig. 6: the PSNR of a still or a seventh frame, in the quarter that varies most and in the rest."""
        frame = self.frames[index := min(FRAME, len(self.frames) - 1)]
        order = np.argsort(-extract(frame, 8, 8).var(axis=1), kind="stable")
        squares = np.square(extract(self.upscaled(method, index) - frame, 8, 8), dtype=np.float64)
        textured, rest = np.split(squares[order], [len(order) // 4])
        return decibels(textured.mean()), decibels(rest.mean())


def subjects(data_dir: PathLike | None = None) -> dict[str, Subject]:
    """Barbara, Foreman and City; or, without a folder, crops of a bundled photo and clip."""
    if not data_dir:
        return own_subjects()
    footage = {"barbara": [stills(data_dir, ["barbara"])["barbara"]], **clips(data_dir, ("foreman", "city"))}
    return {name.title(): Subject(frames, 4 if name == "foreman" else 8) for name, frames in footage.items()}


def own_subjects(
    image_path: PathLike | None = None, video_path: PathLike | None = None, size: int = CROP
) -> dict[str, Subject]:
    """The grey central squares of a photo and of a clip's first 15 frames. Samples stand in for either."""
    size = as_count(size, "size", MIN_SIZE)
    photo = lesson.picture(image_path or "", "coffee", min_size=MIN_SIZE).pixels
    clip = lesson.clip(video_path or "", count=15, max_size=(size + 12, size + 12)).frames
    footage = {"photo": [photo], "clip": list(clip)}
    return {name: Subject(middle(map(grey, frames), size)) for name, frames in footage.items()}


def fig4(
    shots: Mapping[str, Subject],
    stops: Mapping[str, Mapping[str, float]] = STOPS,
    readings: Iterable[str] = ("paper",),
) -> Rows:
    """Stored pixels and total bytes where the paper's method stops, and those of charts of equal quality."""
    rows = []
    for (name, shot), (stop, rule), reading in itertools.product(shots.items(), stops.items(), readings):
        (epitome, nbytes, quality), charts = shot.by_paper(reading, **rule), shot.charts(reading, **rule)
        rows.append(
            {"picture": name, "stop": stop, "method": reading, "dB": quality}
            | {"charts, dB": psnr(shot.frames[0], charts.reconstruct())}
            | {"stored, %": 100 * epitome.fraction, "charts, %": 100 * charts.fraction}
            | {"file, kB": nbytes / 1000, "charts, kB": charts.nbytes / 1000}
        )
    return rows


def fig5(shots: Mapping[str, Subject]) -> Rows:
    """For each clip and method: the PSNR of frame 2, of the last frame, and the mean of all but frame 1."""
    return [
        {"clip": name, "method": method, "frame 2": later[0], "last frame": later[-1], "mean": later.mean()}
        for (name, shot), method in itertools.product(shots.items(), METHODS)
        if len(shot.frames) > 1 and len(later := shot.curve(method)[1:])
    ]


def fig6(shots: Mapping[str, Subject]) -> Rows:
    """For each method, the PSNR of each picture in its textured quarter and in the rest."""
    return [
        {"method": method}
        | {
            f"{name}, {part}": level
            for name, shot in shots.items()
            for part, level in zip(("textured", "rest"), shot.by_texture(method))
        }
        for method in METHODS
    ]
