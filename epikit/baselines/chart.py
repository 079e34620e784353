"""The chart-based epitome: pieces of the picture, and a map that says where each block is copied from."""

import bisect
import functools
import io
import math
from dataclasses import dataclass
from typing import NamedTuple

import numpy as np
from numpy.lib.stride_tricks import sliding_window_view
from numpy.typing import ArrayLike
from scipy import ndimage

from ..basics.card import card
from ..basics.color import from_planes, to_planes
from ..basics.image import Array, as_image
from ..basics.metrics import decibels
from ..basics.parallel import in_threads, spans
from ..basics.patches import average, extract
from ..basics.resample import cubic
from ..factored import packing
from ..factored.stopping import Goal
from ..solvers.neighbors import nearest

BLOCK = 8
MATCHES = 128  # the most that a block keeps
PHASES = 4  # positions to a pixel
TRIED = 4  # whole-pixel places around which a block looks for its sub-pixel one
ROUNDING = 1e-13  # of a squared length, in float64 products
MAX_VALUES = 60_000_000  # in all patches together: 720p in grey


@dataclass(frozen=True, eq=False, repr=False)
class ChartEpitome:
    """`image` holds the charts where `mask` is set. `map` is each block's source, in quarter pixels."""

    image: Array
    mask: Array
    map: Array

    @property
    def fraction(self) -> float:
        """The share of pixels that is stored. The map costs more."""
        return float(self.mask.mean())

    @property
    def nbytes(self) -> int:
        """The size of the charts, their places and the map: differences of pixels, compressed by zlib."""
        shape, rows, columns = packing.atlas_places(self.mask)
        atlas = np.zeros(shape + self.image.shape[2:], np.float32)
        atlas[rows, columns] = self.image[self.mask]
        own = extract(np.moveaxis(np.indices(self.mask.shape), 0, 2), BLOCK, BLOCK)[:, :: BLOCK**2]
        shifts = packing.to_bytes((self.map - PHASES * own).T.astype(np.uint16))
        cells = np.packbits(self.mask[::BLOCK, ::BLOCK])
        np.savez_compressed(file := io.BytesIO(), packing.encode(atlas), cells, shifts)
        return file.tell()

    def reconstruct(self) -> Array:
        """The whole picture, from the charts and the map alone."""
        source = _padded(_channels(self.image), self.mask)
        shifts = self.map % PHASES
        blocks = _shifted(
            source, self.map // PHASES, _taps(shifts[:, 0])[:, None], _taps(shifts[:, 1])[:, None]
        )
        picture = average(blocks.reshape(len(blocks), -1), np.atleast_3d(self.image).shape, BLOCK, BLOCK)
        return from_planes(np.moveaxis(picture, 2, 0), self.image)

    def __repr__(self) -> str:
        height, width = self.mask.shape
        return f"ChartEpitome: {self.fraction:.1%} of {height}x{width} pixels, plus a map of its blocks."

    def _repr_png_(self) -> bytes:
        return card(repr(self), self.image, self.reconstruct())


def chart_epitome(image: ArrayLike, *, psnr: float = 35.0) -> ChartEpitome:
    """Keep pieces of the picture, called charts, and a map of where each 8x8 block is copied from.

    Parameters
    ----------
    image : array
        The picture. The time is quadratic in its pixels: a few seconds for 352x288.
    psnr : float
        The quality that the rebuilt picture must reach, in dB.

    Returns
    -------
    ChartEpitome
        With `.mask`, `.fraction`, `.nbytes` and `.reconstruct()`.

    Notes
    -----
    Each block lists the patches that match it under a threshold. Charts grow by the match that removes the
    most error for the pixels that it adds. Each block is then mapped to its best place in them, to a
    quarter of a pixel. The threshold is bisected until the picture just reaches `psnr`.

    Simplified: a block lists only its 128 best matches, and all charts compete in one growth, in which
    overlap makes an extension cheaper than a new chart. Charts are padded to whole blocks as they grow.

    References
    ----------
    .. [1] S. Cherigui, C. Guillemot, D. Thoreau, P. Guillotel and P. Pérez, "Epitome-based image
           compression using translational sub-pel mapping", MMSP 2011.

    Examples
    --------
    >>> import epikit
    >>> stripes = np.tile([0.2, 0.2, 0.8, 0.8], (16, 8))  # eight equal blocks
    >>> epikit.baselines.chart_epitome(stripes, psnr=50).fraction
    0.125
    """
    pixels, goal = as_image(image, min_size=BLOCK), Goal.of(None, psnr or 0, None)
    if (values := pixels.size * BLOCK**2) > MAX_VALUES:
        raise ValueError(
            f"chart_epitome holds every patch, {values // 10**6} million values for this image; "
            f"the limit is {MAX_VALUES // 10**6} million. Crop it"
        )
    channels = _channels(pixels)
    matches = Matches.of(channels)

    @functools.cache
    def under(threshold: float) -> ChartEpitome:
        mask = _grow(matches, pixels.shape[:2], threshold)
        stored = pixels.copy()
        stored[~mask] = 0
        return ChartEpitome(stored, mask, _assign(channels, mask))

    def is_enough(threshold: float) -> bool:
        error = _channels(under(threshold).reconstruct()) - channels
        return goal.reaches(decibels(np.square(error).mean(dtype=np.float64)))

    # Most blocks end far inside the threshold, so it may be many times the mean squared error asked for.
    thresholds = [*np.geomspace(32, 1, 127) * 10 ** (-psnr / 10) * matches.blocks.shape[1], 0]
    return under(thresholds[bisect.bisect(thresholds, False, hi=127, key=is_enough)])


