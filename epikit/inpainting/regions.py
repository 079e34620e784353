"""Where the work is: which holes are wide, and which parts of a picture the narrow gaps need."""

from collections.abc import Iterator

import numpy as np
from scipy import ndimage

from ..basics.image import Array

Box = tuple[slice, slice]

# A hole is wide where squares of this side fit into it, if together they cover more than this area.
WIDE_SIDE, WIDE_AREA = 11, 16 * 16
LEAST_KNOWN = 0.1  # known pixels that are scattered more thinly than this offer no texture to copy
MARGIN = 12  # pixels round a tile, so that it holds all patches that touch its middle


def box_around(mask: Array, margin: int) -> Box:
    """The smallest box that holds the mask's true pixels, widened by a margin."""
    rows, columns = (np.flatnonzero(mask.any(axis=axis)) for axis in (1, 0))
    return widened((slice(rows[0], rows[-1] + 1), slice(columns[0], columns[-1] + 1)), margin, mask.shape)


def widened(box: Box, margin: int, shape: tuple[int, ...]) -> Box:
    down, across = (slice(max(s.start - margin, 0), min(s.stop + margin, n)) for s, n in zip(box, shape))
    return down, across


def wide_holes(missing: Array) -> Array:
    """The pixels of the wide holes."""
    wide = np.zeros_like(missing)
    coarse = missing[::3, ::3]  # a quick look first, as most damage has no wide part
    if not ndimage.minimum_filter(coarse, WIDE_SIDE // 3).any():
        return wide
    box = box_around(missing, WIDE_SIDE)
    known = ~missing[box]
    if np.count_nonzero(known) < LEAST_KNOWN * np.count_nonzero(ndimage.maximum_filter(known, WIDE_SIDE)):
        return wide
    parts, _ = ndimage.label(ndimage.grey_opening(missing[box], WIDE_SIDE))
    cores = (np.bincount(parts.ravel()) > WIDE_AREA)[parts] & (parts > 0)
    wide[box] = ndimage.maximum_filter(cores, WIDE_SIDE + 2) & missing[box]  # with their rims and corners
    return wide


def each_hole(wide: Array) -> Iterator[tuple[Box, Array]]:
    """For each wide hole: a box with enough picture round it to copy from, and the hole's mask in there."""
    if not wide.any():
        return
    outer = box_around(wide, 0)
    parts, _ = ndimage.label(wide[outer], np.ones((3, 3)))
    for number, inner in enumerate(ndimage.find_objects(parts), 1):
        hole = parts[inner] == number
        down, across = (slice(a.start + b.start, a.start + b.stop) for a, b in zip(outer, inner))
        box = widened((down, across), 96 + int(np.count_nonzero(hole) ** 0.5 * 0.6), wide.shape)
        pads = [(a.start - b.start, b.stop - a.stop) for a, b in zip((down, across), box)]
        yield box, np.pad(hole, pads)


def tiles_around(gaps: Array) -> tuple[Array, Array, Array] | None:
    """Square tiles that cover the gaps, stacked into one tall picture; None if that would save little.

    The arrays give, for each pixel of the stack, its row and column in the picture, and whether it is in
    the middle of its tile and not in the margin.
    """
    if np.count_nonzero(gaps) > gaps.size / 16:
        return None
    y, x = np.divmod(np.flatnonzero(gaps), gaps.shape[1])
    choices = {side: np.unique(y // side << 32 | x // side) for side in (4, 16, 32, 64)}
    area, side = min((len(cells) * (side + 2 * MARGIN) ** 2, side) for side, cells in choices.items())
    if area > gaps.size / 2:
        return None
    steps, cells = np.arange(-MARGIN, side + MARGIN), choices[side]
    rows = side * (cells >> 32)[:, None, None] + steps[:, None]
    columns = side * (cells & 0xFFFFFFFF)[:, None, None] + steps
    inner = (steps >= 0) & (steps < side)
    middle = inner[:, None] & inner & (rows < gaps.shape[0]) & (columns < gaps.shape[1])
    mirrors = (np.pad(np.arange(n), (MARGIN, side + MARGIN), "symmetric") for n in gaps.shape)
    rows, columns = (mirror[at + MARGIN] for mirror, at in zip(mirrors, (rows, columns)))
    rows, columns, middle = (a.reshape(-1, len(steps)) for a in np.broadcast_arrays(rows, columns, middle))
    return rows, columns, middle
