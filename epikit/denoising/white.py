"""Removing white noise of sigma 1 from planes on any scale."""

from dataclasses import dataclass, replace
from typing import Any

from ..basics.image import Array
from ..sparse.epitome import SparseEpitome
from ..sparse.estimate import learn_for_noise, sparse_estimate
from .refine import refine

MIN_SIZE = 8  # pixels along each side


@dataclass(frozen=True)
class Options:
    """The settings of the grouped ridge."""

    patch_size: int | None = None
    group_size: int | None = None
    stride: int | None = None
    ridge: float | None = None
    rounds: int | None = None

    @classmethod
    def of(cls, effort: str = "normal", **overrides: Any) -> "Options":
        """The preset for `effort`, with each option that is not None in place of the preset's."""
        if effort not in ("fast", "normal", "best"):
            raise ValueError(f"effort must be 'fast', 'normal' or 'best', not {effort!r}")
        return replace(cls(), **{name: value for name, value in overrides.items() if value is not None})


def remove_white_noise(
    planes: Array,
    options: Options,
    *,
    epitome: SparseEpitome | None = None,
    n_epitomes: int | None = None,
    random_state: int | None = 0,
) -> Array:
    """Planes (float32, channels x frames x height x width) without their white noise of sigma 1."""
    if epitome is None:
        # Aiming below this only makes the codes dense, and learning take minutes.
        aim = max(1.0, 0.02 * float(planes[0].std()))
        epitome = learn_for_noise(
            planes[0], aim, n_epitomes=n_epitomes, random_state=random_state, quick=True
        )
    flat = planes.reshape(-1, *planes.shape[2:])
    estimate = sparse_estimate(flat, 1.0, epitome.atoms, stride=min(2, epitome.patch_size))
    return refine(planes.copy(), estimate.reshape(planes.shape), 1.0)
