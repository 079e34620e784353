"""Filling a wide hole with the picture's own texture, coarse to fine (Wexler et al. 2007).

    min  sum_q min_z |x_q - z|^2

over the hole's pixels, where the x_q are the patches that touch the hole and the z are patches that do not.
Matching solves for the z, and painting them back solves for the pixels. Left alone, this drops thin lines and
copies whole objects, so before each match the x_q are moved towards what the rim leads one to expect.
"""

from typing import NamedTuple

import numpy as np
from scipy import ndimage

from ..basics.image import Array
from ..basics.patches import starts
from ..solvers.blending import Blend, paint
from ..solvers.matching import PATCH, Atoms, Axis, Queries, bell, match
from .lines import draw_lines
from .regions import Box, box_around
from .smooth import halved, integrated, likely_range, smooth_fill

COARSEST = 12  # the picture is halved until no pixel of the hole is further than this from a known one
GUIDED = 40  # a level whose hole is deeper than this only adds detail to a settled layout
MIN_SOURCES = 100  # whole patches that a level must have to copy from
TRIES = 4  # starts, of which the best is kept
CANDIDATES = 4  # matches that a patch remembers
ROUGHNESS = 5.0  # the weight of roughness in a match, beside brightness
FADE = 1.3  # a guessed pixel counts this much less than one that is a step nearer the rim
PULL = 0.6  # the say of a straight line that is sure, beside that of the matches
SPREAD = 2.7  # standard deviations by which a guess may differ from the known pixels near it
FAINT = 0.08  # among detail, a larger step than this share of white is an edge and not a change of light
UNKNOWN = np.float32(1e4)  # a value that keeps a patch from being matched
WINDOW = bell(PATCH, PATCH / 2).repeat(2, axis=0).repeat(2, axis=1)
OPPONENT = np.array([[1 / 3, 1 / 3, 1 / 3], [0.5, 0, -0.5], [-0.4, 0.8, -0.4]], np.float32)


class Guess(NamedTuple):
    """The planes inside a level's box, and for each patch there its matches, its error and its weight."""

    planes: Array
    matches: Array
    errors: Array
    confidence: Array


def fill_wide(colors: Array, hole: Array, known: Array, rng: np.random.Generator) -> None:
    """Fill `hole` in an HxWxC picture, in place, from the `known` pixels. With no whole patch, smoothly."""
    if not known.any():
        return
    count, white = colors.shape[2], max(colors.max(), -colors.min()) or 1
    mixing = (OPPONENT if count == 3 else np.ones((1, 1), np.float32)) / white
    levels = [Level(_features(np.einsum("ij,yxj->iyx", mixing, colors), known), count, hole, known)]
    while (
        levels[-1].is_usable
        and levels[-1].depth.max() > COARSEST
        and (coarser := levels[-1].halved()).is_usable
    ):
        levels.append(coarser)
    finest = levels[0]
    planes = _synthesize(levels, rng) if finest.is_usable else finest.smooth_guess()
    filled = np.einsum("ij,jyx->yxi", np.linalg.inv(mixing), planes[:count])
    given = [channel[known] for channel in np.moveaxis(colors, 2, 0)]
    filled = filled.clip([values.min() for values in given], [values.max() for values in given])
    np.copyto(colors[finest.box], filled, where=hole[finest.box][..., None])


