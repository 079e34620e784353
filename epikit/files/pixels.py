"""What pictures and frames share between a file and an array: orientation, alpha and depth."""

from typing import NamedTuple

import numpy as np
from numpy.typing import ArrayLike, DTypeLike

from ..basics.atomic import PathLike
from ..basics.color import split_alpha
from ..basics.image import Array, quantize


class Turn(NamedTuple):
    """How stored pixels are shown: transposed or not, then each axis in steps of 1 or -1."""

    transpose: bool = False
    down: int = 1
    across: int = 1

    def __call__(self, pixels: Array) -> Array:
        turned = pixels.swapaxes(0, 1) if self.transpose else pixels
        return np.ascontiguousarray(turned[:: self.down, :: self.across])

    @classmethod
    def of_exif(cls, orientation: object) -> "Turn":
        return cls(
            orientation in (5, 6, 7, 8),
            -1 if orientation in (3, 4, 7, 8) else 1,
            -1 if orientation in (2, 3, 6, 7) else 1,
        )


def straighten(pixels: Array) -> Array:
    """Colours that were stored multiplied by their alpha, divided by it again."""
    colors, alpha = split_alpha(pixels)
    straight = np.divide(colors, alpha, out=np.zeros(colors.shape, np.float32), where=alpha > 0)
    return np.dstack([quantize(straight, pixels.dtype), alpha])


def with_color(pixels: Array) -> Array:
    """HxWx3, or HxWx4 if there is alpha."""
    colors, alpha = split_alpha(pixels)
    return pixels if colors.shape[2] == 3 else np.dstack([colors, colors, colors, alpha])


def without_alpha(image: Array, path: PathLike, better: str) -> Array:
    """The colour channels of a checked picture, provided that nothing is lost."""
    colors, alpha = split_alpha(image)
    if (alpha < 1).any():
        raise ValueError(f"{path} cannot hold alpha; write {better}, or drop it yourself: image[..., :-1]")
    return colors


def depth_for(image: ArrayLike, dtype: DTypeLike | None, source: DTypeLike | None) -> str:
    """The type to write: `dtype`, or else the image's own. Floats are results, so they take the source's."""
    if dtype is not None and np.dtype(dtype).kind not in "buf":
        raise ValueError(f"dtype must be an unsigned or a float type, such as np.uint8, not {dtype!r}")
    if dtype is None:
        own = np.asarray(image).dtype
        dtype = source if own.kind == "f" and source is not None else own
    return np.promote_types(dtype, np.uint8).name
