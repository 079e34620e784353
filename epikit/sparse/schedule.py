"""What each round of learning does: which patches it sees, and how it codes them."""

import math
from collections.abc import Callable
from dataclasses import dataclass, replace
from functools import partial
from numbers import Real
from typing import Any, Self

import numpy as np

from ..basics.image import Array, as_count
from ..solvers.coding import Dictionary, code_in_threads
from ..solvers.lasso import as_penalty, lars
from ..solvers.omp import pursue
from .descent import Objective
from .sliding import centered

GAIN = 1.12  # chosen on the poster's five pictures, as were the numbers in `Schedule.for_noise`


def noise_bound(n_pixels: int, sigma: float) -> float:
    """The poster's C sigma^2: a squared error that pure noise seldom passes."""
    return n_pixels * (GAIN * sigma) ** 2


@dataclass(frozen=True, kw_only=True)
class Schedule:
    """The rounds of `learn_epitome`. By default each codes the same patches, so the objective never rises.

    Parameters
    ----------
    rounds : int
        How many times the codes and then the atoms are updated.
    n_patches : int
        How many random patches are drawn from the pictures.
    batch : (int, int), optional
        Each round codes a fresh batch of those patches, growing from the first size to the last.
    penalty : float or (float, float), optional
        The lasso's penalty in pixel values, or its first and last value. By default it is a quarter of the
        patches' RMS norm.
    sigma : float
        The pictures' noise level. If it is positive, patches that noise alone could explain are left out,
        and atoms are fitted less their means, as denoising uses them.
    max_atoms : int, optional
        Code by OMP, down to the noise or up to this many atoms, in place of the lasso. That is quicker.
    steps : int
        Gradient steps on the atoms in each round.

    Examples
    --------
    >>> import epikit
    >>> schedule = epikit.Schedule(rounds=3, n_patches=2000, batch=(200, 800), penalty=(0.05, 0.1))
    >>> epikit.learn_epitome(epikit.samples.image("text"), n_epitomes=1, size=12, schedule=schedule).penalty
    0.1
    """

    rounds: int = 20
    n_patches: int = 10_000
    batch: tuple[int, int] | None = None
    penalty: float | tuple[float, float] | None = None
    sigma: float = 0.0
    max_atoms: int | None = None
    steps: int = 6

    def __post_init__(self) -> None:
        for name in "rounds", "n_patches", "steps":
            as_count(getattr(self, name), name)
        if self.max_atoms is not None:
            as_count(self.max_atoms, "max_atoms")
            if self.penalty is not None:
                raise ValueError("OMP has no penalty; give max_atoms or penalty")
        for size in _ends(self.batch, "batch"):
            as_count(size, "batch")
        for penalty in _ends(self.penalty, "penalty"):
            as_penalty(penalty)
        if not (isinstance(self.sigma, Real) and 0 <= self.sigma < math.inf):
            raise ValueError(f"sigma must be a finite number of at least 0, not {self.sigma!r}")

    @classmethod
    def for_noise(cls, sigma: float, *, quick: bool = False) -> Self:
        """The schedule of `denoise(method="paper")`, for 8x8 patches with noise of level `sigma`.

        The penalty starts low, to find faint textures, and ends high, to keep the noise out. `quick` departs
        from the poster: it takes half the patches, and OMP in place of LARS.
        """
        plain = cls(rounds=32, sigma=sigma, steps=3)
        if quick:
            return replace(plain, n_patches=40_000, batch=(200, 1700), max_atoms=8)
        return replace(plain, n_patches=80_000, batch=(400, 3400), penalty=(3.0 * sigma, 4.8 * sigma))

    def coder(self, patches: Array, rng: np.random.Generator) -> Callable[[Array], Objective]:
        """Step 1 of the poster. Each call codes the next round's patches with the atoms that it is given."""
        energies = np.einsum("ij,ij->i", patches, patches, dtype=float)
        bound = noise_bound(patches.shape[1], self.sigma)
        useful = np.flatnonzero(energies > bound) if self.sigma else np.arange(len(patches))
        usual = 0.25 * math.sqrt(energies.mean())
        first, last = _ends(self.penalty, "penalty") or (usual, usual)
        least, most = _ends(self.batch, "batch") or (1, 1)
        penalties = iter(np.linspace(first, last, self.rounds))
        sizes = iter(np.geomspace(least, most, self.rounds).astype(int))

        def code(atoms: Array) -> Objective:
            rows = rng.choice(useful, min(len(useful), next(sizes)), replace=False) if self.batch else useful
            batch = patches[rows if len(rows) else [0]]
            dictionary = Dictionary(centered(atoms) if self.sigma else atoms)
            if self.max_atoms:
                penalty, solve = 0.0, partial(pursue, max_error=bound, max_atoms=self.max_atoms)
            else:
                solve = partial(lars, penalty=(penalty := float(next(penalties))))
            codes = code_in_threads(partial(solve, dictionary=dictionary), batch)
            return Objective(batch, codes, penalty, mean_free=self.sigma > 0)

        return code


def _ends(value: object, name: str) -> tuple[Any, ...]:
    """The first and the last value of a setting, or none if it is not given."""
    if not isinstance(value, tuple | list):
        return () if value is None else (value, value)
    if len(value) != 2:
        raise ValueError(f"{name} must be one number, or the first and the last, not {value!r}")
    return tuple(value)
