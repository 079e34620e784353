"""The loops behind `upscaling.motion`."""

from typing import Any

import numpy as np

from .jit import Array, inlined, kernel
from .lanes import LANES, WIDE, folded, load, load_wide, pairs, store, totals

BITS = 7
PHASES = 2**BITS  # positions between two pixels that have their own interpolation weights
BAND = 32  # rows whose sources fit in the cache
BEFORE = LANES // 2 - 1  # taps before the pixel at or below a position
_x = np.arange(LANES) - BEFORE - np.arange(PHASES)[:, None] / PHASES
_lanczos4 = np.sinc(_x) * np.sinc(_x / 4)
WEIGHTS = (_lanczos4 / _lanczos4.sum(axis=1, keepdims=True)).astype(np.float32)
TWICE = WEIGHTS.repeat(2, axis=1)


@kernel
def interpolate(plane: Array, flow: Array, start: int, out: Array) -> None:
    """out[y, x] = plane[(start + y, x) + flow[:, y, x]]"""
    width = out.shape[1]
    places = np.empty((2, BAND, width), np.int32)
    corners, down, across = np.empty(width, np.uint32), np.empty(width, np.uint32), np.empty(width, np.uint32)
    products, row = np.zeros((width + LANES, LANES), np.float32), np.empty(width + LANES, np.float32)
    for first in range(0, len(out), BAND):
        count = min(BAND, len(out) - first)
        top, bottom = _place(flow[0, first : first + count], start + first, 1, 0, plane.shape[0], places[0])
        left, right = _place(flow[1, first : first + count], 0, 0, 1, plane.shape[1], places[1])
        woven = _woven(plane, top - BEFORE, bottom + LANES - BEFORE, left - BEFORE, right + LANES - BEFORE)
        pitch = woven.shape[1]
        for y in range(count):
            v, u, result = places[0, y], places[1, y], out[first + y]
            for x in range(width):
                corners[x] = np.int32((v[x] >> BITS) - top) * np.int32(pitch) + 2 * ((u[x] >> BITS) - left)
                down[x], across[x] = (v[x] & PHASES - 1) * LANES, (u[x] & PHASES - 1) * WIDE
            for x in range(width):
                at, (a, b, c, d) = np.int64(corners[x]), pairs(load(WEIGHTS, down[x]))
                columns = a * load_wide(woven, at) + b * load_wide(woven, at + 2 * pitch)
                columns += c * load_wide(woven, at + 4 * pitch) + d * load_wide(woven, at + 6 * pitch)
                store(products, x * LANES, folded(columns * load_wide(TWICE, across[x])))
            for x in range(0, width, LANES):
                store(row, x, totals(products, x * LANES))
            for x in range(width):
                result[x] = row[x]


@inlined
def _place(moves: Array, start: int, dy: int, dx: int, side: int, places: Array) -> tuple[Any, Any]:
    """Where the sources lie along one axis, in phases. Returns the first and the last pixel among them."""
    least, most, last = np.int32(side * PHASES), np.int32(0), np.float32(side - 1)
    for y in range(len(moves)):
        move, place = moves[y], places[y]
        for x in range(len(move)):
            at = np.float32(start + dy * y) + np.float32(dx) * np.float32(np.int32(x)) + move[x]
            phase = np.int32(min(last, max(np.float32(0), at)) * np.float32(PHASES) + np.float32(0.5))
            place[x], least, most = phase, min(least, phase), max(most, phase)
    return least >> BITS, most >> BITS


@inlined
def _woven(plane: Array, top: int, bottom: int, left: int, right: int) -> Array:
    """Part of a plane whose border repeats. Each pixel precedes the one below, so a load holds two rows."""
    woven, last = np.empty((bottom - top, 2 * (right - left)), np.float32), len(plane) - 1
    begin, end = max(left, 0), min(right, plane.shape[1])
    for y in range(len(woven)):
        upper = plane[min(max(top + y, 0), last), begin:end]
        lower = plane[min(max(top + y + 1, 0), last), begin:end]
        row, middle = woven[y], woven[y, 2 * (begin - left) :]
        for x in range(end - begin):
            middle[np.uint64(2 * x)], middle[np.uint64(2 * x + 1)] = upper[x], lower[x]
        for x in range(begin - left):
            row[2 * x], row[2 * x + 1] = upper[0], lower[0]
        for x in range(end - left, right - left):
            row[2 * x], row[2 * x + 1] = upper[-1], lower[-1]
    return woven


