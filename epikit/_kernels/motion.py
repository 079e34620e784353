"""The loops behind `upscaling.motion`."""

from typing import Any

import numpy as np

from .jit import Array, inlined, kernel
from .lanes import LANES, load, splat, store, totals

PHASES = 128  # positions between two pixels that have their own interpolation weights
BEFORE = LANES // 2 - 1  # taps before the pixel at or below a position
_x = np.arange(LANES) - BEFORE - np.arange(PHASES)[:, None] / PHASES
_lanczos4 = np.sinc(_x) * np.sinc(_x / 4)
WEIGHTS = (_lanczos4 / _lanczos4.sum(axis=1, keepdims=True)).astype(np.float32)


@kernel
def interpolate(padded: Array, flow: Array, start: int, stop: int, out: Array) -> None:
    """out[y, x] = plane[(y, x) + flow[:, y, x]] for some rows. Padding is BEFORE, then LANES."""
    pitch, width = padded.shape[1], out.shape[1]
    bottom, right = np.float32(len(padded) - BEFORE - LANES - 1), np.float32(pitch - BEFORE - LANES - 1)
    zero, half, phases = np.float32(0), np.float32(0.5), np.float32(PHASES)
    down, across = np.empty(width, np.int32), np.empty(width, np.int32)
    products, row = np.zeros((width + LANES, LANES), np.float32), np.empty(width + LANES, np.float32)
    for y in range(start, stop):
        for x in range(width):
            down[x] = np.int32(min(bottom, max(zero, np.float32(y) + flow[0, y, x])) * phases + half)
            across[x] = np.int32(min(right, max(zero, np.float32(x) + flow[1, y, x])) * phases + half)
        for x in range(width):
            at, phase = (down[x] >> 7) * pitch + (across[x] >> 7), np.uint64(down[x] & PHASES - 1)
            column = splat(0)
            for r in range(LANES):
                column += WEIGHTS[phase, r] * load(padded, at + r * pitch)
            store(products, x * LANES, column * load(WEIGHTS, (across[x] & PHASES - 1) * LANES))
        for x in range(0, width, LANES):
            store(row, x, totals(products, x * LANES))
        for x in range(width):
            out[y, x] = row[x]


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
