"""Print the tables of docs/factorizing.md. "speed" and "banded" are timed."""

import functools
import tempfile
from fractions import Fraction
from pathlib import Path

import numpy as np
from clock import timed
from inputs import picture
from PIL import Image, ImageDraw
from released import released
from scipy import sparse
from tables import print_tables

import epikit
from epikit.baselines import paste_cells
from epikit.basics.banded import Banded, apply
from epikit.basics.resample import reduction_matrix
from epikit.experiments.data import clips, grey, stills

FOLDER = tempfile.TemporaryDirectory()
FILE = Path(FOLDER.name, "picture.epi")


def crops(*names):
    return {name: epikit.samples.image(name)[20:276, 120:376] for name in names}


def four(data_dir):
    if not data_dir:
        return crops("camera", "brick")
    firsts = clips(data_dir, ["foreman", "city", "calendar"], 1)
    return stills(data_dir, ["barbara"]) | {name: frames[0] for name, frames in firsts.items()}


def held_out(data_dir):
    """Pictures on which no setting was chosen."""
    pictures = {"realshort": next(iter(epikit.read_video(epikit.samples.path("realshort"))))}
    pictures["cockatoo"] = grey(next(iter(epikit.read_video(epikit.samples.path("cockatoo")))))[::2, ::2]
    if data_dir:
        pictures |= stills(data_dir, ["cameraman", "peppers", "couple", "man"])
        pictures |= {
            f"BSD {n}": epikit.read_image(Path(data_dir, "bsd68", f"test0{n}.png")) for n in (10, 50)
        }
    page = Image.new("RGB", (400, 300), "white")
    for row, line in enumerate(epikit.Epitome.reconstruct.__doc__.splitlines()):
        ImageDraw.Draw(page).text(
            (0, 13 * row), line.strip(), ("navy", "black", "maroon")[row % 3], font_size=12
        )
    return pictures | {"text": np.array(page)}


def scores(pictures, methods):
    rows = []
    for title, method in methods.items():
        values = {name: epikit.psnr(image, method(image)) for name, image in pictures.items()}
        rows.append({"method": title, **values, "mean": np.mean(list(values.values()))})
    return rows


def rivals(fraction, scale=2, prefix=""):
    options, suffix = {"fraction": fraction, "scale": scale}, f", {fraction:.0%}"
    return {
        f"{prefix}pasting{suffix}": lambda x: paste_cells(x, cell_size=2, **options).image,
        f"{prefix}0.1.0{suffix}": lambda x: released.factorize(x, **options).reconstruct(),
        f"{prefix}default{suffix}": lambda x: epikit.factorize(x, **options).reconstruct(),
    }


def scales(data_dir):
    methods = {k: v for scale in (1.5, 3, 4) for k, v in rivals(0.1, scale, f"scale {scale}: ").items()}
    return scores(four(data_dir), methods)


def cost(pictures, title, factorize):
    """Means over the pictures."""
    results = []
    for image in pictures.values():
        (epitome := factorize(image)).save(FILE)
        results.append([100 * epitome.fraction, epitome.history[-1].psnr, FILE.stat().st_size / 1000])
    return {"call": title, **dict(zip(["stored, %", "PSNR, dB", "file, kB"], np.mean(results, axis=0)))}


def options(data_dir):
    changes = [
        {},
        {"fraction": 0.08},
        {"cell_size": 4},
        {"cell_size": 1},
        {"cell_size": 1, "fraction": 0.05},
        *({"rounds": n} for n in (0, 2, 10)),
        *({"patch_size": n} for n in (6, 12)),
        *({"max_neighbors": n} for n in (4, 32)),
        *({"ridge": r} for r in (0.1, 2)),
        *({"stride": n} for n in (2, 6)),
    ]
    pictures = four(data_dir)
    return [cost(pictures, "0.1.0", released.factorize)] + [
        cost(pictures, _title(change) or "default", functools.partial(epikit.factorize, **change))
        for change in changes
    ]


