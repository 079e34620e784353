"""Section 2.2: elect patches one by one, until a stopping rule is met."""

import bisect
import functools
import itertools
from collections.abc import Iterator

import numpy as np
from scipy.ndimage import uniform_filter

from ...basics.color import from_planes, to_planes
from ...basics.image import Array, as_count
from ...basics.metrics import decibels
from ...basics.parallel import progress
from ...basics.patches import starts
from ..stopping import EXACT, Goal, Growth
from .election import Election
from .model import Pairs

MAX_VALUES = 130_000_000  # in all patch pairs together: 1080p in colour at n=8
MAX_VOTES = 50_000_000
SHORTLIST = 32
TIGHTEN = 0.8  # the paper gives no epsilon; without a tolerance, ours falls by this factor whenever it is met
CHECKPOINT = 2  # growth in patches between two steps of the history, each of which costs a reconstruction


def grow(
    image: Array,
    low: Array,
    pairs: Pairs,
    goal: Goal,
    block_stride: int | None = None,
    shortlist: int | None = SHORTLIST,
) -> Growth:
    """Elect patches until `goal` is met. Its PSNR and its tolerance are checked on the rebuilt picture."""
    n, planes = pairs.settings.patch_size, to_planes(image)
    corners, blocks, shortlist = _plan(len(planes), pairs, block_stride, shortlist)
    election = Election(*pairs.cut(planes, corners), blocks, pairs, shortlist)
    # On its way through planes, the picture loses its wholly hidden colour, which no patch could bring back.
    finest, truth = EXACT * abs(planes).max(), from_planes(planes, image)

    @functools.lru_cache(1)
    def squares(count: int) -> Array:
        rebuilt = from_planes(pairs.rebuild(planes, corners[election.chosen[:count]]), low)
        return np.square(np.atleast_3d(rebuilt - truth)).mean(axis=2, dtype=np.float64)

    @functools.cache
    def psnr_of(count: int) -> float:
        return decibels(squares(count).mean())

    def winners() -> Iterator[int]:
        tolerance = _first_tolerance(goal, pairs, planes, corners[blocks])
        while True:
            election.set_tolerance(tolerance := max(tolerance, finest))
            yield from iter(election.winner, None)
            if goal.tolerance is not None or tolerance == finest:
                break
            tolerance *= TIGHTEN
        while len(
            repairs := _repairs(
                squares(len(election.chosen)), tolerance, pairs, ~election.is_atom(), block_stride or n
            )
        ):
            yield from (int(patch) for patch in repairs if not election.is_atom(patch))

    mask, room, counts = np.zeros(planes.shape[1:], bool), goal.room(planes[0].size), [0]
    reason = "exact" if goal.tolerance is None else "tolerance"
    for count, patch in enumerate(progress(winners(), "factorize")):
        if count >= CHECKPOINT * counts[-1]:
            if goal.reaches(psnr_of(count)):
                break
            counts.append(count)
        place = mask[corners[patch, 0] : corners[patch, 0] + n, corners[patch, 1] : corners[patch, 1] + n]
        if (room := room - int((~place).sum())) < 0:
            reason = "fraction"
            break
        place[:] = True
        election.store(patch)
    if goal.reaches(psnr_of(count := len(election.chosen))):
        reason = "psnr"
        count = bisect.bisect(range(count), False, counts[-1], key=lambda c: goal.reaches(psnr_of(c)))
    counts = sorted({*counts, count})
    psnrs = [psnr_of(count) for count in counts]
    return Growth(corners[election.chosen[:count]], counts, psnrs, reason)


def _repairs(squares: Array, tolerance: float, pairs: Pairs, free: Array, block_stride: int) -> Array:
    """For each block of the rebuilt picture that misses the tolerance, the worst patch on its worst pixel.

    Eq. 2 judges a block by its own embedding. Section 2.3 averages that with the patches that overlap it,
    and these can be much worse. `squares` holds each pixel's squared error, and `free` marks the patches
    that are not atoms yet.
    """
    n, size, step = pairs.settings.patch_size, pairs.size, pairs.step
    sides = [side - size + 1 for side in pairs.guide.shape[:2]]
    used = np.zeros(sides, bool)
    used[np.ix_(*(starts(side, size, pairs.stride) for side in pairs.guide.shape[:2]))] = True
    means = uniform_filter(squares, n, origin=-(n // 2))[::step, ::step][: sides[0], : sides[1]]
    harm = np.where(used & free.reshape(sides), means, -np.inf)
    repairs = []
    # At the far edges, both the last whole block and the strip that is left over count as blocks.
    tops, lefts = ({*range(0, side, block_stride), side - n} for side in squares.shape)
    for top, left in itertools.product(sorted(tops), sorted(lefts)):
        if (block := squares[top : top + n, left : left + n]).mean() > tolerance**2:
            worst = (np.divmod(block.argmax(), block.shape[1]) + np.array([top, left])) // step
            y, x = (worst - size + 1).clip(0)
            if (over := harm[y : worst[0] + 1, x : worst[1] + 1]).max() > -np.inf:
                down, across = divmod(over.argmax(), over.shape[1])
                repairs.append((y + down) * sides[1] + x + across)
    return np.array(repairs)


def _plan(channels: int, pairs: Pairs, stride: int | None, shortlist: int | None) -> tuple[Array, Array, int]:
    """The corners of all patches, which of them are blocks, and how many each block votes on."""
    n, (height, width) = pairs.settings.patch_size, pairs.grid.shape
    stride = n if stride is None else as_count(stride, "block_stride")
    if stride > n or stride % pairs.step:
        raise ValueError(f"block_stride must be a multiple of {pairs.step} up to {n}, not {stride}")
    values = channels * (n * n + pairs.size**2) * pairs.guide.shape[0] * pairs.guide.shape[1]
    if values > MAX_VALUES:
        raise ValueError(
            f'method="paper" holds every patch, {values // 10**6} million values for this {height}x{width} '
            f"image; the limit is {MAX_VALUES // 10**6} million. Crop it, or use the default method"
        )
    corners, key = pairs.corners(1), [pairs.canvas[1], 1]
    blocks = np.searchsorted(corners @ key, pairs.corners(stride) @ key)
    shortlist = len(corners) if shortlist is None else min(as_count(shortlist, "shortlist"), len(corners))
    if shortlist * len(blocks) > MAX_VOTES:
        raise ValueError(
            f"{len(blocks)} blocks would each vote on {shortlist} patches; "
            f"the limit is {MAX_VOTES // 10**6} million votes. Give a smaller shortlist"
        )
    return corners, blocks, shortlist


def _first_tolerance(goal: Goal, pairs: Pairs, planes: Array, blocks: Array) -> float:
    if goal.tolerance is not None:
        return goal.tolerance
    if goal.psnr is not None:
        return 2.5 * 10 ** (-goal.psnr / 20)
    _, errors = pairs.cut(planes - pairs.grid.enlarge(pairs.low), blocks)
    return 1.5 * float(np.quantile(np.sqrt(np.square(errors).mean(axis=1)), 1 - (goal.fraction or 0) / 2))
