"""Print the tables of docs/noise.md. The `bm3d` table needs the `peers` group, and about twenty minutes."""

from functools import partial
from pathlib import Path

import numpy as np
from released import released
from tables import print_tables

import epikit
from epikit import samples
from epikit.experiments.camera import photograph
from epikit.experiments.denoising import add_noise

SETS = "cc15", "polyu", "confocal"


def pairs(data_dir, name):
    """(noisy, truth) in the order of their names. Settings were chosen on the first, third and so on."""
    paths = sorted(Path(data_dir, name).glob("*_real.*"))
    return [
        [epikit.read_image(p.with_name(p.name.replace("_real", k))) for k in ("_real", "_mean")]
        for p in paths
    ]


def score(truth, estimate):
    return epikit.psnr(truth, estimate.clip(0, 1) if estimate.dtype.kind == "f" else estimate)


def real(data_dir):
    methods = {
        "the noisy picture": lambda noisy: noisy,
        "release 0.1.0": released.denoise,
        '`effort="fast"`': partial(epikit.denoise, effort="fast"),
        "**`denoise(picture)`**": epikit.denoise,
    }
    rows = [{"method": label} for label in methods]
    for name in SETS:
        for row, method in zip(rows, methods.values()):
            scores = [score(truth, method(noisy)) for noisy, truth in pairs(data_dir, name)]
            row |= {name: np.mean(scores), f"{name}, held out": np.mean(scores[1::2])}
    return rows


def bm3d(data_dir):
    from speed_denoise import bm3d_denoise

    def mean(some, sigma, part=np.s_[:]):
        return [score(truth[part], bm3d_denoise(noisy[part] / 255, sigma / 255)) for noisy, truth in some]

    rows = []
    for name in SETS:
        some = pairs(data_dir, name)
        best = max((8, 11, 14, 18, 23), key=lambda s: np.mean(mean(some, s, np.s_[208:304, 208:304])))
        scores = mean(some, best)
        rows.append(
            {"set": name, "best sigma": best, "PSNR": np.mean(scores), "held out": np.mean(scores[1::2])}
        )
    return rows


def simulated(_):
    rng = np.random.default_rng(1)
    damages = {
        "white, sigma 10": partial(add_noise, sigma=10),
        "shot noise, 30 photons": lambda scene: rng.poisson(scene / 255 * 30) / 30,
        "camera, 400 photons": photograph,
        "camera, 60 photons": partial(photograph, photons=60),
        "camera, 400 photons, JPEG 75": partial(photograph, quality=75),
    }
    scenes = [samples.image(name) for name in ("chelsea", "camera", "brick")]
    methods = {"noisy": lambda noisy: noisy, "release 0.1.0": released.denoise, "`denoise`": epikit.denoise}
    rows = []
    for label, damage in damages.items():
        shots = [(scene, damage(scene)) for scene in scenes]
        scores = {name: np.mean([score(a, method(b)) for a, b in shots]) for name, method in methods.items()}
        rows.append({"noise": label, **scores})
    return rows


def blind(data_dir):
    pictures = [epikit.read_image(path) for path in sorted(Path(data_dir, "set12").glob("*.png"))]
    rows = []
    for sigma in 10, 25, 50:
        shots = [(clean, add_noise(clean, sigma)) for clean in pictures]
        given, measured = (
            np.mean([score(a, epikit.denoise(b, s)) for a, b in shots]) for s in (sigma / 255, None)
        )
        found = np.mean([255 * epikit.estimate_sigma(noisy) for _, noisy in shots])
        rows.append({"sigma": sigma, "mean estimate": found, "dB lost by measuring": given - measured})
    return rows


def clean(data_dir):
    photos = [epikit.read_image(path) for path in sorted(Path(data_dir, "bsd68").glob("*.png"))]
    scores = np.array([score(photo, epikit.denoise(photo)) for photo in photos])
    edges = {"unchanged": scores == np.inf, "above 45 dB": np.isfinite(scores) & (scores > 45)}
    edges |= {"38 to 45 dB": (scores > 38) & (scores <= 45), "below 38 dB": scores <= 38}
    return [{**{name: int(inside.sum()) for name, inside in edges.items()}, "worst, dB": scores.min()}]


if __name__ == "__main__":
    print_tables(__doc__, {table.__name__: table for table in (real, bm3d, simulated, blind, clean)})
