"""What users give as a reference, checked and brought to the frames' grid and channels."""

from collections.abc import Iterator, Mapping
from fractions import Fraction
from typing import TypeAlias

import numpy as np
from numpy.typing import ArrayLike

from ..basics.color import from_planes, has_alpha, luma, split_alpha, to_planes
from ..basics.image import Array, as_count, as_image, check_size
from ..basics.resample import Grid, as_scale, grid_above, resize
from ..factored.epitome import Epitome
from ..solvers.matching import PATCH

Reference: TypeAlias = Epitome | ArrayLike


def grid_for(low: Array, reference: Reference | None, scale: float | None) -> Grid:
    """The grid of the result: the reference's own if `low` could be its reduction, even at an odd size."""
    ratio = None if scale is None else as_scale(scale)
    if isinstance(reference, Epitome):
        if ratio not in (None, reference.grid.scale):
            raise ValueError(f"scale={scale}, but the epitome was made with scale={reference.scale:g}")
        own = reference.grid
    elif reference is not None:
        shape = as_image(reference, "the reference").shape[:2]
        own = Grid(shape, ratio or _scale_between(low.shape[:2], shape))
    else:
        own = grid_above(low.shape, ratio or Fraction(2))
    grid = own if own.low_shape == low.shape[:2] else grid_above(low.shape, own.scale)
    check_size(grid.shape[0], grid.shape[1], "the up-scaled frame", PATCH)
    return grid


def _scale_between(low: tuple[int, ...], sharp: tuple[int, ...]) -> Fraction:
    for denominator in range(1, 5):
        scale = Fraction(round(denominator * max(sharp) / max(low)), denominator)
        if scale > 1 and all(abs(a / scale - b) < 2 for a, b in zip(sharp, low)):
            return as_scale(scale)
    raise ValueError(
        f"the reference is {sharp[0]}x{sharp[1]} pixels and the frame {low[0]}x{low[1]}, which does not say "
        "how much to enlarge; pass scale=, as in scale=2"
    )


def picture_of(reference: Reference, low: Array, name: str = "the reference") -> Array:
    """The sharp picture, with the channels of `low`."""
    channels = np.atleast_3d(low).shape[2]
    if isinstance(reference, Epitome):
        if np.atleast_3d(reference.low).shape[2] != channels:
            raise ValueError(
                f"the frame has shape {low.shape} but the epitome's picture has shape {reference.shape}; "
                "they need the same channels"
            )
        image = reference.reconstruct()
    else:
        image = as_image(reference, name, min_size=PATCH)
    if np.atleast_3d(image).shape[2] != channels:
        colors, alpha = split_alpha(image)
        colors = luma(image)[..., None] if channels < 3 else np.broadcast_to(colors, (*image.shape[:2], 3))
        alpha = alpha if has_alpha(image) else np.ones_like(colors[..., :1])
        image = np.dstack([colors, alpha][: 1 + has_alpha(low)])
    return image.reshape(image.shape[:2] + low.shape[2:])


def is_stretched(key: Array, grid: Grid, own_low: Array | None) -> bool:
    """Whether a scaler stretched frames like `key` onto the low grid, as from 1280 to 426 pixels.

    If the scale does not divide the size, `downscale` keeps the scale, and video scalers keep the edges.
    """
    whole = grid_above(grid.low_shape, grid.scale)
    if not 0 < abs(np.subtract(key.shape[:2], whole.shape)).max() <= 2 * grid.scale:
        return False
    if own_low is None:
        return True
    planes, low = to_planes(key), to_planes(own_low)
    kept = Grid(key.shape[:2], grid.scale).reduce(planes)
    both = np.s_[:, : min(kept.shape[1], low.shape[1]), : min(kept.shape[2], low.shape[2])]
    return bool(np.std(resize(planes, grid.low_shape) - low) < np.std(kept[both] - low[both]))


def stretched(image: Array, shape: tuple[int, ...]) -> Array:
    return from_planes(resize(to_planes(image), shape), image)


class KeyFrames(Mapping[int, Array]):
    """Key frames as pictures. Each is made when it is asked for, and only the last is kept.

    Those of the size `stretch[0]` are stretched to `stretch[1]`.
    """

    stretch: tuple[tuple[int, ...], tuple[int, ...]] | None = None

    def __init__(self, given: Mapping[int, Reference], low: Array) -> None:
        self.given, self.low, self.last = given, low, (-1, low)
        self.indices = {as_count(index, "a key frame's index", 0) for index in given}

    def __getitem__(self, index: int) -> Array:
        if index != self.last[0]:
            image = self.as_given(index)
            if self.stretch and image.shape[:2] == self.stretch[0]:
                image = stretched(image, self.stretch[1])
            self.last = index, image
        return self.last[1]

    def as_given(self, index: int) -> Array:
        return picture_of(self.given[index], self.low, f"key frame {index}")

    def __contains__(self, index: object) -> bool:
        return index in self.indices

    def __iter__(self) -> Iterator[int]:
        return iter(self.indices)

    def __len__(self) -> int:
        return len(self.indices)
