"""Learning epitomes whose patches code a picture's patches sparsely (Benoît et al. 2011)."""

import math
from collections.abc import Sequence
from dataclasses import replace
from typing import Any

import numpy as np
from numpy.typing import ArrayLike

from ..basics.color import has_alpha, to_planes
from ..basics.image import Array, as_count, as_image, as_level, check_finite
from .descent import descend
from .epitome import SparseEpitome
from .phi import Epitomes, Phi
from .schedule import Schedule
from .sliding import centered, sample

N_EPITOMES = 20
N_ATOMS = 1280
STARTS = ("noise", "lowpass", "crop", "coarse")


def learn_epitome(
    images: ArrayLike | Sequence[ArrayLike],
    *,
    size: int | tuple[int, int] | None = None,
    patch_size: int = 8,
    n_epitomes: int | None = None,
    phi: Phi | None = None,
    start: str | ArrayLike = "lowpass",
    penalty: float | None = None,
    rounds: int | None = None,
    n_patches: int | None = None,
    schedule: Schedule | None = None,
    random_state: int | None = 0,
) -> SparseEpitome:
    """Learn epitomes: small images whose overlapping patches are a dictionary for sparse coding.

    Parameters
    ----------
    images : array or list of arrays
        One picture or several. Epitomes are grey, and every colour channel gives patches.
    size, n_epitomes : int, optional
        By default there are 20 epitomes, of the size that gives about 1280 atoms in all. `size` may also
        be (height, width).
    patch_size : int
        The side of an atom, in pixels.
    phi : Phi, optional
        Another structure, such as `Flat(256)` or your own. It sets all three sizes itself.
    start : str or array
        "noise", "lowpass" noise, a "crop" of the pictures, "coarse" (learned at half the size and
        enlarged), or the images to go on from.
    penalty : float, optional
        In pixel values; a higher one gives sparser codes. By default a quarter of the patches' RMS norm.
    rounds, n_patches : int, optional
        By default 20 rounds on 10,000 random patches. The time is proportional to both.
    schedule : Schedule, optional
        What each round does. `Schedule.for_noise(sigma)` is how `denoise(method="paper")` learns. The
        three options above override it.
    random_state : int or None
        The seed of the patches and of the start.

    Returns
    -------
    SparseEpitome
        The epitomes, their atoms, and the history of learning.

    Notes
    -----
    With x_i the patches less their means, it minimises

        mean_i [ 1/2 |x_i - a_i D|^2 + penalty * sum_j |d_j| |a_ij| ]

    over the codes a_i and the atoms D = phi(E). Each round runs LARS for the codes, then FISTA for D.

    References
    ----------
    .. [1] L. Benoît, J. Mairal, F. Bach and J. Ponce, "Sparse image representation with epitomes",
           CVPR 2011. https://arxiv.org/abs/1110.2855

    Examples
    --------
    >>> import epikit
    >>> learned = epikit.learn_epitome(epikit.samples.image("text"), n_epitomes=2, size=11, rounds=3)
    >>> learned.images.shape, learned.atoms.shape
    ((2, 11, 11), (32, 64))
    >>> learned.history[-1].objective < learned.history[0].objective
    True
    """
    if phi is None:
        phi = epitomes(n_epitomes, size, patch_size)
    elif size is not None or n_epitomes is not None:
        raise ValueError("phi sets the size and number of the epitomes; give phi, or size and n_epitomes")
    side = patch_size_of(phi)
    if patch_size not in (8, side):
        raise ValueError(f"patch_size is {patch_size}, but the atoms of phi are {side}x{side}")
    if not isinstance(schedule, Schedule | None):
        raise ValueError(f"schedule must be a Schedule, not {schedule!r}")
    options: dict[str, Any] = {"penalty": penalty, "rounds": rounds, "n_patches": n_patches}
    schedule = replace(schedule or Schedule(), **{k: v for k, v in options.items() if v is not None})
    as_level(schedule.sigma, "sigma")
    if not schedule.sigma and (most := np.max(schedule.penalty or 0)) >= side:
        raise ValueError(
            f"penalty={most:g} passes the norm of any patch, since pixels span 0 to 1; "
            f"for grey levels use penalty={most:g}/255"
        )
    return learn(_planes(images, side), phi, schedule, start=start, random_state=random_state)


def learn(
    planes: Sequence[Array],
    phi: Phi,
    schedule: Schedule,
    *,
    start: str | ArrayLike = "lowpass",
    random_state: int | np.random.Generator | None = 0,
) -> SparseEpitome:
    """`learn_epitome` on checked float32 planes, of any range."""
    rng, side = np.random.default_rng(random_state), math.isqrt(phi(np.zeros(phi.shape)).shape[1])
    patches = centered(sample(planes, side, schedule.n_patches, rng))
    return fit(patches, phi, initial(start, phi, planes, rng), schedule, rng)