@kernel
def weigh(slopes: Array, residual: Array, errors: Array, typical: float, floor: float, tensor: Array) -> None:
    """tensor = w (dy dy, dy dx, dx dx, dy r, dx r),  with  w = (errors / typical + floor)^-0.75 / typical."""
    inverse, least = np.float32(1 / typical), np.float32(floor)
    weights = np.empty(errors.shape[1], np.float32)
    for y in range(len(errors)):
        dy, dx, r, error = slopes[0, y], slopes[1, y], residual[y], errors[y]
        for x in range(len(weights)):
            root = np.sqrt(error[x] * inverse + least)
            weights[x] = inverse / (root * np.sqrt(root))
        for k, (a, b) in enumerate(((dy, dy), (dy, dx), (dx, dx), (dy, r), (dx, r))):
            row = tensor[k, y]
            for x in range(len(weights)):
                row[x] = weights[x] * a[x] * b[x]


@kernel
def relax(tensor: Array, smoothness: float, edge: float, jump: float, sweeps: int, flow: Array) -> None:
    """Red-black over-relaxation of  (J + L) flow = b,  where `tensor` holds Jyy, Jyx, Jxx, by and bx.

    L is the Laplacian whose links weigh  smoothness / sqrt((d^2 + edge^2) (1 + d^2 / jump^2)),  with d the
    difference of flow across the link.
    """
    _, height, width = flow.shape
    pitch = width + 2
    size = (height + 2) * pitch + 2 * LANES
    v, u = np.zeros(size, np.float32), np.zeros(size, np.float32)
    below, beside = np.zeros(size, np.float32), np.zeros(size, np.float32)
    terms = np.zeros((5, size), np.float32)
    strength, floor, limit = np.float32(smoothness), np.float32(edge**2), np.float32(jump**-2)
    for y in range(height):
        at, under = np.uint64((y + 1) * pitch + 1), min(y + 1, height - 1)
        for x in range(width):
            i = at + np.uint64(x)
            v[i], u[i] = flow[0, y, x], flow[1, y, x]
            a, b = flow[0, under, x] - flow[0, y, x], flow[1, under, x] - flow[1, y, x]
            below[i] = _link(a * a + b * b, strength, floor, limit) * np.float32(under - y)
        for x in range(width - 1):
            a, b = flow[0, y, x + 1] - flow[0, y, x], flow[1, y, x + 1] - flow[1, y, x]
            beside[at + np.uint64(x)] = _link(a * a + b * b, strength, floor, limit)
    for y in range(height):
        at = np.uint64((y + 1) * pitch + 1)
        for x in range(width):
            i = at + np.uint64(x)
            links = below[i] + below[i - np.uint64(pitch)] + beside[i] + beside[i - np.uint64(1)]
            yy, yx, xx = tensor[0, y, x] + links, tensor[1, y, x], tensor[2, y, x] + links
            inverse = np.float32(1) / (np.float32(1.00001) * yy * xx - yx * yx + np.float32(1e-20))
            terms[0, i], terms[1, i], terms[2, i] = xx * inverse, -yx * inverse, yy * inverse
            terms[3, i], terms[4, i] = tensor[3, y, x], tensor[4, y, x]
    # Every other lane moves in each half sweep. Rows go in order, so news travels down at once.
    steps = np.zeros(LANES + 1, np.float32)
    steps[::2] = 1.8
    new = np.empty((2, width + LANES), np.float32)
    for sweep in range(2 * sweeps):
        for y in range(height):
            start, step = (y + 1) * pitch + 1, load(steps, (y + sweep) & 1)
            for x in range(0, width, LANES):
                k = start + x
                n, s, w, e = load(below, k - pitch), load(below, k), load(beside, k - 1), load(beside, k)
                p = n * load(v, k - pitch) + s * load(v, k + pitch) + w * load(v, k - 1) + e * load(v, k + 1)
                q = n * load(u, k - pitch) + s * load(u, k + pitch) + w * load(u, k - 1) + e * load(u, k + 1)
                p, q, cross = (
                    p + load(terms, 3 * size + k),
                    q + load(terms, 4 * size + k),
                    load(terms, size + k),
                )
                store(new, x, load(v, k) + step * (load(terms, k) * p + cross * q - load(v, k)))
                store(
                    new,
                    width + LANES + x,
                    load(u, k) + step * (cross * p + load(terms, 2 * size + k) * q - load(u, k)),
                )
            for x in range(width):
                v[np.uint64(start + x)], u[np.uint64(start + x)] = new[0, x], new[1, x]
    for y in range(height):
        for x in range(width):
            i = np.uint64((y + 1) * pitch + 1 + x)
            flow[0, y, x], flow[1, y, x] = v[i], u[i]


@inlined
def _link(square: Any, strength: Any, floor: Any, limit: Any) -> Any:
    return strength / np.sqrt((square + floor) * (np.float32(1) + limit * square))
