"""Filling narrow gaps by sparse coding, with an epitome learned from the known pixels.

    min |a|_0  such that  |M (x - a D)|^2 <= error

for each patch x, where M keeps its known pixels: first to learn the epitome, and then to fill the gaps. The
filled picture is then coded whole, ever more closely, so that overlapping patches come to agree.
"""

from collections.abc import Callable
from functools import partial

import numpy as np
from numpy.lib.stride_tricks import sliding_window_view
from scipy import ndimage

from ..basics.image import Array
from ..basics.parallel import progress
from ..solvers.coding import Codes, Dictionary, code_in_threads
from ..solvers.omp import pursue
from ..sparse.descent import Objective, descend
from ..sparse.learn import initial
from ..sparse.phi import Epitomes
from ..sparse.sliding import centered, rebuild, sample
from .regions import tiles_around
from .smooth import smooth_fill

PATCH_SIZE = 10
STRIDE = 4
MAX_ATOMS = 8
POOL = 30_000  # patches to learn from
RIDGE = 0.015
# Errors allowed to a patch, as shares of the mean energy of a patch.
MASKED_ERROR = 0.04
SETTLING_ERRORS = np.geomspace(0.18, 0.012, 10)


def fill_narrow(colors: Array, gaps: Array, known: Array, rng: np.random.Generator) -> None:
    """Fill `gaps` in an HxWxC picture, in place, from the `known` pixels. Channels share one epitome."""
    if not known.any():
        return
    channels = list(np.moveaxis(colors, 2, 0))
    tiles = tiles_around(gaps)
    if tiles and not known[tiles[:2]].reshape(-1, tiles[0].shape[1] ** 2).any(axis=1).all():
        tiles = None  # a tile with nothing known would be filled from its neighbours in the stack
    part, middle = (tiles[:2], tiles[2]) if tiles else (np.s_[:, :], True)
    seen, wanted = known[part], gaps[part] & middle
    places = (tiles[0][wanted], tiles[1][wanted]) if tiles else wanted
    planes = [smooth_fill(channel[part], seen) for channel in channels]
    for channel, plane in zip(channels, planes):
        channel[places] = plane[wanted]

    # A small picture has less to teach, and a few pixels are not worth long learning.
    rounds = max(8, min(32, known.size // 512, int(np.count_nonzero(gaps)) // 16))
    atoms, energy = _learn(channels if tiles else planes, known, rounds, rng)
    size = round(atoms.shape[1] ** 0.5)
    damaged = ndimage.maximum_filter(gaps[part], size + 4, origin=-(size // 2))  # a gap within 2 pixels
    for channel, plane in progress(zip(channels, planes), "inpainting", len(planes)):
        _fill(plane, seen, damaged, atoms, energy)
        channel[places] = plane[wanted].clip(plane[seen].min(), plane[seen].max())


def _learn(planes: list[Array], known: Array, rounds: int, rng: np.random.Generator) -> tuple[Array, float]:
    """Mean-free atoms, and the mean energy of a patch."""
    size, seed = min(PATCH_SIZE, *known.shape), rng.integers(2**32)
    pool = min(POOL, 1000 * rounds)
    patches = centered(sample(planes, size, pool, np.random.default_rng(seed)))
    masks = sample([known] * len(planes), size, pool, np.random.default_rng(seed))  # the same places
    patches *= masks
    shares = masks.mean(axis=1)
    energies = np.einsum("ij,ij->i", patches, patches) / shares.clip(1 / size**2)
    energy, error = float(energies.mean()), MASKED_ERROR * energies.mean()
    useful = np.flatnonzero((energies > 8 * error) & (shares >= 0.8 * np.median(shares)))

    def code(atoms: Array) -> Objective:
        rows = rng.choice(useful, min(len(useful), 700), replace=False) if len(useful) else [0]
        dictionary, batch, seen = Dictionary(centered(atoms)), patches[rows], masks[rows]
        codes = code_in_threads(lambda x, m: pursue(x, dictionary, error, 3, m, RIDGE), batch, seen)
        return Objective(batch, codes, 0.0, seen, mean_free=True)

    phi = Epitomes(20, size + 3, size)
    epitome = descend(phi, initial("lowpass", phi, planes, rng), code, rounds, steps=3)
    return centered(epitome.atoms), energy


def _fill(plane: Array, known: Array, damaged: Array, atoms: Array, energy: float) -> None:
    """Improve the plane in place where it is not known: one masked pass, then whole ones on moving grids."""
    dictionary, size = Dictionary(atoms), round(atoms.shape[1] ** 0.5)
    masks = sliding_window_view(known, (size, size))

    def masked(patches: Array, corners: tuple[Array, ...]) -> Codes:
        seen = masks[corners].reshape(patches.shape).astype(np.float32)
        patches *= seen * damaged[corners].reshape(-1, 1)  # a zero patch costs nothing to code
        return pursue(patches, dictionary, MASKED_ERROR * energy, MAX_ATOMS, seen, RIDGE)

    def whole(error: float, patches: Array, corners: tuple[Array, ...]) -> Codes:
        patches *= damaged[corners].reshape(-1, 1)
        return pursue(patches, dictionary, error * energy, 2 * MAX_ATOMS)

    coders: list[Callable[..., Codes]] = [masked, *(partial(whole, error) for error in SETTLING_ERRORS)]
    for turn, code in progress(enumerate(coders), "inpainting", len(coders)):
        shift = turn % STRIDE, (turn + turn // STRIDE) % STRIDE
        fitted = rebuild(plane, atoms, code, STRIDE, shift)
        np.copyto(plane, fitted, where=~known)
    # What the atoms leave of the known pixels is faint detail, which their neighbours share.
    detail, weights = (ndimage.gaussian_filter(x, 0.6, output=np.float32) for x in (plane - fitted, known))
    np.copyto(plane, fitted + detail / (weights + 0.05), where=~known)
