"""What the notebooks need besides their subject: the reader's files, saved results, and exercises."""

import ast
import inspect
import re
import textwrap
from collections.abc import Callable
from dataclasses import dataclass
from itertools import islice
from pathlib import Path
from typing import Any

import numpy as np

from . import plot, samples
from .basics.atomic import PathLike, as_path, replacing
from .basics.image import Array, as_count, as_image
from .files.encoding import write_video
from .files.images import read_image, write_image
from .files.paths import new_file
from .files.videos import Video, read_video

Check = Callable[[], None]


@dataclass(frozen=True)
class Picture:
    """An opened picture, as floats. A dim 16-bit file is brightened by `gain`, which `save` undoes."""

    path: Path
    whole: Array  # with alpha, if the file has it: for a result that is saved
    pixels: Array  # laid on white: for figures and scores
    gain: int
    dtype: np.dtype  # the file's own

    @classmethod
    def read(cls, path: PathLike, min_size: int = 1) -> "Picture":
        file, stored = as_path(path), read_image(path)
        _check_size(stored, file, min_size)
        gain = plot.headroom(stored)
        whole = as_image(stored * gain if gain > 1 else stored, file.name)
        return cls(file, whole, plot.on_white(whole), gain, stored.dtype)


@dataclass(frozen=True)
class Clip:
    """An opened clip."""

    video: Video  # every frame as the file has it: for a result that is saved
    frames: Array  # the part to study, prepared as `Picture.pixels` is
    gain: int  # by which `frames` were brightened


def picture(path: PathLike, sample: str = "astronaut", *, min_size: int = 32) -> Picture:
    """The reader's picture, or the bundled `sample` if `path` is empty."""
    opened = Picture.read(path or samples.path(sample), min_size)
    _introduce(path, opened.pixels)
    return opened


def clip(
    path: PathLike,
    sample: str = "realshort",
    *,
    start: int = 0,
    count: int = 36,
    max_size: tuple[int, int] = (240, 324),
    min_size: int = 36,
    min_frames: int = 2,
    max_frames: int | None = None,
) -> Clip:
    """The reader's clip, or the bundled `sample` if `path` is empty.

    The part to study is `count` frames from `start`, cut to their middle `max_size` (height, width).
    Its sides are multiples of 12, which the scales 1.5, 2, 3 and 4 all divide.
    """
    file = Path(path or samples.path(sample))
    video, start = read_video(file, max_frames=max_frames), as_count(start, "the first frame to study", 0)
    first = next(iter(video))
    _check_size(first, file, min_size)
    sides = [(side, min(side, most) // 12 * 12) for side, most in zip(first.shape, max_size)]
    middle = tuple(slice((side - kept) // 2, (side + kept) // 2) for side, kept in sides)
    stored = [frame[middle].copy() for frame in islice(video, start, start + count)]
    if len(stored) < min_frames:
        raise ValueError(
            f"this notebook studies at least {min_frames} frames from frame {start} on, counting from 0, "
            f"but it has only {sum(1 for _ in video)} frames of {file.name}"
        )
    gain = min(map(plot.headroom, stored))
    _introduce(path, first)
    return Clip(video, np.stack([plot.on_white(as_image(frame * gain)) for frame in stored]), gain)


def save(folder: PathLike, name: str, result: Any, *, like: Picture | Clip | None = None) -> Path:
    """`write`, and print where the file is."""
    file = write(folder, name, result, like=like)
    print("Saved", file.absolute().as_posix())
    return file


def write(folder: PathLike, name: str, result: Any, *, like: Picture | Clip | None = None) -> Path:
    """Write a picture, frames, a figure or an epitome to a new file.

    like: what the result was made from, whose depth, metadata, timing and sound it keeps.
    """
    if isinstance(like, Picture) and like.dtype.kind == "f":
        name = re.sub(r"\.png$", ".tif", name)  # a PNG would clip and round the floats
    file = new_file(folder, name)
    if isinstance(result, plot.Figure):
        with replacing(file) as scratch:
            result.savefig(scratch, dpi=150)
    elif hasattr(result, "save"):
        result.save(file)
    elif isinstance(like, Clip):
        write_video(file, result, like=like.video)
    elif like:
        write_image(file, as_image(result) / like.gain, like=like.path)
    else:
        write_image(file, result)
    return file


def check(*answers: Any) -> Callable[[Check], Check]:
    """Run the decorated function's asserts on an exercise's `answers`, and print how that went.

    An answer is a value or a function. It is not done while `...` stands for a value in it.
    """

    def run(asserts: Check) -> Check:
        if any(map(_is_blank, answers)):
            print("Not done yet: replace each ... in the cell above, then run both cells.")
            return asserts
        try:
            asserts()
        except AssertionError as error:
            print(f"Not right yet. {error}")
        except Exception as error:
            print(f"Not right yet. Your answer led to this {type(error).__name__}: {error}")
        else:
            print("Correct.")
        return asserts

    return run


def _is_blank(answer: Any) -> bool:
    if not inspect.isfunction(answer):
        return answer is ...
    try:
        nodes = ast.walk(ast.parse(textwrap.dedent(inspect.getsource(answer))))
    except (OSError, SyntaxError):  # no source to read, so let the asserts judge
        return False
    values = (node.value for node in nodes if isinstance(node, ast.Assign | ast.Return | ast.Expr))
    return any(isinstance(value, ast.Constant) and value.value is ... for value in values)


def size_of(pixels: Array) -> str:
    return f"{pixels.shape[1]} pixels wide and {pixels.shape[0]} high"


def _check_size(pixels: Array, file: Path, least: int) -> None:
    if min(pixels.shape[:2]) < least:
        raise ValueError(
            f"{file.name} is {size_of(pixels)}, but this notebook needs at least {least} each way"
        )


def _introduce(path: PathLike, pixels: Array) -> None:
    if path:
        print(f"This is your file {Path(path).name}, {size_of(pixels)}. Figures and tables show it.")
        print('Paragraphs marked "On the sample" describe the bundled sample, so your results will differ.')
