"""Finding where a sharp picture lies on a frame: at any position, size, rotation or exposure."""

import operator
import warnings
from dataclasses import replace
from fractions import Fraction
from typing import NamedTuple

import numpy as np
from scipy import fft

from ..basics.color import grey_plane
from ..basics.image import Array
from ..basics.resample import Grid
from .frame import Frame, detail_of
from .fusion import GAINS, Source, follow
from .motion import move, nodes, rough_flow, warp
from .options import Options

GOOD = 0.65  # a placement that earns this share of the frame ends the search
SETTLED = 0.9  # and one that earns this much is not refined again
LONGEST = 512  # pixels along a picture in which features are sought
SAME_TONES = 0.15  # contrasts whose logarithms differ by less need no tone curve
INLIERS = 8


class Placement(NamedTuple):
    """A `picture` with the frame's angle, zoom and tones, as a `source`, and the `share` that it explains."""

    picture: Array
    source: Source
    share: float


def locate(picture: Array, frame: Frame, search: bool = True) -> Placement:
    """Place the planes of a picture on a frame. `search` allows more than a shift."""
    best, share = _slide(picture, frame), operator.attrgetter("share")
    if search and best.share < GOOD and (straight := _straighten(picture, frame)) is not None:
        best = max(best, _slide(straight[0], frame, straight[1]), key=share)
    if search and best.share > 1 - GOOD and abs(np.log(best.source.gain)) > SAME_TONES and len(picture) % 2:
        best = max(best, _settle(_toned(best, frame), best.source.flow, 1.0, frame), key=share)
    return best


def _settle(picture: Array, flow: Array, gain: float, frame: Frame) -> Placement:
    detail = detail_of(picture, frame.grid)
    source = Source(grey_plane(detail), flow, gain=gain)
    for _ in range(2):
        source, guess = follow(source, frame, Options())
        if (share := 1 - frame.missed(guess.weight)) > SETTLED:
            break
    return Placement(picture, source._replace(detail=detail), share)


def _toned(found: Placement, frame: Frame) -> Array:
    """The picture through a parabola for each channel, fitted to the frame where it shows the same."""
    seen = frame.grid.reduce(move(found.picture, found.source.flow, frame.grid))
    weights = (found.source.credit * np.ones_like(frame.target)).ravel()[:, None]
    top = abs(seen).max() + 1e-20
    curves = [
        np.linalg.lstsq(weights * np.vander(x.ravel() / top, 3), weights[:, 0] * y.ravel())[0]
        for x, y in zip(seen, frame.low)
    ]
    return np.array([np.polyval(curve, x / top) for curve, x in zip(curves, found.picture)], np.float32)


