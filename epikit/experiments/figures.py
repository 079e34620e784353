"""Section 3 of Türkan et al.: Fig. 4, 5 and 6 as rows of numbers. Notebook 05 draws them."""

import itertools
from collections.abc import Iterable, Mapping
from functools import cached_property, partial
from typing import Any

import numpy as np
from numpy.typing import ArrayLike

from .. import samples
from ..baselines import ChartEpitome, back_project, chart_epitome, flow_upscale, sisr, spars
from ..basics.atomic import PathLike
from ..basics.image import Array
from ..basics.metrics import decibels, psnr
from ..basics.patches import extract
from ..basics.resample import bicubic
from ..factored.epitome import Epitome
from ..files.images import read_image
from ..files.videos import read_video
from ..upscaling.upscale import upscale
from .data import clips, grey, stills
from .shot import Rows, Saved, Shot, Upscaler, by_shot, middle
from .upscaling import CROP

# The paper does not say where it stopped growth, and its verdicts depend on that. So two rules are tried.
STOPS: dict[str, dict[str, float]] = {"tolerance 5/255": {"tolerance": 5 / 255}, "10%": {"fraction": 0.10}}
FRAME = 6  # the seventh, which Fig. 6 shows


class Subject(Shot):
    """A shot with the paper's n for it. What the figures share is computed once, when first needed."""

    def __init__(self, frames: Iterable[ArrayLike], patch_size: int = 4) -> None:
        super().__init__(frames)
        self.patch_size = patch_size
        self._charts: dict[float, ChartEpitome] = {}
        self._upscaled: dict[tuple[str, int], Array] = {}

    def by_paper(self, **options: Any) -> Saved:
        return self.saved(method="paper", patch_size=self.patch_size, **options)

    def at_equal_quality(self, **stop: float) -> dict[str, tuple[ChartEpitome | Epitome, int, float]]:
        """Fig. 4: each model, its bytes and its PSNR, at the quality at which the paper's method stops."""
        paper = self.by_paper(**stop)
        if (quality := stop.get("psnr", paper.psnr)) not in self._charts:
            self._charts[quality] = chart_epitome(self.frames[0], psnr=quality)
        charts = self._charts[quality]
        return {
            "charts": (charts, charts.nbytes, psnr(self.frames[0], charts.reconstruct())),
            "paper with ridge": paper,
            "default": self.saved(psnr=quality),
        }

    @cached_property
    def upscalers(self) -> dict[str, Upscaler]:
        default, stop = self.saved(fraction=0.10).epitome, STOPS["tolerance 5/255"]
        return {
            "bicubic": bicubic,
            "back-projection": back_project,
            "SISR": sisr,
            "SPARS": spars,
            "paper as printed": partial(upscale, epitome=self.by_paper(**stop, ridge=0).epitome),
            "paper with ridge": partial(upscale, epitome=self.by_paper(**stop).epitome),
            "optical flow": partial(flow_upscale, epitome=default),
            "default": partial(upscale, epitome=default),
        }

    def upscaled(self, method: str, index: int) -> Array:
        """A frame by one of `upscalers`."""
        if (method, index) not in self._upscaled:
            self._upscaled[method, index] = self.upscalers[method](self.lows[index])
        return self._upscaled[method, index]

    def curve(self, method: str) -> list[float]:
        """Fig. 5: the PSNR of each frame."""
        return [self.score(index, self.upscaled(method, index)) for index in range(len(self.frames))]


def subjects(data_dir: PathLike | None = None) -> dict[str, Subject]:
    """Barbara, Foreman and City; or, without a folder, crops of a photo and a clip that were kept aside."""
    if not data_dir:
        return own_subjects()
    footage = {"barbara": [stills(data_dir, ["barbara"])["barbara"]], **clips(data_dir, ("foreman", "city"))}
    return {name: Subject(frames, 4 if name == "foreman" else 8) for name, frames in footage.items()}


