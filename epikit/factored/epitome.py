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
from ..basics.resample import Grid, as_scale
from . import migration, packing
from .growth import as_cell_size
from .paper.model import Pairs, Settings
from .rebuild import Options, given, rebuild
from .stopping import REASONS, Growth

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
    """What `factorize` returns. It is data, from which `reconstruct` rebuilds the picture.

    Attributes
    ----------
    low : ndarray of float32
        The low-resolution image.
    mask : ndarray of bool
        True at the stored pixels.
    pixels : ndarray of float32
        The stored pixels, `image[mask]`. The attributes `image` and `atlas` show them as pictures.
    fraction : float
        The share of pixels that is stored.
    history : tuple
        The steps of growth, each with its `fraction`, `psnr` and `mask`.
    reason : str
        Why growth stopped.

    Examples
    --------
    >>> import epikit
    >>> epitome = epikit.factorize(epikit.samples.image("camera")[100:180, 200:280])
    >>> epitome.low.shape, epitome.pixels.shape, epitome.reason
    ((40, 40), (640,), 'fraction')
    """

    grid: Grid
    low: Array
    pixels: Array
    growth: Growth
    paper: Settings | None = None
    options: dict[str, Any] = field(default_factory=dict)  # of the default method, if the user gave any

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
        """The stored pixels packed into a small picture, cell after cell."""
        shape, rows, columns = packing.atlas_places(self.mask, 4 if self.paper else self.growth.cell_size)
        atlas = np.zeros(shape + self.shape[2:], np.float32)
        atlas[rows, columns] = self.pixels
        return atlas

    def reconstruct(
        self,
        *,
        patch_size: int | None = None,
        max_neighbors: int | None = None,
        ridge: float | None = None,
        stride: int | None = None,
        rounds: int | None = None,
    ) -> Array:
        """Rebuild the whole picture from the epitome and the low image alone.

        Parameters
        ----------
        patch_size, max_neighbors, ridge, stride, rounds : optional
            Options of the default method, as in `factorize`, in place of those that it was given.
            A `psnr` or a `tolerance` is promised only without them.

        Returns
        -------
        ndarray of float32
            The picture, in its own shape. The default method gives the stored pixels back exactly.

        Examples
        --------
        >>> import epikit
        >>> image = epikit.samples.image("camera")[100:164, 200:264]
        >>> epitome = epikit.factorize(image)
        >>> epikit.psnr(image, epitome.reconstruct()) > epikit.psnr(image, epitome.reconstruct(rounds=0))
        True
        """
        changes = given(
            patch_size=patch_size, max_neighbors=max_neighbors, ridge=ridge, stride=stride, rounds=rounds
        )
        if changes and self.paper:
            raise ValueError(f'with method="paper", {min(changes)} cannot be changed after factorize')
        image = from_planes(self._rebuild(**self.options | changes) if changes else self.rebuilt, self.low)
        if not self.paper:
            image[self.mask] = self.pixels
        return image

    @cached_property
    def rebuilt(self) -> Array:
        """The planes behind `reconstruct`."""
        if self.paper:
            return Pairs(to_planes(self.low), self.grid, self.paper).rebuild(
                to_planes(self.image), self.growth.corners
            )
        return self._rebuild(**self.options)

    def _rebuild(self, **chosen: Any) -> Array:
        options = Options.of(**chosen)
        check_size(self.shape[0], self.shape[1], "image", options.patch_size)
        known = self.growth.twins.spread(self.mask, to_planes(self.image))
        return rebuild(self.grid, self.low, *known, options)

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
            "options": self.options,
            "cell_size": self.growth.cell_size,
            "reason": self.reason,
            "counts": self.growth.counts,
            "psnrs": [None if math.isinf(psnr) else psnr for psnr in self.growth.psnrs],
        }

    def arrays(self, prefix: str = "") -> Iterator[tuple[str, Array]]:
        cell, (copies, originals) = self.growth.cell_size, self.growth.twins
        places = self.growth.corners // cell @ [math.ceil(self.shape[1] / cell), 1]
        yield f"{prefix}low", packing.encode(self.low)
        yield f"{prefix}places", packing.encode_indices(places)
        yield f"{prefix}pixels", packing.encode_stored(self.pixels, self.mask, self.low, self.grid)
        yield f"{prefix}copies", packing.encode_indices(copies)
        yield f"{prefix}offsets", packing.encode_indices(originals - copies)

    @classmethod
    def from_archive(
        cls, archive: Archive, header: dict[str, Any] | None = None, prefix: str = ""
    ) -> "Epitome":
        def read(name: str) -> Array:
            return archive[prefix + name]

        with archive.reading():
            header, is_old = header or archive.header, archive.header["version"] == 1
            header = migration.header(header) if is_old else header
            height, width, *channels = (as_count(side, "a side") for side in header["shape"])
            grid = Grid((height, width), as_scale(header["scale"]))
            paper = header["paper"] and Settings.of(grid.scale, **header["paper"])
            check_size(height, width, "its picture", (paper or Options.of(**header["options"])).patch_size)
            low = packing.decode(read("low"), (*grid.low_shape, *channels), "low image")
            growth = _read_growth(header, packing.decode_indices(read("places")), grid)
            mask = births(grid, growth, paper) < len(growth.counts)
            if is_old:
                pixels, twins = migration.contents(read, grid, low, mask)
            else:
                pixels = packing.decode_stored(read("pixels"), mask, low, grid)
                twins = packing.decode_twins(read("copies"), read("offsets"), mask)
            return cls(grid, low, pixels, growth._replace(twins=twins), paper, header["options"])

    def __repr__(self) -> str:
        return (
            f"Epitome: {self.fraction:.1%} of a picture {self.shape[1]} wide and {self.shape[0]} high, plus "
            f"{self.scale**-2:.0%} for the low image, give {self.history[-1].psnr:.1f} dB by the "
            f"{'paper' if self.paper else 'default'} method. Growth stopped because {REASONS[self.reason]}."
        )

    def _repr_png_(self) -> bytes:
        return card(repr(self), self.image, self.reconstruct())


def births(grid: Grid, growth: Growth, paper: Settings | None) -> Array:
    """For each pixel, the step of growth that stored it, or 255."""
    size = paper.patch_size if paper else growth.cell_size
    if ((growth.corners < 0) | (growth.corners >= grid.shape)).any():
        raise ValueError("it has stored pixels outside its picture")
    born, inside = np.full([side + size for side in grid.shape], 255, np.uint8), np.arange(size)
    for step in reversed(range(1, len(growth.counts))):
        tops, lefts = growth.corners[growth.counts[step - 1] : growth.counts[step]].T
        born[(tops[:, None] + inside)[:, :, None], (lefts[:, None] + inside)[:, None]] = step
    return born[: grid.shape[0], : grid.shape[1]].copy()


def _read_growth(header: dict[str, Any], places: Array, grid: Grid) -> Growth:
    cell = as_cell_size(header["cell_size"])
    corners = cell * np.column_stack(np.divmod(places, math.ceil(grid.shape[1] / cell)))
    counts = [as_count(count, "a count", 0) for count in header["counts"]]
    psnrs = [math.inf if psnr is None else float(psnr) for psnr in header["psnrs"]]
    fits = 0 < len(counts) == len(psnrs) <= MAX_STEPS and counts[-1] == len(corners) <= math.prod(grid.shape)
    if not (fits and counts == sorted(counts) and header["reason"] in REASONS):
        raise ValueError("its history does not fit its stored pixels")
    return Growth(corners, counts, psnrs, header["reason"], cell)