def _slide(picture: Array, frame: Frame, offset: Array | None = None) -> Placement:
    """Shift by the peak of the cross-correlation, or by `offset` low pixels, then fit a flow."""
    grid, grey = frame.grid, grey_plane(picture)
    own = replace(grid, shape=picture.shape[1:])
    small, fine = own.reduce(np.concatenate([grey, detail_of(grey, grid)]))
    offset = _likeliest_shift(fine, frame.target[0]) if offset is None else offset
    small, fine = warp(
        np.array([small, fine]), np.add(offset[:, None, None], 0 * frame.target, dtype=np.float32)
    )
    gain = float(np.clip((abs(frame.target).sum() + 1e-9) / (abs(fine).sum() + 1e-9), *GAINS))
    flow = rough_flow(np.float32(gain) * small[None], grey_plane(frame.low), grid)
    # Of a large picture, keep what lies within a frame's size of this one.
    corner, shape, whole = offset * float(grid.scale), np.array(grid.shape), grid.scale.numerator
    top, left = start = (np.maximum(corner - shape, 0) // whole * whole).astype(int)
    bottom, right = (corner + 2 * shape).astype(int)
    flow += ((corner - start) / float(nodes(grid).scale))[:, None, None]
    return _settle(picture[:, top:bottom, left:right], flow, gain, frame)


def _likeliest_shift(source: Array, target: Array) -> Array:
    shape = [fft.next_fast_len(a + b, real=True) for a, b in zip(source.shape, target.shape)]
    # Square roots keep a few strong edges from deciding alone.
    ours, theirs = (fft.rfft2(np.sign(plane) * np.sqrt(abs(plane)), shape) for plane in (source, target))
    peak = np.array(np.unravel_index(fft.irfft2(ours * theirs.conj(), shape).argmax(), shape))
    return np.where(peak < source.shape, peak, np.maximum(peak - shape, -np.array(target.shape)))


def _straighten(picture: Array, frame: Frame) -> tuple[Array, Array] | None:
    """The picture as the frame's camera would see it, and where in it the frame begins, in low pixels."""
    scale, shape = frame.grid.scale, np.array(frame.grid.shape)
    if (matrix := _homography(grey_plane(frame.low), grey_plane(picture), scale)) is None:
        return None
    # Keep what lies up to half a frame outside, for later frames to move into.
    corners = _map(np.linalg.inv(matrix), np.array([[0, 0, 1, 1], [0, 1, 0, 1]]) * np.c_[picture.shape[1:]].T)
    start = np.clip(corners.min(axis=1), -shape / 2, 0) // scale.numerator * scale.numerator
    stop = np.clip(corners.max(axis=1), shape, 1.5 * shape)
    pixels = np.indices((stop - start).astype(int), np.float32)
    places = _map(matrix, pixels + (start + 0.5)[:, None, None])
    around = _map(matrix, shape[:, None] / 2 + [[0, 1, 0], [0, 0, 1]])
    zoom = Fraction(np.sqrt(abs(np.linalg.det(around[:, 1:] - around[:, :1])))).limit_denominator(64)
    if zoom > 1.05:  # or else its finest detail would alias
        picture, places = Grid(picture.shape[1:], zoom).reduce(picture), places / float(zoom)
    return warp(picture, np.nan_to_num(places - 0.5 - pixels).astype(np.float32)), -start / float(scale)


def _map(matrix: Array, points: Array) -> Array:
    mapped = np.tensordot(matrix, [*points, np.ones_like(points[0])], 1)
    return mapped[:2] / mapped[2]


def _homography(low: Array, picture: Array, scale: Fraction) -> Array | None:
    """From full-resolution places (y, x) of the frame to those of the picture, by SIFT and RANSAC."""
    from skimage.feature import match_descriptors
    from skimage.measure import ransac
    from skimage.transform import AffineTransform, ProjectiveTransform

    (here, ours), (there, theirs) = _features(low, Fraction(1)), _features(picture, scale)
    if min(len(here), len(there)) < INLIERS:
        return None
    pairs = match_descriptors(ours, theirs, max_ratio=0.85)
    if len(pairs) < INLIERS:
        return None
    points = there[pairs[:, 1]], here[pairs[:, 0]] * float(scale)
    tolerance = 2 * float(scale) * max(1, max(low.shape) / LONGEST)
    with warnings.catch_warnings(action="ignore"):  # of samples that fit nothing
        kind = ProjectiveTransform if len(pairs) > 5 * INLIERS else AffineTransform
        model, inliers = ransac(points, kind, 4, tolerance, max_trials=500, stop_probability=0.999, rng=0)
    if not model or inliers.sum() < INLIERS or not np.linalg.cond(model.params[:2, :2]) < 4:
        return None
    return np.linalg.inv(model.params)


def _features(grey: Array, least: Fraction) -> tuple[Array, Array]:
    """Places and descriptors, found on the plane reduced by `least` or more."""
    from skimage.feature import SIFT

    factor = max(least, Fraction(max(grey.shape), LONGEST))
    small = Grid(grey.shape[1:], factor).reduce(grey)[0]
    sift = SIFT(upsampling=2 if small.size < LONGEST**2 / 4 else 1)
    try:
        sift.detect_and_extract(0.2 * small / (small.std() + 1e-20))
    except (RuntimeError, IndexError):  # the picture is plain, or tiny
        return np.empty((0, 2)), np.empty((0, 128))
    return (sift.positions + 0.5) * float(factor), sift.descriptors
