"""Filling in missing pixels with an epitome learned from the known ones."""

from collections.abc import Callable
from functools import partial

import numpy as np
from numpy.lib.stride_tricks import sliding_window_view
from numpy.typing import ArrayLike
from scipy import ndimage

from ..basics.color import split_alpha
from ..basics.image import Array, as_image
from ..basics.parallel import progress
from ..solvers.coding import Codes, Dictionary, code_in_threads
from ..solvers.omp import pursue
from ..sparse.descent import Objective, descend
from ..sparse.learn import initial
from ..sparse.phi import Epitomes
from ..sparse.sliding import centered, rebuild, sample

PATCH_SIZE = 10
STRIDE = 4
MAX_ATOMS = 8
POOL = 30_000  # patches to learn from
RIDGE = 0.015
# Errors allowed to a patch, as shares of the mean energy of a patch.
MASKED_ERROR = 0.04
SETTLING_ERRORS = np.geomspace(0.18, 0.012, 10)


def inpaint(image: ArrayLike, missing: ArrayLike, *, random_state: int | None = 0) -> Array:
    """The picture with its `missing` pixels filled in, as float32. The other pixels stay as they are.

    `missing` is an HxW mask, true where the picture is not to be read: it may hold anything there, NaN too.
    Colour channels share one epitome. Alpha is kept, and filled in only where it is NaN.

    Patches are coded by  min |a|_0  such that  |M (x - a D)|^2 <= error,  where M keeps the known pixels,
    first to learn the epitome and then to fill the holes. The filled picture is then coded whole, ever
    more closely, so that overlapping patches come to agree. Structure reaches about a patch, 10 pixels, into
    a hole, and the middle of a wider hole is smooth.
    """
    pixels, holes = _checked(image, missing)
    colors, alpha = split_alpha(pixels)
    known = ~holes & (alpha > 0).all(axis=2)  # the colour of a transparent pixel means nothing
    if holes.any() and known.any():
        planes = [_smooth_fill(plane, known) for plane in np.moveaxis(colors, 2, 0)]
        atoms, energy = _learn(planes, known, np.random.default_rng(random_state))
        for channel, plane in zip(np.moveaxis(colors, 2, 0), planes):
            _fill(plane, known, atoms, energy)
            channel[holes] = plane[holes].clip(channel[known].min(), channel[known].max())
    return pixels


def _learn(planes: list[Array], known: Array, rng: np.random.Generator) -> tuple[Array, float]:
    """Mean-free atoms, and the mean energy of a patch."""
    size, seed = min(PATCH_SIZE, *known.shape), rng.integers(2**32)
    patches = centered(sample(planes, size, POOL, np.random.default_rng(seed)))
    masks = sample([known] * len(planes), size, POOL, np.random.default_rng(seed))  # the same places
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
    rounds = min(32, max(8, known.size // 512))  # a small picture has less to teach
    epitome = descend(phi, initial("lowpass", phi, planes, rng), code, rounds, steps=3)
    return centered(epitome.atoms), energy


def _fill(plane: Array, known: Array, atoms: Array, energy: float) -> None:
    """Improve the plane in place where it is not known: one masked pass, then whole ones on moving grids."""
    dictionary, size = Dictionary(atoms), round(atoms.shape[1] ** 0.5)
    masks = sliding_window_view(known, (size, size))
    damaged = ~ndimage.minimum_filter(known, size + 4, origin=-(size // 2))  # a hole within 2 pixels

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


def _smooth_fill(plane: Array, trust: Array) -> Array:
    """Pixels of little trust, from 0 to 1, relaxed towards their neighbours: at half the size, then here."""
    if plane.size == 1 or trust.min() == 1:
        return plane.copy()
    trust = trust.astype(np.float32)
    weights, sums = (_halved(values) for values in (trust, trust * plane))
    coarse = _smooth_fill(sums / np.where(weights, weights, 1), np.minimum(4 * weights, 1))
    filled = coarse.repeat(2, axis=0).repeat(2, axis=1)[: len(plane), : plane.shape[1]]
    for _ in range(5):
        blurred = ndimage.uniform_filter(filled, 3)
        blurred += blurred - ndimage.uniform_filter(blurred, 3)  # so that slopes carry on into a hole
        filled = np.where(trust == 1, plane, blurred + trust * (plane - blurred))
    return filled


def _halved(plane: Array) -> Array:
    even = np.pad(plane, [(0, side % 2) for side in plane.shape])
    return (even[::2, ::2] + even[::2, 1::2] + even[1::2, ::2] + even[1::2, 1::2]) / 4


def _checked(image: ArrayLike, missing: ArrayLike) -> tuple[Array, Array]:
    """A float32 copy of the picture, black in the holes, and the holes as booleans."""
    given, mask = np.asarray(image), np.asarray(missing)
    if mask.ndim == 3 and mask.shape == given.shape and mask.size and (mask == mask[..., :1]).all():
        mask = mask[..., 0]
    if given.ndim not in (2, 3) or given.dtype.kind not in "buf" or mask.shape != given.shape[:2]:
        as_image(np.zeros_like(given), min_size=8)  # a fault of the picture itself comes first
        raise ValueError(f"missing has shape {mask.shape}; expected the picture's {given.shape[:2]}")
    if mask.dtype.kind not in "buif" or not np.isin(mask, (0, mask.max(initial=1))).all():
        raise ValueError("missing must be true or false at each pixel; for a grey mask pass missing > level")
    holes, pixels = mask != 0, given.copy()
    colors, alpha = split_alpha(pixels)
    colors[holes] = 0
    lost = holes & np.isnan(alpha).any(axis=2)
    alpha[lost] = 0
    pixels = as_image(pixels, min_size=8)
    if holes.all():
        raise ValueError(f"all {holes.size} pixels are missing; true marks a pixel to fill in")
    if lost.any():
        pixels[..., -1] = _smooth_fill(pixels[..., -1], ~lost)
    return pixels, holes
