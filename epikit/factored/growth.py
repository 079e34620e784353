"""The default construction: step by step, store the cells where the present reconstruction is worst.

The first steps watch a sketch, which gets one round of rebuilding for each of them. Growth ends only on the
word of `rebuild`, so a goal holds for what the saved file decodes to.
"""

import dataclasses
import itertools
import math
from collections.abc import Callable

import numpy as np

from ..basics.color import from_planes, has_alpha, pixel_range, to_planes
from ..basics.image import Array, as_count
from ..basics.metrics import decibels
from ..basics.parallel import in_threads, progress, spans
from ..basics.resample import Grid
from .rebuild import Estimate, Options, rebuild
from .stopping import EXACT, Goal, Growth
from .twins import Twins, propose

CELL = 2  # smaller cells follow an edge more closely, but their places cost more bytes
BLOCK = 4  # the side of the squares that a tolerance is measured on; cells divide it
STEPS = 6  # over which cells are spread, so that each step sees what the last one mended
SKETCH_STRIDE = 0.75  # as a share of the patch: half the cost of a rebuild's round, for 0.1 dB
SKETCH_STEPS = 2  # of conjugate gradients; more do not lead to better cells
CROWDED = 0.4  # a cell beside a worse one counts this much, since that one may mend it
SPILL = 3.0  # extra worth of a cell's mean error, which the low image passes on to the pixels around it
KNOCK_ON = 1.8  # storing a cell removes about this many times its own error
HEADROOM = 0.5  # dB short of a PSNR that the sketch aims at, since `rebuild` does better than it
OVERSHOOT = 0.01  # dB past a PSNR that a late step aims at, times the square of its lateness
TIGHTEN = 0.93  # a late step moves every error a little, so each aims this much lower to end the chase
PATIENCE = 30  # late steps, after which every cell is taken
STRIP = 144  # rows that a thread takes at a time


def as_cell_size(size: int) -> int:
    if BLOCK % as_count(size, "cell_size"):
        raise ValueError(f"cell_size must be 1, 2 or 4, not {size}")
    return int(size)


def grow(
    image: Array, low: Array, grid: Grid, goal: Goal, options: Options, cell: int
) -> tuple[Growth, Array]:
    """The cells of `image` to store beside its `low` copy, and the planes that they rebuild."""
    cells = Cells(image, low, goal, cell)
    stride = max(options.stride, int(SKETCH_STRIDE * options.patch_size))
    sketch = Estimate(grid, low, dataclasses.replace(options, stride=stride), SKETCH_STEPS)
    twins, psnrs = propose(to_planes(low), grid).proven(cells.planes, sketch.planes), []
    for step in progress(range(STEPS), "factorize"):
        if cells.full():
            break
        known = twins.spread(cells.mask(), cells.planes)
        if step:
            sketch.learn(*known)
            sketch.refine()
        if cells.judge(sketch.planes, *known):
            break
        psnrs.append(cells.psnr)
        cells.credit(twins)
        cells.store(steps_left=STEPS - step, lateness=0)
    del sketch
    for lateness in progress(itertools.count(1), "factorize"):
        known = twins.spread(cells.mask(), cells.planes)
        rebuilt = rebuild(grid, low, *known, options)
        reason = cells.judge(lambda rows, planes=rebuilt: planes[:, rows], *known)  # type: ignore[misc]
        psnrs.append(cells.psnr)
        if reason or cells.full():
            break
        cells.store(steps_left=1, lateness=lateness)
    corners = cell * np.column_stack(np.unravel_index(np.concatenate(cells.steps), cells.areas.shape))
    counts = list(itertools.accumulate(map(len, cells.steps)))
    return Growth(corners, counts, psnrs, reason or "fraction", cell, twins.used(cells.mask())), rebuilt


