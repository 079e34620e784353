"""Neighbor embedding for a whole picture: weights for each patch's matches, and the picture they paint."""

from typing import NamedTuple

import numpy as np

from .._kernels.jit import inlined, kernel
from .._kernels.lanes import LANES, load, splat, sqrt, store, transposed
from ..basics.image import Array
from ..basics.parallel import even_spans, in_threads
from .matching import MATCHES, PATCH, Atoms, Queries, address, bell, improve

BAND = 40  # rows of queries that a thread takes at a time
TAPER = bell(PATCH, 2.2)  # a patch is surest about its middle


class Blend(NamedTuple):
    """For each query of the grid: its matches, their weights, its squared error, and its own energy."""

    matches: Array
    weights: Array
    errors: Array
    energies: Array


def blend(
    queries: Queries, atoms: Atoms, matches: Array, sweeps: range, ridge: float, *, skip_own: bool = False
) -> Blend:
    """Improve `matches` in some sweeps, then find  min_w |x - sum w_k z_k|^2 + ridge sum d_k w_k^2.

    This is Eq. 4 with two changes. Features have no mean, so the weights need not sum to one and may
    adapt contrast. And a ridge that grows with each match's distance d_k does the work of Algorithm 1's
    selection, in one solve.
    """
    grid = matches.shape[:2]
    bands = even_spans(grid[0], min(BAND, max(BAND // 2, grid[0] // 2)))  # two, even for a small picture
    weights, errors, energies = (np.empty(shape, np.float32) for shape in (matches.shape, grid, grid))
    for sweep in sweeps:
        old, matches = matches, np.empty_like(matches)

        def work(rows: slice, old: Array = old, new: Array = matches, sweep: int = sweep) -> None:
            distances = np.empty(new[rows].shape, np.float32)
            improve(queries, atoms, old, rows.start, sweep, skip_own, new[rows], distances)
            if sweep == sweeps[-1]:
                _weigh(queries, atoms, Blend(new, weights, errors, energies), rows.start, ridge * distances)

        in_threads(work, bands)
    return Blend(matches, weights, errors, energies)


def paint(source: Array, queries: Queries, found: Blend, confidence: Array, rows: slice) -> Array:
    """Some rows of the picture in which each query's patch is the weighted sum of its matches in `source`.

    Overlaps are averaged, by each query's `confidence`. Pictures are CxHxW planes.
    """
    tops, lefts = queries.down.starts, queries.across.starts
    near = slice(*np.searchsorted(tops, [rows.start - PATCH + 1, rows.stop]))
    top = tops[near.start]
    out = np.zeros((len(source), tops[near][-1] + PATCH - top, lefts[-1] + PATCH), np.float32)
    cover = np.zeros_like(out[0])
    places = tops[near] - top, lefts
    _add_patches(source, found.matches[near], found.weights[near], confidence[near], *places, out, cover)
    out /= cover
    return out[:, rows.start - top : rows.stop - top]


@kernel
def _weigh(queries: Queries, atoms: Atoms, found: Blend, start: int, ridges: Array) -> None:
    features, emphasis, window, down, across = queries
    matches, weights, errors, energies = found
    values, side, n = atoms.features, len(window), MATCHES
    size, (n_rows, n_columns, _) = side * 64, ridges.shape
    # Eight queries are solved at once, one in each lane.
    vectors = np.zeros((n + 2, size), np.float32)  # the matches, then x, then a spare
    gram = np.empty((n + 2, n, LANES), np.float32)  # with the right-hand side as row n
    results, scales = np.empty((n + 2, LANES), np.float32), np.empty(64, np.float32)
    for first in range(0, n_rows * n_columns, LANES):
        for lane in range(LANES):
            i, j = divmod(min(start * n_columns + first + lane, (start + n_rows) * n_columns - 1), n_columns)
            for r in range(side):
                at = down.offsets[i] + across.offsets[j] + r * features.shape[1]
                scale = sqrt(load(emphasis, at) * load(window, r * LANES))
                store(scales, r * LANES, scale)
                store(vectors, n * size + r * 64 + lane * LANES, scale * load(features, at))
            for k in range(n):
                at, results[k, lane] = (
                    address(queries, atoms, i, j, matches[i, j, k]),
                    ridges[i - start, j, k],
                )
                for r in range(side):
                    row = load(values, at + r * values.shape[1]) * load(scales, r * LANES)
                    store(vectors, k * size + r * 64 + lane * LANES, row)
        for k in range(n + 1):
            for r in range(side):  # the window's padding is written over
                for x, column in enumerate(transposed(vectors, k * size + r * 64)):
                    store(vectors, k * size + (r * side + x) * LANES, column)
        _solve(vectors, side * side * LANES, gram, results)
        for lane in range(min(LANES, n_rows * n_columns - first)):
            i, j = divmod(start * n_columns + first + lane, n_columns)
            for k in range(n):
                weights[i, j, k] = results[k, lane]
            errors[i, j], energies[i, j] = results[n, lane], results[n + 1, lane]


@inlined
def _solve(vectors: Array, length: int, gram: Array, results: Array) -> None:
    """Ridge regression in each lane. `results` brings the ridges, and takes weights, error and energy."""
    n, size, pitch = MATCHES, vectors.shape[1], MATCHES * LANES
    for a in range(0, n + 1, 2):
        for b in range(0, min(a + 2, n), 4):
            s0 = s1 = s2 = s3 = t0 = t1 = t2 = t3 = splat(0)
            for d in range(0, length, LANES):
                u, v, at = load(vectors, a * size + d), load(vectors, (a + 1) * size + d), b * size + d
                z0, z1 = load(vectors, at), load(vectors, at + size)
                z2, z3 = load(vectors, at + 2 * size), load(vectors, at + 3 * size)
                s0, s1, s2, s3 = s0 + u * z0, s1 + u * z1, s2 + u * z2, s3 + u * z3
                t0, t1, t2, t3 = t0 + v * z0, t1 + v * z1, t2 + v * z2, t3 + v * z3
            for k, value in enumerate((s0, s1, s2, s3, t0, t1, t2, t3)):
                store(gram, (a + k // 4) * pitch + (b + k % 4) * LANES, value)
    for a in range(n):
        # Equal matches, and flat ones, would make the system singular.
        diagonal = a * (pitch + LANES)
        store(gram, diagonal, load(gram, diagonal) * 1.0001 + load(results, a * LANES) + 1e-20)

    for a in range(n):
        inverse = 1 / load(gram, a * (pitch + LANES))
        for b in range(n, a, -1):
            factor = load(gram, b * pitch + a * LANES) * inverse
            for c in range(a + 1, min(b + 1, n)):
                at = b * pitch + c * LANES
                store(gram, at, load(gram, at) - factor * load(gram, c * pitch + a * LANES))
            store(gram, b * pitch + a * LANES, factor)
    for a in range(n - 1, -1, -1):
        weight = load(gram, n * pitch + a * LANES)
        for b in range(n - 1, a, -1):
            weight -= load(gram, b * pitch + a * LANES) * load(results, b * LANES)
        store(results, a * LANES, weight)

    error = energy = splat(0)
    for d in range(0, length, LANES):
        rest = load(vectors, n * size + d)
        energy += rest * rest
        for k in range(n):
            rest -= load(results, k * LANES) * load(vectors, k * size + d)
        error += rest * rest
    store(results, n * LANES, error)
    store(results, (n + 1) * LANES, energy)


@kernel
def _add_patches(
    source: Array,
    matches: Array,
    weights: Array,
    confidence: Array,
    tops: Array,
    lefts: Array,
    out: Array,
    cover: Array,
) -> None:
    _, height, pitch = source.shape
    width = cover.shape[1]
    for i in range(len(tops)):
        for j in range(len(lefts)):
            for r in range(0, PATCH, 4):
                t0, t1 = confidence[i, j] * load(TAPER, r * 8), confidence[i, j] * load(TAPER, r * 8 + 8)
                t2, t3 = (
                    confidence[i, j] * load(TAPER, r * 8 + 16),
                    confidence[i, j] * load(TAPER, r * 8 + 24),
                )
                to = (tops[i] + r) * width + lefts[j]
                for row, taper in enumerate((t0, t1, t2, t3)):
                    store(cover, to + row * width, load(cover, to + row * width) + taper)
                for c in range(len(source)):
                    s0 = s1 = s2 = s3 = splat(0)
                    for k in range(MATCHES):
                        place, w = matches[i, j, k], weights[i, j, k]
                        at = (c * height + (place >> 32) + r) * pitch + (place & 0xFFFFFFFF)
                        s0, s1 = s0 + w * load(source, at), s1 + w * load(source, at + pitch)
                        s2, s3 = s2 + w * load(source, at + 2 * pitch), s3 + w * load(source, at + 3 * pitch)
                    for row, value in enumerate((s0 * t0, s1 * t1, s2 * t2, s3 * t3)):
                        at = c * cover.size + to + row * width
                        store(out, at, load(out, at) + value)