class Matches(NamedTuple):
    """Patches and blocks in rows; each block's nearest patches, and its squared distances to them."""

    patches: Array
    blocks: Array
    lists: Array
    gaps: Array

    @classmethod
    def of(cls, image: Array) -> "Matches":
        patches, blocks = extract(image, BLOCK), extract(image, BLOCK, BLOCK).astype(float)
        lists = nearest(blocks, patches, MATCHES)
        gaps = [np.square(patches[row] - block).sum(axis=1) for row, block in zip(lists, blocks)]
        return cls(patches, blocks, lists, np.array(gaps))


def _channels(image: Array) -> Array:
    return np.moveaxis(to_planes(image), 0, 2)


def _grow(matches: Matches, shape: tuple[int, ...], threshold: float) -> Array:
    """The mask of charts in which every block has a patch within this squared distance."""
    patches, blocks, lists, gaps = matches
    mask, missing = np.zeros(shape, bool), np.full([side - BLOCK + 1 for side in shape], BLOCK**2)
    # The error that each match removes, as a share of an unmatched block's, which counts as 2 thresholds.
    worth = (gaps <= threshold) * (1 - gaps / (2 * threshold + 1e-30))
    gains = np.bincount(lists.ravel(), worth.ravel(), len(patches)).reshape(missing.shape)
    unmatched, norms = np.arange(len(blocks)), np.square(blocks).sum(axis=1)
    while len(unmatched):
        corner = np.unravel_index(np.argmax(gains / np.where(missing, missing, np.inf)), missing.shape)
        added = [slice(at // BLOCK * BLOCK, math.ceil((at + BLOCK) / BLOCK) * BLOCK) for at in corner]
        mask[tuple(added)] = True
        rows, columns = (slice(max(int(span.start) - BLOCK + 1, 0), span.stop) for span in added)
        around = mask[rows.start : rows.stop + BLOCK - 1, columns.start : columns.stop + BLOCK - 1]
        counts = sliding_window_view(~around, (BLOCK, BLOCK)).sum(axis=(2, 3))
        ys, xs = np.nonzero((counts == 0) & (missing[rows, columns] > 0))
        missing[rows, columns] = counts
        # Every patch that this completes counts, whether or not it is on a block's list.
        new = patches[(ys + rows.start) * missing.shape[1] + xs + columns.start].astype(float)
        least = (np.square(new).sum(axis=1) - 2 * blocks[unmatched] @ new.T).min(axis=1)
        done = least + (1 - ROUNDING) * norms[unmatched] <= threshold
        np.subtract.at(gains.ravel(), lists[unmatched[done]].ravel(), worth[unmatched[done]].ravel())
        unmatched = unmatched[~done]
    return mask


def _assign(image: Array, mask: Array) -> Array:
    """Each block's best place in the charts, in quarter pixels."""
    corners = np.argwhere(sliding_window_view(mask, (BLOCK, BLOCK)).all(axis=(2, 3)))
    patches = sliding_window_view(image, (BLOCK, BLOCK), axis=(0, 1))[corners[:, 0], corners[:, 1]]
    blocks, source = extract(image, BLOCK, BLOCK), _padded(image, mask)
    tried = corners[nearest(blocks, patches.reshape(len(corners), -1), TRIED)]
    shifts = np.arange(1 - PHASES, PHASES)
    taps = _taps(shifts)

    def work(s: slice) -> Array:
        copies = _shifted(source, tried[s, :, None, None], taps[:, None, None], taps[:, None])
        copies = copies.reshape(len(copies), -1, blocks.shape[1])
        best = np.square(copies - blocks[s, None]).sum(axis=2).argmin(axis=1)
        place, down, across = np.unravel_index(best, (tried.shape[1], len(shifts), len(shifts)))
        return PHASES * tried[s][np.arange(len(best)), place] + shifts[np.column_stack([down, across])]

    return np.concatenate(in_threads(work, spans(len(blocks), 64)))


def _padded(image: Array, mask: Array) -> Array:
    """What interpolation sees: past a chart's edge, its nearest pixel repeats."""
    rows, columns = ndimage.distance_transform_edt(~mask, return_distances=False, return_indices=True)
    return np.pad(image[rows, columns], [(3, 3), (3, 3), (0, 0)], "edge")


def _taps(shifts: Array) -> Array:
    """For each shift, the matrix that interpolates a block's side from one 2 pixels longer at each end."""
    offsets = np.arange(-2, BLOCK + 2) - np.arange(BLOCK)[:, None]
    return cubic(offsets - shifts[:, None, None] / PHASES).astype(np.float32)


def _shifted(source: Array, corners: Array, down: Array, across: Array) -> Array:
    windows = sliding_window_view(source, (BLOCK + 4, BLOCK + 4), axis=(0, 1))
    return down @ windows[corners[..., 0] + 1, corners[..., 1] + 1] @ across.swapaxes(-1, -2)
