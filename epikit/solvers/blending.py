"""Neighbor embedding for a whole picture: weights for each patch's matches, and the picture they paint."""

import functools
from typing import NamedTuple

import numpy as np

from .._kernels.blend import ROWS, add_patches, fit
from .._kernels.lanes import LANES
from .._kernels.search import flat
from ..basics.image import Array
from ..basics.parallel import in_threads
from .matching import Atoms, Queries, bands, bell, in_runs, match

TAPER = 0.275  # a patch is surest about its middle: the sigma of its weight, as a share of its side


class Blend(NamedTuple):
    """For each query of the grid: its matches, their weights, its squared error, and its own energy."""

    matches: Array
    weights: Array
    errors: Array
    energies: Array


def weigh(queries: Queries, atoms: Atoms, matches: Array, distances: Array, ridge: float) -> Blend:
    """The weights with which its matches z_k best explain each query x.

        min_w |x - sum_k w_k z_k|^2 + ridge sum_k d_k w_k^2

    This is Eq. 4 with two changes. Features have no mean, so the weights need not sum to one and may
    adapt contrast. And a ridge that grows with each match's distance d_k does the work of Algorithm 1's
    selection, in one solve.
    """
    grid, problem = matches.shape[:2], in_runs(queries, atoms)
    found = Blend(matches, *(np.empty(shape, np.float32) for shape in (matches.shape, grid, grid)))
    in_threads(
        lambda rows: fit(*problem, found, rows.start, np.float32(ridge) * distances[rows]), bands(grid[0])
    )
    return found


def blend(
    queries: Queries, atoms: Atoms, matches: Array, sweeps: range, ridge: float, *, skip_own: bool = False
) -> Blend:
    """`match`, then `weigh`."""
    return weigh(queries, atoms, *match(queries, atoms, matches, sweeps, skip_own=skip_own), ridge)


def paint(source: Array, queries: Queries, found: Blend, confidence: Array, rows: slice) -> Array:
    """Some rows of the picture in which each query's patch is the weighted sum of its matches in `source`.

        picture = sum_q t_q (sum_k w_qk z_qk) / sum_q t_q

    Here t_q is a bell over the patch of query q, times its `confidence`. Pictures are CxHxW planes.
    """
    tops, lefts, size = queries.down.starts, queries.across.starts, queries.patch_size
    near, taper = queries.over(rows), _taper(size)
    top, matches = tops[near.start], found.matches[near]
    out = np.zeros((len(source), tops[near][-1] + len(taper) - top, lefts[-1] + taper.shape[1]), np.float32)
    cover = np.zeros_like(out[0])
    overrun = taper.shape[1] > size and (matches.max() >> 32) + size + 1 >= source.shape[1]
    patches = matches, found.weights[near], confidence[near], taper, size
    add_patches(flat(source, overrun), source.shape, *patches, tops[near] - top, lefts, out, cover)
    inside = np.s_[..., rows.start - top : rows.stop - top, : lefts[-1] + size]
    np.divide(out, np.maximum(cover, 1e-37, out=cover), out=out)
    return out[inside]


@functools.cache
def _taper(size: int) -> Array:
    return np.pad(bell(size, TAPER * size), [(0, -size % ROWS), (0, -size % LANES)])
