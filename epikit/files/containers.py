"""Opening a video file with PyAV, and telling a whole one from one that is cut short."""

from collections.abc import Iterator
from contextlib import contextmanager, suppress
from fractions import Fraction
from pathlib import Path
from typing import Any

from ..basics.image import MAX_PIXELS, check_size
from .images import FORMATS

LOCAL = {"protocol_whitelist": "file"}  # a playlist may not reach the network
# Packets that a decoder may need beyond the last frame asked for.
REORDERING = 16
# Seconds by which the packets of a whole Matroska file may end before its stated length.
SLACK = 0.01
TEXT_ART = ("ansi", "bintext", "xbin", "idf")  # FFmpeg would draw a text file as a terminal does
LIBVPX = {"vp8": "libvpx", "vp9": "libvpx-vp9"}  # FFmpeg's own decoders ignore alpha
# Keys of the headers that say how long a file is.
ASF_PROPERTIES = bytes.fromhex("a1dcab8c47a9cf118ee400c00c205365")
MXF_HEADER = bytes.fromhex("060e2b34020501010d0102010102")


@contextmanager
def opened(file: Path, raw: dict[str, str] | None = None) -> Iterator[tuple[Any, Any]]:
    """The container and its video stream. `raw` describes a file that has no header."""
    import av

    options = LOCAL | (raw or {})
    if "%" in str(file) and file.suffix.lower() in FORMATS:  # "100%d.bmp" is a name, and no pattern
        options["pattern_type"] = "none"
    # For the decoder, which counts padding too. This stops it on a stream that outgrows its header.
    limit = {"max_pixels": str(MAX_PIXELS * 11 // 10)}
    try:
        with av.open(
            str(file),
            format="rawvideo" if raw else None,
            container_options=options,
            options=limit,
        ) as container:
            stream: Any = container.streams.best("video")
            if stream is None or stream.codec_context is None:
                raise ValueError(f"{file} has no video stream that can be decoded")
            if stream.codec_context.name in TEXT_ART:
                raise ValueError(f"{file} is text, and not a video")
            check_size(stream.codec_context.height, stream.codec_context.width, str(file), min_size=0)
            stream.codec_context.options = dict(limit)
            yield container, stream
    except av.FFmpegError as error:
        raise ValueError(f"{file} is cut short, damaged or not a video: {error.strerror}") from error


def decoded(container: Any, stream: Any) -> Iterator[Any]:
    """The stream's frames as a player shows them: with alpha, and with fields made into whole frames."""
    import av.filter

    codec = stream.codec_context
    has_alpha = "1" in map(stream.metadata.get, ("alpha_mode", "ALPHA_MODE"))
    if has_alpha and codec.name in LIBVPX:
        codec = av.CodecContext.create(LIBVPX[codec.name], "r")
        codec.options = dict(stream.codec_context.options)
    graph = None
    for index, frame in enumerate(
        frame for packet in container.demux(stream) for frame in codec.decode(packet)
    ):
        if frame.is_corrupt:
            raise ValueError(f"{container.name} is damaged at frame {index}")
        if graph is None and frame.interlaced_frame:
            graph = av.filter.Graph()
            source = graph.add_buffer(frame, time_base=stream.time_base)
            graph.link_nodes(
                source, graph.add("bwdif", "send_frame:deint=interlaced"), graph.add("buffersink")
            )
        yield from [frame] if graph is None else _filtered(graph, frame)
    if graph is not None:
        yield from _filtered(graph, None)


def _filtered(graph: Any, frame: Any) -> Iterator[Any]:
    graph.push(frame)
    with suppress(BlockingIOError, EOFError):  # it wants the next frame, or has given the last
        while True:
            yield graph.pull()


def origin_of(container: Any, tick: Fraction) -> int:
    """Where the clip starts, in ticks. Camcorders and broadcasts do not start at 0."""
    return round(Fraction(max(container.start_time or 0, 0), 10**6) / tick)


def check_whole(file: Path, raw: dict[str, str] | None, max_frames: int | None) -> int:
    """Count the frames, and hold them against the header. FFmpeg itself ends a cut file without a word."""
    with opened(file, raw) as (container, stream):
        count, seconds, last = 0, 0.0, None
        for packet in container.demux():
            if packet.size and packet.pts is not None:
                seconds = max(seconds, (packet.pts + (packet.duration or 0)) * packet.time_base)
            if packet.size and packet.stream.index == stream.index:
                count, last = count + (not packet.is_discard), packet
            if max_frames and count > max_frames + REORDERING:
                return max_frames
        if last is None or last.is_corrupt or not _ends_as_promised(file, container, stream, last, seconds):
            raise ValueError(f"{file} is cut short: it breaks off after {count} frames, or within the last")
        return count


def _ends_as_promised(file: Path, container: Any, stream: Any, last: Any, seconds: float) -> bool:
    size = file.stat().st_size
    match container.format.name:
        case "rawvideo" | "yuv4mpegpipe":
            return last.pos + last.size == size
        case "avi":  # its second word is its length; its frame count includes frames that were skipped
            return int.from_bytes(_after(file, b"RIFF")[:4], "little") + 8 <= size
        case "asf":  # a flag marks a broadcast, whose stated length means nothing
            fields = _after(file, ASF_PROPERTIES)
            return bool(fields[72] & 1) or int.from_bytes(fields[24:32], "little") <= size
        case "mxf":  # the header's own length comes first, in BER, and then among others its footer's place
            pack = _after(file, MXF_HEADER)[2:]
            fields = pack[1 + max(pack[0] - 0x80, 0) :]
            return int.from_bytes(fields[24:32]) < size
        case "matroska,webm":
            period = 0 if last.duration else 1 / (stream.guessed_rate or 1)
            # The stated length counts an audio encoder's run-up, and the packets' times do not.
            codecs = [track.codec_context for track in container.streams.audio if track.codec_context]
            run_up = max((c.initial_padding / c.rate for c in codecs if c.rate), default=0)
            return seconds + period + run_up + SLACK >= (container.duration or 0) / 1e6
    # Not `stream.frames`, which also counts what an edit list has trimmed away.
    return all(entry.pos + entry.size <= size for entry in stream.index_entries)


def _after(file: Path, key: bytes) -> bytes:
    """What follows the key in the start of the file, and then zeros, which promise nothing."""
    with file.open("rb") as content:
        return content.read(2**17).partition(key)[2] + bytes(80)