def epitomes(
    count: int | None, size: int | tuple[int, int] | None, patch_size: int, n_atoms: int = N_ATOMS
) -> Epitomes:
    """`Epitomes`, with the defaults filled in."""
    count = as_count(N_EPITOMES if count is None else count, "n_epitomes")
    if size is None:
        size = as_count(patch_size, "patch_size", 2) - 1 + max(1, round(math.sqrt(n_atoms / count)))
    return Epitomes(count, size, patch_size)


def fit(
    patches: Array, phi: Phi, images: Array, schedule: Schedule, rng: np.random.Generator
) -> SparseEpitome:
    """The poster's algorithm on these patches, starting from these images."""
    return descend(phi, images, schedule.coder(patches, rng), schedule.rounds, schedule.steps)


def initial(start: str | ArrayLike, phi: Phi, planes: Sequence[Array], rng: np.random.Generator) -> Array:
    """The images that learning starts from."""
    from scipy import ndimage

    count, height, width = phi.shape
    if not isinstance(start, str):
        given = np.array(start, np.float32)
        check_finite(given, "start")
        if given.shape != tuple(phi.shape) or not given.any():
            raise ValueError(f"start must have shape {phi.shape} and not be all zero; it is {given.shape}")
        return given
    if start not in STARTS:
        raise ValueError(f"start must be an array or one of {STARTS}, not {start!r}")
    noise = rng.standard_normal(phi.shape, np.float32)
    if start == "noise":
        return noise
    lowpass = ndimage.gaussian_filter(noise, (0, 1, 1))
    if start == "lowpass":
        return lowpass
    if start == "crop":
        side = max(height, width)
        large = [np.pad(plane, [(0, max(0, side - n)) for n in plane.shape], "reflect") for plane in planes]
        crops = sample(large, side, 4 * count, rng).reshape(-1, side, side)[:, :height, :width]
        crops = centered(crops.reshape(len(crops), -1))
        norms = np.linalg.norm(crops, axis=1)
        busiest = [index for index in np.argsort(-norms)[:count] if norms[index] > 0]
        lowpass /= np.linalg.norm(lowpass, axis=(1, 2), keepdims=True)  # stands in where crops run out
        lowpass[: len(busiest)] = (crops[busiest] / norms[busiest, None]).reshape(-1, height, width)
        return lowpass
    side = max(2, patch_size_of(phi) // 2)
    small = Epitomes(count, (max(side, height // 2), max(side, width // 2)), side)
    halves = [
        ndimage.uniform_filter(plane, 2)[1::2, 1::2] if min(plane.shape) > 3 else plane for plane in planes
    ]
    coarse = learn(halves, small, Schedule(rounds=10, n_patches=4000), random_state=rng).images
    return ndimage.zoom(coarse, np.divide(phi.shape, small.shape), order=1, mode="nearest", grid_mode=True)


def _planes(images: ArrayLike | Sequence[ArrayLike], patch_size: int) -> list[Array]:
    if isinstance(images, list | tuple):
        pictures = [as_image(image, f"images[{i}]", min_size=patch_size) for i, image in enumerate(images)]
    else:
        pictures = [as_image(images, min_size=patch_size)]  # type: ignore[arg-type]
    if not pictures:
        raise ValueError("there are no images; the minimum is 1")
    return [
        plane for picture in pictures for plane in to_planes(picture)[: -1 if has_alpha(picture) else None]
    ]


def patch_size_of(phi: Phi) -> int:
    """The side of phi's atoms, once phi has passed the dot-product test of its adjoint."""
    if not isinstance(phi, Phi) or len(getattr(phi, "shape", ())) != 3:
        raise ValueError(f"phi must be a Phi with a shape (count, height, width), not {phi!r}")
    rng = np.random.default_rng(0)
    images = rng.standard_normal(phi.shape)
    atoms = phi(images)
    if atoms.ndim != 2 or atoms.shape[1] < 4 or math.isqrt(atoms.shape[1]) ** 2 != atoms.shape[1]:
        raise ValueError(f"phi must return a square patch in each row, not an array of shape {atoms.shape}")
    probe = atoms + atoms.std() * rng.standard_normal(atoms.shape)
    back = phi.adjoint(probe)
    if back.shape != images.shape or not np.isclose(np.vdot(atoms, probe), np.vdot(images, back), 1e-4, 0):
        raise ValueError("phi.adjoint is not the adjoint of phi: <phi(E), D> differs from <E, adjoint(D)>")
    return math.isqrt(atoms.shape[1])
