"""Writing clips: video files through PyAV, and TIFF stacks."""

import itertools
import math
import operator
from collections.abc import Iterable, Iterator
from contextlib import ExitStack
from pathlib import Path
from typing import Any, NamedTuple, TypeAlias

import numpy as np
from numpy.typing import ArrayLike, DTypeLike

from ..basics.atomic import PathLike, as_path, replacing
from ..basics.color import has_alpha
from ..basics.frames import as_frames
from ..basics.image import Array, quantize
from ..basics.progress import progress
from . import stacks
from .containers import LOCAL
from .conversion import FULL, LEFT, LIMITED, from_pixels, usual_matrix
from .images import describe
from .paths import format_for
from .pixels import depth_for, with_color, without_alpha
from .tags import Tags
from .timing import Timing, timing_of
from .tracks import Tracks
from .videos import Video, numbered, read_video


class Format(NamedTuple):
    codec: str
    options: dict[str, str]
    copied: tuple[str, ...]  # the audio and subtitles that it holds as they are
    audio_codec: str  # for all other audio


_AUDIO = ("aac", "ac3", "eac3", "alac", "mp3")
_TEXT = ("subrip", "ass", "webvtt")
# Without B-frames, packets stay in order, and an MP4 states the right length for a variable rate.
_H264 = {"crf": "14", "bf": "0"}
FORMATS = {
    ".mp4": Format("libx264", _H264, (*_AUDIO, "flac", "opus", "mov_text"), "aac"),
    ".mov": Format("libx264", _H264, (*_AUDIO, "pcm_s16le", "pcm_s16be", "pcm_s24le", "mov_text"), "aac"),
    ".webm": Format(
        "libvpx-vp9", {"crf": "15", "b": "0", "cpu-used": "4"}, ("opus", "vorbis", "webvtt"), "libopus"
    ),
    ".mkv": Format(
        "ffv1", {}, (*_AUDIO, "dts", "flac", "opus", "vorbis", "pcm_s16le", "pcm_s24le", *_TEXT), "flac"
    ),
}
# FFV1's pixel formats by channel count, at 8 and at 16 bits.
LOSSLESS = {1: ("gray", "gray16le"), 3: ("bgr0", "gbrp16le"), 4: ("bgra", "gbrap16le")}
Timed: TypeAlias = Iterator[tuple[Array, tuple[int, int]]]


def write_video(
    path: PathLike,
    frames: Iterable[ArrayLike],
    *,
    like: PathLike | Video | None = None,
    fps: float | None = None,
    dtype: DTypeLike | None = None,
) -> None:
    """Write frames as they arrive. The old file stays until the new one is whole.

    Parameters
    ----------
    path : str or path
        Its suffix names the format. Lossless are .mkv (FFV1) and .tif (a stack, with no timing). Lossy are
        .mp4 and .mov (H.264) and .webm (VP9).
    frames : iterable of array_like
        Each HxW or HxWxC, as unsigned integers or as floats from 0 to 1. Only TIFF holds over 4 channels.
    like : str, path or clip, optional
        The clip that the frames came from: all of them, or its first few. It gives the timing, audio,
        chapters, pixel shape and colour space, a stack's axes and pixel size, and the depth for floats.
    fps : float, optional
        The frames a second, if `like` does not give them. The default is 25.
    dtype : dtype, optional
        The depth to write, as in `write_image`. H.264 holds uint16 in 10 bits and all else in 8.

    Raises
    ------
    OSError
        If the file cannot be written, as on a full disk.

    Examples
    --------
    >>> import epikit, tempfile
    >>> clip = epikit.read_video(epikit.samples.path("realshort"), max_frames=3)
    >>> with tempfile.TemporaryDirectory() as folder:
    ...     epikit.write_video(f"{folder}/small.mp4", map(epikit.downscale, clip), like=clip)
    ...     [frame.shape for frame in epikit.read_video(f"{folder}/small.mp4")]
    [(120, 160, 3), (120, 160, 3), (120, 160, 3)]
    """
    import av

    form = format_for(path, FORMATS | dict.fromkeys(stacks.SUFFIXES))
    if like is None and fps is None and isinstance(frames, Video):
        like = frames
    if isinstance(frames, np.ndarray) and frames.ndim == 3 and frames.shape[2] <= 4:
        raise ValueError(f"frames has shape {frames.shape}, which is one picture; pass [picture]")
    model = like if like is None or isinstance(like, Video) else read_video(like)
    timing = timing_of(model, fps)
    total = operator.length_hint(frames) or operator.length_hint(model)
    first, images = _peek(progress(frames, "write_video", total), any_channels=form is None)
    depth = depth_for(first, dtype, next(iter(model)).dtype if model else None)
    if form and model and model.channel_axis and has_alpha(first):
        raise ValueError(f"{path} would take the last channel of {model.path} for alpha; write .tif")
    if form and form.codec == "libx264":
        images = (without_alpha(image, path, ".mkv or .webm") for image in images)
    in_place = model is not None and model.path.resolve() == as_path(path).resolve()
    timed = _timed(images, timing, path, in_place)

    with replacing(path) as scratch:
        if form is None:
            depth = depth if depth in ("uint8", "uint16") else "float32"
            source = (
                model and model.is_stills and (numbered(model.path)[0] if model.path.is_dir() else model.path)
            )
            tags, layout = describe(source) if source else (Tags(), None)
            stacks.write_tiff(scratch, (quantize(image, depth) for image, _ in timed), tags, layout)
        else:
            try:
                _encode(scratch, form, first.shape, depth, timed, timing)
            except av.FFmpegError as error:
                raise OSError(f"cannot write {path}: {error}") from error


