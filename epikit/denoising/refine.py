"""From the epitome's estimate to a better one, by ridge regression within groups of similar patches.

This is neighbor embedding again. On the estimate, learn how a group's patches rebuild each other; apply
those weights to the noisy patches; average. Then repeat with less and less of the noise put back, as in
NL-Ridge and LIChI (Herbreteau and Kervrann).
"""

import functools
import itertools

import numpy as np

from ..basics.image import Array
from ..basics.parallel import even_spans, in_threads
from ..solvers.groups import GROUP, WINDOW, candidates, match, regress

SIDE = 8
# Small patches serve edges and colour, and large ones texture. Between frames even larger ones recur.
PICTURE_SIDES = (4, 8, 8, 8, 4)
CLIP_SIDES = (4, 16, 8, 16, 8)
KEEP = (1, 0.75, 0.62, 0.5, 0.4)  # the share of what the last step removed that each step puts back
LEFT = 0.77  # the noise's variance after that, as a share of what scaling alone would give
GUIDE = 0.45  # the share of that noise that matching sees, since the estimate lacks faint detail
TILE = 112  # roughly the pixels along each side of a thread's piece of work


def refine(noisy: Array, estimate: Array, sigma: float) -> Array:
    """Improve `estimate` of `noisy`, overwriting both. They are float32, planes x frames x height x width.

    Every plane has white noise of `sigma`. Groups are found in the first plane, across all frames.
    """
    frames, height, width = shape = noisy.shape[1:]
    if candidates(shape, SIDE) < 2 * GROUP:
        return estimate
    is_clip = frames > 1 and candidates(shape, max(CLIP_SIDES)) >= 2 * GROUP
    for step, (side, keep) in enumerate(zip(CLIP_SIDES if is_clip else PICTURE_SIDES, KEEP)):
        noisy -= estimate
        noisy *= keep
        noisy += estimate
        # Moving the grid gives every step other groups.
        tiles = itertools.product(
            _grid(height, side, 2 * step + step // 3), _grid(width, side, 7 * step // 2)
        )
        work = functools.partial(_filter_tile, noisy, estimate, keep * sigma, side)
        parts = in_threads(work, list(tiles), f"denoising, step {step + 1} of {len(KEEP)}")
        estimate[:], total = 0, np.zeros(shape, np.float32)
        while parts:
            (down, across), sums, counts = parts.pop()
            estimate[..., down, across] += sums
            total[..., down, across] += counts
        estimate /= total
    return estimate


def _grid(length: int, side: int, offset: int) -> list[Array]:
    """Where the patches that gather a group begin along one axis, in runs of about one tile."""
    stride = side * 3 // 4
    places = np.unique(np.r_[0, np.arange(offset % stride, length - side, stride), length - side])
    return [places[span] for span in even_spans(len(places), TILE // stride)]


def _reach(places: Array, length: int, side: int) -> slice:
    """The pixels that the windows of these patches cover."""
    span = WINDOW + side - 1
    first, last = np.clip(places[[0, -1]] - WINDOW // 2, 0, max(0, length - span))
    return slice(first, last + span)


def _filter_tile(
    noisy: Array, estimate: Array, sigma: float, side: int, tile: tuple[Array, Array]
) -> tuple[tuple[slice, slice], Array, Array]:
    tops, lefts = tile
    down, across = _reach(tops, noisy.shape[2], side), _reach(lefts, noisy.shape[3], side)
    pilots, planes = (stack[..., down, across] / np.float32(sigma) for stack in (estimate, noisy))
    groups = match(pilots[0] + GUIDE * (planes[0] - pilots[0]), tops - down.start, lefts - across.start, side)
    sums, counts = regress(pilots, planes, groups, side, LEFT)
    return (down, across), sums * np.float32(sigma), counts
