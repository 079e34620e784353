"""Reading which pixels a person has marked, in the ways that people make masks."""

from typing import Literal

import numpy as np
from numpy.typing import ArrayLike
from scipy import ndimage

from ..basics.atomic import PathLike
from ..basics.color import LUMA, luma, split_alpha
from ..basics.image import Array, as_image
from .images import read_image

Tone = Literal["light", "dark"]
TOUCHING = np.ones((3, 3), bool)
UNKNOWN = "is neither marks on a plain background nor a painted copy of this picture"


def read_mask(path: PathLike, picture: ArrayLike, *, marked: Tone | None = None) -> Array:
    """Read which pixels of a picture a mask file marks, for `inpaint`.

    Parameters
    ----------
    path : path
        An image file of the picture's size. It may hold marks on a plain background (white on black, black
        on white, or in colour), strokes on a transparent layer, or a copy of the picture that is painted
        on in any colours or partly erased to transparency. It may have been saved as JPEG.
    picture : array
        The picture to be repaired, without the paint.
    marked : {"light", "dark"}, optional
        Which tone of a two-tone mask is to be filled in. It is needed only if neither is clearly the
        background.

    Returns
    -------
    missing : (H, W) array of bool
        True at the marked pixels.

    Raises
    ------
    ValueError
        If the file has another size, marks nothing, is ambiguous, or is none of these kinds of mask.

    Examples
    --------
    >>> import pathlib, tempfile, epikit
    >>> photo = epikit.samples.image("chelsea")
    >>> painted = photo.copy()
    >>> painted[100:120, 200:250] = 0, 255, 0
    >>> with tempfile.TemporaryDirectory() as folder:
    ...     epikit.write_image(file := pathlib.Path(folder, "mask.png"), painted)
    ...     print(epikit.read_mask(file, photo).sum())
    1000
    """
    if marked not in (None, "light", "dark"):
        raise ValueError(f"marked must be 'light', 'dark' or None, not {marked!r}")
    photo, sheet = as_image(picture, "picture"), as_image(read_image(path), "the mask")
    try:
        if sheet.shape[:2] != photo.shape[:2]:
            sizes = [f"{one.shape[1]} pixels wide and {len(one)} high" for one in (sheet, photo)]
            raise ValueError("is {}, but the picture is {}".format(*sizes))
        missing = _marks(sheet, photo, marked)
        if not missing.any():
            raise ValueError("marks nothing: it is blank, or the same as the picture")
    except ValueError as cause:
        raise ValueError(f"the mask {path} {cause}") from None
    return missing


def _marks(sheet: Array, photo: Array, marked: Tone | None) -> Array:
    """Read the sheet as a plain mask or as a copy of the photo, whichever explains more of its pixels."""
    (colors, alpha), (original, own_alpha) = split_alpha(sheet), split_alpha(photo)
    opacity, own_opacity = (one.prod(axis=2) for one in (alpha, own_alpha))
    erased, visible = opacity < own_opacity - 0.1, opacity > 0
    if colors.shape[2] < original.shape[2]:
        original = luma(original)[..., None]
    change = _size(colors - original) * (visible & (own_opacity > 0))
    if not visible.any():
        return visible
    background = np.median(colors[visible], axis=0)
    contrast = abs(colors - background).max(axis=2) * visible
    faint = 0.05 * original.max()
    plain = np.count_nonzero(contrast > min(faint, 0.2 * contrast.max()))
    if marked is None and np.count_nonzero(change > faint) < plain:
        return erased | _paint(colors, original, change, visible & ~erased)
    if erased.any() and (erased.mean() > 0.5 or not plain):  # a layer: its shape is all in the alpha
        strokes = opacity > opacity.max() / 10 if erased.mean() > 0.5 else ~erased
        return strokes if _light_is_marked(strokes, marked) else ~strokes
    return _plain_marks(colors, background, contrast, marked)


def _size(difference: Array) -> Array:
    """How much each pixel has changed. Colour is smoothed first, as JPEG keeps only its local mean."""
    if difference.shape[2] == 1:
        return abs(difference[..., 0])
    brightness = difference @ LUMA
    tint = abs(difference - brightness[..., None]).max(axis=2)
    smooth = abs(ndimage.uniform_filter(difference - brightness[..., None], (4, 4, 1))).max(axis=2)
    return np.maximum(abs(brightness), np.minimum(tint, smooth))


