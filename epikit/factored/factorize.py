"""Factoring a picture into an epitome and a low-resolution copy. Notebook 02 teaches this module."""

from typing import Literal

from numpy.typing import ArrayLike

from ..basics.color import from_planes, to_planes
from ..basics.image import Array, as_image, check_size, depth_of, quantize
from ..basics.resample import Grid, as_scale
from . import growth
from .epitome import Epitome, births
from .paper import growth as paper_growth
from .paper.model import Atoms, Pairs, Settings
from .rebuild import Options, given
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
    stride: int | None = None,
    rounds: int | None = None,
    cell_size: int | None = None,
    n_candidates: int | None = None,
    interpolate: bool | None = None,
    block_stride: int | None = None,
    shortlist: int | None = paper_growth.SHORTLIST,
    atoms: Atoms | None = None,
) -> Epitome:
    """Keep a low-resolution copy of a picture, and the few full-resolution pixels that explain the rest.

    Growth stops at the first of `fraction`, `psnr` and `tolerance` that is met; by default, at 10%.

    Parameters
    ----------
    image : array_like, HxW or HxWxC
        Unsigned integers, or floats from 0 to 1.
    scale : float
        How much smaller each side of the copy is: 2, 3, 4, or a ratio such as 1.5; at most 8.
    fraction : float, optional
        The largest share of pixels to store. The copy costs 1 / scale^2 more.
    psnr : float, optional
        The quality of `reconstruct()`, in dB.
    tolerance : float, optional
        The RMS error, such as 5/255, that every block must be within: 4x4, or the paper's patch.
    method : {"default", "paper"}
        The default stores small cells where its reconstruction is worst, at a cost linear in the pixels.
        "paper" is section 2 of [1]_, whose cost is quadratic.
    patch_size : int, optional
        The side of a patch in full-resolution pixels, from 2 to 32: 8, or 4 * scale for the paper's n.
    max_neighbors : int, optional
        How many similar patches explain each patch: 12 and at most 64, or 2n for the paper's K.
    ridge : float, optional
        The penalty on their weights: 0.6, or as in `embed` for the paper, where 0 is as printed.

    Returns
    -------
    Epitome
        It can `reconstruct` the picture and `save` itself, and `upscale` takes it.

    Other Parameters
    ----------------
    stride : int, optional
        Default method: the distance between patches, half their side unless given. Time falls as its square.
    rounds : int, optional
        Default method: how often `reconstruct` matches and repaints every patch; 4 unless given.
    cell_size : {1, 2, 4}, optional
        Default method: the side of a stored cell; 2 unless given.
    n_candidates : int, optional
        Paper: kappa of Algorithm 1; 2K unless given.
    interpolate : bool, optional
        Paper: enlarge the low image first, so that patches lie at every pixel; on at non-integer scales.
    block_stride : int, optional
        Paper: the distance between blocks; below n they overlap.
    shortlist : int or None
        Paper: how many similar patches each block votes on in Eq. 2, or None for all.
    atoms : {"mask", "elected"}, optional
        Paper: every patch inside the mask, unless given, or only the elected ones.

    Notes
    -----
    `psnr` and `tolerance` are checked on what the saved file decodes to. They count every channel as
    `epikit.psnr` does; the default method even counts colour under transparent pixels.
    docs/factorizing.md has the default method.

    References
    ----------
    .. [1] M. Türkan, M. Alain, D. Thoreau, P. Guillotel and C. Guillemot, "Epitomic image factorization via
       neighbor-embedding", IEEE International Conference on Image Processing, 2015.

    Examples
    --------
    >>> import epikit
    >>> image = epikit.samples.image("camera")[100:164, 200:264]
    >>> epitome = epikit.factorize(image, psnr=36)
    >>> epikit.psnr(image, epitome.reconstruct()) >= 36, epitome.fraction < 0.2
    (True, True)
    """
    if method not in ("default", "paper"):
        raise ValueError(f'method must be "default" or "paper", not {method!r}')
    shared = given(patch_size=patch_size, max_neighbors=max_neighbors, ridge=ridge)
    model = given(n_candidates=n_candidates, interpolate=interpolate, atoms=atoms)
    paper_only = model | given(
        block_stride=block_stride, shortlist=shortlist != paper_growth.SHORTLIST or None
    )
    foreign = given(stride=stride, rounds=rounds, cell_size=cell_size) if method == "paper" else paper_only
    if foreign:
        raise ValueError(
            f'{min(foreign)} is an option of method="{"default" if method == "paper" else "paper"}" only'
        )
    goal, pixels = Goal.of(fraction, psnr, tolerance), as_image(image)
    grid = Grid(pixels.shape[:2], as_scale(scale))

    if method == "paper":
        settings = Settings.of(grid.scale, **shared, **model)
        check_size(pixels.shape[0], pixels.shape[1], "image", settings.patch_size)
        low = low_copy(pixels, grid)
        pairs = Pairs(to_planes(low), grid, settings)
        grown = paper_growth.grow(pixels, low, pairs, goal, block_stride, shortlist)
        return Epitome(grid, low, pixels[births(grid, grown, settings) < len(grown.counts)], grown, settings)

    chosen = shared | given(stride=stride, rounds=rounds)
    options, cell = Options.of(**chosen), growth.as_cell_size(growth.CELL if cell_size is None else cell_size)
    check_size(pixels.shape[0], pixels.shape[1], "image", options.patch_size)
    low = low_copy(pixels, grid)
    grown, rebuilt = growth.grow(pixels, low, grid, goal, options, cell)
    stored = pixels[births(grid, grown, None) < len(grown.counts)]
    epitome = Epitome(grid, low, stored, grown, options={name: getattr(options, name) for name in chosen})
    vars(epitome)["rebuilt"] = rebuilt  # a loaded epitome computes the same planes
    return epitome


def low_copy(image: Array, grid: Grid) -> Array:
    """The low-resolution image as it is kept: rounded to the picture's own bit depth."""
    return as_image(quantize(from_planes(grid.reduce(to_planes(image)), image), depth_of(image)))
