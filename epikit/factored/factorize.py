"""Factoring a picture into an epitome and a low-resolution copy. Notebook 02 teaches this module."""

from typing import Any, Literal

from numpy.typing import ArrayLike

from ..basics.color import from_planes, to_planes
from ..basics.image import Array, as_image, check_size, depth_of, quantize
from ..basics.resample import Grid, as_scale
from ..solvers.matching import PATCH
from . import growth
from .epitome import Epitome, births
from .paper import growth as paper_growth
from .paper.model import Atoms, Pairs, Settings
from .stopping import Goal


def factorize(
    image: ArrayLike,
    *,
    scale: float = 2,
    fraction: float | None = None,
    psnr: float | None = None,
    tolerance: float | None = None,
    method: Literal["default", "paper"] = "default",
    patch_size: int | None = None,
    max_neighbors: int | None = None,
    ridge: float | None = None,
    n_candidates: int | None = None,
    interpolate: bool | None = None,
    block_stride: int | None = None,
    shortlist: int | None = paper_growth.SHORTLIST,
    atoms: Atoms | None = None,
) -> Epitome:
    """Keep a low-resolution copy of `image`, and the few full-resolution pixels that explain the rest.

    scale: how much smaller each side of the copy is: 2, 3, 4, or a ratio such as 1.5; at most 8.

    Growth stops at the first of these that is met; with none given, `fraction` is 0.10.

    fraction: the largest share of pixels to store.
    psnr: the quality of `reconstruct()`, in dB.
    tolerance: the RMS error that every block must be within, such as 5/255.

    The default method stores 4x4 cells where its reconstruction is worst, at a cost linear in the pixels.
    `method="paper"` is section 2 of Türkan et al., whose cost is quadratic. Only it takes these options:

    patch_size: n, in full-resolution pixels; 4 * scale by default.
    max_neighbors, n_candidates: K and kappa of Algorithm 1; 2n and 2K by default.
    ridge: as in `embed`; 0 is the algorithm as printed.
    interpolate: enlarge the low image first, so that patches lie at every pixel; on at non-integer scales.
    block_stride: the distance between blocks; below n they overlap.
    shortlist: how many similar patches each block votes on in Eq. 2; 32 by default, and None for all.
    atoms: every patch inside the "mask", which is the default, or only the "elected" ones.
    """
    model = _given(
        patch_size=patch_size,
        max_neighbors=max_neighbors,
        ridge=ridge,
        n_candidates=n_candidates,
        interpolate=interpolate,
        atoms=atoms,
    )
    paper = model | _given(block_stride=block_stride)
    if shortlist != paper_growth.SHORTLIST:
        paper["shortlist"] = shortlist
    if method not in ("default", "paper"):
        raise ValueError(f'method must be "default" or "paper", not {method!r}')
    if paper and method != "paper":
        raise ValueError(f'{min(paper)} is an option of method="paper" only')
    goal, pixels = Goal.of(fraction, psnr, tolerance), as_image(image)
    grid = Grid(pixels.shape[:2], as_scale(scale))
    settings = Settings.of(grid.scale, **model) if method == "paper" else None
    check_size(pixels.shape[0], pixels.shape[1], "image", settings.patch_size if settings else PATCH)

    low, planes, rebuilt = low_copy(pixels, grid), to_planes(pixels), None
    if settings:
        grown = paper_growth.grow(
            planes, Pairs(to_planes(low), grid, settings), goal, block_stride, shortlist
        )
    else:
        grown, rebuilt = growth.grow(planes, to_planes(low), grid, goal)
    epitome = Epitome(grid, low, pixels[births(grid, grown, settings) < len(grown.counts)], grown, settings)
    if rebuilt is not None:
        vars(epitome)["rebuilt"] = rebuilt  # a loaded epitome gets the same planes by replaying growth
    return epitome


def _given(**options: Any) -> dict[str, Any]:
    return {name: value for name, value in options.items() if value is not None}


def low_copy(image: Array, grid: Grid) -> Array:
    """The low-resolution image as it is kept: rounded to the picture's own bit depth."""
    return as_image(quantize(from_planes(grid.reduce(to_planes(image)), image), depth_of(image)))
