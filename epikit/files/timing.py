"""What a new clip takes from the one that it is like: when each frame is shown, and its tags."""

import itertools
import struct
from collections.abc import Iterator
from dataclasses import dataclass, field, replace
from fractions import Fraction
from pathlib import Path
from typing import Any

from .containers import opened, origin_of
from .conversion import UNSPECIFIED, turn_of
from .videos import Video, as_rate


@dataclass(frozen=True)
class Timing:
    rate: Fraction
    tick: Fraction  # in seconds
    spans: Iterator[tuple[int, int]]  # each frame's start and duration, in ticks
    source: Path | None = None  # the file whose sound goes with these frames
    pixel_aspect: Fraction | None = None
    primaries: int = UNSPECIFIED
    transfer: int = UNSPECIFIED
    hdr10: dict[str, str] = field(default_factory=dict)  # as x264 takes it


def timing_of(like: Video | None, fps: float | None) -> Timing:
    """That of the whole clip, even if `like` reads only its start. With no clip, a rate without end."""
    if like and like.is_timed and not like.is_stills and fps is not None:
        raise ValueError(f"pass either like or fps: {like.path} has its own timing")
    rate = Fraction(like.fps if like and fps is None else as_rate(fps)).limit_denominator(10_000)
    if like and like.durations and fps is None:
        starts = itertools.accumulate(like.durations, initial=0)
        return Timing(rate, Fraction(1, 1000), zip(starts, like.durations))
    if like is None or like.is_stills or like.raw:
        frames = (
            itertools.count()
            if like is None
            else range(like.count)
            if like.is_stills
            else replace(like, max_frames=None)
        )
        return Timing(rate, 1 / rate, ((index, 1) for index, _ in enumerate(frames)))
    with opened(like.path) as (container, stream):
        first, aspect = next(container.decode(stream)), stream.sample_aspect_ratio
        return Timing(
            rate,
            stream.time_base,
            _spans(like.path, rate),
            like.path,
            1 / aspect if aspect and turn_of(first).transpose else aspect,
            first.color_primaries or UNSPECIFIED,
            first.color_trc or UNSPECIFIED,
            _hdr10(first),
        )


def _hdr10(frame: Any) -> dict[str, str]:
    """The display that the clip was graded on, and its brightest pixel and frame."""
    found = {}
    if display := frame.side_data.get("MASTERING_DISPLAY_METADATA"):
        parts = struct.unpack_from("20i", display)  # ten fractions: x and y of R, G, B and white, then nits
        values = [top / (bottom or 1) for top, bottom in zip(parts[::2], parts[1::2])]
        red, green, blue, white = (
            f"({x * 50_000:.0f},{y * 50_000:.0f})" for x, y in zip(values[:8:2], values[1:8:2])
        )
        found["mastering-display"] = (
            f"G{green}B{blue}R{red}WP{white}L({values[9] * 1e4:.0f},{values[8] * 1e4:.0f})"
        )
    if light := frame.side_data.get("CONTENT_LIGHT_LEVEL"):
        found["cll"] = "{},{}".format(*struct.unpack_from("2I", light))
    return found


def _spans(file: Path, rate: Fraction) -> Iterator[tuple[int, int]]:
    """From decoded frames, since packets are neither in order nor always one to a frame."""
    with opened(file) as (container, stream):
        origin, period = origin_of(container, stream.time_base), max(1, round(1 / rate / stream.time_base))
        start = duration = None
        for frame in container.decode(stream):
            stored = frame.dts if container.format.name == "avi" else frame.pts  # AVI stores no pts
            stamp = None if stored is None else stored - origin
            if start is None or duration is None:
                start = stamp or 0
            else:
                following = stamp if stamp is not None and stamp > start else start + duration
                yield start, following - start
                start = following
            duration = frame.duration or period
        if start is not None and duration is not None:
            yield start, duration
