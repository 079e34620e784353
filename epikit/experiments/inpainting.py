"""Inpainting beside scikit-image's biharmonic method, as rows for `markdown`.

`data_dir` is the folder with the poster's pictures. Without one, crops of the bundled samples stand in.
"""

from collections.abc import Callable, Iterable, Mapping
from typing import Any

import numpy as np
from PIL import Image, ImageDraw
from scipy import ndimage
from skimage.restoration import inpaint_biharmonic

from .. import samples
from ..basics.atomic import PathLike
from ..basics.color import luma
from ..basics.image import Array, as_image
from ..basics.metrics import psnr
from ..inpainting.inpaint import inpaint
from .data import stills
from .denoising import CROP, FIVE

Shape = tuple[int, ...]


def scattered(shape: Shape, share: float = 0.5) -> Array:
    """A mask of pixels that are each missing with this chance."""
    return np.random.default_rng(0).random(shape[:2]) < share


def scratches(shape: Shape) -> Array:
    """A mask of straight lines, 2 to 6 pixels wide."""
    rng, sheet = np.random.default_rng(0), Image.new("L", (shape[1], shape[0]))
    for _ in range(max(sheet.size) // 25):
        ends = (rng.random((2, 2)) * sheet.size).ravel().tolist()
        ImageDraw.Draw(sheet).line(ends, fill=1, width=int(rng.integers(2, 7)))
    return np.array(sheet) > 0


def text(shape: Shape) -> Array:
    """A mask of lines of text, 20 pixels high."""
    sheet = Image.new("L", (shape[1], shape[0]))
    line = "Sphinx of black quartz, judge my vow. " * (1 + shape[1] // 250)
    for top in range(4, shape[0], 30):
        ImageDraw.Draw(sheet).text((-(top % 40), top), line, fill=255, font_size=20)
    return np.array(sheet) > 0


def squares(shape: Shape) -> Array:
    """A mask of 16x16 holes, which are wider than a patch."""
    return np.logical_and.outer(*((np.arange(side) - 20) % 64 < 16 for side in shape[:2]))


DAMAGE: Mapping[str, Callable[[Shape], Array]] = {
    "50% at random": scattered,
    "80% at random": lambda shape: scattered(shape, 0.8),
    "scratches": scratches,
    "text": text,
    "16x16 holes": squares,
}


def biharmonic(image: Array, missing: Array) -> Array:
    return inpaint_biharmonic(image, missing, channel_axis=2 if image.ndim == 3 else None)


def block(shape: Shape, height: int = 60, width: int = 100) -> Array:
    """A mask of one wide hole in the middle."""
    top, left = (shape[0] - height) // 2, (shape[1] - width) // 2
    missing = np.zeros(shape[:2], bool)
    missing[top : top + height, left : left + width] = True
    return missing


def detail_energy(picture: Array, where: Array) -> float:
    """The mean square of what a blur of 1.5 pixels takes from the picture, 3 or more pixels inside a hole.

    The rim is left out, so that a seam does not count as detail.
    """
    grey = luma(picture)
    return float(np.mean((grey - ndimage.gaussian_filter(grey, 1.5))[ndimage.minimum_filter(where, 7)] ** 2))


def five(data_dir: PathLike | None = None, damage: Iterable[str] = DAMAGE) -> list[dict[str, Any]]:
    """The poster's five pictures, on which the settings were chosen."""
    return compare(_grey(data_dir, FIVE, ("camera", "astronaut", "brick")), damage)


def kept_aside(data_dir: PathLike | None = None, damage: Iterable[str] = DAMAGE) -> list[dict[str, Any]]:
    """Grey pictures that no setting was chosen on."""
    return compare(_grey(data_dir, ("cameraman", "couple", "man"), ("chelsea", "grass", "text")), damage)


def color(damage: Iterable[str] = DAMAGE) -> list[dict[str, Any]]:
    """The bundled colour photos that no setting was chosen on."""
    return compare({name: samples.image(name) for name in ("chelsea", "coffee", "rocket")}, damage)


def compare(pictures: Mapping[str, Array], damage: Iterable[str] = DAMAGE) -> list[dict[str, Any]]:
    """For each kind of damage: mean PSNR over whole pictures, and our gain on each picture."""
    rows = []
    for kind in damage:
        scores = np.array(
            [_scores(as_image(picture), DAMAGE[kind](picture.shape)) for picture in pictures.values()]
        )
        (theirs, ours), gains = scores.mean(axis=0), scores[:, 1] - scores[:, 0]
        means = {"damage": kind, "biharmonic": theirs, "epitome": ours, "gain": ours - theirs}
        rows.append(means | dict(zip(pictures, gains)))
    return rows


def _scores(clean: Array, missing: Array) -> list[float]:
    damaged = clean.copy()
    damaged[missing] = 0
    return [psnr(clean, method(damaged, missing)) for method in (biharmonic, inpaint)]


def _grey(data_dir: PathLike | None, names: Iterable[str], bundled: Iterable[str]) -> dict[str, Array]:
    if data_dir:
        return stills(data_dir, names)
    return {name: picture[40:, 160:][:CROP, :CROP] for name, picture in stills(None, bundled).items()}
