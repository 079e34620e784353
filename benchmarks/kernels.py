"""Each kernel's useful arithmetic per second, on one thread, as a share of this machine's SGEMM rate.

The counts are the leading terms of each algorithm. Comparisons, gathers and bookkeeping count for nothing.
"""

import importlib
import time
from functools import partial
from unittest import mock

import numpy as np
from inputs import picture
from speed import seconds

import epikit
from epikit.experiments.data import markdown
from epikit.factored.rebuild import GUESSES, Options
from epikit.sparse.sliding import centered, sample

MATCHES = Options.max_neighbors
IMAGE = picture("CIF")
NOISY = IMAGE / 255 + np.random.default_rng(0).normal(0, 0.1, IMAGE.shape)
PATCHES = centered(sample([IMAGE / np.float32(255)], 8, 40_000, np.random.default_rng(0)))


def sweeps(correlations, counts, rows, per_step):
    """Step k sweeps k rows of the Gram matrix, and scores every atom."""
    k = counts[rows].astype(float)
    return correlations.shape[1] * (k * (k + per_step)).sum()


def regression(pilot, noisy, batches, n_groups, runs, *rest):
    small, large = sorted((batches.shape[1], runs[:, 2].sum()))
    return n_groups * (3 * small**2 * large + small**3)


def solves(queries, atoms, runs, found, distances, ridge, rows, columns):
    return len(rows) * MATCHES * (len(queries.window) ** 2 * (MATCHES + 5) + MATCHES**2 / 3)


EMBED = partial(epikit.embed, PATCHES[:20_000], PATCHES[20_000:], max_neighbors=16, n_candidates=32)
OMP = partial(epikit.omp, PATCHES[1280:], PATCHES[:1280], max_atoms=8)
LASSO = partial(epikit.lasso, PATCHES[1280:], PATCHES[:1280], 0.05)
FACTORIZE, DENOISE = partial(epikit.factorize, IMAGE), partial(epikit.denoise, NOISY, 0.1)
# The kernel, a call that uses it, and its operations as a function of its arguments.
KERNELS = {
    "Exact search, counted as if nothing were pruned": (
        "solvers.neighbors.search_leaves",
        EMBED,
        lambda leaves, queries, *_: 2 * leaves.atoms.size * len(queries),
    ),
    "Algorithm 1, in float64": (
        "solvers.embedding.select_each",
        EMBED,
        lambda queries, *_: 2 * 32 * 18 * queries.size,
    ),
    "OMP steps": ("solvers.omp.pursue_batch", OMP, lambda *a: sweeps(a[0], a[-3], a[4], 7)),
    "LARS steps": ("solvers.lasso.follow_paths", LASSO, lambda *a: sweeps(a[0], a[-3], a[1], 9)),
    "Gradient of learning": (
        "sparse.descent.value_and_gradient",
        partial(DENOISE, method="paper"),
        lambda *a: 4 * a[0].shape[1] * len(a[4]),
    ),
    "Grouping patches": (
        "_kernels.grouping.search",
        DENOISE,
        lambda *a: 3 * (a[4] * a[2][1]) ** 2 * len(a[3]),
    ),
    "Grouped ridge": ("_kernels.ridge.regress", DENOISE, regression),
    "Search by propagation, counted at its most": (
        "_kernels.search.improve",
        FACTORIZE,
        lambda *a: 4 * a[0].window.size * (3 * MATCHES + 8 + GUESSES) * a[-2].size / MATCHES,
    ),
    "Weights of the matches": ("solvers.blending.fit", FACTORIZE, solves),
    "Painting patches": (
        "solvers.blending.add_patches",
        FACTORIZE,
        lambda source, shape, matches, *_: 128 * matches.size,
    ),
    # At scale 2 a reduction, or its adjoint, takes 18 operations a pixel.
    "Conjugate gradients": (
        "factored.consistency.correct",
        FACTORIZE,
        lambda plane, *rest: 18 * (2 * rest[-1] + 1) * plane.size,
    ),
}


def rate(name, call, operations):
    """Operations per second of one kernel, within the fastest of a few calls."""
    module, _, attribute = f"epikit.{name}".rpartition(".")
    kernel, runs = getattr(importlib.import_module(module), attribute), []

    def timed(*arguments):
        start = time.perf_counter()
        result = kernel(*arguments)
        runs[-1].append((time.perf_counter() - start, operations(*arguments)))
        return result

    with mock.patch(f"{module}.{attribute}", timed):
        seconds(lambda: (runs.append([]), call()), threads=1)
    return max(done / spent for spent, done in (np.sum(run, axis=0) for run in runs))


if __name__ == "__main__":
    matrix = np.ones((2048, 2048), np.float32)
    rates = {"SGEMM": 2 * 2048**3 / seconds(lambda: matrix @ matrix, threads=1)}
    rates |= {title: rate(*case) for title, case in KERNELS.items()}
    rows = [
        {"Kernel": k, "GFLOP/s": v / 1e9, "Of SGEMM": f"{v / rates['SGEMM']:.0%}"} for k, v in rates.items()
    ]
    print(markdown(rows, digits=0))
