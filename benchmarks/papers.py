"""Print the tables of docs/results.md, results-upscaling.md and results-denoising.md."""

from functools import cache, partial
from itertools import product
from pathlib import Path

import numpy as np
from tables import print_tables

import epikit
from epikit.basics.patches import dct_atoms
from epikit.experiments import claims, denoising, figures
from epikit.experiments.data import grey, stills
from epikit.experiments.denoising import POSTER, SIGMAS, by_sigma, poster_methods, poster_pictures
from epikit.sparse.estimate import sparse_estimate

subjects = cache(figures.subjects)


@cache
def poster(data_dir):
    return by_sigma(poster_pictures(data_dir), poster_methods(), SIGMAS)


@cache
def held_out(data_dir):
    """The seven pictures of Set12 that the poster does not use; without the data, a bundled photo."""
    files = [Path(data_dir, "set12", f"{n:02}.png") for n in (1, 4, 5, 6, 7, 11, 12)] if data_dir else []
    pictures = [grey(epikit.read_image(file)) for file in files or [epikit.samples.path("text")]]
    return by_sigma(pictures, poster_methods(), [25])


def beside_the_poster(data_dir):
    quoted = [denoising.row(f"{name}, quoted", dict(zip(SIGMAS, column))) for name, column in POSTER.items()]
    return sorted(poster(data_dir) + quoted, key=lambda row: list(POSTER).index(row["method"].split(",")[0]))


def sharing(data_dir):
    """Epitomes against a flat dictionary of as many parameters, from one learner, and against the DCT."""

    def coded(phi, noisy, sigma):
        schedule = epikit.Schedule.for_noise(sigma)
        atoms = epikit.learn_epitome(noisy, phi=phi, schedule=schedule).atoms if phi else dct_atoms(8, 16)
        return sparse_estimate(noisy[None], sigma, atoms)[0]

    phis = {
        "20 epitomes of 12x12": epikit.Epitomes(20, 12),
        "45 free atoms": epikit.Flat(45),
        "DCT, 256 atoms": None,
    }
    return by_sigma(
        poster_pictures(data_dir), {name: partial(coded, phi) for name, phi in phis.items()}, (10, 25, 50)
    )


def sizes(data_dir):
    """Fig. 4 for both kinds of atoms. Charts are not run beside the reading that has no ridge."""
    shots, (*ridged, plain) = subjects(data_dir), figures.READINGS
    rows = figures.fig4(shots, readings=ridged)
    for (name, shot), (stop, rule) in product(shots.items(), figures.STOPS.items()):
        epitome, nbytes, quality = shot.by_paper(plain, **rule)
        size = {"stored, %": 100 * epitome.fraction, "file, kB": nbytes / 1000}
        rows.append({"picture": name, "stop": stop, "method": plain, "dB": quality, **size})
    return sorted(rows, key=lambda row: (list(shots).index(row["picture"]), row["stop"]))


def published_charts(data_dir):
    """Foreman at the quality for which Alain et al. 2014 give the size of their chart-based epitome."""
    name = "Foreman" if data_dir else "clip"
    return figures.fig4({name: subjects(data_dir)[name]}, {"35.53 dB": {"psnr": 35.53}})


def rivals(data_dir):
    """The gain on bicubic of the rivals that see only the low image, on pictures that SPARS did not learn."""
    pictures = stills(data_dir, denoising.FIVE if data_dir else ["chelsea"])
    shots = {name: figures.Subject([picture]) for name, picture in pictures.items()}
    rows = []
    for method in "back-projection", "SISR", "SPARS":
        gains = {name: shot.curve(method)[0] - shot.curve("bicubic")[0] for name, shot in shots.items()}
        rows.append({"method": method, **gains, "mean": np.mean(list(gains.values()))})
    return rows


TABLES = {
    "turkan": lambda data_dir: claims.turkan(subjects(data_dir)),
    "elected": lambda data_dir: claims.turkan(subjects(data_dir), "paper, elected only"),
    "fig4": sizes,
    "fig5": lambda data_dir: figures.fig5(subjects(data_dir)),
    "fig6": lambda data_dir: figures.fig6(subjects(data_dir)),
    "charts": published_charts,
    "rivals": rivals,
    "benoit": lambda data_dir: claims.benoit({"the five": poster(data_dir), "held-out": held_out(data_dir)}),
    "poster": beside_the_poster,
    "held-out": lambda data_dir: [
        {"method": row["method"], "sigma 25": row["mean"]} for row in held_out(data_dir)
    ],
    "sharing": sharing,
}

if __name__ == "__main__":
    print_tables(__doc__, TABLES)