def own_subjects(
    image_path: PathLike | None = None, video_path: PathLike | None = None, size: int = CROP
) -> dict[str, Subject]:
    """The grey central squares of a photo and of a clip's first 15 frames. Samples stand in for either."""
    photo = read_image(image_path or samples.path("coffee"))
    clip = middle(map(grey, read_video(video_path or samples.path("realshort"), max_frames=15)), size)
    if len(clip) < 2:
        raise ValueError(f"{video_path} has 1 frame; the minimum is 2")
    return {"photo": Subject(middle([grey(photo)], size)), "clip": Subject(clip)}


def paper_method(shots: Mapping[str, Subject], stops: Mapping[str, Mapping[str, float]] = STOPS) -> Rows:
    """Section 2 as printed and with the ridge: size, frame 1, and the gain of later frames on bicubic."""
    rows = []
    variants: dict[str, dict[str, float]] = {"paper as printed": {"ridge": 0}, "paper with ridge": {}}
    for (name, shot), stop, method in itertools.product(shots.items(), stops, variants):
        epitome, _, first = shot.by_paper(**stops[stop], **variants[method])
        row = {"picture": name, "n": shot.patch_size, "stop": stop, "method": method}
        row |= {"stored, %": 100 * epitome.fraction, "frame 1, dB": first}
        if len(shot.frames) > 1:
            later = shot.later(partial(upscale, epitome=epitome))
            row |= {"later frames, dB": later, "over bicubic": later - shot.later(bicubic)}
        rows.append(row)
    return rows


def fig4(shots: Mapping[str, Subject], stops: Mapping[str, Mapping[str, float]] = STOPS) -> Rows:
    """Stored pixels and total bytes at equal quality, for each rule that stops the paper's method."""
    rows = []
    for (name, shot), stop in itertools.product(shots.items(), stops):
        for method, (model, nbytes, quality) in shot.at_equal_quality(**stops[stop]).items():
            sizes = {"stored, %": 100 * model.fraction, "kB": nbytes / 1000}
            rows.append({"picture": name, "stop": stop, "method": method, "dB": quality, **sizes})
    return rows


def fig5(shots: Mapping[str, Subject]) -> Rows:
    """For each clip and method: the PSNR of frame 2, of the last frame, and the mean of all but frame 1."""
    return [
        {"clip": name, "method": method, "frame 2": later[0], "last frame": later[-1], "mean": np.mean(later)}
        for name, shot in shots.items()
        for method in shot.upscalers
        if (later := shot.curve(method)[1:])
    ]


def fig6(shots: Mapping[str, Subject]) -> Rows:
    """PSNR of a still, or of a clip's seventh frame, in its most textured quarter and in the rest."""
    rows = []
    for name, shot in shots.items():
        frame = shot.frames[index := min(FRAME, len(shot.frames) - 1)]
        order = np.argsort(-extract(frame, 8, 8).var(axis=1), kind="stable")
        parts = dict(zip(("textured quarter", "the rest"), np.split(order, [len(order) // 4])))
        for method in shot.upscalers:
            squares = np.square(extract(shot.upscaled(method, index) - frame, 8, 8), dtype=np.float64)
            levels = {part: decibels(squares[blocks].mean()) for part, blocks in parts.items()}
            rows.append({"picture": name, "method": method, **levels})
    return rows


def single_image(data_dir: PathLike | None = None) -> Rows:
    """The gain on bicubic of the rivals that see only the low image, on pictures that SPARS did not learn."""
    names = ("house", "peppers", "lena", "barbara", "boat") if data_dir else ["chelsea"]
    shots = {name: Shot([picture]) for name, picture in stills(data_dir, names).items()}

    def gain(method: Upscaler, shot: Shot) -> float:
        return shot.score(0, method(shot.lows[0])) - shot.score(0, bicubic(shot.lows[0]))

    methods: dict[str, Upscaler] = {"back-projection": back_project, "SISR": sisr, "SPARS": spars}
    return by_shot(shots, {name: partial(gain, method) for name, method in methods.items()})
