"""Reading clips: video files through PyAV, and folders, stacks or animations."""

import itertools
import re
from collections.abc import Iterator
from dataclasses import dataclass, field, replace
from numbers import Real
from pathlib import Path
from typing import Any

import numpy as np

from ..basics.atomic import PathLike
from ..basics.image import Array, as_count, check_size
from . import pictures
from .containers import check_whole, decoded, opened
from .conversion import to_pixels, turn_of
from .images import FORMATS, read_image
from .paths import existing

DEFAULT_FPS = 25.0
NAMED_SIZES = {"qcif": (176, 144), "cif": (352, 288), "4cif": (704, 576)}
STILLS = sorted({*FORMATS, *pictures.OTHER_STILLS, ".apng", ".avif", ".gif", ".heic", ".heif"})


@dataclass(frozen=True)
class Video:
    """A clip on disk, from `read_video`. Each pass over it decodes the frames anew, one at a time.

    Attributes
    ----------
    path : Path
    fps : float
        The average number of frames a second.
    channel_axis : int or None
        -1 if the file says that the frames' channels are measurements, and None for grey, RGB and alpha.
    """

    path: Path
    fps: float
    max_frames: int | None = None
    channel_axis: int | None = None
    raw: dict[str, str] | None = field(default=None, repr=False)
    is_stills: bool = field(default=False, repr=False)  # a folder, a stack or an animation
    count: int = field(default=0, repr=False)  # for a video file, of its packets
    durations: tuple[int, ...] | None = field(default=None, repr=False)  # an animation's, in milliseconds
    is_opaque: bool = field(default=False, repr=False)  # an animation that has alpha and does not use it

    @property
    def is_timed(self) -> bool:
        """Whether the file itself says when each frame is shown."""
        return bool(self.durations) or not (self.raw or self.is_stills)

    def __length_hint__(self) -> int:
        return min(self.count, self.max_frames or self.count)

    def __iter__(self) -> Iterator[Array]:
        shape = None
        for index, frame in enumerate(itertools.islice(self._frames(), self.max_frames)):
            shape = shape or frame.shape
            if frame.shape != shape:
                raise ValueError(
                    f"{self.path}: frame {index} has shape {frame.shape}, but frame 0 has {shape}"
                )
            yield np.ascontiguousarray(frame[..., :3]) if self.is_opaque else frame
        if shape is None:
            raise ValueError(f"{self.path} has no frames that can be decoded")

    def _frames(self) -> Iterator[Array]:
        if self.path.is_dir():
            yield from map(read_image, numbered(self.path))
        elif self.is_stills:
            with pictures.opened(self.path) as source:
                yield from source.frames("YXS") if _is_channels_alone(source) else source.frames()
        else:
            turn = None
            with opened(self.path, self.raw) as (container, stream):
                for frame in decoded(container, stream):
                    turn = turn or turn_of(frame)
                    yield turn(to_pixels(frame))


def read_video(
    path: PathLike,
    *,
    max_frames: int | None = None,
    fps: float | None = None,
    size: tuple[int, int] | None = None,
    pixel_format: str | None = None,
) -> Video:
    """Open a clip, whose frames are then decoded one at a time.

    Parameters
    ----------
    path : str or path
        A video file, an animation, a TIFF stack or hyperstack, or a folder of numbered pictures.
    max_frames : int, optional
        Read only so many frames from the start.
    fps : float, optional
        The frames a second of a source that has no timing of its own. The default is 25.
    size : (width, height), optional
        For a raw .yuv file whose name does not give it.
    pixel_format : str, optional
        For a raw .yuv file, FFmpeg's name of its layout. The default is "yuv420p".

    Returns
    -------
    clip : iterable of ndarray
        Upright frames: HxWx3, HxW if stored in grey, or HxWx4 with alpha. They are uint8, or uint16 from a
        deeper video. A hyperstack gives HxWxC in its own type, for each time and slice. The clip has the
        attributes `path`, `fps` and `channel_axis`.

    Raises
    ------
    ValueError
        If the file is cut short, is no clip, or has frames of more than 64 megapixels.

    Examples
    --------
    >>> import epikit
    >>> clip = epikit.read_video(epikit.samples.path("realshort"), max_frames=2)
    >>> [frame.shape for frame in clip]
    [(240, 320, 3), (240, 320, 3)]
    """
    file = existing(path)
    max_frames = None if max_frames is None else as_count(max_frames, "max_frames")
    is_raw = file.suffix.lower() == ".yuv" and not file.is_dir()
    if not is_raw and (size, pixel_format) != (None, None):
        raise ValueError(f"size and pixel_format describe raw .yuv files, and {file} is not one")
    video = Video(file, as_rate(fps), max_frames)
    if file.is_dir() or (not is_raw and pictures.is_picture(file)):
        video = _stills(video, keeps_timing=fps is None)
    else:
        raw = _describe(file, size, pixel_format) if is_raw else None
        video = replace(video, raw=raw, count=check_whole(file, raw, max_frames))
        if not is_raw:
            if fps is not None:
                raise ValueError(f"{file} has its own timing; to change it, pass fps to write_video")
            with opened(file) as (container, stream):  # a bare stream has no length, so no true average
                rate = (container.duration and stream.average_rate) or stream.guessed_rate
            video = replace(video, fps=float(rate or DEFAULT_FPS))
    next(iter(video))  # so that a file that cannot be decoded is refused here
    return video


