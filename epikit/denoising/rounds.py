"""One round of the grouped ridge, over a whole picture or a window of frames. Notebook 10 teaches it.

This is neighbor embedding again. On a pilot estimate, learn how a group's patches rebuild each other; apply
those weights to the noisy patches; average. Each round's result is the next one's pilot, with less and less
of the noise put back, as in NL-Ridge and LIChI (Herbreteau and Kervrann).
"""

import itertools
from collections.abc import Iterator
from typing import NamedTuple

import numba
import numpy as np

from ..basics.image import Array
from ..basics.parallel import even_spans, in_threads, spans
from ..solvers.groups import Patch, Votes, average, candidates, filter_groups, group

TILE = 240  # roughly the pixels along each side of a thread's piece of work
TRAVEL = 40  # pixels by which a patch may be followed out of its tile


class Round(NamedTuple):
    """The settings of one round. Variances are in units of the picture's noise."""

    patch_size: int
    group_size: int
    stride: int  # pixels between the patches that gather a group
    window: int  # places searched along each axis
    ridge: float  # the variance of the noise that the regression allows for
    gain: float  # above 1, more is removed than the regression finds
    keep: float  # the share of what the last round removed that is put back first
    guide: float  # the share of that which grouping sees, since the pilot lacks faint detail
    pull: float  # the price of a patch that lies 32 pixels away
    planes: int = 1  # filtered as one
    depth: int = 1  # frames in a patch
    reach: int = 0  # frames searched before and after
    grain: float = 0  # the share of what is put back that the regression's pilot has too
    recall: float = 0  # the share of what all rounds so far removed that is put back, beside `keep`

    def fitted(self, shape: tuple[int, ...]) -> "Round":
        """With patches and groups no larger than frames x height x width has room for."""
        side = min(self.patch_size, max(2, min(shape[1:]) // 2))
        depth = min(self.depth, (shape[0] + 1) // 2)
        room = candidates(shape, Patch(side, depth), self.window, self.reach) // 2
        size = min(self.group_size, room)
        return self._replace(patch_size=side, depth=depth, group_size=size, stride=min(self.stride, side))


def run_round(noisy: Array, pilot: Array, settings: Round, number: int = 0) -> Array:
    """A better estimate than `pilot` of `noisy`. Both are float32, planes x frames x height x width.

    Groups are found in the first plane. The round's `number` moves the grid, so that each has other groups.
    """
    (height, width), patch = noisy.shape[2:], Patch(settings.patch_size, settings.depth)
    margin = settings.window // 2 + (TRAVEL if settings.reach else 0)
    grids = list(_grids(noisy.shape[1:], patch, settings.stride, number))

    def work(tile: tuple[slice, ...]) -> tuple[tuple[slice, slice], Votes]:
        down, across = (
            _around(corners, length, margin, patch.side, settings.window)
            for corners, length in zip(tile, (height, width))
        )
        x, y = pilot[..., down, across], noisy[..., down, across]
        rows = (time * x.shape[2] + _within(tops, tile[0]) - down.start for time, tops, _ in grids)
        columns = (_within(lefts, tile[1]) - across.start for _, _, lefts in grids)
        references = [np.add.outer(row * x.shape[3], column).ravel() for row, column in zip(rows, columns)]
        guide = x[0] + np.float32(settings.guide) * (y[0] - x[0])
        if settings.grain:
            x = x + np.float32(settings.grain) * (y - x)
        search = settings.group_size, settings.window, settings.reach, settings.pull / 32**2
        groups = group(guide, np.concatenate(references), patch, *search)
        votes = [
            filter_groups(x[planes], y[planes], groups, patch, settings.ridge, settings.gain)
            for planes in spans(len(y), settings.planes)
        ]
        if len(votes) == 1:
            return (down, across), votes[0]
        weights = [np.broadcast_to(each.weights, each.noise.shape) for each in votes]
        return (down, across), Votes(np.concatenate([each.noise for each in votes]), np.concatenate(weights))

    tiles = list(itertools.product(*(even_spans(n - patch.side + 1, TILE) for n in (height, width))))
    turns = spans(len(tiles), 4 * numba.get_num_threads())  # so that few tiles' votes are held at once
    return average(noisy, (part for some in turns for part in in_threads(work, tiles[some])))


def _grids(
    shape: tuple[int, ...], patch: Patch, stride: int, number: int
) -> Iterator[tuple[int, Array, Array]]:
    """Each frame, with the tops and lefts of the patches that begin in it and gather a group.

    Rows of deep patches take turns to begin. If all began together, a still scene would pulse.
    """
    (height, width), last = shape[1:], shape[0] - patch.depth
    for time in range(last + 1):
        tops = _grid(height, patch.side, stride, 2 * number + number // 3 + 2 * time * (patch.depth == 1))
        turn = slice(None) if time in (0, last) else slice(time % patch.depth, None, patch.depth)
        yield time, tops[turn], _grid(width, patch.side, stride, 7 * number // 2 + 3 * time)


def _grid(length: int, side: int, stride: int, shift: int) -> Array:
    """Where patches begin along one axis. They cover every pixel."""
    return np.unique(
        np.arange(shift % stride - stride, length - side + stride, stride).clip(0, length - side)
    )


def _within(places: Array, part: slice) -> Array:
    return places[(part.start <= places) & (places < part.stop)]


def _around(corners: slice, length: int, margin: int, side: int, window: int) -> slice:
    """The pixels that patches with these corners are compared with. At a border, windows move inwards."""
    span = window + side - 1
    return slice(
        max(0, min(corners.start - margin, length - span)), max(corners.stop + margin + side - 1, span)
    )
