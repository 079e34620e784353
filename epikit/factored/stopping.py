"""When an epitome is large enough, and how it got there."""

import math
from dataclasses import dataclass
from numbers import Real
from typing import NamedTuple

from ..basics.image import Array, as_level
from .twins import Twins

DEFAULT_FRACTION = 0.10
EXACT = 1e-6  # an error below this share of the picture's largest value is float32 rounding
REASONS = {
    "fraction": "it reached the size asked for",
    "psnr": "it reached the PSNR asked for",
    "tolerance": "every block was within the tolerance",
    "exact": "no block had any error left",
}


@dataclass(frozen=True)
class Goal:
    """The paper's three stopping rules. Growth ends at the first that is met."""

    fraction: float | None
    psnr: float | None
    tolerance: float | None

    @classmethod
    def of(cls, fraction: float | None, psnr: float | None, tolerance: float | None) -> "Goal":
        if fraction is None and psnr is None and tolerance is None:
            fraction = DEFAULT_FRACTION
        if fraction is not None and not (isinstance(fraction, Real) and 0 <= fraction <= 1):
            raise ValueError(f"fraction must be from 0 to 1, as 0.10 is for 10%, not {fraction!r}")
        if psnr is not None and not (isinstance(psnr, Real) and psnr > 0):
            raise ValueError(f"psnr must be a positive number of decibels, not {psnr!r}")
        return cls(fraction, psnr, None if tolerance is None else as_level(tolerance, "tolerance"))

    def room(self, n_pixels: int) -> int:
        """How many of a picture's pixels may be stored."""
        return n_pixels if self.fraction is None else math.floor(self.fraction * n_pixels + 1e-6)

    def reaches(self, psnr: float) -> bool:
        return self.psnr is not None and psnr >= self.psnr


class Growth(NamedTuple):
    """Corners of the stored squares in order; how many there were at each step, and the PSNR there."""

    corners: Array
    counts: list[int]
    psnrs: list[float]
    reason: str
    cell_size: int = 1  # corners are multiples of this
    twins: Twins = Twins()
