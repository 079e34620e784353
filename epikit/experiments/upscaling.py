"""The default method's tables in docs/results-upscaling.md, as rows for `markdown`.

Each experiment takes `data_dir`, a folder with the papers' pictures and clips. Without one it runs on crops
of the bundled samples. Türkan et al.'s own figures are in `figures`.
"""

import io
from collections.abc import Callable, Iterable, Mapping, Sequence
from functools import partial
from itertools import islice
from pathlib import Path

import numpy as np
from PIL import Image

from .. import samples
from ..baselines import back_project, flow_upscale, paste_cells
from ..basics.atomic import PathLike
from ..basics.image import Array, quantize
from ..basics.metrics import psnr
from ..basics.resample import bicubic
from ..files.videos import read_video
from ..upscaling.upscale import upscale
from .data import clips, grey, stills
from .shot import Rows, Shot, by_shot, middle

CROP = 192
FRACTIONS = (0.10, 0.05)
Footage = dict[str, list[Array]]


def first_frame(data_dir: PathLike | None = None, *, kept_aside: bool = False) -> Rows:
    """PSNR of the picture that the epitome was made from, rebuilt from the saved file."""
    measures: dict[str, Callable[[Shot], float]] = {
        "back-projection": lambda shot: psnr(shot.frames[0], back_project(shot.lows[0]))
    }
    for fraction in FRACTIONS:
        measures[f"pasting, {fraction:.0%}"] = partial(_pasted, fraction=fraction)
        measures[f"default, {fraction:.0%}"] = partial(_rebuilt, fraction=fraction)
    return by_shot(_shots(_footage(data_dir, kept_aside)), measures)


def later_frames(data_dir: PathLike | None = None, *, kept_aside: bool = False) -> Rows:
    """Mean PSNR of frames 2 to 15, from their low copies and the epitome of frame 1."""
    measures: dict[str, Callable[[Shot], float]] = {
        "bicubic": lambda shot: shot.later(bicubic),
        "back-projection": lambda shot: shot.later(back_project),
        "optical flow, 10%": partial(_later, method=flow_upscale),
        **{f"default, {fraction:.0%}": partial(_later, fraction=fraction) for fraction in FRACTIONS},
        "default, 10%, no guard": partial(_later, method=partial(upscale, guard=False)),
    }
    footage = _footage(data_dir, kept_aside) | (_more_clips(data_dir) if kept_aside and data_dir else {})
    return by_shot(_moving(_shots(footage)), measures)


def scales(data_dir: PathLike | None = None, values: Sequence[float] = (1.5, 3, 4)) -> Rows:
    """Both of the above at other scales, with a 10% epitome."""
    first = {"frame 1: pasting": _pasted, "frame 1: default": _rebuilt}
    later: dict[str, Callable[[Shot], float]] = {
        "frames 2-15: back-projection": lambda shot: shot.later(partial(back_project, scale=shot.scale)),
        "frames 2-15: optical flow": partial(_later, method=flow_upscale),
        "frames 2-15: default": _later,
    }
    footage, rows = _footage(data_dir, kept_aside=False), []
    for scale in values:
        shots = _shots(footage, scale)
        rows += [
            {"scale": f"{scale:g}", **row} for row in by_shot(shots, first) + by_shot(_moving(shots), later)
        ]
    return rows


def color(data_dir: PathLike | None = None) -> Rows:
    """The gain on bicubic in RGB and in grey: on bundled photos, and on a clip's later frames."""
    footage = {name: [samples.image(name)] for name in ("chelsea", "coffee", "rocket")}
    footage = _cropped(footage | {"realshort": list(islice(samples.video("realshort"), 15))}, data_dir)
    greys = {name: list(map(grey, frames)) for name, frames in footage.items()}

    def gain(shot: Shot) -> float:
        if len(shot.frames) > 1:
            return _later(shot) - shot.later(bicubic)
        return _rebuilt(shot) - psnr(shot.frames[0], bicubic(shot.lows[0]))

    return by_shot(_shots(footage), {"RGB": gain}) + by_shot(_shots(greys), {"grey": gain})


