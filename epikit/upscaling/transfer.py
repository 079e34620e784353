"""The default up-scaler: detail moves from a rebuilt picture to other frames, by neighbor embedding.

The rebuilt picture is reduced again at every shift of the low grid. So there is an atom at each
full-resolution place, and a frame that has moved finds atoms that are aliased just as it is.
"""

import math
from fractions import Fraction

import numpy as np

from ..basics.color import to_planes
from ..basics.image import Array
from ..basics.parallel import even_spans, in_threads
from ..basics.patches import starts
from ..basics.resample import Grid, blur, cubic, hann
from ..factored.epitome import Epitome
from ..solvers.blending import Blend, blend, paint
from ..solvers.matching import PATCH, Atoms, Axis, Queries, bell, first_matches
from .trust import same_filter, same_scene, sharpness

STRIDE = 3
RIDGE = 0.2
WINDOW = bell(6, 1.3)  # in low pixels, around the patch's centre
MARGIN = 4  # low pixels by which a window may begin outside the picture


class Transfer:
    """What up-scaling needs of an epitome: CxHxW planes of the rebuilt picture, and of its low copy."""

    def __init__(self, planes: Array, low: Array, scale: Fraction) -> None:
        grid = Grid(planes.shape[1:], scale)
        self.detail, self.sharpness = planes - grid.enlarge(low, hann), sharpness(low)
        # Places are counted in q-ths of a pixel, so a low pixel is p of them and there are p phases.
        p, q = scale.numerator, scale.denominator
        grey, shifts = (
            planes.mean(axis=0, keepdims=True),
            [(y / q, x / q) for y in range(p) for x in range(p)],
        )
        phases = in_threads(lambda shift: _features(grid.reduce(grey, shift)), shifts)
        height, width = phases[0].shape
        down, across = (np.arange(q * side + MARGIN * p) for side in grid.shape)
        rows, columns = (down % p * p * height + down // p) * width, across % p * height * width + across // p
        cost = np.ones([side - PATCH + 1 for side in grid.shape], np.float32)
        self.atoms = Atoms(np.concatenate(phases), rows, columns, q, cost)

    def upscale(self, low: Array, grid: Grid, *, guard: bool) -> tuple[Array, float]:
        """Full-resolution planes for `low`, and how surely it shows the atoms' scene, from 0 to 1."""
        queries = _queries(low, grid)
        found = blend(queries, self.atoms, first_matches(queries, self.atoms), range(2), RIDGE)
        known = same_scene(queries, found)
        weight = known * same_filter(sharpness(low), self.sharpness) if guard else 1.0
        if weight == 0:
            return grid.enlarge(low, cubic), known
        planes = grid.project(self._paint(grid.enlarge(low, hann), queries, found), low)
        if weight < 1:
            planes += (1 - weight) * (grid.enlarge(low, cubic) - planes)
        return planes, known

    def _paint(self, base: Array, queries: Queries, found: Blend) -> Array:
        confidence = 1 / (found.errors + (1e-4 * found.energies.mean() + 1e-20))

        def work(rows: slice) -> None:
            base[:, rows] += paint(self.detail, queries, found, confidence, rows)

        in_threads(work, even_spans(base.shape[1], 144))
        return base


def transfer_of(epitome: Epitome) -> Transfer:
    """Made once for each epitome, and kept with it."""
    if "transfer" not in vars(epitome):
        planes = to_planes(epitome.reconstruct())
        vars(epitome)["transfer"] = Transfer(planes, to_planes(epitome.low), epitome.grid.scale)
    return vars(epitome)["transfer"]


def _features(low: Array) -> Array:
    """What patches are compared by: the fine part of the channels' mean, padded so that windows fit."""
    grey = low.mean(axis=0, keepdims=True)
    return np.pad((grey - blur(grey))[0], (MARGIN, 2 * PATCH), "edge")


def _queries(low: Array, grid: Grid) -> Queries:
    features, p, q = _features(low), grid.scale.numerator, grid.scale.denominator

    def axis(side: int, pitch: int) -> Axis:
        corners = starts(side, PATCH, max(STRIDE, min(math.floor(grid.scale), PATCH // 2)))
        windows = np.rint((corners + PATCH / 2) * q / p - len(WINDOW) / 2).astype(np.int64) + MARGIN
        return Axis(corners, windows * pitch, windows * p - corners * q)

    axes = axis(grid.shape[0], features.shape[1]), axis(grid.shape[1], 1)
    return Queries(features, np.ones_like(features), WINDOW, *axes)
