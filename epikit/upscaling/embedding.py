"""Neighbor embedding of a low frame among the patches of sharp pictures.

The pictures are reduced at every shift of the low grid. So there is an atom at each full-resolution place,
and a frame that has moved finds atoms that are aliased just as it is.
"""

import math
from collections.abc import Sequence
from dataclasses import replace

import numpy as np

from ..basics.color import grey_plane
from ..basics.image import Array
from ..basics.parallel import even_spans, in_threads
from ..basics.patches import starts
from ..basics.resample import Grid
from ..solvers.blending import paint, weigh
from ..solvers.matching import Atoms, Axis, Queries, bands, bell, match
from .motion import nodes
from .options import Options

WINDOW = bell(4, 1.0)  # in low pixels, around the patch's centre
MARGIN = 4  # low pixels by which a window may begin outside the picture
CALM = 0.05  # a patch with less than this share of the mean energy has too little to gain from a search
MATCHES_HELD = 6_000_000  # a picture that has more is solved in bands, to bound the memory


def embed(
    target: Array, grid: Grid, details: Sequence[Array], flows: Sequence[Array], options: Options
) -> tuple[Array, Array, Array]:
    """The detail that reduces to `target`, painted patch by patch from `details`.

    Each patch's search begins where the `flows` point. Also returns two maps on the low grid: the share
    of a patch's energy that its nearest atom misses, and the index of the picture that it lies in.
    """
    size = min(options.patch_size, *grid.shape, *(side for d in details for side in d.shape[1:]))
    # The pictures lie one under another, each beginning on the low grid.
    heights = [-(-d.shape[1] // grid.scale.numerator) * grid.scale.numerator for d in details]
    tops = np.cumsum([0, *heights])
    sheet = np.zeros((len(details[0]), tops[-1], max(d.shape[2] for d in details)), np.float32)
    for top, detail in zip(tops, details):
        sheet[:, top : top + detail.shape[1], : detail.shape[2]] = detail

    queries, atoms = _queries(target, grid, size, min(options.stride, size)), _atoms(sheet, grid, size)
    calm = CALM * float(WINDOW.sum() * np.square(target).mean())
    shape = len(queries.down.starts), len(queries.across.starts)
    painted = np.empty((len(sheet), *grid.shape), np.float32)
    misfit, origins = np.empty(shape, np.float32), np.empty(shape, np.int64)

    def solve(rows: slice) -> None:
        near = queries.over(rows)
        some = queries._replace(down=Axis(*(values[near] for values in queries.down)))
        matches = _seeds(some, atoms, nodes(grid), flows, tops, options.max_neighbors)
        matches, distances = match(some, atoms, matches, range(options.rounds), calm=calm)
        found = weigh(some, atoms, matches, distances, options.ridge)
        confidence = 1 / np.sqrt(found.errors + np.float32(1e-4 * found.energies.mean() + 1e-20))
        strips = even_spans(rows.stop - rows.start, 144, rows.start)
        in_threads(lambda s: np.copyto(painted[:, s], paint(sheet, some, found, confidence, s)), strips)
        misfit[near] = distances[..., 0] / (found.energies + np.float32(1e-20))
        origins[near] = np.searchsorted(tops, (matches[..., 0] >> 32) + size // 2, "right") - 1

    held = max(MATCHES_HELD // (options.max_neighbors * shape[1]), 8)
    for rows in even_spans(grid.shape[0], held * options.stride):
        solve(rows)
    centres = [(np.arange(side) + 0.5) * float(grid.scale) - size / 2 for side in grid.low_shape]
    nearest = np.ix_(
        *(
            np.rint(np.interp(at, axis.starts, np.arange(len(axis.starts)))).astype(int)
            for at, axis in zip(centres, (queries.down, queries.across))
        )
    )
    return painted, misfit[nearest][None], origins[nearest][None]


def _padded(low: Array) -> Array:
    return np.pad(low[0], (MARGIN, 2 * MARGIN + len(WINDOW)), "edge")


def _atoms(sheet: Array, grid: Grid, size: int) -> Atoms:
    # Places are counted in q-ths of a pixel, so a low pixel is p of them and there are p phases.
    grid, grey = replace(grid, shape=sheet.shape[1:]), grey_plane(sheet)
    p, q = grid.scale.numerator, grid.scale.denominator
    shifts = [(y / q, x / q) for y in range(p) for x in range(p)]
    phases = in_threads(lambda shift: _padded(grid.reduce(grey, shift)), shifts)
    height, width = phases[0].shape
    down, across = (np.arange(q * side + 2 * MARGIN * p) for side in grid.shape)
    rows, columns = (down % p * p * height + down // p) * width, across % p * height * width + across // p
    cost = np.ones([side - size + 1 for side in grid.shape], np.float32)
    return Atoms(np.concatenate(phases), rows, columns, q, cost)


def _queries(target: Array, grid: Grid, size: int, stride: int) -> Queries:
    features, p, q = _padded(target), grid.scale.numerator, grid.scale.denominator

    def axis(side: int, pitch: int) -> Axis:
        corners = starts(side, size, stride)
        windows = np.rint((corners + size / 2) * q / p - len(WINDOW) / 2).astype(np.int64) + MARGIN
        return Axis(corners, windows * pitch, windows * p - corners * q)

    axes = axis(grid.shape[0], features.shape[1]), axis(grid.shape[1], 1)
    return Queries(features, np.ones_like(features), WINDOW, *axes, size)


def _seeds(
    queries: Queries, atoms: Atoms, coarse: Grid, flows: Sequence[Array], tops: Array, count: int
) -> Array:
    """For each query, `count` places around where the flows point, shared among the pictures."""
    spacing, side = float(coarse.scale), math.isqrt(count) + 2
    corners = np.ix_(queries.down.starts, queries.across.starts)
    under = [((corner + queries.patch_size // 2) / spacing).astype(int) for corner in corners]
    moves = np.array([np.rint(spacing * flow[:, *under]) for flow in flows], np.int64)
    moves[:, 0] += tops[:-1, None, None]
    around = np.indices((side, side)).reshape(2, -1) - side // 2
    ranks, pictures = np.divmod(np.arange(count), len(flows))
    around = around[:, np.argsort(np.hypot(*around), kind="stable")[ranks]]
    centres = [np.moveaxis(moves[:, k] + corners[k], 0, 2) for k in range(2)]
    seeds = np.empty((*moves.shape[2:], count), np.int64)

    def work(rows: slice) -> None:
        y, x = (
            (centre[rows].take(pictures, axis=2) + offsets).clip(0, side - 1)
            for centre, offsets, side in zip(centres, around, atoms.cost.shape)
        )
        np.bitwise_or(y << 32, x, out=seeds[rows])

    in_threads(work, bands(len(seeds)))
    return seeds
