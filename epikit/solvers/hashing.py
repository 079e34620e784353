"""Matches from afar, found by hashing (after Korman and Avidan, Coherency Sensitive Hashing).

Propagation finds what lies near a patch's matches, so it seldom finds the same letter in another line of
text. Patches whose features have the same signs are often alike, and a table of signs finds them at once.
"""

import numpy as np

from ..basics.image import Array
from .matching import Queries

PROBES = ((0, 0), (1, 1), (0, 1), (1, 0))  # a query also looks up the patches one pixel from it


def signatures(plane: Array, size: int) -> Array:
    """For each patch of a plane, the signs of 4x4 evenly spread pixels as a 16-bit number."""
    height, width = (side - size + 1 for side in plane.shape)
    signs, samples = (plane > 0).view(np.uint8), list(enumerate((2 * np.arange(4) + 1) * size // 8))
    rows, codes = np.zeros((len(plane), width), np.uint8), np.zeros((height, width), np.uint16)
    for k, at in samples:
        rows += signs[:, at : at + width] * np.uint8(2**k)
    for k, at in samples:
        codes += rows[at : at + height] * np.uint16(16**k)
    return codes


def suggest(queries: Queries, offered: Array, matches: Array, rows: slice, seed: int) -> None:
    """Put patches with a query's signature in place of its worst few `matches`, for `match` to judge.

    The atoms are those patches of the queries' own picture that are `offered`, a mask of their places in
    these `rows`. Where several have one signature, `seed` decides among them.
    """
    size, (height, width) = queries.patch_size, offered.shape
    codes = signatures(queries.features[rows.start : rows.start + height + size - 1], size)
    places, table = np.flatnonzero(offered), np.full(2**16, -1)
    places = np.roll(places, len(places) * (3 * seed % 8) // 8)
    table[codes.take(places)] = places
    near = slice(*np.searchsorted(queries.down.starts, [rows.start, rows.start + height]))
    tops, lefts = queries.down.starts[near] - rows.start, queries.across.starts
    for k, (dy, dx) in enumerate(PROBES[: matches.shape[2] // 3]):
        found = table[codes[np.minimum(tops + dy, height - 1)][:, np.minimum(lefts + dx, width - 1)]]
        y, x = found // width, found - found // width * width
        np.copyto(matches[near, :, -1 - k], (y + rows.start - dy << 32) + x - dx, where=found >= 0)
