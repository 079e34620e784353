"""Speed cases for sparse coding and what is built on it. SPAMS is the peer wherever it does the same job."""

from functools import partial

import numba
import numpy as np
import scipy.sparse
import spams
from inputs import picture
from numpy.lib.stride_tricks import sliding_window_view

import epikit
from epikit.sparse.sliding import centered, sample

SIGMA = 25 / 255
BOUND = 64 * (1.15 * SIGMA) ** 2
PENALTY = 6 * SIGMA


def noisy(size, color=False):
    clean = picture(size, color) / np.float32(255)
    return clean + SIGMA * np.random.default_rng(0).standard_normal(clean.shape, np.float32)


def patches(image, count):
    return centered(sample([image], 8, count, np.random.default_rng(0)))


def unit(atoms):
    """SPAMS is right on unit atoms only."""
    return atoms / np.linalg.norm(atoms, axis=1, keepdims=True)


def spams_learn(signals, n_atoms, batches, **problem):
    options = {"K": n_atoms, "iter": batches, "batchsize": 512, "verbose": False}
    return spams.trainDL(signals.T, numThreads=numba.get_num_threads(), **options, **problem)


def spams_denoise(image):
    """A flat dictionary learned in 200 batches of 512, then OMP on every patch, a band of rows at a time."""
    planes = np.moveaxis(np.atleast_3d(image), 2, 0)
    training = centered(sample(planes, 8, 200 * 512, np.random.default_rng(0)))
    atoms = spams_learn(training, 256, 200, mode=4, lambda1=BOUND)
    sums = np.zeros(planes.shape, np.float32)
    for plane, out in zip(planes, sums):
        windows = sliding_window_view(plane, (8, 8))
        for top in range(0, len(windows), 32):
            band = windows[top : top + 32]
            rows = band.reshape(-1, 64)
            means = rows.mean(axis=1)
            codes = spams.omp((rows - means[:, None]).T, atoms, eps=BOUND, numThreads=numba.get_num_threads())
            fitted = np.add(atoms @ codes, means, order="C").reshape(8, 8, *band.shape[:2])
            for y, x in np.ndindex(8, 8):
                out[top + y : top + y + len(band), x : x + band.shape[1]] += fitted[y, x]
    return sums / np.outer(*(np.convolve(np.ones(side - 7), np.ones(8)) for side in planes.shape[1:]))


def coding_cases():
    image = noisy("CIF")
    signals = patches(image, 20_000)
    for phi in epikit.Flat(256), epikit.Epitomes(20, 15):
        atoms = unit(epikit.learn_epitome(image, phi=phi, penalty=PENALTY).atoms)
        for work, ours, peer, settings in [
            ("omp by error", partial(epikit.omp, max_error=BOUND), spams.omp, {"eps": BOUND}),
            ("omp, 8 atoms", partial(epikit.omp, max_atoms=8), spams.omp, {"L": 8, "eps": 0.0}),
            ("lasso", partial(epikit.lasso, penalty=2 * SIGMA), spams.lasso, {"lambda1": 2 * SIGMA}),
        ]:

            def theirs(peer=peer, atoms=atoms, settings=settings):
                return peer(signals.T, atoms.T, numThreads=numba.get_num_threads(), **settings)

            shape = f"20k patches, 64x{len(atoms)}"
            yield work, shape, partial(ours, signals, atoms), f"spams.{peer.__name__}", theirs


def extension_cases():

    rows = sample([picture("CIF") / np.float32(255)], 24, 1000, np.random.default_rng(0))
    model = epikit.EpitomeFeatures().fit(rows)
    atoms, penalty = unit(model.epitome_.atoms), model.epitome_.penalty

    def spams_features():
        windows = sliding_window_view(rows.reshape(-1, 24, 24), (5, 5), axis=(1, 2))[:, ::2, ::2]
        signals = centered(windows.reshape(-1, 25))
        codes = spams.lasso(signals.T, atoms.T, lambda1=penalty, numThreads=numba.get_num_threads())
        return abs(codes) @ scipy.sparse.kron(scipy.sparse.eye(len(rows)), np.full((100, 1), 0.01))

    ours = partial(model.transform, rows)
    yield "EpitomeFeatures.transform", "1000 windows of 24x24", ours, "spams.lasso", spams_features


def cases():
    yield from coding_cases()
    image = noisy("CIF")
    yield (
        "learn_epitome",
        "CIF, 1280 atoms, 200k codes",
        partial(epikit.learn_epitome, image, penalty=PENALTY),
        "spams.trainDL, flat",
        partial(spams_learn, patches(image, 10_000), 1280, 200_000 // 512, lambda1=PENALTY),
    )
    for size, color in ("128x128", False), ("CIF", False), ("CIF", True), ("1080p", False):
        image = noisy(size, color)
        ours = partial(epikit.denoise, image, SIGMA, method="paper")
        yield (
            'denoise(method="paper")',
            size + " colour" * color,
            ours,
            "SPAMS",
            partial(spams_denoise, image),
        )
    yield from extension_cases()