class Cells:
    """A picture's cells: which were stored at each step, and the `errors` and `worth` of the others."""

    def __init__(self, image: Array, low: Array, goal: Goal, size: int) -> None:
        self.image, self.planes, self.low, self.goal, self.size = image, to_planes(image), low, goal, size
        self.limits, self.areas = pixel_range(low), _sums(np.ones(image.shape[:2], np.float32), size)
        self.negligible = np.float32(EXACT * max(self.planes.max(), -self.planes.min())) ** 2 * self.areas
        self.stored, self.steps = np.zeros(self.areas.shape, bool), [np.empty(0, np.int64)]
        self.room = goal.room(self.planes[0].size)
        self.unlimited = self.room == self.planes[0].size

    def mask(self) -> Array:
        height, width = self.image.shape[:2]
        return np.ascontiguousarray(self.stored.repeat(self.size, 1).repeat(self.size, 0)[:height, :width])

    def full(self) -> bool:
        return self.room < self.size**2 and not self.unlimited

    def judge(self, estimate: Callable[[slice], Array], known: Array, values: Array) -> str:
        """Measure an estimate, given by rows, in which `values` are `known`. Name the goal that it meets."""

        def work(rows: slice) -> tuple[Array, Array]:
            planes = np.where(known[rows], values[:, rows], estimate(rows))
            seen = gaps = planes.clip(*self.limits) - self.planes[:, rows]
            if has_alpha(self.image):  # `psnr` counts a faint pixel's colour in full, though the eye does not
                gaps = np.moveaxis(from_planes(planes, self.low) - self.image[rows], 2, 0)
                seen = seen if self.goal.psnr is None and self.goal.tolerance is None else gaps
            errors = _squares(gaps, self.size)
            spill = np.square(_sums(seen, self.size)).mean(axis=0) * np.float32(SPILL / self.size**2)
            return errors, spill + (errors if seen is gaps else _squares(seen, self.size))

        strips = in_threads(work, spans(len(known), STRIP))
        self.errors, self.worth = (np.concatenate(parts) * ~self.stored for parts in zip(*strips))
        self.psnr = decibels(self.errors.sum(dtype=np.float64) / known.size)
        if self.goal.reaches(self.psnr):
            return "psnr"
        if self.goal.tolerance is not None and not self._failing(self.goal.tolerance**2).any():
            return "tolerance"
        return "exact" if (self.errors <= self.negligible).all() else ""

    def credit(self, twins: Twins) -> None:
        """Count the error and worth of a copy for its original, since storing that mends both."""
        if len(twins.copies):
            width, across = self.image.shape[1], self.areas.shape[1]
            copies, originals = (at // width // self.size * across + at % width // self.size for at in twins)
            share, size = ~self.stored.ravel()[originals] / self.areas.ravel()[copies], self.areas.size
            for amounts in self.errors.ravel(), self.worth.ravel():
                owed = share * amounts[copies]
                amounts += np.bincount(originals, owed, size) - np.bincount(copies, owed, size)

    def store(self, steps_left: int, lateness: int) -> None:
        """Store the cells of most worth, as many as go this step's share of the way to the nearest goal."""
        goal, errors = self.goal, self.errors
        score = np.where(self.worth < _largest_around(self.worth), np.float32(CROWDED), 1) * self.worth
        open_ = (self.worth > self.negligible) | (errors > self.negligible) * (lateness > 0)
        if lateness > PATIENCE:
            open_ = ~self.stored
        elif goal.tolerance is not None:
            open_ &= self._failing(goal.tolerance**2 * TIGHTEN**lateness)
        count = int(np.count_nonzero(open_))
        if goal.tolerance is not None:
            count = math.ceil(count / steps_left)
        if goal.fraction is not None:
            count = min(count, math.ceil(self.room / self.size**2 / steps_left))
        worst = _largest(np.where(open_, score, -1).ravel(), count)
        if goal.psnr is not None and lateness <= PATIENCE:
            aim = goal.psnr + (OVERSHOOT * lateness**2 if lateness else -HEADROOM)
            needed = errors.sum() * (1 - 10 ** (-(aim - self.psnr) / steps_left / 10)) / KNOCK_ON
            worst = worst[: np.searchsorted(np.cumsum(errors.flat[worst], dtype=float), needed) + 1]
        worst = np.sort(worst[np.cumsum(self.areas.flat[worst], dtype=int) <= self.room])
        self.stored.flat[worst], self.room = True, self.room - int(self.areas.flat[worst].sum(dtype=int))
        self.steps.append(worst)

    def _failing(self, limit: float) -> Array:
        """The cells with a mean squared error over `limit`, in blocks whose own is over it too."""
        excess, n = self.errors - limit * self.areas, BLOCK // self.size
        blocks = (_sums(excess, n) > 0).repeat(n, 0).repeat(n, 1)
        return (excess > 0) & blocks[: excess.shape[0], : excess.shape[1]]


def _sums(planes: Array, size: int) -> Array:
    """Sums over the squares of size x size that tile the last two axes. The last ones may be cut short."""
    rows = planes[..., ::size, :].copy()
    for y in range(1, size):
        rows[..., : (planes.shape[-2] - y - 1) // size + 1, :] += planes[..., y::size, :]
    sums = rows[..., ::size].copy()
    for x in range(1, size):
        sums[..., : (planes.shape[-1] - x - 1) // size + 1] += rows[..., x::size]
    return sums


def _squares(gaps: Array, size: int) -> Array:
    """The squared error of each cell: summed over its pixels, averaged over channels."""
    return _sums(np.square(gaps).mean(axis=0), size)


def _largest_around(values: Array) -> Array:
    """A 3x3 maximum filter, ten times as fast as SciPy's general one."""
    wide = np.pad(values, 1)
    rows = np.maximum(np.maximum(wide[:-2], wide[1:-1]), wide[2:])
    return np.maximum(np.maximum(rows[:, :-2], rows[:, 1:-1]), rows[:, 2:])


def _largest(scores: Array, count: int) -> Array:
    """Where the `count` largest scores are, largest first. Ties go to the first."""
    places = np.flatnonzero(scores >= np.partition(scores, -count)[-count]) if count else np.empty(0, int)
    return places[np.argsort(-scores[places], kind="stable")[:count]]
