"""The vector code behind `solvers.blending.weigh` and `paint`."""

from typing import Any

import numpy as np

from .jit import Array, exact, inlined, uncounted
from .lanes import LANES, load, splat, sqrt, store, transposed
from .search import Runs, address, unpack

SQUARE = LANES * LANES
ROWS = 4  # of a patch that are painted at once


@exact
def fit(queries: Any, atoms: Any, runs: Runs, found: Any, start: int, ridges: Array) -> None:
    """Fill in the weights, errors and energies of the query rows from `start` on, eight queries at once."""
    down, across = queries.down, queries.across
    matches, weights, errors, energies = found
    (n_rows, n_columns, n), size = ridges.shape, len(runs.weights) * SQUARE + 2 * LANES
    vectors = np.zeros((n + 4, size), np.float32)  # the matches, then x, then spares
    gram = np.zeros((n + 3, n + 3, LANES), np.float32)  # with the right-hand side as row n
    results, scales = np.empty((n + 2, LANES), np.float32), np.empty_like(runs.weights)
    for first in range(0, n_rows * n_columns, LANES):
        for lane in range(LANES):
            i, j = divmod(min(start * n_columns + first + lane, (start + n_rows) * n_columns - 1), n_columns)
            for r in range(len(scales)):
                at = down.offsets[i] + across.offsets[j] + runs.in_queries[r]
                scale = sqrt(load(queries.emphasis, at) * load(runs.weights, r * LANES))
                store(scales, r * LANES, scale)
                store(vectors, n * size + r * SQUARE + lane * LANES, scale * load(queries.features, at))
            for k in range(n):
                at = address(atoms, matches[i, j, k], down.phases[i], across.phases[j])
                results[k, lane] = ridges[i - start, j, k]
                for r in range(len(scales)):
                    run = load(atoms.features, at + runs.in_atoms[r]) * load(scales, r * LANES)
                    store(vectors, k * size + r * SQUARE + lane * LANES, run)
        for k in range(n + 1):
            for r in range(len(scales)):  # one query to a lane; the window's padding is written over
                to = k * size + runs.before[r] * LANES
                for x, column in enumerate(transposed(vectors, k * size + r * SQUARE)):
                    store(vectors, to + x * LANES, column)
        length = runs.before[-1] * LANES
        _products(vectors, n, length, gram)
        _solve(gram, n, results)
        _misfit(vectors, n, length, results)
        for lane in range(min(LANES, n_rows * n_columns - first)):
            i, j = divmod(start * n_columns + first + lane, n_columns)
            for k in range(n):
                weights[i, j, k] = results[k, lane]
            errors[i, j], energies[i, j] = results[n, lane], results[n + 1, lane]


@inlined
def _products(vectors: Array, n: int, length: int, gram: Array) -> None:
    """The lower triangle of the vectors' inner products, in blocks of 2x4."""
    size, pitch = vectors.shape[1], gram.shape[1] * LANES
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


@inlined
def _solve(gram: Array, n: int, results: Array) -> None:
    """G = L D L' in each lane, two rows at a time. `results` brings the ridges, and takes the weights."""
    pitch = gram.shape[1] * LANES
    scaled = (n + 2) * pitch  # a spare row, for row a of L D
    for a in range(n):
        # Equal matches, and flat ones, would make the system singular.
        pivot = load(gram, a * (pitch + LANES)) * 1.0001 + load(results, a * LANES) + 1e-20
        for c in range(0, a * LANES, LANES):
            factor = load(gram, a * pitch + c)
            product = factor * load(results, c)
            store(gram, scaled + c, product)
            pivot -= factor * product
        store(results, a * LANES, pivot)
        inverse = 1 / pivot
        for b in range((a + 1) * pitch, (n + 1) * pitch, 2 * pitch):
            upper, lower = load(gram, b + a * LANES), load(gram, b + pitch + a * LANES)
            for c in range(0, a * LANES, LANES):
                product = load(gram, scaled + c)
                upper, lower = (
                    upper - product * load(gram, b + c),
                    lower - product * load(gram, b + pitch + c),
                )
            store(gram, b + a * LANES, upper * inverse)
            store(gram, b + pitch + a * LANES, lower * inverse)
    for a in range(n - 1, -1, -1):
        weight = load(gram, n * pitch + a * LANES)
        for b in range(n - 1, a, -1):
            weight -= load(gram, b * pitch + a * LANES) * load(results, b * LANES)
        store(results, a * LANES, weight)


@inlined
def _misfit(vectors: Array, n: int, length: int, results: Array) -> None:
    """Put the squared error of the fit, and the energy of x, after the weights."""
    size = vectors.shape[1]
    error = energy = splat(0)
    for d in range(0, length, LANES):
        rest = load(vectors, n * size + d)
        energy += rest * rest
        for k in range(n):
            rest -= load(results, k * LANES) * load(vectors, k * size + d)
        error += rest * rest
    store(results, n * LANES, error)
    store(results, (n + 1) * LANES, energy)


@uncounted
def add_patches(
    source: Array,
    shape: tuple[int, int, int],
    matches: Array,
    weights: Array,
    confidence: Array,
    taper: Array,
    size: int,
    tops: Array,
    lefts: Array,
    out: Array,
    cover: Array,
) -> None:
    """Add each query's patch to `out` and its weight to `cover`. Zeros pad `taper` to tiles of 4x8."""
    channels, height, pitch = shape
    width, span = cover.shape[1], taper.shape[1]
    for c in range(channels):  # one at a time, so that the rows around a patch stay in the cache
        for i in range(len(tops)):
            for r in range(0, size, ROWS):
                rest = size - r - 1
                r1, r2, r3 = min(1, rest) * pitch, min(2, rest) * pitch, min(3, rest) * pitch
                for left in range(0, size, LANES):
                    at, corner = r * span + left, (c * height + r) * pitch + left
                    u0, u1 = load(taper, at), load(taper, at + span)
                    u2, u3 = load(taper, at + 2 * span), load(taper, at + 3 * span)
                    for j in range(len(lefts)):
                        s0 = s1 = s2 = s3 = splat(0)
                        for k in range(matches.shape[2]):
                            (y, x), w = unpack(matches[i, j, k]), weights[i, j, k]
                            at = corner + y * pitch + x
                            s0, s1 = s0 + w * load(source, at), s1 + w * load(source, at + r1)
                            s2, s3 = s2 + w * load(source, at + r2), s3 + w * load(source, at + r3)
                        sure, to = confidence[i, j], (tops[i] + r) * width + lefts[j] + left
                        t0, t1, t2, t3 = sure * u0, sure * u1, sure * u2, sure * u3
                        _add_rows(out, c * cover.size + to, width, (s0 * t0, s1 * t1, s2 * t2, s3 * t3))
                        if c == 0:
                            _add_rows(cover, to, width, (t0, t1, t2, t3))


@inlined
def _add_rows(plane: Array, at: int, pitch: int, rows: Any) -> None:
    for r, row in enumerate(rows):
        store(plane, at + r * pitch, load(plane, at + r * pitch) + row)