def _peek(frames: Iterator[ArrayLike], any_channels: bool) -> tuple[Array, Iterator[Array]]:
    """The first frame in its own type, and all frames checked."""
    head = list(itertools.islice(frames, 1))
    images = as_frames(itertools.chain(head, frames), any_channels=any_channels)
    images = itertools.chain([next(images)], images)
    return np.asarray(head[0]), images


def _timed(images: Iterator[Array], timing: Timing, path: PathLike, in_place: bool) -> Timed:
    count = 0
    for count, image in enumerate(images, 1):
        if (span := next(timing.spans, None)) is None:
            raise ValueError(f"there are more frames to write than the {count - 1} that `like` has")
        yield image, span
    if in_place and next(timing.spans, None):
        raise ValueError(f"{path} would be replaced by its own first {count} frames; choose another name")


def _encode(
    file: Path, form: Format, shape: tuple[int, ...], depth: str, timed: Timed, timing: Timing
) -> None:
    import av

    with ExitStack() as stack:
        options = {"movflags": "faststart"} if form.codec == "libx264" else {}
        output = stack.enter_context(av.open(str(file), "w", container_options=options))
        stream, tracks = _add_stream(output, form, shape, depth, timing), None
        if timing.source:
            source = av.open(str(timing.source), container_options=LOCAL)
            tracks = Tracks(stack.enter_context(source), output, form.copied, form.audio_codec)
        durations: dict[int, int] = {}  # encoders forget them, and the last sets the clip's length
        for image, (start, duration) in timed:
            pixels = with_color(image) if has_alpha(image) or form.codec != "ffv1" else image
            frame = from_pixels(pixels, stream.codec_context.pix_fmt, stream.codec_context.colorspace)
            frame.pts, frame.time_base, durations[start] = start, timing.tick, duration
            _mux(output, stream.encode(frame), durations)
            if tracks:
                tracks.pass_until((start + duration) * timing.tick)
        _mux(output, stream.encode(None), durations)
        if tracks:
            is_whole = (
                next(timing.spans, None) is None
            )  # then it keeps the sound that outlasts its last frame
            tracks.finish(math.inf if is_whole else (start + duration) * timing.tick)


def _add_stream(output: Any, form: Format, shape: tuple[int, ...], depth: str, timing: Timing) -> Any:
    height, width, channels = (*shape, 1)[:3]
    options = dict(form.options)
    if form.codec == "libx264" and timing.hdr10:
        options["x264-params"] = ":".join(map("=".join, timing.hdr10.items()))
    stream = output.add_stream(form.codec, rate=timing.rate, options=options, width=width, height=height)
    codec = stream.codec_context
    stream.time_base = codec.time_base = timing.tick
    codec.color_primaries, codec.color_trc = timing.primaries, timing.transfer
    if timing.pixel_aspect:
        codec.sample_aspect_ratio = timing.pixel_aspect
    if form.codec == "ffv1":
        codec.pix_fmt = LOSSLESS[4 if channels == 2 else channels][depth != "uint8"]
        codec.color_range = FULL
    else:
        is_deep = depth == "uint16" and form.codec == "libx264"  # PyAV's VP9 has only 8 bits
        codec.pix_fmt = ("yuv444p" if height % 2 or width % 2 else "yuv420p") + ("10le" if is_deep else "")
        if form.codec == "libvpx-vp9" and channels in (2, 4):
            codec.pix_fmt = "yuva420p"
        codec.color_range, codec.chroma_sample_location = LIMITED, LEFT
        codec.colorspace = usual_matrix(height, width, timing.primaries)  # some players ignore the tag
    return stream


def _mux(output: Any, packets: list[Any], durations: dict[int, int]) -> None:
    for packet in packets:
        packet.duration = durations.pop(packet.pts, 0)
        output.mux(packet)
