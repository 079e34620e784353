"""What can be done with no epitome model at all: back-projection, and pasting stored cells back."""

from typing import NamedTuple

import numpy as np
from numpy.typing import ArrayLike

from ..basics.color import from_planes, to_planes
from ..basics.image import Array, as_image
from ..basics.resample import Grid, as_scale, cubic, grid_above
from ..factored.factorize import low_copy
from ..factored.stopping import Goal

ITERATIONS = 20


class Pasted(NamedTuple):
    image: Array
    mask: Array


def back_project(low: ArrayLike, scale: float = 2) -> Array:
    """Bicubic upscaling, corrected 20 times toward the low-resolution picture.

    Parameters
    ----------
    low : array
        The low-resolution picture.
    scale : float
        How many times longer each side becomes.

    Returns
    -------
    array
        The upscaled picture, as float32.

    Notes
    -----
    With D the reduction and U an enlargement, each correction is  x <- x + U (low - D x).

    References
    ----------
    .. [1] M. Irani and S. Peleg, "Motion analysis for image enhancement: resolution, occlusion, and
           transparency", Journal of Visual Communication and Image Representation 4, 1993.

    Examples
    --------
    >>> import epikit
    >>> sharp = epikit.samples.image("text")[40:104, 100:164]
    >>> low = epikit.downscale(sharp)
    >>> epikit.psnr(sharp, back_project(low)) > epikit.psnr(sharp, epikit.bicubic(low))
    True
    """
    pixels = as_image(low, "low")
    grid, planes = grid_above(pixels.shape, as_scale(scale)), to_planes(pixels)
    return from_planes(project_back(grid, grid.enlarge(planes, cubic), planes), pixels)


def project_back(grid: Grid, planes: Array, low: Array, iterations: int = ITERATIONS) -> Array:
    """Add the enlarged difference between `low` and the reduced planes, again and again."""
    for _ in range(iterations):
        planes = planes + grid.enlarge(low - grid.reduce(planes))
    return planes


def paste_cells(
    image: ArrayLike,
    fraction: float = 0.10,
    *,
    scale: float = 2,
    cell_size: int = 4,
    random_state: int | None = None,
) -> Pasted:
    """Store the cells that back-projection gets most wrong, and paste them back.

    Parameters
    ----------
    image : array
        The full-resolution picture.
    fraction : float
        The largest share of its pixels to store.
    scale : float
        How much smaller each side of the low-resolution copy is.
    cell_size : int
        The side of a cell. `factorize` stores cells of 2x2.
    random_state : int, optional
        With a seed, the cells are drawn at random instead.

    Returns
    -------
    Pasted
        The rebuilt `.image`, and the `.mask` of stored pixels.

    Notes
    -----
    Pasting alternates with back-projection. No stored pixel is used anywhere but in its own place, so this
    shows what `factorize` gains from self-similarity.

    Examples
    --------
    >>> import epikit
    >>> pasted = paste_cells(epikit.samples.image("text")[:40, :40], 0.25)
    >>> int(pasted.mask.sum())
    400
    """
    pixels = as_image(image)
    grid, truth = Grid(pixels.shape[:2], as_scale(scale)), to_planes(pixels)
    low = to_planes(low_copy(pixels, grid))
    planes = project_back(grid, grid.enlarge(low, cubic), low)
    rows, columns = np.indices(grid.shape) // cell_size
    cells = rows * (columns.max() + 1) + columns
    errors = np.bincount(cells.ravel(), np.square(planes - truth).sum(axis=0).ravel())
    order = (
        np.argsort(-errors)
        if random_state is None
        else np.random.default_rng(random_state).permutation(len(errors))
    )
    fits = np.bincount(cells.ravel())[order].cumsum() <= Goal.of(fraction, None, None).room(cells.size)
    mask = np.isin(cells, order[fits])
    for _ in range(ITERATIONS):
        planes = project_back(grid, np.where(mask, truth, planes), low, 1)
    return Pasted(from_planes(np.where(mask, truth, planes), pixels), mask)
