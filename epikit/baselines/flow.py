"""The rival that knows as much as an epitome: its rebuilt picture, moved onto the frame by optical flow."""

import numpy as np
from numpy.typing import ArrayLike
from scipy.ndimage import gaussian_filter, map_coordinates

from ..basics.color import from_planes, to_planes
from ..basics.image import Array, as_image
from ..basics.resample import Grid
from ..factored.epitome import Epitome
from .simple import project_back

REFINEMENTS = 6
WINDOW = 1.8  # the standard deviation of local sums, in low pixels
DOUBT = 3  # detail is halved where the warp misses 1/DOUBT of the low frame's fine energy
TINY = 1e-20


def flow_upscale(low: ArrayLike, epitome: Epitome) -> Array:
    """Upscale a frame by warping the epitome's rebuilt picture onto it with optical flow.

    Parameters
    ----------
    low : array
        A low-resolution frame, of the shape of `epitome.low`.
    epitome : Epitome
        What `factorize` made from another frame of the shot.

    Returns
    -------
    array
        The upscaled frame, as float32.

    Notes
    -----
    The flow is scikit-image's iterative Lucas-Kanade, between the two low frames, and 20 back-projections
    follow. Two additions make it stronger than the plain warp. Aliasing misleads the flow, so it is refined
    until the warped picture reduces to `low`. Where it still does not, as at an occlusion, the picture's
    detail fades out.

    Simplified: the flow goes straight from the first frame, not frame by frame.

    References
    ----------
    .. [1] G. Le Besnerais and F. Champagnat, "Dense optical flow by iterative local window registration",
           ICIP 2005.

    Examples
    --------
    >>> import epikit
    >>> sharp = epikit.samples.image("text")[40:104, 100:164]
    >>> low = epikit.downscale(sharp)
    >>> warped = flow_upscale(low, epikit.factorize(sharp))
    >>> epikit.psnr(sharp, warped) > epikit.psnr(sharp, epikit.bicubic(low))
    True
    """
    from skimage.registration import optical_flow_ilk

    if not isinstance(epitome, Epitome):
        raise ValueError(f"epitome must be what factorize returns, not {type(epitome).__name__}")
    pixels, grid = as_image(low, "low"), epitome.grid
    if pixels.shape != epitome.low.shape:
        raise ValueError(f"low has shape {pixels.shape}, but the epitome's has shape {epitome.low.shape}")
    frame, first, picture = to_planes(pixels), to_planes(epitome.low), to_planes(epitome.reconstruct())
    # scikit-image's threshold for a flat window is absolute, so the contrast is made the same for all.
    gain = 1 / (max(np.ptp(frame), np.ptp(first)) or 1)
    target, source, grey = (gain * planes.mean(axis=0, keepdims=True) for planes in (frame, first, picture))
    flow = np.zeros((2, *grid.shape), np.float32)
    if min(grid.low_shape) > 1:
        coarse = optical_flow_ilk(target[0], source[0], num_warp=5, gaussian=True, prefilter=True)
        flow += epitome.scale * grid.enlarge(coarse)
    for _ in range(REFINEMENTS):
        flow += _correction(grid, _warp(grey, flow), target)
    warped = _warp(picture, flow)
    reduced = grid.reduce(warped)
    energy, miss = (_fine_energy(gain * planes) for planes in (reduced, reduced - frame))
    trust = grid.enlarge(energy / (energy + DOUBT * miss + TINY)).clip(0, 1)
    planes = grid.lift(frame) + trust * (warped - grid.lift(reduced))
    return from_planes(project_back(grid, planes, frame), pixels)


def _warp(planes: Array, flow: Array) -> Array:
    places = np.indices(planes.shape[1:]) + flow
    return np.array([map_coordinates(plane, places, order=5, mode="nearest") for plane in planes])


def _correction(grid: Grid, warped: Array, low: Array) -> Array:
    """One damped Lucas-Kanade step on |reduce(warped) - low|^2."""
    (dy, dx), gap = grid.reduce(np.array(np.gradient(warped[0]))), (low - grid.reduce(warped))[0]
    products = np.array([dy * dy, dy * dx, dx * dx, dy * gap, dx * gap], np.float64)
    yy, xy, xx, y, x = gaussian_filter(products, (0, WINDOW, WINDOW))
    damping = 0.02 * (yy + xx).mean() + TINY
    yy, xx = yy + damping, xx + damping
    return grid.enlarge(np.array([xx * y - xy * x, yy * x - xy * y]) / (yy * xx - xy * xy))


def _fine_energy(planes: Array) -> Array:
    fine = planes - gaussian_filter(planes, (0, 0.7, 0.7))
    return gaussian_filter(np.square(fine).mean(axis=0), WINDOW)[None]
