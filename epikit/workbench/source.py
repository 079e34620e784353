"""A file to work on, whether it holds a picture, a clip or a stack."""

from collections.abc import Iterable
from pathlib import Path

import numpy as np
from PIL import Image

from ..basics.atomic import PathLike
from ..basics.color import has_alpha
from ..basics.image import Array
from ..files import encoding, images, stacks
from ..files.videos import read_video
from ..plot.wipe import for_screen


class Source:
    """`frames` has one item for a picture. `channel_axis` is -1 if the channels are measurements."""

    def __init__(self, path: PathLike, max_frames: int | None = None) -> None:
        self.clip = read_video(path, max_frames=max_frames)
        self.path, self.count, self.channel_axis = self.clip.path, self.clip.count, self.clip.channel_axis
        layout = images.describe(self.path)[1] if self.clip.is_stills and self.path.is_file() else None
        self.is_picture = self.clip.is_stills and self.count == 1 and self.path.is_file()
        if layout and layout.axes == "CYX" and layout.kind != "plain":  # as a clip, its channels are frames
            self.is_picture, self.count, self.channel_axis = True, 1, -1
        self.first = images.read_image(self.path) if self.is_picture else next(iter(self.clip))
        self.frames: Iterable[Array] = [self.first] if self.is_picture else self.clip

    def shown(self, frame: Array, gain: int | None = None) -> Image.Image:
        return for_screen(frame, gain, channel_axis=self.channel_axis)

    def write(self, file: Path, frames: Iterable[Array]) -> None:
        """Write a result with this file's depth and metadata."""
        if self.is_picture:
            images.write_image(file, *frames, like=self.path)
        else:
            encoding.write_video(file, frames, like=self.clip)

    @property
    def suffix(self) -> str:
        """For a result: the file's own if that can be written, and else one that keeps depth and alpha."""
        own, first = self.path.suffix.lower(), self.first
        if own in stacks.SUFFIXES or self.channel_axis is not None or first.dtype.kind == "f":
            return own if own in (*stacks.SUFFIXES, ".exr") else ".tif"
        if self.is_picture:
            form = images.FORMATS.get(own)
            return (
                own if form and first.dtype.name in form.types and form.alpha >= has_alpha(first) else ".png"
            )
        if has_alpha(first) or (first.dtype != np.uint8 and own not in (".mp4", ".mov")):
            return ".mkv"
        is_uncoded = self.clip.is_stills or own in (".y4m", ".yuv")
        return own if own in encoding.FORMATS else ".mkv" if is_uncoded or first.ndim == 2 else ".mp4"
