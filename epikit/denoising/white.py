"""Removing white noise of sigma 1 from planes on any scale, by rounds of the grouped ridge."""

import math
from dataclasses import dataclass
from numbers import Real

import numpy as np

from ..basics.image import Array, as_count
from ..basics.parallel import progress
from ..sparse.epitome import SparseEpitome
from ..sparse.estimate import learn_for_noise, sparse_estimate
from . import presets
from .rounds import Round, run_round

MIN_SIZE = 8  # pixels along each side
LIMITS = {"patch_size": (2, 32), "group_size": (2, 256), "stride": (1, 32), "rounds": (0, 32)}
RIDGES = 0.001, 1000


@dataclass(frozen=True)
class Options:
    """A preset of rounds, and what to change in those that follow the first estimate. None changes nothing.

    Attributes
    ----------
    effort : {"fast", "normal", "best"}
    patch_size : int
        The side of a patch in every round. The presets alternate small and large ones.
    group_size : int
        The patches in a group.
    stride : int
        The pixels between the patches that gather a group. It is at most the side of a patch.
    ridge : float
        A factor on every round's ridge. Above 1 the result is smoother.
    rounds : int
        How many rounds to run. Past the preset's last, one like it repeats with half the ridge each time.
    """

    effort: str = "normal"
    patch_size: int | None = None
    group_size: int | None = None
    stride: int | None = None
    ridge: float | None = None
    rounds: int | None = None

    def __post_init__(self) -> None:
        if self.effort not in tuple(presets.GREY):
            raise ValueError(f'effort must be "fast", "normal" or "best", not {self.effort!r}')
        for name, (least, most) in LIMITS.items():
            if (value := getattr(self, name)) is not None and as_count(value, name, least) > most:
                raise ValueError(f"{name} must be at most {most}, not {value}")
        if self.ridge is not None and not (
            isinstance(self.ridge, Real) and RIDGES[0] <= self.ridge <= RIDGES[1]
        ):
            raise ValueError(f"ridge must be a number from {RIDGES[0]} to {RIDGES[1]}, not {self.ridge!r}")
        if self.stride and self.patch_size and self.stride > self.patch_size:
            raise ValueError(f"stride={self.stride} would leave gaps between patches of {self.patch_size}")

    def schedule(self, shape: tuple[int, ...]) -> list[Round]:
        """The rounds for planes x frames x height x width, beginning with the one that needs no pilot."""
        table = presets.CLIP if shape[1] > 1 else presets.COLOR if shape[0] > 1 else presets.GREY
        first, *rest = table[self.effort]
        count = len(rest) if self.rounds is None else self.rounds
        if self.effort == "best" and count < len(rest):  # its early rounds overshoot, for later ones to mend
            first, *rest = table["normal"]
        last = rest[-1]._replace(keep=min(rest[-1].keep, 0.5), grain=0, recall=0)  # so that repeats settle
        rest += [last._replace(ridge=last.ridge / 2**n) for n in range(1, count - len(rest) + 1)]
        first = first.fitted(shape[1:])
        # A group can be its own pilot only if its noise has far more pixels than patches.
        pixels = first.patch_size**2 * first.depth * min(first.planes, shape[0])
        first = first._replace(group_size=min(first.group_size, pixels * 2 // 3))
        return [first, *(self._changed(each).fitted(shape[1:]) for each in rest[:count])]

    def _changed(self, preset: Round) -> Round:
        side, size = int(self.patch_size or preset.patch_size), int(self.group_size or preset.group_size)
        return preset._replace(
            patch_size=side,
            group_size=size,
            stride=int(self.stride or max(1, preset.stride * side // preset.patch_size)),
            window=max(preset.window, math.isqrt(2 * size) + 1),
            ridge=preset.ridge * (self.ridge or 1),
        )


def remove_white_noise(
    planes: Array,
    options: Options,
    *,
    epitome: SparseEpitome | None = None,
    n_epitomes: int | None = None,
    random_state: int | None = 0,
) -> Array:
    """Planes (float32, channels x frames x height x width) without their white noise of sigma 1.

    Plane 0 is brightness, and guides the groups. With `epitome` or `n_epitomes`, the first estimate is a
    sparse code over epitomes, given or learned here, in place of the first round.
    """
    noisy, estimate = planes.copy(), planes
    for number, settings in enumerate(progress(options.schedule(planes.shape), "denoising, rounds")):
        noisy -= estimate
        noisy *= np.float32(settings.keep)
        if settings.recall:
            noisy += np.float32(settings.recall) * (planes - estimate)
        noisy += estimate
        estimate = run_round(noisy, estimate, settings, number)
        if number == 0 and (epitome or n_epitomes):
            removed = planes - code_sparsely(
                planes, epitome=epitome, n_epitomes=n_epitomes, random_state=random_state, quick=True
            )
            if options.rounds != 0:  # the presets expect as much noise as the first round leaves
                removed *= min(1.0, float((planes - estimate).std()) / (float(removed.std()) or 1))
            estimate = planes - removed
    return estimate


def code_sparsely(
    planes: Array,
    *,
    epitome: SparseEpitome | None,
    n_epitomes: int | None,
    random_state: int | None,
    quick: bool = False,
) -> Array:
    """Section 5 of Benoît et al. With `quick`, learning is shorter and only every other patch is coded."""
    if epitome is None:
        # Aiming below this only makes the codes dense, and learning take minutes.
        aim = max(1.0, 0.02 * float(planes[0].std()))
        epitome = learn_for_noise(
            planes[0], aim, n_epitomes=n_epitomes, random_state=random_state, quick=quick
        )
    flat, stride = planes.reshape(-1, *planes.shape[2:]), min(2, epitome.patch_size) if quick else 1
    return sparse_estimate(flat, 1.0, epitome.atoms, stride=stride).reshape(planes.shape)
