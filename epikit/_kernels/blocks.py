"""The pass over blocks behind `denoising.survey.read`. A block is a flat row of 8x8 or 16x16 pixels."""

from typing import Any

import numpy as np

from .jit import Array, inlined, kernel
from .lanes import LANES, load, splat, store


@kernel
def read(
    blocks: Array,
    rotation: Array,
    bounds: tuple[float, float],
    bases: tuple[Array, Array],
    patterns: Array,
    powers: Array,
    facts: Array,
) -> None:
    """Fill `powers` and the rows of `facts`, as `survey.Grid` lists them. `bases` are the DCT and IDCT.

    The rows of `patterns` are 1 where a step across counts, where a step down does, and at the frequencies of
    speckle; then random numbers; then 1 at the frequencies of a weave.
    """
    (n_channels, count, area), size = blocks.shape, len(bases[0])
    black, white = np.float32(bounds[0]), np.float32(bounds[1])
    plane, half = np.zeros((size, size), np.float32), np.zeros((size, size), np.float32)
    pixels, waves = plane.reshape(area), np.zeros((n_channels, area), np.float32)
    for b in range(count):
        piled, light = np.float32(0), 0.0
        for c in range(n_channels):
            for i in range(area):
                light += blocks[c, b, i]
                piled += np.float32((blocks[c, b, i] == black) | (blocks[c, b, i] == white))
        for p in range(n_channels - 1, -1, -1):  # so that `pixels` ends as the first plane
            for i in range(area):
                pixels[i] = 0
            for c in range(n_channels):
                share, corner = rotation[p, c], blocks[c, b, 0]
                for i in range(area):
                    pixels[i] += share * (blocks[c, b, i] - corner)
            _product(bases[0], plane, half)
            _product(half, bases[1], waves[p])
            for i in range(area):
                powers[p, b, i] = waves[p, i] * waves[p, i]
        across, down = _steps(pixels, 1, patterns[0]), _steps(pixels, size, patterns[1])
        fingerprint = 0.0
        for i in range(area):
            fingerprint += np.float64(pixels[i]) * patterns[3, i]
        facts[0, b], facts[1, b] = light / (n_channels * area), piled / (n_channels * area)
        for k in range(3):
            facts[2 + k, b] = (across[k] + down[k]) / (2 * (area - size))
        facts[5, b], facts[6, b], facts[7, b] = _activity(plane), fingerprint, _speckle(waves, patterns[2])
        facts[8, b] = _peak(waves[0], patterns[4])


@kernel
def _product(left: Array, right: Array, out: Array) -> None:
    size = len(left)
    for i in range(0, size, 4):
        for j in range(0, size, LANES):
            a = b = c = d = splat(0)
            for k in range(size):
                row, at = load(right, k * size + j), np.uintp(i)
                a, b = a + left[at, k] * row, b + left[at + np.uintp(1), k] * row
                c, d = c + left[at + np.uintp(2), k] * row, d + left[at + np.uintp(3), k] * row
            for r, sums in enumerate((a, b, c, d)):
                store(out, (i + r) * size + j, sums)


@inlined
def _steps(pixels: Array, apart: int, counted: Array) -> tuple[Any, Any, Any]:
    """For steps between pixels this far apart: how many are not zero, their sum and their sum of squares."""
    moved = sizes = squares = np.float32(0)
    for i in range(np.uintp(len(pixels) - apart)):
        step = abs(pixels[i + np.uintp(apart)] - pixels[i]) * counted[i]
        moved, sizes, squares = moved + np.float32(step > 0), sizes + step, squares + step * step
    return moved, sizes, squares


@kernel
def _activity(plane: Array) -> float:
    top = bottom = left = right = np.float32(0)
    for i in range(len(plane) - 1):
        top, bottom = top + abs(plane[0, i + 1] - plane[0, i]), bottom + abs(plane[-1, i + 1] - plane[-1, i])
        left, right = left + abs(plane[i + 1, 0] - plane[i, 0]), right + abs(plane[i + 1, -1] - plane[i, -1])
    return float(min(top, bottom, left, right))


@kernel
def _speckle(waves: Array, counted: Array) -> float:
    least = np.inf if len(waves) > 1 else 0.0
    for p in range(1, len(waves)):
        luma = own = both = np.float32(0)
        for i in range(len(counted)):
            x, y = counted[i] * waves[0, i], counted[i] * waves[p, i]
            luma, own, both = luma + x * x, own + y * y, both + x * y
        least = min(least, float(own - both * (both / (luma + 1e-30))) / float(luma + 1e-30))
    return least


@kernel
def _peak(waves: Array, counted: Array) -> float:
    total = squares = 0.0
    for i in range(len(counted)):
        power = np.float64(counted[i] * waves[i]) ** 2
        total, squares = total + power, squares + power * power
    return squares / (total * total + 1e-300)
