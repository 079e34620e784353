"""`inpaint`: checking its input, and choosing a method for each hole."""

import math

import numpy as np
from numpy.typing import ArrayLike

from ..basics.color import has_alpha, split_alpha
from ..basics.image import Array, as_image, check_size
from ..basics.parallel import progress
from .narrow import fill_narrow
from .regions import box_around, each_hole, wide_holes
from .smooth import smooth_fill
from .wide import fill_wide

CONTEXT = 64  # pixels round the narrow gaps that the epitome learns from


def inpaint(
    image: ArrayLike, missing: ArrayLike, *, copy_texture: bool = True, random_state: int | None = 0
) -> Array:
    """Fill in missing pixels: repair scratches and lost pixels, or remove an object.

    Parameters
    ----------
    image : (H, W) or (H, W, C) array
        Unsigned integers, or floats from 0 to 1, at least 8x8. Under the mask it may hold anything, NaN too.
    missing : (H, W) array of bool
        True at the pixels to fill in. `read_mask` reads one from a file.
    copy_texture : bool
        Whether wide holes are filled with texture from around them. If false, they get a smooth middle,
        which looks like a smudge but often has the higher PSNR.
    random_state : int or None
        The seed. Another one gives a wide hole another fill.

    Returns
    -------
    filled : array of float32
        The picture in its own shape, from 0 to 1. The known pixels are unchanged. Alpha is kept, and filled
        in only where it is NaN.

    Notes
    -----
    Narrow gaps are filled by sparse coding with an epitome that is learned from the known pixels [1]_.
    This recovers structure up to about 10 pixels from a known pixel.

    A hole that is at least 11 pixels thick and larger than 16x16 is wide. It is filled with patches from
    around it, first in a small copy of the picture and then in larger ones [2]_, [3]_. The result is
    plausible and not true: edges and textures carry on, but what lay wholly inside the hole is gone.

    The time follows the size of the damage more than that of the picture.

    References
    ----------
    .. [1] L. Benoît, J. Mairal, F. Bach and J. Ponce, "Sparse Image Representation with Epitomes",
           CVPR 2011. https://arxiv.org/abs/1110.2855
    .. [2] Y. Wexler, E. Shechtman and M. Irani, "Space-Time Completion of Video", IEEE TPAMI 29(3), 2007.
    .. [3] A. Newson, A. Almansa, M. Fradet, Y. Gousseau and P. Pérez, "Video Inpainting of Complex Scenes",
           SIAM Journal on Imaging Sciences 7(4), 2014.

    Examples
    --------
    A hole in a lawn is filled with grass of about the same contrast.

    >>> import numpy as np, epikit
    >>> lawn = epikit.samples.image("grass")[:256, :256] / 255
    >>> missing = np.zeros(lawn.shape, bool)
    >>> missing[100:160, 80:180] = True
    >>> filled = epikit.inpaint(lawn, missing)
    >>> print(0.8 < filled[missing].std() / lawn[missing].std() < 1.2)
    True
    """
    pixels, holes = _checked(image, missing)
    colors, alpha = split_alpha(pixels)
    known = ~holes
    if has_alpha(pixels):
        known &= alpha[..., 0] > 0  # the colour of a transparent pixel means nothing
    rng = np.random.default_rng(random_state)
    wide = wide_holes(holes) if copy_texture else np.zeros_like(holes)
    if (gaps := holes & ~wide).any():
        box = box_around(gaps, CONTEXT)
        fill_narrow(colors[box], gaps[box], known[box], rng)
        known |= gaps
    for box, hole in progress(each_hole(wide), "wide holes"):
        fill_wide(colors[box], hole, known[box], rng)
        known[box] |= hole
    return pixels


def _checked(image: ArrayLike, missing: ArrayLike) -> tuple[Array, Array]:
    """A float32 copy of the picture, black in the holes, and the holes as booleans."""
    given, mask = np.asarray(image), np.asarray(missing)
    if given.ndim not in (2, 3):
        as_image(given)  # which says what is wrong
    check_size(given.shape[0], given.shape[1], min_size=0, channels=math.prod(given.shape[2:]))
    if given.dtype.kind not in "buf":
        as_image(given)
    if mask.ndim == 3 and mask.shape == given.shape and mask.size and (mask == mask[..., :1]).all():
        mask = mask[..., 0]
    if mask.shape != given.shape[:2]:
        as_image(np.zeros_like(given), min_size=8)  # a fault of the picture itself comes first
        raise ValueError(f"missing has shape {mask.shape}; expected the picture's {given.shape[:2]}")
    if mask.dtype != bool and (
        mask.dtype.kind not in "uif" or not ((mask == 0) | (mask == mask.max(initial=1))).all()
    ):
        raise ValueError("missing must be true or false at each pixel; for a grey mask pass missing > level")
    holes, pixels = mask.astype(bool), given.copy()
    colors, alpha = split_alpha(pixels)
    places = np.unravel_index(np.flatnonzero(holes), holes.shape) if holes.size else holes
    colors[places] = 0
    lost = holes & np.isnan(alpha[..., 0]) if has_alpha(pixels) else np.zeros((), bool)
    alpha[lost] = 0
    pixels = as_image(pixels, min_size=8)
    if holes.all():
        raise ValueError(f"all {holes.size} pixels are missing; true marks a pixel to fill in")
    if lost.any():
        pixels[..., -1] = smooth_fill(pixels[..., -1], ~lost)
    return pixels, holes
