"""Carrying over to a new clip what goes with its frames: audio, subtitles, chapters and titles."""

from fractions import Fraction
from typing import Any

from .containers import origin_of

# Seconds of sound before the start that are kept, because an audio decoder needs a run-up.
RUN_UP = 0.1
LAYOUTS = {3: "3.0", 4: "quad"}  # where FFmpeg's usual one, such as "4c", is not among those of Opus
# What describes the old file, and not the clip.
STALE = ("encoder", "duration", "major_brand", "minor_version", "compatible_brands")


class Tracks:
    """The other tracks of one container, passed to another in step with the frames.

    Those in `copied` pass as they are, and other audio is encoded anew with `codec`.
    """

    def __init__(self, source: Any, output: Any, copied: tuple[str, ...], codec: str) -> None:
        self._source, self._output, self._tracks = source, output, {}
        output.metadata.update(
            {key: text for key, text in source.metadata.items() if key.lower() not in STALE}
        )
        _name(output.streams.video[0], source.streams.best("video"))
        for stream in (*source.streams.audio, *source.streams.subtitles):
            if stream.codec_context is None:
                continue
            if is_copy := stream.codec_context.codec.canonical_name in copied:
                track = output.add_stream_from_template(stream, opaque=True)
            elif stream.type == "audio":
                track = _encoder(output, codec, stream.codec_context)
            else:
                continue
            _name(track, stream)
            track.disposition = stream.disposition
            self._tracks[stream.index] = track, is_copy
        streams = [source.streams[index] for index in self._tracks]
        self._packets = (p for p in source.demux(streams) if p.size) if streams else iter(())
        self._next = next(self._packets, None)

    def pass_until(self, seconds: float | Fraction) -> None:
        while (packet := self._next) is not None:
            origin = origin_of(self._source, packet.time_base)
            time = 0 if packet.pts is None else (packet.pts - origin) * packet.time_base
            if time >= seconds:
                return
            if time >= -RUN_UP:
                self._pass(packet, origin)
            self._next = next(self._packets, None)

    def finish(self, seconds: float | Fraction) -> None:
        self.pass_until(seconds)
        for track, is_copy in self._tracks.values():
            if not is_copy:
                self._output.mux(track.encode(None))
        chapters = []
        for chapter in self._source.chapters():
            origin, last = (
                origin_of(self._source, chapter["time_base"]),
                seconds / float(chapter["time_base"]),
            )
            start, end = (round(min(max(chapter[key] - origin, 0), last)) for key in ("start", "end"))
            chapters += [chapter | {"start": start, "end": end}] * (start < last - 1)
        self._output.set_chapters(chapters)

    def _pass(self, packet: Any, origin: int) -> None:
        track, is_copy = self._tracks[packet.stream.index]
        if packet.pts is not None:
            packet.pts = packet.dts = packet.pts - origin
        if is_copy:
            packet.stream = track
            self._output.mux(packet)
        else:
            for samples in packet.decode():
                self._output.mux(track.encode(_relabelled(samples, track.codec_context.layout)))


def _name(track: Any, like: Any) -> None:
    """MP4 is given a track's title as "title", but gives it back as "name"."""
    tags = {key.lower(): text for key, text in like.metadata.items()}
    tags["title"] = tags.get("title") or tags.get("name")
    track.metadata.update({key: tags[key] for key in ("language", "title", "handler_name") if tags.get(key)})


def _encoder(output: Any, codec: str, like: Any) -> Any:
    """A track with as many channels, in the layout that encoders and players know for that number."""
    layout = LAYOUTS.get(like.channels, f"{like.channels}c")
    if "channels" not in like.layout.name and codec != "libopus":  # it has a name, which these can keep
        layout = like.layout.name.removesuffix("(side)")
    return output.add_stream(codec, like.rate if codec == "flac" else 48_000, layout=layout)


def _relabelled(samples: Any, layout: Any) -> Any:
    """The same channels under the encoder's names, so that it has no reason to mix them."""
    copy = type(samples)(samples.format.name, layout, samples.samples)
    for plane, source in zip(copy.planes, samples.planes):
        size = min(plane.buffer_size, source.buffer_size)
        memoryview(plane)[:size] = memoryview(source)[:size]
    copy.sample_rate, copy.pts, copy.time_base = samples.sample_rate, samples.pts, samples.time_base
    return copy
