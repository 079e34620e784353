"""One task with its settings, from a file to a file."""

import re
from collections import UserDict
from collections.abc import Callable, Iterable
from dataclasses import dataclass
from pathlib import Path
from typing import Any, NamedTuple

import numpy as np

import epikit

from ..basics.atomic import PathLike, as_path
from ..basics.image import Array
from ..basics.parallel import progress
from ..files.paths import new_file
from ..files.videos import numbered
from . import evidence
from .source import Source

TASKS = {"denoise": "denoised", "upscale": "upscaled", "inpaint": "inpainted"}
EFFORTS = ("fast", "normal", "best")


class Result(NamedTuple):
    """A saved result, a sentence on what was found, and perhaps a function that draws that finding."""

    source: Path
    file: Path
    note: str
    evidence: Callable[[], Any] | None = None


class Work(NamedTuple):
    frames: Iterable[Array]
    note: Callable[[], str]  # to be called once the frames are used up
    evidence: Callable[[], Any] | None


@dataclass(frozen=True)
class Job:
    """What to do to a picture, a clip or a stack.

    Parameters
    ----------
    task : {"denoise", "upscale", "inpaint"}
    effort : {"normal", "fast", "best"}
        The trade of time for quality in denoising and upscaling.
    scale : float, optional
        How much longer "upscale" makes each side. By default the reference's size tells, or it is 2.
    reference : path, optional
        For "upscale": a sharp picture of the same scene, or a folder of a clip's sharp key frames, each with
        its frame's number, counted from 0, last in its name.
    mask : path or array
        For "inpaint": a file that `read_mask` reads, a folder of such files named as the pictures are, or an
        array that is true where pixels are to be filled in. All frames of a clip get the same mask.
    max_frames : int, optional
        Use only the start of a clip.
    """

    task: str = "denoise"
    effort: str = "normal"
    scale: float | None = None
    reference: PathLike = ""
    mask: PathLike | Array = ""
    max_frames: int | None = None

    def __post_init__(self) -> None:
        for name, allowed in {"task": TASKS, "effort": EFFORTS}.items():
            if getattr(self, name) not in allowed:
                raise ValueError(f"{name} must be one of {', '.join(allowed)}, not {getattr(self, name)!r}")

    @property
    def lacks_mask(self) -> bool:
        return self.task == "inpaint" and not isinstance(self.mask, np.ndarray) and not self.mask

    def run(self, source: PathLike, folder: PathLike, *, keep_name: bool = False) -> Result:
        """Write a new file in `folder`, with the source's depth, metadata and, if possible, format."""
        opened = Source(source, self.max_frames)
        work = getattr(self, f"_{self.task}")(opened)
        name = f"{opened.path.stem}_{TASKS[self.task]}{opened.suffix}"
        if keep_name:  # a.heic becomes a.heic.png, since there may be an a.png too
            name = opened.path.name + opened.suffix * (opened.suffix != opened.path.suffix.lower())
        file = new_file(folder, name)
        opened.write(file, work.frames)
        return Result(opened.path, file.absolute(), work.note(), work.evidence)

    def _denoise(self, source: Source) -> Work:
        options: dict[str, Any] = {"effort": self.effort, "channel_axis": source.channel_axis}
        noise = epikit.estimate_noise(source.frames, channel_axis=source.channel_axis)
        drawing = noise.plot if noise.sigma else None
        if source.is_picture:
            return Work([epikit.denoise(source.first, noise, **options)], noise.__repr__, drawing)
        note = f"{noise!r} That is at the start of the clip; the noise is measured again as it goes on."
        return Work(epikit.denoise_video(source.frames, **options), lambda: note, drawing)

    def _upscale(self, source: Source) -> Work:
        if source.channel_axis is not None and np.atleast_3d(source.first).shape[2] not in (1, 3):
            raise ValueError(
                f"{source.path.name} has measured channels; enlarge each on its own with epikit.upscale"
            )
        shares: list[float] = []
        weakest: list[Any] = []

        def report(trust: Any) -> None:
            if trust.share < min(shares, default=np.inf):
                weakest[:] = [trust]
            shares.append(trust.share)

        reference = _read_reference(as_path(self.reference), source) if self.reference else None
        options: dict[str, Any] = {"scale": self.scale, "effort": self.effort, "report": report}
        frames = (
            [epikit.upscale(source.first, reference, **options)]
            if source.is_picture
            else epikit.upscale_video(source.frames, reference, **options)
        )
        if reference is None:
            return Work(frames, lambda: "With no reference, all detail came from the file itself.", None)
        return Work(
            frames,
            lambda: f"The reference gave {np.mean(shares):.0%} of the detail.",
            lambda: evidence.trust(source, shares, weakest[0].map),
        )

    def _inpaint(self, source: Source) -> Work:
        if self.lacks_mask:
            raise ValueError("there is no mask to say what should be filled in")
        missing = (
            self.mask
            if isinstance(self.mask, np.ndarray)
            else epikit.read_mask(self.mask_for(source.path), source.first)
        )
        frames = progress(source.frames, None if source.is_picture else "inpainting frames")
        title = f"Filled in {missing.mean():.2%} of the pixels."
        return Work(
            (epikit.inpaint(frame, missing) for frame in frames),
            lambda: title,
            lambda: evidence.mask(source, missing),
        )

    def mask_for(self, source: Path) -> Path:
        """The mask's file. In a folder of masks, it is the one with the source's name and any suffix."""
        path = as_path(str(self.mask))
        if not path.is_dir():
            return path
        found = [file for file in numbered(path) if file.stem == source.stem]
        if len(found) != 1:
            raise ValueError(f"{path} should have one mask named {source.stem}, but has {len(found)}")
        return found[0]


class _KeyFrames(UserDict):
    """Each is read when it is needed, as a long clip may have many."""

    def __getitem__(self, index: int) -> Array:
        return epikit.read_image(self.data[index])


def _read_reference(path: Path, source: Source) -> Any:
    if not path.is_dir():
        return epikit.load(path) if path.suffix == ".epi" else epikit.read_image(path)
    keys = _KeyFrames()
    for file in numbered(path):
        numbers = re.findall(r"[0-9]+", file.stem)
        if not numbers or int(numbers[-1]) in keys or int(numbers[-1]) >= (source.count or np.inf):
            raise ValueError(
                f"{file.name} must have its own frame's number last in its name, as in frame_0.png; "
                f"{source.path.name} has {source.count} frames, counted from 0"
            )
        keys[int(numbers[-1])] = file
    return keys
