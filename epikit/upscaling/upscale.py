"""Up-scaling other frames with an epitome. Notebook 03 teaches this module."""

import functools
from collections.abc import Iterable, Iterator

import numpy as np
from numpy.typing import ArrayLike

from ..basics.color import from_planes, to_planes
from ..basics.frames import as_frames
from ..basics.image import Array, as_image, check_size
from ..basics.parallel import progress, spread
from ..basics.resample import grid_above
from ..factored.epitome import Epitome
from ..factored.paper.model import Pairs
from ..solvers.matching import PATCH
from .transfer import transfer_of


def upscale(low: ArrayLike, epitome: Epitome, *, guard: bool = True) -> Array:
    """Enlarge a low-resolution frame by the epitome's scale, with detail from the epitome's picture.

    A frame of the size of `epitome.low` comes out at the size of that picture, even an odd one.

    guard: fade to bicubic where the frame shows another scene, or was not reduced as `downscale` does.
        Turn it off for frames that you know came from `downscale`: another scene then gains a little too.
        An epitome made with method="paper" follows section 2.3, which has no guard.
    """
    return _upscale(as_image(low, "low"), _checked(epitome), guard)


def upscale_video(frames: Iterable[ArrayLike], epitome: Epitome, *, guard: bool = True) -> Iterator[Array]:
    """`upscale` for each frame of a stream, yielded one by one. Frames go through joblib."""
    return iter(progress(upscale_stream(as_frames(frames), _checked(epitome), guard=guard), "upscale_video"))


def upscale_stream(lows: Iterable[Array], epitome: Epitome, *, guard: bool) -> Iterator[Array]:
    _ = epitome.pairs if epitome.paper else transfer_of(epitome)  # once here, and not on every worker
    yield from spread(functools.partial(_upscale, epitome=epitome, guard=guard), lows)


def _checked(epitome: Epitome) -> Epitome:
    if not isinstance(epitome, Epitome):
        raise ValueError(f"epitome must be what factorize returns, not {type(epitome).__name__}")
    return epitome


def _upscale(low: Array, epitome: Epitome, guard: bool) -> Array:
    if np.atleast_3d(low).shape[2] != np.atleast_3d(epitome.low).shape[2]:
        raise ValueError(
            f"the frame has shape {low.shape} but the epitome's picture has shape {epitome.shape}; "
            "they need the same channels"
        )
    own_size = low.shape[:2] == epitome.grid.low_shape
    grid = epitome.grid if own_size else grid_above(low.shape, epitome.grid.scale)
    smallest = epitome.paper.patch_size if epitome.paper else PATCH
    check_size(grid.shape[0], grid.shape[1], "the up-scaled frame", smallest)
    if np.array_equal(low, epitome.low):
        return epitome.reconstruct()
    if epitome.paper:
        return from_planes(Pairs(to_planes(low), grid, epitome.paper).upscale(*epitome.pairs), low)
    return from_planes(transfer_of(epitome).upscale(to_planes(low), grid, guard=guard)[0], low)