def guard(data_dir: PathLike | None = None, *, kept_aside: bool = False) -> Rows:
    """The gain on bicubic for frames that the epitome does not describe. Every third frame is tried."""
    shots = _shots(_footage(data_dir, kept_aside))
    reductions = {
        f"{name} reduction": partial(_reduced, resample=Image.Resampling[name.upper()])
        for name in ("box", "nearest", "bilinear", "bicubic")
    } | {f"H.264, CRF {crf}": partial(_compressed, crf=crf) for crf in (18, 28, 38)}
    trials = {
        "another scene": [
            (shot, other, -1, other.lows[-1])
            for shot in _moving(shots).values()
            for other in shots.values()
            if other is not shot
        ]
    }
    for name, reduce in reductions.items():
        trials[name] = [
            (shot, shot, index, low)
            for shot in _moving(shots).values()
            for index, low in list(enumerate(reduce(shot)))[1::3]
        ]

    def gains(source: Shot, shot: Shot, index: int, low: Array) -> list[float]:
        epitome, plain = source.saved(fraction=0.10).epitome, shot.score(index, bicubic(low))
        return [shot.score(index, upscale(low, epitome, guard=on)) - plain for on in (True, False)]

    rows = []
    for name, cases in trials.items():
        on, off = np.transpose([gains(*case) for case in cases])
        figures = {
            "worst": on.min(),
            "mean": on.mean(),
            "worst, no guard": off.min(),
            "mean, no guard": off.mean(),
        }
        rows.append({"low frame": name, "frames": len(cases), **figures})
    return rows


def _footage(data_dir: PathLike | None, kept_aside: bool) -> Footage:
    """The pictures that the defaults were tuned on, or those that they were not."""
    if kept_aside:
        pictures = stills(None, ("chelsea", "coffee", "rocket", "text", "grass"))
        pictures |= stills(data_dir, ("cameraman", "couple", "man") if data_dir else ())
        moving = clips(None, samples.VIDEOS)
    else:
        pictures = stills(data_dir, ["barbara" if data_dir else "camera"])
        moving = clips(data_dir, ("foreman", "city", "calendar") if data_dir else ["realshort"])
    return _cropped({name: [picture] for name, picture in pictures.items()} | moving, data_dir)


def _more_clips(data_dir: PathLike) -> Footage:
    """Frames 11 to 25 of any videos in `data_dir/more`. The first ten may be a fade from black."""
    files = sorted(Path(data_dir, "more").glob("[!.]*"))
    return {file.stem: list(map(grey, islice(read_video(file), 10, 25))) for file in files}


def _cropped(footage: Footage, data_dir: PathLike | None) -> Footage:
    return footage if data_dir else {name: middle(frames, CROP) for name, frames in footage.items()}


def _shots(footage: Footage, scale: float = 2) -> dict[str, Shot]:
    return {name: Shot(frames, scale) for name, frames in footage.items()}


def _moving(shots: Mapping[str, Shot]) -> dict[str, Shot]:
    return {name: shot for name, shot in shots.items() if len(shot.frames) > 1}


def _pasted(shot: Shot, fraction: float = 0.10) -> float:
    return psnr(shot.frames[0], paste_cells(shot.frames[0], fraction, scale=shot.scale).image)


def _rebuilt(shot: Shot, fraction: float = 0.10) -> float:
    return shot.saved(fraction=fraction).psnr


def _later(shot: Shot, fraction: float = 0.10, method: Callable[..., Array] = upscale) -> float:
    return shot.later(partial(method, epitome=shot.saved(fraction=fraction).epitome))


def _reduced(shot: Shot, resample: Image.Resampling) -> Iterable[Array]:
    height, width = shot.lows[0].shape
    for frame in shot.frames:
        yield quantize(np.asarray(Image.fromarray(frame).resize((width, height), resample)), np.uint8)


def _compressed(shot: Shot, crf: int) -> Iterable[Array]:
    """The low frames after H.264. `write_video` has no such low qualities."""
    import av

    with av.open(file := io.BytesIO(), "w", "h264") as container:
        (height, width), options = shot.lows[0].shape, {"crf": str(crf), "threads": "1"}
        stream = container.add_stream("libx264", 25, options, width=width, height=height, pix_fmt="gray")
        frames = [av.VideoFrame.from_ndarray(quantize(low, np.uint8), "gray") for low in shot.lows]
        for frame in *frames, None:
            container.mux(stream.encode(frame))
    with av.open(io.BytesIO(file.getvalue()), "r", "h264") as source:
        for decoded in source.decode(video=0):
            plane = decoded.planes[0]
            yield np.asarray(plane).reshape(plane.height, -1)[:, : plane.width].copy()
