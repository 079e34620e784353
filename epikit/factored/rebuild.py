"""The default reconstruction: stored detail spreads to similar patches. Notebook 08 teaches this module.

A round has four steps: `match` every patch of the estimate with its near neighbours, `weigh` them, `paint`
the patch from them, and `make_consistent` the result. Nothing here is part of the file format.

Every processor must get the same bits, or a tolerance that was checked on one would fail on another. So the
kernels are `exact`, and the array code keeps to + - * / and the square root, with no matrix product.
"""

import functools
from dataclasses import dataclass
from numbers import Real
from typing import Any

import numpy as np

from ..basics.image import Array, as_count
from ..basics.parallel import in_threads, progress
from ..basics.patches import counts, starts
from ..basics.resample import Grid, blur, hann
from ..solvers.blending import Blend, paint, weigh
from ..solvers.hashing import suggest
from ..solvers.matching import MAX_MATCHES, PATCH, Atoms, Axis, Queries, bell, first_matches, match
from .consistency import Band, Known, Low, bands, make_consistent

REPAINTS = 3  # with one set of weights, since painting costs far less than matching
COLOR_REPAINTS = 2  # in colour it costs about as much
GRADIENT_STEPS = 4  # in each correction; few are enough, since the next one goes on from there
EMPHASIS = 2.5  # of a stored pixel in a fit
DISCOUNT = 0.7  # of the distance to a wholly stored patch, which is a better teacher than a guessed one
FLOOR = 0.01  # of a distance, as a share of the energy; or two unstored repeats would only copy each other
WINDOW = 0.35  # the sigma of the weights in a fit, as a share of the patch's side
CALM = 0.65  # the squared doubt of a flat place; that of an average place is 1
TEACHING = 0.95  # the cost under which a patch has enough stored pixels to be worth finding from afar
GUESSES = 4  # random places that a patch tries in a round; hashing does most of their work
LIMITS = {"patch_size": (2, 32), "max_neighbors": (1, MAX_MATCHES), "stride": (1, 32), "rounds": (0, 100)}


@dataclass(frozen=True)
class Options:
    """What a user may vary. `factorize` describes them."""

    patch_size: int = PATCH
    max_neighbors: int = 12
    ridge: float = 0.6
    stride: int = PATCH // 2
    rounds: int = 4

    @classmethod
    def of(cls, **given: Any) -> "Options":
        """Checked options, with today's defaults for the rest."""
        for name, (least, most) in LIMITS.items():
            if as_count(given.get(name, least), name, least) > most:
                raise ValueError(f"{name} is {given[name]}; the limit is {most}")
        counts = {name: int(value) for name, value in given.items() if name != "ridge"}
        ridge, size = given.get("ridge", cls.ridge), counts.get("patch_size", cls.patch_size)
        if not (isinstance(ridge, Real) and 0 <= float(ridge) <= 1000):
            raise ValueError(f"ridge must be a number from 0 to 1000, not {ridge!r}")
        if counts.setdefault("stride", size // 2) > size:
            raise ValueError(f"stride={counts['stride']} would leave gaps between patches of {size} pixels")
        return cls(ridge=float(ridge), **counts)


def given(**options: Any) -> dict[str, Any]:
    """The options that a user set."""
    return {name: value for name, value in options.items() if value is not None}


def rebuild(grid: Grid, low: Array, mask: Array, stored: Array, options: Options) -> Array:
    """CxHxW planes of the picture that has this `low` image, and the planes `stored` under `mask`."""
    estimate = Estimate(grid, low, options, GRADIENT_STEPS)
    estimate.learn(mask, stored)
    for _ in progress(range(options.rounds), "reconstruct"):
        estimate.refine()
    return estimate.planes()


class Estimate:
    """A picture in the making, as a smooth `base` plus `detail`. Each correction takes `steps`."""

    def __init__(self, grid: Grid, low: Array, options: Options, steps: int) -> None:
        self.bands, self.low, self.options = bands(grid), Low.of(low), options
        self.steps, self.sweeps = steps, 0
        self.base = grid.enlarge(self.low.planes, hann)
        self.detail = grid.enlarge(self.low.planes) - self.base
        self.spare = np.empty_like(self.detail)  # new memory would cost as much as painting it
        (height, width), size = grid.shape, options.patch_size
        guide, emphasis = np.empty(grid.shape, np.float32), np.empty(grid.shape, np.float32)
        tops, lefts = starts(height, size, options.stride), starts(width, size, options.stride)
        axes = Axis(tops, tops * width, 0 * tops), Axis(lefts, lefts, 0 * lefts)
        self.queries = Queries(guide, emphasis, bell(size, WINDOW * size), *axes, size)
        cost = np.empty((height - size + 1, width - size + 1), np.float32)
        self.atoms = Atoms(guide, np.arange(height) * width, np.arange(width), 1, cost)
        self.matches = first_matches(self.queries, self.atoms, options.max_neighbors)

    def planes(self, rows: slice = slice(None)) -> Array:
        return self.base[:, rows] + self.detail[:, rows]

    def learn(self, mask: Array, stored: Array) -> None:
        """From now on, the planes `stored` are known where `mask` is set."""
        size = self.options.patch_size

        def work(band: Band) -> Known:
            self.queries.emphasis[band.core] = 1 + np.float32(EMPHASIS - 1) * mask[band.core]
            if len(under := mask[band.core.start : band.core.stop + size - 1]) >= size:
                self.atoms.cost[band.core] = 1 - np.float32(DISCOUNT / size**2) * counts(under, size)
            return Known.of(band, self.low, mask, stored, _doubt(self.detail[:, band.rows]))

        self.known = in_threads(work, self.bands)
        self._update(None, self.steps // 2)  # roughly, since it is about to be painted over

    def refine(self) -> None:
        """One round."""

        def look_up(band: Band) -> None:
            if len(costs := self.atoms.cost[band.core]):
                suggest(self.queries, costs < TEACHING, self.matches, band.core, self.sweeps)

        in_threads(look_up, self.bands)
        problem, sweep = (self.queries, self.atoms), range(self.sweeps, self.sweeps + 1)
        matches, distances = match(*problem, self.matches, sweep, guesses=GUESSES, floor=FLOOR, skip_own=True)
        found = weigh(*problem, matches, distances, self.options.ridge)
        self.matches, self.sweeps = matches, sweep.stop
        for _ in range(REPAINTS if len(self.base) == 1 else COLOR_REPAINTS):
            self._update(found, self.steps)

    def _update(self, found: Blend | None, steps: int) -> None:
        """Repaint the detail with `found`, if given, and make the result agree with what is known."""
        detail, equal = self.spare, np.ones(self.matches.shape[:2], np.float32)

        def work(known: Known) -> None:
            rows, core = known.band.rows, known.band.core
            guess = paint(self.detail, self.queries, found, equal, rows) if found else self.detail[:, rows]
            planes = make_consistent(self.base[:, rows] + guess, known, steps)
            np.subtract(planes, self.base[:, core], out=detail[:, core])
            self.queries.features[core] = _grey(detail[:, core])

        in_threads(work, self.known)
        self.detail, self.spare = detail, self.detail


def _grey(planes: Array) -> Array:
    return planes[0] if len(planes) == 1 else functools.reduce(np.add, planes) / np.float32(len(planes))


def _doubt(detail: Array) -> Array:
    """How wrong each pixel is likely to be: errors are larger where there is more detail."""
    energy = blur(_grey(np.square(detail))[None])[0]
    return np.sqrt(energy * ((1 - CALM) / (energy.mean() + np.float32(1e-30))) + np.float32(CALM))
