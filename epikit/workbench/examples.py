"""A file to try each task on, made from the bundled samples."""

from collections.abc import Callable
from itertools import islice
from pathlib import Path

import numpy as np
from PIL import Image, ImageDraw

from .. import samples
from ..basics.atomic import PathLike, as_path, replacing
from ..basics.resample import downscale
from ..experiments.camera import photograph
from ..files.encoding import write_video
from ..files.images import write_image
from .job import Job

EXAMPLES = {"denoise": "a noisy photo", "upscale": "a small clip", "inpaint": "an unwanted mast"}
KEY_FRAMES = 0, 8
MAST = (438, 116), (458, 116), (490, 427), (402, 427), (402, 362), (430, 350)  # with the lamps at its foot


def example(task: str, folder: PathLike, effort: str = "normal") -> tuple[Job, Path]:
    """A job and its source, whose files are written to `folder/samples`."""
    folder = as_path(folder) / "samples"
    source, options = MAKERS[task](folder)
    return Job(task, effort, **options), source


def _noisy_photo(folder: Path) -> tuple[Path, dict]:
    shot = photograph(samples.image("astronaut")[:300], photons=150, quality=None)
    with replacing(file := folder / "portrait.jpg") as scratch:
        Image.fromarray(shot).save(scratch, quality=95)
    return file, {}


def _small_clip(folder: Path) -> tuple[Path, dict]:
    clip = samples.video("realshort")
    frames = list(islice(clip, KEY_FRAMES[-1] + 1))
    for index in KEY_FRAMES:
        write_image(folder / f"plant_keys/frame_{index}.png", frames[index])
    write_video(file := folder / "plant.mp4", (downscale(frame, 4) for frame in frames), like=clip)
    return file, {"reference": folder / "plant_keys", "scale": 4}


def _unwanted_object(folder: Path) -> tuple[Path, dict]:
    photo = samples.image("rocket")
    ImageDraw.Draw(mask := Image.new("L", photo.shape[1::-1])).polygon(MAST, 255)
    write_image(file := folder / "rocket.png", photo)
    write_image(folder / "rocket_mask.png", np.asarray(mask))
    return file, {"mask": folder / "rocket_mask.png"}


MAKERS: dict[str, Callable[[Path], tuple[Path, dict]]] = {
    "denoise": _noisy_photo,
    "upscale": _small_clip,
    "inpaint": _unwanted_object,
}
