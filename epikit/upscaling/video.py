"""A whole clip as low-resolution frames and an epitome for each shot, kept on disk."""

import functools
import operator
import tempfile
import textwrap
from collections.abc import Iterable, Iterator, Mapping, Sequence
from dataclasses import dataclass, field
from numbers import Real
from pathlib import Path
from typing import Any

from numpy.typing import ArrayLike

from ..basics.archive import Archive, write_archive
from ..basics.atomic import PathLike
from ..basics.card import card
from ..basics.frames import as_frames
from ..basics.image import Array, as_count
from ..basics.parallel import progress
from ..factored import packing
from ..factored.epitome import Epitome
from ..factored.factorize import factorize
from ..solvers.matching import PATCH
from .options import Effort, Options
from .shots import divide
from .upscale import upscale_frames


def factorize_video(
    frames: Iterable[ArrayLike],
    *,
    scale: float = 2,
    fraction: float | None = None,
    psnr: float | None = None,
    tolerance: float | None = None,
    drift: float = 2.0,
) -> "FactoredVideo":
    """Keep every frame at low resolution, and `factorize` the first frame of each shot.

    Parameters
    ----------
    frames : iterable of array_like
        The clip. It streams into a temporary file until you save the result.
    scale, fraction, psnr, tolerance
        As in `factorize`.
    drift : float
        How many dB the gain on bicubic may fall below its best before a new epitome starts.

    Returns
    -------
    FactoredVideo
        Its ``reconstruct()`` is `upscale_video`, with the epitomes as key frames.

    Notes
    -----
    A new epitome starts at a cut, and at any frame that would come out worse than bicubic. After eight
    frames it also starts once the scene has changed, or the gain has drifted.

    Examples
    --------
    >>> import epikit
    >>> camera, brick = (epikit.samples.image(name)[100:164, 200:264] for name in ("camera", "brick"))
    >>> video = epikit.factorize_video([camera, camera, brick])
    >>> video.starts, len(list(video.reconstruct()))
    ((0, 2), 3)
    """
    if not (isinstance(drift, Real) and drift >= 0):
        raise ValueError(f"drift must be a number of decibels of at least 0, not {drift!r}")
    start = functools.partial(factorize, scale=scale, fraction=fraction, psnr=psnr, tolerance=tolerance)
    fps = getattr(frames, "fps", None)
    header: dict[str, Any] = {"fps": fps and float(fps), "shots": []}

    def arrays() -> Iterator[tuple[str, Array]]:
        parts = divide(as_frames(frames, min_size=PATCH), start, drift)
        for index, part in enumerate(progress(parts, "factorize_video", operator.length_hint(frames))):
            header["n_frames"] = index + 1
            if isinstance(part, Epitome):
                header["shots"].append({"start": index, **part.header()})
                yield from part.arrays(f"{index}/")
            else:
                yield f"{index}/low", packing.encode(part)

    with tempfile.TemporaryDirectory(prefix="epikit-", ignore_cleanup_errors=True) as folder:
        write_archive(path := Path(folder, "clip.epi"), "video", header, arrays())
        return FactoredVideo.from_archive(Archive(path))


@dataclass(frozen=True, eq=False)
class ShotEpitomes(Sequence[Epitome]):
    """The epitome of each shot, read from the file when it is asked for."""

    archive: Archive = field(repr=False)

    def __len__(self) -> int:
        return len(self.archive.header["shots"])

    def __getitem__(self, index: Any) -> Any:
        if isinstance(index, slice):
            return [self[i] for i in range(len(self))[index]]
        shot = self.archive.header["shots"][index]
        return Epitome.from_archive(self.archive, shot, f"{shot['start']}/")


@dataclass(frozen=True, eq=False, repr=False)
class FactoredVideo:
    """What `factorize_video` returns. `starts` holds the index of the frame that each epitome came from."""

    epitomes: ShotEpitomes
    starts: tuple[int, ...]
    n_frames: int
    fps: float | None

    def reconstruct(self, *, effort: Effort = "normal") -> Iterator[Array]:
        """The frames at full resolution, one by one. `effort` is that of `upscale`."""
        keys, archive, shape = _ByStart(self), self.epitomes.archive, self.epitomes[0].low.shape

        def low(index: int) -> Array:
            with archive.reading():
                return packing.decode(archive[f"{index}/low"], shape, f"frame {index}")

        frames = upscale_frames(map(low, range(self.n_frames)), keys, None, Options.of(effort, guard=False))
        return progress(frames, "reconstruct", self.n_frames)

    def save(self, path: PathLike) -> None:
        """Write one compressed file, which `epikit.load` reads. docs/format.md describes it."""
        self.epitomes.archive.copy_to(path)

    @classmethod
    def from_archive(cls, archive: Archive) -> "FactoredVideo":
        with archive.reading():
            header = archive.header
            starts = tuple(as_count(shot["start"], "a shot's start", 0) for shot in header["shots"])
            n_frames = as_count(header["n_frames"], "its number of frames", starts[-1] + 1)
            if starts[0] != 0 or list(starts) != sorted(set(starts)):
                raise ValueError("its shots are out of order")
            video = cls(ShotEpitomes(archive), starts, n_frames, header["fps"] and float(header["fps"]))
        video.epitomes[0]  # refuses an oversized clip now
        return video

    def __repr__(self) -> str:
        first, starts = self.epitomes[0], textwrap.shorten(", ".join(map(str, self.starts)), 60)
        return (
            f"FactoredVideo: {self.n_frames} frames of {first.shape[0]}x{first.shape[1]} pixels at scale "
            f"{first.scale:g}, with an epitome from frame {starts}."
        )

    def _repr_png_(self) -> bytes:
        return card(repr(self), *(epitome.image for epitome in self.epitomes[:3]))


@dataclass(frozen=True, eq=False)
class _ByStart(Mapping[int, Epitome]):
    video: FactoredVideo

    def __getitem__(self, start: int) -> Epitome:
        return self.video.epitomes[self.video.starts.index(start)]

    def __iter__(self) -> Iterator[int]:
        return iter(self.video.starts)

    def __len__(self) -> int:
        return len(self.video.starts)
