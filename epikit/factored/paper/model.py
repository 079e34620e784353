"""Sections 2.1 and 2.3: pairs of low- and full-resolution patches, and the pictures that they up-scale."""

import math
from dataclasses import dataclass
from fractions import Fraction
from typing import Literal

import numpy as np
from numpy.lib.stride_tricks import sliding_window_view

from ...basics.image import Array, as_count
from ...basics.patches import map_patches, starts
from ...basics.resample import Grid
from ...solvers.embedding import RIDGE, Embedder, checked

MAX_PATCH_SIZE = 32

Atoms = Literal["mask", "elected"]


@dataclass(frozen=True)
class Settings:
    """The paper's n, K and kappa; the ridge; whether the low image is interpolated first; and the atoms.

    Section 2.1 gets the epitome "by masking", so every patch inside the mask can be an atom. Section 2.2
    counts one atom for each elected patch. `atoms` chooses between these two readings.
    """

    patch_size: int
    max_neighbors: int
    n_candidates: int
    ridge: float
    interpolate: bool
    atoms: Atoms

    @classmethod
    def of(
        cls,
        scale: Fraction,
        patch_size: int | None = None,
        max_neighbors: int | None = None,
        n_candidates: int | None = None,
        ridge: float = RIDGE,
        interpolate: bool | None = None,
        atoms: Atoms = "mask",
    ) -> "Settings":
        if atoms not in ("mask", "elected"):
            raise ValueError(f'atoms must be "mask" or "elected", not {atoms!r}')
        interpolate = scale.denominator > 1 if interpolate is None else bool(interpolate)
        n = as_count(4 * math.ceil(scale) if patch_size is None else patch_size, "patch_size", 2)
        if n > MAX_PATCH_SIZE:
            raise ValueError(f"patch_size is {n}; the limit is {MAX_PATCH_SIZE}")
        if not interpolate and (scale.denominator > 1 or n % scale):
            raise ValueError(
                f"patches of {n} pixels do not line up with the low grid at scale {scale}; "
                "choose a whole scale that divides patch_size, or pass interpolate=True"
            )
        k, kappa, ridge = checked(2 * n if max_neighbors is None else max_neighbors, n_candidates, ridge)
        return cls(n, k, kappa or 2 * k, ridge, interpolate, atoms)


class Pairs:
    """The patch pairs of one picture. `guide` is the low image, or its interpolation, as HxWxC.

    A guide pixel spans `step` full pixels, and `canvas` is the picture's shape padded to whole guide pixels.
    """

    def __init__(self, low: Array, grid: Grid, settings: Settings) -> None:
        self.grid, self.low, self.settings = grid, low, settings
        self.step = 1 if settings.interpolate else int(grid.scale)
        self.guide = np.moveaxis(grid.enlarge(low) if settings.interpolate else low, 0, 2).astype(float)
        self.canvas = self.guide.shape[0] * self.step, self.guide.shape[1] * self.step
        self.size = settings.patch_size // self.step
        self.stride = min(int(grid.scale), self.size) if settings.interpolate else 1  # of rebuilt patches

    def corners(self, stride: int) -> Array:
        """The corners of patches about `stride` full pixels apart, in reading order."""
        tops, lefts = (starts(side, self.size, max(stride // self.step, 1)) for side in self.guide.shape[:2])
        return self.step * np.stack(np.meshgrid(tops, lefts, indexing="ij"), axis=2).reshape(-1, 2)

    def cut(self, planes: Array, corners: Array) -> tuple[Array, Array]:
        """The pairs (x, y) at these corners, as two float64 matrices; y comes from `planes`."""
        margins = [(0, wide - side) for wide, side in zip(self.canvas, self.grid.shape)]
        full = np.pad(np.moveaxis(planes, 0, 2), [*margins, (0, 0)], "edge")
        low = _patches(self.guide, self.size, corners // self.step)
        return low, _patches(full, self.settings.patch_size, corners)

    def atom_corners(self, elected: Array) -> Array:
        """The corners of the atoms: the elected patches, or all that lie inside their mask."""
        if self.settings.atoms == "elected":
            return elected
        mask, window = np.zeros(self.guide.shape[:2], bool), (self.size, self.size)
        sliding_window_view(mask, window, writeable=True)[tuple(elected.T // self.step)] = True
        return self.step * np.argwhere(sliding_window_view(mask, window).all(axis=(2, 3)))

    def rebuild(self, planes: Array, elected: Array) -> Array:
        """The picture itself by section 2.3. `planes` is read only inside the elected patches."""
        corners = self.atom_corners(elected)
        return self.upscale(*self.cut(planes, corners), corners)

    def upscale(self, low_atoms: Array, high_atoms: Array, corners: Array | None = None) -> Array:
        """Section 2.3: embed every low patch, give its weights to the high atoms, and average overlaps.

        corners: where the atoms lie, if they are from this picture. Such a patch is its own exact match,
            though others may have the same low pixels.
        """
        if not len(low_atoms):
            return self.grid.enlarge(self.low)
        settings, own = self.settings, np.full(self.guide.shape[:2], -1)
        embedder = Embedder(low_atoms, settings.max_neighbors, settings.n_candidates, settings.ridge)
        if corners is not None:
            own[tuple(corners.T // self.step)] = np.arange(len(corners))

        def paint(patches: Array, places: tuple[Array, ...]) -> Array:
            atoms = own[places].ravel()
            painted = high_atoms[atoms]
            painted[atoms < 0] = embedder(patches[atoms < 0]).combine(high_atoms)
            return painted

        picture = map_patches(paint, self.guide, self.size, self.stride, "upscale", zoom=self.step)
        return np.moveaxis(picture, 2, 0)[:, : self.grid.shape[0], : self.grid.shape[1]].astype(np.float32)


def _patches(image: Array, size: int, corners: Array) -> Array:
    windows = sliding_window_view(image, (size, size), axis=(0, 1))[corners[:, 0], corners[:, 1]]
    return np.ascontiguousarray(windows.reshape(len(corners), image.shape[2] * size * size), np.float64)
