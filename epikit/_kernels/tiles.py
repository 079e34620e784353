"""Cutting a tile of patches from a plane and adding their codes back, for `sparse.sliding.rebuild`."""

import numpy as np

from .jit import Array, kernel


@kernel
def cut_centered(plane: Array, tops: Array, lefts: Array, size: int, patches: Array, means: Array) -> None:
    """The patch at each of tops x lefts, as its mean and the rest."""
    n = np.uintp(size)  # unsigned indices spare the check for negative ones, so these loops vectorise
    for i in range(len(patches)):
        top, left = np.uintp(tops[i // len(lefts)]), np.uintp(lefts[i % len(lefts)])
        for y in range(n):
            for x in range(n):
                patches[i, y * n + x] = plane[top + y, left + x]
        total = 0.0
        for d in range(patches.shape[1]):
            total += patches[i, d]
        means[i] = mean = np.float32(total / patches.shape[1])
        for d in range(patches.shape[1]):
            patches[i, d] -= mean


@kernel
def add_decoded(
    counts: Array,
    indices: Array,
    weights: Array,
    atoms: Array,
    means: Array,
    tops: Array,
    lefts: Array,
    size: int,
    sums: Array,
) -> None:
    """Add  mean + a D  for each patch to its place in `sums`."""
    n, start = np.uintp(size), 0
    patch = np.empty(atoms.shape[1], np.float32)
    for i in range(len(counts)):
        top, left = np.uintp(tops[i // len(lefts)]), np.uintp(lefts[i % len(lefts)])
        for d in range(len(patch)):
            patch[d] = means[i]
        for t in range(start, start + counts[i]):
            atom, weight = indices[t], weights[t]
            for d in range(len(patch)):
                patch[d] += weight * atoms[atom, d]
        start += counts[i]
        for y in range(n):
            for x in range(n):
                sums[top + y, left + x] += patch[y * n + x]
