"""Super-resolution with no reference: the picture is its own epitome.

An edge looks the same when it is a little smaller. So the picture, reduced by a small step, teaches how to
enlarge it by that step, and the best examples lie almost in place (Freedman and Fattal 2011).
"""

import itertools
from collections.abc import Sequence
from dataclasses import replace
from fractions import Fraction

import numpy as np

from ..basics.image import Array
from ..basics.resample import Grid, gaussian, triangle
from .aliasing import symptoms
from .embedding import embed
from .frame import Degradation, Frame, detail_of
from .motion import nodes
from .options import Options

SMALL, LARGE = Fraction(4, 3), Fraction(3, 2)
# Different steps make different errors, so their mean is better than any one.
LADDERS = (SMALL, LARGE), (LARGE, SMALL), (Fraction(5, 4), SMALL, Fraction(6, 5)), (Fraction(2),)
CAUTION = 5.0  # with poor matches, after a quick search or in a soft picture, whose smaller copy is sharper
SOFT = 0.15, 0.24  # the power on the rim of the spectrum of a soft picture, and of a sharp one


def own_detail(frame: Frame, options: Options, thorough: bool) -> Array:
    """The detail that a frame's self-similarity suggests: less of it if the frame is aliased or noisy.

    It is sought more thoroughly if there is no other guess.
    """
    if not frame.cleanness or not options.max_neighbors:
        return np.zeros_like(frame.base)
    grid = Grid(frame.grid.shape, frame.grid.scale)
    low = frame.low if grid == frame.grid else grid.reduce(frame.project(np.zeros_like(frame.base)))
    ladders = LADDERS[: 2 * options.rounds if thorough else 1]
    caution = float(np.interp(symptoms(low)[1], SOFT, (CAUTION, 0 if thorough else CAUTION)))
    if thorough:
        options = replace(options, stride=-(-options.stride // 2), rounds=options.rounds + 1)
    planes = sum(_climb(low, grid, steps, caution, options) for steps in ladders) / len(ladders)
    return np.float32(frame.cleanness) * (planes - frame.base)


def _climb(low: Array, grid: Grid, steps: Sequence[Fraction], caution: float, options: Options) -> Array:
    """Enlarge step by step, each time made to agree with `low`, until the scale is reached or passed."""
    planes, reached, ladder = low, Fraction(1), itertools.cycle(steps)
    while reached < grid.scale:
        enough = [step for step in (*steps, SMALL, LARGE) if reached * step >= grid.scale]
        reached *= (step := min(enough) if enough else next(ladder))
        planes = _fit(
            _enlarge(planes, step, caution, options), [int(side * reached) for side in low.shape[1:]]
        )
        planes = Grid(planes.shape[1:], reached).project(planes, low)
    if reached > grid.scale:
        planes = Grid(planes.shape[1:], reached / grid.scale).reduce(planes)
    return _fit(planes, grid.shape)


def _enlarge(planes: Array, step: Fraction, caution: float, options: Options) -> Array:
    """lift + (embedding - lift) / (1 + caution misfit),  where the lift adds no detail."""
    grid = Grid(tuple(int(side * step) for side in planes.shape[1:]), step)
    frame = Frame(planes, Degradation(grid))
    in_place = (np.indices(nodes(grid).low_shape, np.float32) + 0.5) * np.float32(1 / step - 1)
    detail, misfit, _ = embed(frame.target, grid, [detail_of(planes, grid)], [in_place], options)
    plain, kept = grid.lift(planes), 1 / (1 + np.float32(caution) * gaussian(misfit, 1).clip(0, 1))
    return plain + grid.enlarge(kept, triangle) * (frame.base + detail - plain)


def _fit(planes: Array, shape: Sequence[int]) -> Array:
    """Rounding may leave planes a pixel or two off their size."""
    planes = planes[:, : shape[0], : shape[1]]
    return np.pad(planes, [(0, 0), *((0, want - has) for want, has in zip(shape, planes.shape[1:]))], "edge")
