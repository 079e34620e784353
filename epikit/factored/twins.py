"""Exact repeats, as in tilings, text and screenshots: one stored copy serves them all.

Embedding alone cannot do this, since a patch is explained perfectly by its unstored twins and never turns
to the stored one. So low pixels with equal surroundings are linked to the one nearest the picture's centre.
The links that prove true at full resolution are kept, and a file says outright which pixel copies which.
"""

from collections.abc import Callable
from typing import NamedTuple

import numpy as np
from scipy.ndimage import maximum_filter, minimum_filter

from ..basics.image import Array
from ..basics.resample import Grid

CLEARLY = 4  # a copy must have this many times less squared error than the guess that it replaces


class Likeness(NamedTuple):
    """When two low pixels look alike."""

    window: int = 5  # low pixels that must be equal
    border: int = 5  # low pixels from the edge, whose windows the edge has altered
    levels: int = 4096  # over the picture's range, at which values count as equal
    contrast: int = 128  # in such levels; below this, equal windows are chance


class Twins(NamedTuple):
    """Pixel `copies[i]` repeats pixel `originals[i]`. Pixels are flat indices, and copies are in order."""

    copies: Array = np.empty(0, np.int64)
    originals: Array = np.empty(0, np.int64)

    def used(self, mask: Array) -> "Twins":
        """Those whose original is stored, and whose copy is not."""
        keep = mask.ravel()[self.originals] & ~mask.ravel()[self.copies]
        return Twins(self.copies[keep], self.originals[keep])

    def spread(self, mask: Array, stored: Array) -> tuple[Array, Array]:
        """The mask and the planes, with every copy of a stored pixel known too."""
        copies, originals = self.used(mask)
        if len(copies):
            mask, stored = mask.copy(), stored.copy()
            mask.ravel()[copies] = True
            stored.reshape(len(stored), -1)[:, copies] = _at(stored, originals)
        return mask, stored


class Links(NamedTuple):
    """Likely twins. Twin i follows from link `numbers[i]`, one of `n_links` between low pixels."""

    twins: Twins
    numbers: Array
    n_links: int

    def only(self, held: Array) -> Twins:
        return Twins(*(pixels[held[self.numbers]] for pixels in self.twins))

    def proven(self, planes: Array, estimate: Callable[[], Array]) -> Twins:
        """The twins for which copying true pixels does clearly better than the `estimate`."""
        if not self.n_links:
            return self.twins
        truth = _at(planes, self.twins.copies)
        copied, guessed = (
            np.bincount(self.numbers, np.square(values - truth).sum(axis=0), self.n_links)
            for values in (_at(planes, self.twins.originals), _at(estimate(), self.twins.copies))
        )
        return self.only(copied <= guessed / CLEARLY)


def propose(low: Array, grid: Grid, likeness: Likeness = Likeness()) -> Links:  # noqa: B008
    """The repeats that the planes of a low image suggest."""
    roots = _roots(low, grid.scale.denominator, likeness)
    linked = (roots != np.arange(roots.size).reshape(roots.shape)).ravel()
    p, q = grid.scale.numerator, grid.scale.denominator
    down, across = ((2 * np.arange(side) + 1) * q // (2 * p) for side in grid.shape)
    y, x = np.nonzero(linked.reshape(roots.shape)[down][:, across])
    root_y, root_x = np.divmod(roots[down[y], across[x]], roots.shape[1])
    source_y, source_x = y + (root_y - down[y]) * p // q, x + (root_x - across[x]) * p // q
    numbers = (linked.cumsum() - 1)[down[y] * roots.shape[1] + across[x]]
    sources = np.ravel_multi_index((source_y, source_x), grid.shape, mode="clip")
    return Links(Twins(y * grid.shape[1] + x, sources), numbers, int(linked.sum()))


def _at(planes: Array, pixels: Array) -> Array:
    return planes.reshape(len(planes), -1).take(pixels, axis=1)


def _roots(low: Array, period: int, likeness: Likeness) -> Array:
    """For each low pixel, the flat index of its twin nearest the centre, or its own."""
    (_, height, width), (window, border, n_levels, contrast) = low.shape, likeness
    roots = np.arange(height * width).reshape(height, width)
    if min(height, width) <= 2 * border or not np.ptp(low):
        return roots
    levels = ((low - low.min()) / np.ptp(low) * np.float32(n_levels - 1) + np.float32(0.5)).astype(np.uint16)
    grey, inner = levels.max(axis=0), np.s_[border:-border, border:-border]
    busy = roots[inner][(maximum_filter(grey, window) - minimum_filter(grey, window))[inner] >= contrast]
    y, x = np.divmod(busy, width)
    # Only pixels in the same phase of the grid are a whole number of full pixels apart.
    keys = _hashes(levels, window).ravel()[busy] + (y % period * period + x % period).astype(np.uint64)
    ordered = np.sort(keys)
    repeated = np.isin(keys, ordered[1:][ordered[1:] == ordered[:-1]], kind="sort")
    remoteness = np.maximum(abs(2 * y - height), abs(2 * x - width))[repeated]
    busy, keys = (values[repeated][np.argsort(remoteness, kind="stable")] for values in (busy, keys))
    _, first, kinds = np.unique(keys, return_index=True, return_inverse=True)
    roots.ravel()[busy] = busy[first][kinds]

    # A pixel near the edge moves as the nearest inner one does.
    moves = np.pad((roots - np.arange(roots.size).reshape(roots.shape))[inner], border, "edge")
    return roots.ravel()[np.arange(roots.size).reshape(roots.shape) + moves]


def _hashes(levels: Array, window: int) -> Array:
    """A 64-bit polynomial hash of the window around each pixel."""

    def combined(parts: list[Array], base: int) -> Array:
        total = np.zeros(levels.shape[1:], np.uint64)
        for part in parts:
            total += part
            total *= np.uint64(base)
        return total

    hashes = combined(list(levels), 0x9E3779B97F4A7C15)
    for axis, base in enumerate((0xC2B2AE3D27D4EB4F, 0xD6E8FEB86659FD93)):
        hashes = combined([np.roll(hashes, by - window // 2, axis) for by in range(window)], base)
    return hashes
