"""What the example-based rivals share: pairs of features and detail, and the loop that paints with them.

Both double each side, as in the paper. Channels are treated one by one.
"""

import math
from collections.abc import Callable, Sequence
from fractions import Fraction
from typing import NamedTuple

import numpy as np
from numpy.lib.stride_tricks import sliding_window_view
from numpy.typing import ArrayLike

from ..basics.color import from_planes, to_planes
from ..basics.image import Array, as_image
from ..basics.patches import map_patches
from ..basics.resample import Grid, grid_above
from .simple import project_back

SCALE = 2
MIN_SIZE = 8

Predictor = Callable[[Array], Array]


class Features(NamedTuple):
    """`filters` turns an interpolated plane into HxWxC responses, which are cut into patches of `size`."""

    filters: Callable[[Array], Array]
    size: int

    def examples(self, planes: Sequence[Array], count: int) -> tuple[Array, Array]:
        """About `count` normalised patches of the planes' low copies, and the detail that each one lacks."""
        rng, area, features, details = np.random.default_rng(0), sum(p.size for p in planes), [], []
        for plane in planes:
            grid = Grid(plane.shape, Fraction(SCALE))
            coarse = grid.lift(grid.reduce(plane[None]))[0]
            responses, lacking = self._windows(self.filters(coarse)), self._windows(plane - coarse)
            # Patches are drawn in proportion to their energy, since plain ones teach nothing.
            energies = np.einsum("yxcij,yxcij->yx", responses, responses)
            keys = (energies / rng.exponential(size=energies.shape)).ravel()
            picks = np.argsort(-keys)[: math.ceil(count * plane.size / area)]
            places = np.unravel_index(picks, energies.shape)
            features.append(responses[places].reshape(len(picks), -1))
            details.append(lacking[places].reshape(len(picks), -1))
        units, gains = _normalised(np.vstack(features))
        return units, np.vstack(details) / np.where(gains, gains, np.inf)

    def upscale(self, low: ArrayLike, train: Callable[[Array], Predictor]) -> Array:
        """Interpolate, add the detail that `train(low plane)` predicts from features, and back-project."""
        pixels = as_image(low, "low", min_size=MIN_SIZE)
        grid, lows = grid_above(pixels.shape, Fraction(SCALE)), to_planes(pixels)
        planes = grid.lift(lows)
        for small, plane in zip(lows, planes):
            if np.ptp(small):
                plane += self._detail(self.filters(plane), train(small))
        return from_planes(project_back(grid, planes, lows), pixels)

    def _detail(self, responses: Array, predict: Predictor) -> Array:
        def paint(patches: Array, _: object) -> Array:
            units, gains = _normalised(patches)
            return np.asarray(predict(units) * gains, np.float32)

        return map_patches(paint, responses, self.size, SCALE, "upscale")[..., 0]

    def _windows(self, image: Array) -> Array:
        return sliding_window_view(np.atleast_3d(image), (self.size, self.size), axis=(0, 1))[
            ::SCALE, ::SCALE
        ]


def _normalised(rows: Array) -> tuple[Array, Array]:
    """Unit rows and their factors. Signs are made to agree, so that a patch also stands for its negative."""
    centre = (rows.shape[1] + math.isqrt(rows.shape[1])) // 2
    gains = np.copysign(np.linalg.norm(rows, axis=1, keepdims=True), rows[:, centre, None])
    return rows / np.where(gains, gains, np.inf), gains