def goals(data_dir):
    pictures = held_out(data_dir)
    return [
        cost(pictures, f"{name}, {title}", functools.partial(library.factorize, **goal))
        for title, goal in {"`psnr=38`": {"psnr": 38}, "`tolerance=5/255`": {"tolerance": 5 / 255}}.items()
        for name, library in {"0.1.0": released, "default": epikit}.items()
    ]


def old_files(data_dir):
    """Files that 0.1.0 saved, rebuilt today."""
    pictures = {name: image[:256, :256] for name, image in held_out(data_dir).items()}
    calls = [{}, {"scale": 3}, {"tolerance": 5 / 255}]

    def change(image, call):
        (old := released.factorize(image, **call)).save(FILE)
        return epikit.psnr(image, epikit.load(FILE).reconstruct()) - epikit.psnr(image, old.reconstruct())

    titles = "10%", "10%, scale 3", "tolerance 5/255"
    return [
        {"file": title, **{name: change(image, call) for name, image in pictures.items()}}
        for title, call in zip(titles, calls)
    ]


def _title(options):
    return ", ".join(f"`{name}={value}`" for name, value in options.items())


def speed(cases):
    rows = []
    for library in released, epikit:
        library.factorize(picture("128x128", color=True))
    for size, color, repeats in cases:
        image = picture(size, color)
        old, before = timed(lambda image=image: released.factorize(image), repeats)
        new, now = timed(lambda image=image: epikit.factorize(image), repeats)
        new.save(FILE)
        _, loading = timed(lambda: epikit.load(FILE).reconstruct(), repeats)
        rows.append(
            {
                "input": size + " colour" * color,
                "CPU seconds": now,
                "as fast as 0.1.0": f"{before / now:.1f}x",
                "dB": new.history[-1].psnr,
                "dB of 0.1.0": old.history[-1].psnr,
                "loading and rebuilding": f"{loading / now:.0%} of that time",
            }
        )
    return rows


def banded(_):
    """The resampling operators as they are, and through scipy.sparse."""

    @functools.cache
    def plain(first, _, weights, n_inputs):
        first, rows = np.frombuffer(first, np.int64), np.frombuffer(weights, np.float32)
        rows = rows.reshape(len(first), -1)
        y, taps = np.nonzero(rows)
        return sparse.csr_array((rows[y, taps], (y, first[y] + taps)), shape=(len(first), n_inputs))

    def by_scipy(planes, *matrices):
        down, across = (plain(*(a.tobytes() for a in m), n) for m, n in zip(matrices, planes.shape[1:]))
        if down.shape[0] < down.shape[1]:
            return np.array([(across @ (down @ plane).T).T for plane in planes])
        return np.array([down @ (across @ plane.T).T for plane in planes])

    rows = []
    for size in "CIF", "1080p":
        planes = picture(size)[None] / np.float32(255)
        matrices = [reduction_matrix(side, Fraction(2)) for side in planes.shape[1:]]
        down, up = [Banded.of(m) for m in matrices], [Banded.of(m.T) for m in matrices]
        for title, arguments in {
            "reduce": (planes, *down),
            "its adjoint": (apply(planes, *down), *up),
        }.items():
            np.testing.assert_allclose(apply(*arguments), by_scipy(*arguments), atol=1e-5)
            ours, theirs = (timed(functools.partial(f, *arguments), 9)[1] for f in (apply, by_scipy))
            rows.append(
                {
                    "work": title,
                    "input": size,
                    "ms": 1000 * ours,
                    "as fast as scipy.sparse": f"{theirs / ours:.1f}x",
                }
            )
    return rows


TABLES = {
    "first": lambda data_dir: scores(four(data_dir), rivals(0.1) | rivals(0.05)),
    "held-out": lambda data_dir: scores(held_out(data_dir), rivals(0.1)),
    "scales": scales,
    "options": options,
    "goals": goals,
    "old-files": old_files,
    "speed": lambda _: speed([("128x128", False, 5), ("CIF", False, 3), ("CIF", True, 3), ("1 MP", True, 1)]),
    "banded": banded,
}

if __name__ == "__main__":
    print_tables(__doc__, TABLES)
