"""Straight edges and lines that enter a hole on one side and leave it on the other.

A patch sees too little to aim at the far side of a hole. So every straight line through the hole is tried,
as in a Hough transform, and kept if the picture slopes across it in the same way at both of its ends.
"""

import numpy as np
from scipy import ndimage

from ..basics.image import Array
from .regions import box_around
from .smooth import smooth_fill

Pixels = tuple[Array, ...]  # rows and columns

REACH = 24  # pixels beyond the rim that make up the end of a line
ANGLES = 180
DOUBTFUL, SURE = 0.25, 0.4  # shares of the slopes' energy that both ends of a line have in common
RIVAL = 0.9  # a line must have this much of the share of any other that ends on the same slopes


def draw_lines(planes: Array, colors: int, hole: Array, known: Array) -> Array:
    """Draw the lines of the first `colors` planes through the hole in all planes, and fill smoothly between.

    This works in place, and returns how sure each pixel is to lie on a line, from 0 to 1.
    """
    near, sure = box_around(hole, REACH), np.zeros(hole.shape, np.float32)
    planes, hole, known = planes[:, *near], hole[near], known[near]
    planes[:, hole], sure[near][hole] = _strips(planes, colors, hole, known)
    planes[:] = [smooth_fill(plane, known + sure[near], slopes=False) for plane in planes]
    return sure


def _strips(planes: Array, colors: int, hole: Array, known: Array) -> tuple[Array, Array]:
    """For the hole's pixels: values between those at the ends of the best line, and how sure that line is."""
    around = ndimage.minimum_filter(known, 3) & (ndimage.distance_transform_edt(~hole) <= REACH)
    blurred = ndimage.gaussian_filter([*planes[:colors] * known, known], 0.8, output=np.float32, axes=(1, 2))
    slopes = np.array(np.gradient(blurred[:-1] / (blurred[-1] + 1e-9), axis=(1, 2)))[..., around]
    inside, outside = np.nonzero(hole), np.nonzero(around)
    angles, claims = [], np.zeros(len(outside[0]))
    for angle in np.arange(ANGLES) * np.pi / ANGLES:
        lines = Parallels(angle, inside, outside, slopes, sum(hole.shape))
        if lines.share.max() > DOUBTFUL:
            angles.append(angle)
            np.maximum(claims, lines.share[lines.line_out], out=claims)
    (best, sure), strips, values = np.zeros((2, len(inside[0]))), planes[:, hole], planes[:, around]
    for angle in angles:
        lines = Parallels(angle, inside, outside, slopes, sum(hole.shape))
        weights = lines.sureness(claims)[lines.line]
        won = weights * lines.shared[lines.line] > best  # where lines cross, the stronger has the pixel
        if won.any():
            best[won], sure[won] = weights[won] * lines.shared[lines.line[won]], weights[won]
            strips[:, won] = lines.between(values, won)
    return strips, sure


class Parallels:
    """All lines at one angle, a pixel apart. The pixels round the hole are sorted into their two ends.

    `shared` is the product of the mean slopes across a line's ends, and `share` is that over their energy.
    """

    def __init__(self, angle: float, inside: Pixels, outside: Pixels, slopes: Array, radius: int) -> None:
        cos, sin = np.cos(angle), np.sin(angle)
        self.line, self.line_out = (
            (y * cos - x * sin + radius + 0.5).astype(int) for y, x in (inside, outside)
        )
        self.place, self.place_out = (y * sin + x * cos for y, x in (inside, outside))
        count = 2 * radius
        middles = np.bincount(self.line, self.place, count) / np.bincount(self.line, None, count).clip(1)
        self.end = self.line_out + count * (self.place_out > middles[self.line_out])
        self.sizes = np.bincount(self.end, None, 2 * count).reshape(2, -1)
        sideways, lengthways = slopes[0] * cos - slopes[1] * sin, slopes[0] * sin + slopes[1] * cos
        self.energy = (sideways**2 + 4 * lengthways**2).sum(axis=0)  # a true edge has no slope along itself
        shared = sum(self.at_ends(plane).prod(axis=0) for plane in sideways)
        self.shared = _widened(shared * (self.sizes.min(axis=0) >= REACH / 2))
        self.end_energy = _widened(self.at_ends(self.energy)) + 1e-12
        self.share = self.shared / self.end_energy.mean(axis=0)

    def at_ends(self, values: Array) -> Array:
        """The means of values round the hole, over the first and the last end of each line."""
        return np.bincount(self.end, values, self.sizes.size).reshape(2, -1) / self.sizes.clip(1)

    def sureness(self, claims: Array) -> Array:
        """From 0 to 1. `claims` are the best shares of any line through each pixel round the hole.

        Without them, a slanting line would join one stripe to the next.
        """
        rivals = (_widened(self.at_ends(claims * self.energy)) / self.end_energy).max(axis=0)
        kept = (self.share > RIVAL * rivals) & self.sizes.all(axis=0)
        return kept * np.interp(self.share, [DOUBTFUL, SURE], [0, 1])

    def between(self, values: Array, pixels: Array) -> Array:
        """Values round the hole, interpolated along the lines to some of the hole's pixels."""
        ends = [self.at_ends(row)[:, self.line[pixels]] for row in (self.place_out, *values)]
        first, last = np.stack(ends, axis=1)
        way = ((self.place[pixels] - first[0]) / (last[0] - first[0])).clip(0, 1)
        return (first + way * (last - first))[1:]


def _widened(profile: Array) -> Array:
    return ndimage.gaussian_filter1d(profile, 2)
