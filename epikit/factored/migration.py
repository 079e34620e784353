"""Reading version 1 of the format. `CELL` and `LIKENESS` describe old files, and must never change."""

from collections.abc import Callable
from typing import Any

import numpy as np

from ..basics.color import to_planes
from ..basics.image import Array
from ..basics.resample import Grid
from . import packing
from .twins import Likeness, Twins, propose

CELL = 4
LIKENESS = Likeness(window=5, border=5, levels=4096, contrast=128)
# Version 1 chose its cells to suit one long rebuild. Another needs this effort to do as well with them.
OPTIONS = {"rounds": 10, "stride": 2, "max_neighbors": 16}


def header(old: dict[str, Any]) -> dict[str, Any]:
    """A version 1 header with the entries that it took for granted."""
    if old["paper"]:
        return old | {"paper": {"atoms": "elected", **old["paper"]}, "cell_size": 1, "options": {}}
    return old | {"cell_size": CELL, "options": dict(OPTIONS)}


def contents(read: Callable[[str], Array], grid: Grid, low: Array, mask: Array) -> tuple[Array, Twins]:
    """The stored pixels, which lay in an atlas, and the twins, which were one bit for each likely repeat."""
    shape, rows, columns = packing.atlas_places(mask, CELL)
    pixels = packing.decode(read("atlas"), shape + low.shape[2:], "atlas")[rows, columns]
    if not (bits := read("twins").view(np.uint8)).any():
        return pixels, Twins()
    links = propose(to_planes(low), grid, LIKENESS)
    return pixels, links.only(np.unpackbits(bits, count=links.n_links).view(bool)).used(mask)