def _synthesize(levels: list["Level"], rng: np.random.Generator) -> Array:
    """Start several times on the two coarsest levels, and carry the best result down to the finest."""

    def descend(guess: Guess, start: int, stop: int) -> Guess:
        for k in reversed(range(stop, start)):
            guess = levels[k].refine(levels[k].inherit(levels[k + 1], guess))
        return guess

    top, second = len(levels) - 1, max(len(levels) - 2, 0)
    tries = [descend(levels[k].start(rng), k, second) for k in (top, second) * (TRIES // 2)]
    best = descend(min(tries, key=levels[second].badness), second, 0)
    return levels[0].finished(best.matches, (best.confidence**2).clip(1e-20))


def _features(planes: Array, known: Array) -> Array:
    """Four planes: brightness, colour if there is any, and roughness (Newson et al. 2014).

    Halving blurs a texture away but keeps its roughness, so grass does not match sky on a coarse level.
    """
    inner = ndimage.minimum_filter(known, 3)
    weights = ndimage.uniform_filter(inner, 5, np.float32) + 1e-3
    slopes = (abs(ndimage.correlate1d(planes[0], [-1, 1], axis)) * inner for axis in (0, 1))
    down, across = (ROUGHNESS * ndimage.uniform_filter(slope, 5) / weights for slope in slopes)
    rest = [(down + across) / 2] if len(planes) == 3 else [0.7 * down, 0.7 * across, 0 * down]
    return np.stack([*planes, *rest])


class Level:
    """The problem at one size. Patches are matched on a grid over `box`, which holds the hole.

    The first `colors` features are brightness and colour. `lines` is how sure each pixel is to lie on a
    straight line, whose values the features then hold. Coarser levels inherit the lines.
    """

    def __init__(
        self, features: Array, colors: int, hole: Array, known: Array, lines: Array | None = None
    ) -> None:
        self.features, self.colors, self.whole_hole, self.whole_known = features, colors, hole, known
        self.box: Box = box_around(hole, PATCH - 1)
        self.known = known[self.box]
        self.depth = ndimage.distance_transform_edt(~self.known).astype(np.float32)
        height, width = (max(side - PATCH + 1, 0) for side in known.shape)
        self.sources = ndimage.minimum_filter(known, PATCH, origin=-(PATCH // 2))[:height, :width]
        self.is_usable = self.known.any() and np.count_nonzero(self.sources) >= MIN_SOURCES
        if not self.is_usable:
            return
        self.lines = (
            draw_lines(features, colors, hole, known)
            if lines is None and self.depth.max() <= GUIDED
            else lines
        )
        if self.lines is not None:
            self.likely = likely_range(self._given(), np.maximum(self.known, self.lines[self.box]), SPREAD)
        stride = 1 if self.depth.max() <= 12 else 2 if self.depth.max() <= 48 else 4
        tops, lefts = self.grid = [starts(side, PATCH, stride) for side in self.known.shape]
        self.places = [grid + span.start for grid, span in zip(self.grid, self.box)]
        self.touching = ~self.sources[np.ix_(*self.places)]  # the other patches of the grid match themselves
        self.rim = self.known & ~ndimage.minimum_filter(self.known, 11)
        self.axes = Axis(tops, 4 * self.known.shape[1] * tops, 0 * tops), Axis(lefts, 2 * lefts, 0 * lefts)
        detail = np.where(ndimage.minimum_filter(known, 5), _detail(features[0]), 0)
        self.palette = np.concatenate([features, [detail**2]])
        rows, columns = 4 * known.shape[1] * np.arange(height), 2 * np.arange(width)
        self.atoms = Atoms(_woven(np.where(known, features, UNKNOWN)), rows, columns, 1, self._costs())

    def _costs(self) -> Array:
        """A factor on each source's error.

        It favours nearby texture, which is the likeliest to belong in the hole. It also favours contrast, up
        to a few times the rim's: least squares alone prefers a faint patch to a strong one out of step.
        """
        height, width = self.sources.shape
        places = np.ogrid[:height, :width]
        dy, dx = (at - at.clip(span.start, span.stop - PATCH) for at, span in zip(places, self.box))
        energy = ndimage.uniform_filter(self.palette[4], PATCH, origin=-(PATCH // 2))[:height, :width]
        contrast = (energy / (self.palette[4][self.box][self.rim].mean() + 1e-12)).clip(0, 3) + 0.05
        # A strong liking would put objects into the layout, and stray pieces of a line beside the line.
        is_lined = self.lines is not None and self.lines.max() > 0.9
        liking = 0.15 if is_lined or self.depth.max() <= COARSEST else 0.26
        return (1 + np.hypot(dy, dx, dtype=np.float32) / self.known.size**0.5) * contrast**-liking

    def halved(self) -> "Level":
        hole, unknown = (
            halved(mask.astype(np.float32), "edge") > 0 for mask in (self.whole_hole, ~self.whole_known)
        )
        lines = None if self.lines is None else halved(self.lines, "edge")
        return Level(halved(self.features, "edge"), self.colors, hole, ~unknown, lines)

    def smooth_guess(self) -> Array:
        return np.stack([smooth_fill(plane, self.known) for plane in self._given()])

    def start(self, rng: np.random.Generator) -> Guess:
        """From random matches, fill the hole ring by ring, each ring trusting only those before it.

        The rings spread from the rim and from the straight lines.
        """
        if self.lines is None:
            planes, depth = self.smooth_guess(), self.depth
        else:
            unsure = ~self.known & (self.lines[self.box] < 0.5)
            planes, depth = self._given(), ndimage.distance_transform_edt(unsure).astype(np.float32)
        y, x = rng.choice(np.argwhere(self.sources), (*map(len, self.grid), CANDIDATES)).transpose(3, 0, 1, 2)
        guess = Guess(planes, np.bitwise_or(y << 32, x, order="C"), *np.empty((2, 0)))
        rings = np.ceil(depth * min(1, 2 * COARSEST / self.depth.max()))
        for ring in range(int(rings.max()) + 1):
            trust = np.where(rings <= ring, FADE**-rings, 0.01)
            seed = int(rng.integers(2**20))
            guess = self._step(guess, trust, range(seed, seed + (1 if ring else 3)))
        return self.refine(guess)

    def inherit(self, coarser: "Level", guess: Guess) -> Guess:
        """Each patch copies from twice as far away as the coarser patch round it did."""
        nearest = [
            np.searchsorted(2 * theirs + PATCH // 2, ours - 1).clip(0, len(theirs) - 1)
            for ours, theirs in zip(self.places, coarser.places)
        ]
        matches, errors, confidence = (array[np.ix_(*nearest)] for array in guess[1:])
        down, across = (ours - 2 * theirs[k] for ours, theirs, k in zip(self.places, coarser.places, nearest))
        y = (2 * (matches >> 32) + down[:, None, None]).clip(0, self.sources.shape[0] - 1)
        x = (2 * (matches & 0xFFFFFFFF) + across[:, None]).clip(0, self.sources.shape[1] - 1)
        matches = np.bitwise_or(y << 32, x, order="C")
        return Guess(self.mended(self.painted(matches, confidence)), matches, errors, confidence)

    def refine(self, guess: Guess) -> Guess:
        """Match and paint in turn. The coarse levels settle the layout, so the fine ones need few turns."""
        trust = 0.15 + 0.85 * FADE**-self.depth
        for turn in range(5 if self.depth.max() <= 24 else 2):
            guess = self._step(guess, trust, range(turn, turn + 1), mend=turn == 2)
        return guess

    def badness(self, guess: Guess) -> float:
        """The error of the matches, times the factor by which the fill is rougher or plainer than the rim."""
        fill = np.mean(guess.planes[self.colors :, ~self.known] ** 2) + 1e-8
        aim = 1.5 * np.mean(self._given()[self.colors :, self.rim] ** 2) + 1e-8  # the finer levels lose some
        return float(np.sqrt(guess.errors[self.touching]).mean() * max(fill / aim, aim / fill))

    def _step(self, guess: Guess, trust: Array, sweeps: range, mend: bool = False) -> Guess:
        planes = guess.planes
        if self.lines is not None:
            planes = planes.clip(*self.likely)  # an object unlike the rim then no longer matches its source
            pull = PULL * self.lines[self.box] * ~self.known
            planes, trust = planes + pull * (self._given() - planes), np.maximum(trust, pull)
        planes = np.where(self.known, self._given(), planes)
        queries = Queries(_woven(planes), _woven(np.broadcast_to(trust, planes.shape)), WINDOW, *self.axes)
        matches, distances = match(queries, self.atoms, guess.matches, sweeps)
        shares = ndimage.uniform_filter(trust, PATCH, origin=-(PATCH // 2))[np.ix_(*self.grid)].clip(1e-3)
        errors = distances[..., 0] / shares
        # Where patches overlap, those that fit well and those near the rim have the most say.
        typical = np.median(errors[self.touching]) + 1e-12
        confidence = (self.touching * shares**4 / (1 + 2 * errors / typical) ** 2).clip(1e-20)
        planes = self.painted(matches, confidence)
        return Guess(self.mended(planes) if mend else planes, matches, errors, confidence)

    def _mean(self, matches: Array, confidence: Array) -> Array:
        """The weighted mean of the best matches over each pixel of the box."""
        best, nothing = np.ascontiguousarray(matches[..., :1]), np.empty(0, np.float32)
        found = Blend(best, np.ones(best.shape, np.float32), nothing, nothing)
        queries = Queries(nothing, nothing, WINDOW, *self.axes)
        return paint(self.palette, queries, found, confidence, slice(0, len(self.known)))

    def painted(self, matches: Array, confidence: Array) -> Array:
        """The mean of the best matches. It is smoother than they are, so their fine contrast is restored."""
        planes = self._mean(matches, confidence)
        detail = _detail(planes[0])
        wanted, present = (ndimage.uniform_filter(energy, 5).clip(1e-12) for energy in (planes[4], detail**2))
        planes[0] += (np.sqrt(wanted / present).clip(1, 2) - 1) * detail
        return planes[:4]

    def finished(self, matches: Array, confidence: Array) -> Array:
        """Painted and mended, and without the steps in brightness where two copies meet.

        Such a step is a slope of the mean that the matches themselves do not have.
        """
        mean, steps = self._mean(matches, confidence), []
        plain = 1 / (1 + 1e4 * ndimage.uniform_filter(mean[4], 9))  # where the matches have no detail
        y, x, sources = matches >> 32, matches & 0xFFFFFFFF, np.pad(self.sources, (0, 1))
        for axis, (dy, dx) in enumerate(((1, 0), (0, 1))):
            moved = matches + (dy << 32 | dx) * sources[y + dy, x + dx]
            step = np.roll(mean[:3], -1, axis + 1) - self._mean(moved, confidence)[:3]
            steps.append(step / (1 + (step[0] / (FAINT + plain / 2)) ** 4))
        planes = self.painted(matches, confidence)
        planes[:3] -= integrated(*steps)
        return self.mended(planes)

    def mended(self, planes: Array) -> Array:
        """Copies miss the known pixels by a little. Spreading that difference inwards hides the seam."""
        misses = self._given() - planes
        sizes = abs(misses[0])
        # A large miss is a misplaced edge and not a change of light, and would spread as a halo.
        trust = 0.5 * self.known / (1 + (sizes / (4 * sizes[self.rim].mean() + 1e-6)) ** 4)
        return planes + [smooth_fill(miss, trust, slopes=False) for miss in misses]

    def _given(self) -> Array:
        return self.features[:, self.box[0], self.box[1]]


def _detail(plane: Array) -> Array:
    return plane - ndimage.uniform_filter(plane, 5)


def _woven(planes: Array) -> Array:
    """Four planes as one of twice the size, each pixel a 2x2 block: the matcher compares a single plane."""
    _, height, width = planes.shape
    woven = np.empty((2 * height, 2 * width), np.float32)
    woven[::2, ::2], woven[::2, 1::2], woven[1::2, ::2], woven[1::2, 1::2] = planes
    return woven