def _paint(colors: Array, original: Array, change: Array, visible: Array) -> Array:
    """Where a copy differs from the photo by more than saving it again explains."""
    white, busy = original.max() or 1, _spread(original, 9)
    flattened = (_spread(colors, 5) < 0.02 * white) & (_spread(original, 5) > 0.2 * white)
    untouched = visible & ~ndimage.maximum_filter(flattened | (change > 0.25 * white), 7)
    if not untouched.any() or np.median(change[untouched]) > 0.04 * white or _is_moved(colors, original):
        raise ValueError(f"{UNKNOWN}; a copy must not be moved, resized or changed in tone")
    # JPEG errs most where the photo is busiest, so each pixel is compared with others that are as busy.
    kinds = np.log2(1 + 255 * busy / white).round().astype(np.uint8)
    peers = [change[untouched & (kinds == kind)] for kind in range(kinds.max() + 1)]
    levels = [np.quantile(errors, 0.7) if len(errors) > untouched.sum() / 50 else 0 for errors in peers]
    noise = np.maximum.accumulate(np.array(levels, np.float32)).clip(0.2 / 255 + max(levels) / 4)[kinds]
    sure = flattened | (change > (10 * noise).clip(0.1 * white, 0.35 * white))
    if max(levels) > 0.5 / 255:  # in a lossy copy, a few stray pixels are no stroke
        sure &= ndimage.uniform_filter(sure, 7, np.float32) > 5.5 / 49
    changed, even = change > 3 * noise, _spread(colors, 2) <= 2 * noise
    painted = ndimage.binary_propagation(sure, TOUCHING, changed & (even | ndimage.maximum_filter(sure, 7)))
    # Paint changes nothing where the photo already had its colour, which leaves gaps in a stroke.
    gaps = ndimage.binary_fill_holes(ndimage.grey_closing(painted, 7))
    return ndimage.binary_propagation(painted, mask=gaps & even)


def _is_moved(colors: Array, original: Array) -> bool:
    """Whether the copy would fit the photo better one pixel to some side."""
    copy, photo = colors.mean(axis=2), original.mean(axis=2)
    steps = (0, 0), (0, 1), (1, 0), (0, -1), (-1, 0)
    here, *beside = (abs(np.roll(copy, step, (0, 1)) - photo).clip(0, 0.1).mean() for step in steps)
    return bool(min(beside) < 0.98 * here)


def _spread(colors: Array, side: int) -> Array:
    """The range of the values in a square round each pixel, in the channel where it is widest."""
    return ndimage.morphological_gradient(colors, (side, side, 1)).max(axis=2)


def _plain_marks(colors: Array, background: Array, contrast: Array, marked: Tone | None) -> Array:
    """The marks on a background of one colour."""
    marks = contrast > contrast.max() / 4
    if not marks.any():
        return marks
    far = ~ndimage.maximum_filter(marks, 5)
    if far.any() and np.quantile(contrast[far], 0.5) > 0.03 * contrast.max():
        raise ValueError(UNKNOWN)
    lighter = colors[marks].mean() > background.mean()
    light = marks if lighter else ~marks
    return light if _light_is_marked(light, marked) else ~light


def _light_is_marked(light: Array, marked: Tone | None) -> bool:
    """Light marks are the custom. Dark ones must be strokes on what is clearly a light background."""
    if marked:
        return marked == "light"
    share, rim = light.mean(), np.concatenate([light[0], light[-1], light[:, 0], light[:, -1]]).mean()
    if share < 1 / 3 or rim < 0.1 or max(share, rim) < 0.55:
        return True
    speckled = ndimage.label(~light)[1] > light.size / 50
    if not speckled and (share > 2 / 3 or (share > 0.5 and rim > 0.9)):
        return False
    raise ValueError(
        f"is {share:.0%} light, and it is not clear which tone is to be filled in; "
        "pass marked='light' or marked='dark', or paint on a copy of the picture"
    )
