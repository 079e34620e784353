"""Print the inpainting and texture tables of docs/results-extensions.md."""

from functools import cache, partial
from itertools import product
from pathlib import Path

import cv2
import numpy as np
from clock import timed
from released import released
from sklearn.pipeline import make_pipeline
from tables import print_tables

import epikit
from epikit import samples
from epikit.basics.image import quantize
from epikit.experiments import inpainting, textures
from epikit.experiments.inpainting import block, detail_energy


def shift_map(picture, missing):
    """OpenCV's ShiftMap, in the CIELAB that its manual asks for."""
    rgb = np.broadcast_to(np.atleast_3d(picture), (*missing.shape, 3)) * ~missing[..., None]
    lab = cv2.cvtColor(rgb, cv2.COLOR_RGB2Lab)
    cv2.xphoto.inpaint(lab.copy(), np.uint8(255) * ~missing, lab, cv2.xphoto.INPAINT_SHIFTMAP)
    filled = cv2.cvtColor(lab, cv2.COLOR_Lab2RGB)
    return filled if picture.ndim == 3 else quantize(epikit.luma(filled), np.uint8)


@cache
def photos(data_dir, count):
    """The first photos of BSD68. The settings were chosen on its last 48, and on the samples."""
    if not data_dir:
        return {name: samples.image(name) for name in ("chelsea", "gravel", "grass")}
    return {
        file.stem: epikit.read_image(file) for file in sorted(Path(data_dir, "bsd68").glob("*.png"))[:count]
    }


METHODS = {
    "inpaint": epikit.inpaint,
    "ShiftMap": shift_map,
    "smooth": partial(epikit.inpaint, copy_texture=False),
}


@cache
def scores(data_dir, name, method):
    photo = photos(data_dir, 20)[name]
    filled = METHODS[method](photo, hole := block(photo.shape))
    ratio = detail_energy(filled, hole) / detail_energy(photo, hole)
    return ratio, epikit.psnr(photo[hole][:, None], filled[hole][:, None])


def ten_holes(data_dir):
    rows = []
    for name, photo in photos(data_dir, 10).items():
        found, hole = {method: scores(data_dir, name, method) for method in METHODS}, block(photo.shape)
        around = block(photo.shape, 106, 146) & ~hole
        rows.append(
            {"photo": name, "detail around": detail_energy(photo, around) / detail_energy(photo, hole)}
            | {f"detail, {method}": pair[0] for method, pair in found.items()}
            | {f"dB, {method}": pair[1] for method, pair in found.items()}
        )
    return [
        *rows,
        {"photo": "median"} | {key: np.median([row[key] for row in rows]) for key in list(rows[0])[1:]},
    ]


def tally(ratios):
    counts = np.histogram(ratios, [0, 0.7, 1.3, np.inf])[0].tolist()
    return {"median detail": np.median(ratios)} | dict(zip(("below 0.7", "0.7 to 1.3", "above 1.3"), counts))


def more_holes(data_dir):
    rows = []
    for name in "inpaint", "ShiftMap":
        ratios, psnrs = np.transpose([scores(data_dir, photo, name) for photo in photos(data_dir, 20)])
        rows.append({"method": name} | tally(ratios) | {"mean dB": psnrs.mean()})
    return rows


def attainable(data_dir):
    """Nine holes in each photo: the fill, beside a guess that the hole is exactly as detailed as its rim."""
    ratios = []
    for photo in photos(data_dir, 20).values():
        for shift in product((-60, 0, 60), (-90, 0, 90)):
            hole, box = (np.roll(block(photo.shape, *size), shift, (0, 1)) for size in ((60, 100), (84, 124)))
            found = detail_energy(epikit.inpaint(photo, hole), hole), detail_energy(photo, box & ~hole)
            ratios.append(np.divide(found, detail_energy(photo, hole)))
    names = "inpaint", "the rim's detail"
    return [{"estimate": name} | tally(column) for name, column in zip(names, np.transpose(ratios))]


def seconds(work, *arguments):
    return timed(partial(work, *arguments), runs=1)[1]


def speed(_):
    grey, color, rng = samples.image("camera"), samples.image("coffee"), np.random.default_rng(0)
    large = np.pad(color, [(0, 2600), (0, 3400), (0, 0)], "symmetric")
    medium = large[:1080, :1920].copy()
    y, x = np.ogrid[:1080, :1920]
    peers = {"ShiftMap": shift_map, "biharmonic": inpainting.biharmonic, "release 0.1.0": released.inpaint}
    cases = [
        ("512x512 grey, a 60x100 hole", grey, block(grey.shape), "ShiftMap"),
        ("400x600, a 60x100 hole", color, block(color.shape), "ShiftMap"),
        ("12 megapixels, a 60x100 hole", large, block(large.shape), "ShiftMap"),
        ("12 megapixels, a 600x1000 hole", large, block(large.shape, 600, 1000), "ShiftMap"),
        ("1080p, 100 pixels", medium, rng.random((1080, 1920)) < 100 / (1080 * 1920), "release 0.1.0"),
        ("1080p, a 10x10 hole", medium, block(medium.shape, 10, 10), "release 0.1.0"),
        ("1080p, a 10x10 hole", medium, block(medium.shape, 10, 10), "biharmonic"),
        ("1080p, a scratch from corner to corner", medium, abs(16 * y - 9 * x) < 32, "release 0.1.0"),
        ("512x512 grey, 50% at random", grey, inpainting.scattered(grey.shape), "biharmonic"),
    ]
    for fill in epikit.inpaint, *peers.values():  # compile and load
        fill(grey[:96, :96], block((96, 96), 20, 20) | np.eye(96, dtype=bool))
    rows = []
    for name, picture, missing, peer in cases:
        ours, theirs = (seconds(fill, picture, missing) for fill in (epikit.inpaint, peers[peer]))
        rows.append(
            {
                "damage": name,
                "inpaint (s)": ours,
                "peer": peer,
                "peer (s)": theirs,
                "times as fast": theirs / ours,
            }
        )
    left, right = textures.halves(textures.bundled())
    model, mosaic = (
        textures.pipelines()["8 epitomes of 10x10"].fit(*textures.windows(left, 20)),
        textures.mosaic(right, 256)[0],
    )
    ours, theirs = (seconds(textures.segment, one, mosaic) for one in (model, make_pipeline(model)))
    print(f"segment, 256x256: {ours:.2f} s with shared codes, {theirs:.2f} s window by window")
    return rows


TABLES = {
    "inpainting": inpainting.five,
    "inpainting-kept-aside": inpainting.kept_aside,
    "inpainting-color": lambda _: inpainting.color(),
    "holes": ten_holes,
    "more-holes": more_holes,
    "attainable": attainable,
    "speed": speed,
    "textures": lambda _: textures.accuracies(textures.bundled(("brick", "gravel")), repeats=3),
    "textures-kept-aside": lambda _: textures.accuracies(repeats=3),
}

if __name__ == "__main__":
    print_tables(__doc__, TABLES)
