"""A picture factored into an epitome and a low-resolution copy: what it holds, rebuilds and saves."""

import math
from collections.abc import Iterator
from dataclasses import asdict, dataclass, field
from functools import cached_property
from typing import Any

import numpy as np

from ..basics.archive import Archive, write_archive
from ..basics.atomic import PathLike
from ..basics.card import card
from ..basics.color import from_planes, to_planes
from ..basics.image import Array, as_count, check_size
from ..basics.parallel import progress
from ..basics.resample import Grid, as_scale
from ..solvers.matching import PATCH
from . import packing
from .growth import CELL
from .paper.model import Pairs, Settings
from .rebuild import Rebuild
from .stopping import REASONS, Growth
from .twins import Twins

MAX_STEPS = 254


@dataclass(frozen=True, eq=False)
class Step:
    """One moment of growth: the share of pixels that was stored, and the PSNR that they gave."""

    fraction: float
    psnr: float
    index: int
    _births: Array = field(repr=False)

    @property
    def mask(self) -> Array:
        return self._births <= self.index


@dataclass(frozen=True, eq=False, repr=False)
class Epitome:
    """What `factorize` returns. `low` is the low-resolution image, and `pixels` is `image[mask]`."""

    grid: Grid
    low: Array
    pixels: Array
    growth: Growth
    paper: Settings | None = None

    def __post_init__(self) -> None:
        for array in self.low, self.pixels, self.growth.corners:
            array.setflags(write=False)

    @property
    def shape(self) -> tuple[int, ...]:
        """Of the full-resolution picture."""
        return self.grid.shape + self.low.shape[2:]

    @property
    def scale(self) -> float:
        return float(self.grid.scale)

    @property
    def reason(self) -> str:
        """Why growth stopped: "fraction", "psnr", "tolerance" or "exact"."""
        return self.growth.reason

    @property
    def mask(self) -> Array:
        """True at the stored pixels, HxW."""
        return self.history[-1].mask

    @property
    def fraction(self) -> float:
        """The share of pixels that is stored. The low image costs 1 / scale^2 more."""
        return self.history[-1].fraction

    @cached_property
    def history(self) -> tuple[Step, ...]:
        """Growth from the empty epitome on. Each step has `.fraction`, `.psnr` and `.mask`."""
        born = births(self.grid, self.growth, self.paper)
        shares = np.bincount(born.ravel(), minlength=MAX_STEPS).cumsum() / born.size
        return tuple(Step(float(shares[i]), psnr, i, born) for i, psnr in enumerate(self.growth.psnrs))

    @property
    def image(self) -> Array:
        """The stored pixels in their places, on black."""
        image = np.zeros(self.shape, np.float32)
        image[self.mask] = self.pixels
        return image

    @property
    def atlas(self) -> Array:
        """The stored pixels packed into a small picture, as they are saved."""
        shape, rows, columns = packing.atlas_places(self.mask)
        atlas = np.zeros(shape + self.shape[2:], np.float32)
        atlas[rows, columns] = self.pixels
        return atlas

    def reconstruct(self) -> Array:
        """The whole picture, from the epitome and the low image alone."""
        image = from_planes(self.rebuilt, self.low)
        if not self.paper:
            image[self.mask] = self.pixels
        return image

    @cached_property
    def rebuilt(self) -> Array:
        """The planes behind `reconstruct`."""
        low = to_planes(self.low)
        if self.paper:
            return Pairs(low, self.grid, self.paper).rebuild(to_planes(self.image), self.growth.corners)
        rebuild, stored = Rebuild(self.grid, low), to_planes(self.image)
        twins = Twins.find(low, self.grid).only(self.growth.proven)
        for step in progress(self.history[1:], "reconstruct"):
            rebuild.advance(*twins.spread(step.mask, stored))
        return rebuild.planes()

    @cached_property
    def pairs(self) -> tuple[Array, Array]:
        """The paper's model (E_d, E): its low and high atoms, in rows."""
        if not self.paper:
            raise ValueError('only an epitome made with method="paper" consists of patch pairs')
        pairs = Pairs(to_planes(self.low), self.grid, self.paper)
        return pairs.cut(to_planes(self.image), pairs.atom_corners(self.growth.corners))

    def save(self, path: PathLike) -> None:
        """Write one compressed file, which `epikit.load` reads. docs/format.md describes it."""
        write_archive(path, "epitome", self.header(), self.arrays())

    def header(self) -> dict[str, Any]:
        return {
            "shape": self.shape,
            "scale": self.scale,
            "paper": self.paper and asdict(self.paper),
            "reason": self.reason,
            "counts": self.growth.counts,
            "psnrs": [None if math.isinf(psnr) else psnr for psnr in self.growth.psnrs],
        }

    def arrays(self, prefix: str = "") -> Iterator[tuple[str, Array]]:
        unit = 1 if self.paper else CELL
        places = self.growth.corners // unit @ [math.ceil(self.shape[1] / unit), 1]
        yield f"{prefix}low", packing.encode(self.low)
        yield f"{prefix}atlas", packing.encode(self.atlas)
        yield f"{prefix}places", packing.to_bytes(np.diff(places, prepend=0).astype(np.uint32))
        yield f"{prefix}twins", self.growth.proven

    @classmethod
    def from_archive(
        cls, archive: Archive, header: dict[str, Any] | None = None, prefix: str = ""
    ) -> "Epitome":
        with archive.reading():
            header = header or archive.header
            height, width, *channels = (as_count(side, "a side") for side in header["shape"])
            grid = Grid((height, width), as_scale(header["scale"]))
            paper = header["paper"] and Settings.of(grid.scale, **{"atoms": "elected", **header["paper"]})
            check_size(height, width, "its picture", paper.patch_size if paper else PATCH)
            low = packing.decode(archive[f"{prefix}low"], (*grid.low_shape, *channels), "low image")

            unit = 1 if paper else CELL
            places = packing.from_bytes(archive[f"{prefix}places"]).cumsum(dtype=np.uint32).astype(np.int64)
            corners = unit * np.column_stack(np.divmod(places, math.ceil(width / unit)))
            counts = [as_count(count, "a count", 0) for count in header["counts"]]
            psnrs = [math.inf if psnr is None else float(psnr) for psnr in header["psnrs"]]
            fits = 0 < len(counts) == len(psnrs) <= MAX_STEPS and counts[-1] == len(corners) <= height * width
            if not (fits and counts == sorted(counts) and header["reason"] in REASONS):
                raise ValueError("its history does not fit its stored pixels")
            growth = Growth(
                corners, counts, psnrs, header["reason"], archive[f"{prefix}twins"].view(np.uint8)
            )

            shape, rows, columns = packing.atlas_places(births(grid, growth, paper) < len(counts))
            atlas = packing.decode(archive[f"{prefix}atlas"], (*shape, *channels), "atlas")
            return cls(grid, low, atlas[rows, columns], growth, paper)

    def __repr__(self) -> str:
        return (
            f"Epitome: {self.fraction:.1%} of {self.shape[0]}x{self.shape[1]} pixels, plus "
            f"{self.scale**-2:.0%} for the low image, give {self.history[-1].psnr:.1f} dB by the "
            f"{'paper' if self.paper else 'default'} method. Growth stopped because {REASONS[self.reason]}."
        )

    def _repr_png_(self) -> bytes:
        return card(repr(self), self.image, self.reconstruct())


def births(grid: Grid, growth: Growth, paper: Settings | None) -> Array:
    """For each pixel, the step of growth that stored it, or 255."""
    size = paper.patch_size if paper else CELL
    if (growth.corners >= grid.shape).any():
        raise ValueError("it has stored pixels outside its picture")
    born, inside = np.full([side + size for side in grid.shape], 255, np.uint8), np.arange(size)
    for step in reversed(range(1, len(growth.counts))):
        tops, lefts = growth.corners[growth.counts[step - 1] : growth.counts[step]].T
        born[(tops[:, None] + inside)[:, :, None], (lefts[:, None] + inside)[:, None]] = step
    return born[: grid.shape[0], : grid.shape[1]].copy()