def _stills(video: Video, keeps_timing: bool) -> Video:
    files = numbered(video.path) if video.path.is_dir() else []
    with pictures.opened(files[0] if files else video.path) as source:
        as_frames = not files and _is_channels_alone(source)
        video = replace(
            video,
            is_stills=True,
            count=len(files) or (source.count("YXS") if as_frames else source.count()),
            channel_axis=-1 if source.layout and source.layout.measured and not as_frames else None,
        )
        if files or not isinstance(source, pictures.Common):
            return video
        durations, is_opaque = [], True
        for frame in source.frames():
            durations.append(source.duration())
            is_opaque &= frame.shape[2:] == (4,) and bool(frame[..., 3].min() == 255)
    if keeps_timing and video.count > 1:
        video = replace(video, durations=tuple(durations), fps=1000 * len(durations) / sum(durations))
    return replace(video, is_opaque=is_opaque)


def _is_channels_alone(source: Any) -> bool:
    """Then they are the frames, for programs that are told no axes call a stack's pages channels."""
    return source.layout is not None and source.layout.axes == "CYX"


def as_rate(fps: Any) -> float:
    if fps is not None and not (isinstance(fps, Real) and 0.001 <= float(fps) <= 1000):
        raise ValueError(f"fps must be a number from 0.001 to 1000, not {fps!r}")
    return DEFAULT_FPS if fps is None else float(fps)


def numbered(folder: Path) -> list[Path]:
    """The pictures in a folder, with 2.png before 10.png."""
    files = [f for f in folder.iterdir() if f.suffix.lower() in STILLS and not f.name.startswith(".")]
    if not files:
        raise ValueError(f"{folder} has no frames: no name in it ends in {', '.join(STILLS)}")
    files = [file for file in files if file.suffix.lower() != ".gif"] or files  # beside others, a preview
    return sorted(files, key=lambda file: re.sub(r"\d+", lambda number: number[0].zfill(32), file.name))


def _describe(file: Path, size: tuple[int, int] | None, pixel_format: str | None) -> dict[str, str]:
    """FFmpeg's options for a raw file."""
    import av

    name = file.stem.lower()
    if size is None:
        sizes = {(int(width), int(height)) for width, height in re.findall(r"(\d+)x(\d+)", name)}
        sizes = sizes or {NAMED_SIZES[word] for word in re.split(r"[\W_]", name) if word in NAMED_SIZES}
        if len(sizes) != 1:
            raise ValueError(
                f"{file} has no header, and its name gives no one size; pass size=(width, height)"
            )
        (size,) = sizes
    if np.shape(size) != (2,):
        raise ValueError(f"size must be (width, height), not {size!r}")
    width, height = (as_count(side, "each side of size") for side in size)
    check_size(height, width, str(file))
    if pixel_format is None and re.search(r"1[026]_?bit|p1[026](le|be)|(?<![\dx])(422|444)(?![\dx])", name):
        raise ValueError(f'{file} is named as other than 8-bit 4:2:0; pass, say, pixel_format="yuv420p10le"')
    return {"video_size": f"{width}x{height}", "pixel_format": av.VideoFormat(pixel_format or "yuv420p").name}
