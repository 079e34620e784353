"""The settings of the default upscaler, and the presets that `effort` names."""

from dataclasses import dataclass, replace
from numbers import Real
from typing import Any, Literal

from ..basics.image import as_count
from ..solvers.matching import MAX_MATCHES

Effort = Literal["fast", "normal", "best"]


@dataclass(frozen=True)
class Options:
    """`upscale` describes most of these.

    `flow_steps` counts the Gauss-Newton steps of each flow, and `borrowed_flows` the others tried beside it.
    `key_rests` counts the frames in a row that may do without a lone key frame, if the last result fits them.
    """

    patch_size: int = 8
    max_neighbors: int = 16
    ridge: float = 0.1
    stride: int = 4
    rounds: int = 1
    flow_steps: int = 2
    borrowed_flows: int = 0
    key_rests: int = 0
    guard: bool = True

    def __post_init__(self) -> None:
        for name, least in ("patch_size", 2), ("max_neighbors", 0), ("stride", 1), ("rounds", 1):
            as_count(getattr(self, name), name, least)
        if self.max_neighbors > MAX_MATCHES:
            raise ValueError(f"max_neighbors must be at most {MAX_MATCHES}, not {self.max_neighbors}")
        if self.stride > self.patch_size:
            raise ValueError(f"stride={self.stride} would leave gaps between patches of {self.patch_size}")
        if not (isinstance(self.ridge, Real) and 0 <= self.ridge < float("inf")):
            raise ValueError(f"ridge must be a number of at least 0, not {self.ridge!r}")

    @classmethod
    def of(cls, effort: Effort, **given: Any) -> "Options":
        """The preset for `effort`, with each option that is not None in place of the preset's."""
        if effort not in PRESETS:
            raise ValueError(f'effort must be "fast", "normal" or "best", not {effort!r}')
        preset, size = PRESETS[effort], given.get("patch_size")
        if size is not None:
            preset = replace(preset, stride=min(preset.stride, as_count(size, "patch_size", 2) // 2))
        return replace(preset, **{name: value for name, value in given.items() if value is not None})


PRESETS = {
    "fast": Options(max_neighbors=0, flow_steps=1, key_rests=2),
    "normal": Options(),
    "best": Options(stride=3, rounds=2, flow_steps=3, borrowed_flows=8),
}
