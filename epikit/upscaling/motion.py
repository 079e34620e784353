"""Optical flow, fitted so that a sharp picture, once moved and reduced, explains a low frame.

A flow is 2xhxw: how far down and right of each node its source lies. Nodes are low pixels, or every second
one at small scales, and flow is measured in their spacing.
"""

import math
from collections.abc import Iterator
from fractions import Fraction

import numpy as np

from .._kernels import motion as kernels
from ..basics.image import Array
from ..basics.parallel import in_threads, strips
from ..basics.resample import Grid, gaussian, triangle

SMOOTHNESS = 5.0  # lambda in `_step`, for a sharp source
ROUGH_SMOOTHNESS = 1.0  # and between two low frames, where an object must first tear loose from its ground
EDGE = 0.015  # differences of flow below this cost their square, larger ones their size,
JUMP = 0.3  # and those above this, as at an object's outline, only their logarithm
POOL = 0.8  # sigma of the neighbourhood that a node's equations are summed over
SWEEPS = 8
COARSEST = 16  # a pyramid ends below this side
WARP_COST = 3  # nanoseconds a pixel
LIGHTING = 3.0  # sigma of the local mean that is taken from low frames, so that lighting may change
ERRORS = 0.7  # sigma of the window in which a residual's size is judged
FLOOR = 0.1  # no residual counts as smaller than this share of the median
NEARBY = (0, 2), (0, -2), (2, 0), (-2, 0), (4, 4), (-4, -4), (4, -4), (-4, 4)


def warp(planes: Array, flow: Array, coarse: Grid | None = None) -> Array:
    """planes[:, (y, x) + flow[:, y, x]] by Lanczos-4 interpolation. Past the border, its pixels repeat.

    A flow on a `coarse` grid is enlarged first, a strip at a time.
    """
    out = np.empty((len(planes), *(coarse.shape if coarse else flow.shape[1:])), np.float32)
    planes = np.require(planes, np.float32, ["C", "W"])

    def work(rows: slice) -> None:
        moves = coarse.enlarge(flow, triangle, rows) if coarse else np.ascontiguousarray(flow[:, rows])
        for plane, result in zip(planes, out):
            kernels.interpolate(plane, moves, rows.start, result[rows])

    in_threads(work, strips(out.shape[1], WARP_COST * out.size))
    return out


def nodes(grid: Grid) -> Grid:
    """The grid between full-resolution pixels and the nodes of a flow."""
    return Grid(grid.shape, grid.scale * math.ceil(3 / grid.scale))


def move(planes: Array, flow: Array, grid: Grid) -> Array:
    """W planes: full-resolution planes, moved by a flow."""
    coarse = nodes(grid)
    return warp(planes, flow * np.float32(coarse.scale), coarse)


def move_low(low: Array, flow: Array, grid: Grid) -> Array:
    """Planes on the low grid, moved by a flow."""
    thin = nodes(grid).scale / grid.scale
    return warp(low, flow) if thin == 1 else warp(low, flow * int(thin), Grid(low.shape[1:], thin))


def compose(first: Array, then: Array) -> Array:
    """The flow that moves a picture as `first` and `then` do in turn."""
    return then + warp(first, then)


def borrowed(flow: Array, count: int) -> Iterator[Array]:
    """Flows in which each node takes that of a node nearby. At an object's outline one of them is right."""
    for y, x in NEARBY[:count]:
        rows, columns = ((np.arange(side) + by).clip(0, side - 1) for side, by in zip(flow.shape[1:], (y, x)))
        yield flow[:, rows][:, :, columns]


def rough_flow(source: Array, target: Array, grid: Grid, steps: int = 2) -> Array:
    """The flow between two grey low frames, from coarse to fine."""
    thin = nodes(grid).scale / grid.scale
    if thin > 1:
        source, target = (Grid(low.shape[1:], thin).reduce(low) for low in (source, target))
    return _coarse_to_fine(source, target, steps)


def _coarse_to_fine(source: Array, target: Array, steps: int) -> Array:
    flow = np.zeros((2, *target.shape[1:]), np.float32)
    if min(target.shape[1:]) < 2:
        return flow
    if min(target.shape[1:]) >= COARSEST:
        before, after = (Grid(low.shape[1:], Fraction(2)).reduce(low) for low in (source, target))
        flow = 2 * Grid(target.shape[1:], Fraction(2)).enlarge(
            _coarse_to_fine(before, after, max(steps, 2)), triangle
        )
    source, target = (low - gaussian(low, LIGHTING) for low in (source, target))
    for _ in range(steps):
        moved = warp(source, flow)
        slopes = np.array(np.gradient((moved + target)[0] / 2))
        flow = _step(flow, slopes, target - moved, source.shape[1:], ROUGH_SMOOTHNESS)
    return flow


def refine(detail: Array, target: Array, grid: Grid, flow: Array, steps: int) -> Array:
    """A flow near the given one that lowers |target - D W detail|, with D the grid's reduction.

    Two low frames are aliased differently, which misleads any flow between them. Here the model is aliased
    just as the target is.
    """
    spacing = float(nodes(grid).scale)
    for step in range(steps):
        moved = move(detail, flow, grid)
        if step == 0:
            slopes = grid.slopes(moved) * np.float32(spacing)
        extent = tuple(side / spacing for side in detail.shape[1:])
        flow = _step(flow, slopes, target - grid.reduce(moved), extent, SMOOTHNESS)
    return flow


def inside(flow: Array, extent: tuple[float, ...]) -> Array:
    """Which nodes have their source within a picture of so many nodes."""
    height, width = flow.shape[1:]
    y, x = (
        np.arange(height, dtype=np.float32)[:, None] + flow[0],
        np.arange(width, dtype=np.float32) + flow[1],
    )
    return (y > -0.5) & (y < extent[0] - 0.5) & (x > -0.5) & (x < extent[1] - 0.5)


def _step(flow: Array, slopes: Array, residual: Array, extent: tuple[float, ...], smoothness: float) -> Array:
    """One Gauss-Newton step (Bruhn, Weickert and Schnörr 2005), with robust weights w:

    min_u  sum w (residual - slopes . (u - flow))^2  +  lambda sum rho(|u - u of a neighbour|)
    """
    errors = gaussian(residual * residual, ERRORS)[0]
    some = np.sort(errors[::4, ::4], axis=None)
    typical = some[len(some) // 2] + 1e-4 * errors.mean() + 1e-18
    tensor, (height, width) = np.empty((5, *errors.shape), np.float32), errors.shape
    kernels.weigh(slopes, residual[0], errors, float(typical), FLOOR, tensor)
    thin = math.ceil(height / flow.shape[1] if height > 1 else width / flow.shape[2])
    if thin > 1:
        tensor = Grid(errors.shape, Fraction(thin), (triangle, triangle)).reduce(tensor) * np.float32(thin)
    tensor[3] += tensor[0] * flow[0] + tensor[1] * flow[1]
    tensor[4] += tensor[1] * flow[0] + tensor[2] * flow[1]
    flow = flow.copy()
    kernels.relax(gaussian(tensor * inside(flow, extent), POOL), smoothness, EDGE, JUMP, SWEEPS, flow)
    return flow
