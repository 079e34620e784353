"""Near neighbours for each patch of a picture, found by propagation (Barnes et al., PatchMatch).

A patch tries its own last matches, those of the patches around it, and a few at random. Patches are read
in place from planes, so no table of patches is ever built. A match is a place, packed as y << 32 | x.
"""

import functools
import math
from typing import NamedTuple

import numpy as np

from .._kernels import search
from ..basics.image import Array
from ..basics.parallel import even_spans, in_threads

PATCH = 8  # the usual side of the full-resolution patch that a match stands for
MATCHES = 16  # the usual number of neighbours
MAX_MATCHES = 64
GUESSES = 16  # random places that a patch tries in a sweep
BAND = 40  # rows of queries that a thread takes at a time


class Axis(NamedTuple):
    """Where queries lie along one axis."""

    starts: Array  # of their full-resolution patches
    offsets: Array  # of their features, as flat indices
    phases: Array  # added to an atom's place, so that its features are in phase with the query's


class Queries(NamedTuple):
    """A grid of patches to be matched. Squared differences are weighted by `window` times `emphasis`."""

    features: Array
    emphasis: Array
    window: Array  # square, of any side
    down: Axis
    across: Axis
    patch_size: int = PATCH  # at full resolution

    def over(self, rows: slice) -> slice:
        """The rows of queries whose patches reach into these rows of the picture."""
        return slice(*np.searchsorted(self.down.starts, [rows.start - self.patch_size + 1, rows.stop]))


class Atoms(NamedTuple):
    """A patch at every place (y, x) of `cost`, which multiplies its distances.

    Its features begin at the flat index `rows[step * y + phase] + columns[step * x + phase]`.
    """

    features: Array
    rows: Array
    columns: Array
    step: int
    cost: Array


def bell(size: int, sigma: float) -> Array:
    """A Gaussian window of size x size."""
    side = np.exp(-0.5 * ((np.arange(size) - (size - 1) / 2) / sigma) ** 2)
    return np.outer(side, side).astype(np.float32)


def first_matches(queries: Queries, atoms: Atoms, count: int = MATCHES) -> Array:
    """`count` places in a small square around each query's own."""
    n = math.ceil(math.sqrt(count))
    spread = np.rint(2.6 * (np.arange(n) - (n - 1) / 2)).astype(np.int64)
    y, x = (
        np.clip(axis.starts[:, None] * (side - 1) // max(axis.starts[-1], 1) + spread, 0, side - 1)
        for axis, side in zip((queries.down, queries.across), atoms.cost.shape)
    )
    rows, columns = np.divmod(np.arange(count), n)
    return np.bitwise_or(y[:, None, rows] << 32, x[:, columns], order="C")


def match(
    queries: Queries,
    atoms: Atoms,
    matches: Array,
    sweeps: range,
    *,
    guesses: int = GUESSES,
    floor: float = 0,
    calm: float = 0,
    skip_own: bool = False,
) -> tuple[Array, Array]:
    """As many matches as before but nearer ones, nearest first, and their distances.

        d(x, z) = cost(z) (|x - z|^2 + floor |x|^2),  where |v|^2 = sum_p window_p emphasis_p v_p^2

    The numbers in `sweeps` seed the random guesses. With `skip_own`, the queries and the atoms are the same
    picture, and no patch may match itself. A query whose |x|^2 is below `calm` keeps the matches it has.
    """
    if matches.shape[2] > MAX_MATCHES or guesses > 2 * GUESSES:
        raise ValueError(f"the limits are {MAX_MATCHES} neighbours and {2 * GUESSES} guesses")
    problem, distances = in_runs(queries, atoms), np.empty(matches.shape, np.float32)

    def work(old: Array, new: Array, sweep: int, rows: slice) -> None:
        scratch = search.workspace(problem[2])
        search.improve(
            *problem,
            old,
            rows.start,
            sweep,
            guesses,
            np.float32(floor),
            np.float32(calm),
            skip_own,
            new[rows],
            distances[rows],
            scratch,
        )

    for sweep in sweeps:
        old, matches = matches, np.empty_like(matches)
        in_threads(functools.partial(work, old, matches, sweep), bands(len(matches)))
    return matches, distances


def bands(n_rows: int) -> list[slice]:
    """Rows of queries for the threads: two lots, even for a small picture."""
    return even_spans(n_rows, min(BAND, max(BAND // 2, n_rows // 2)))


def in_runs(queries: Queries, atoms: Atoms) -> tuple[Queries, Atoms, search.Runs]:
    """The problem as the kernels read it."""
    runs = search.cut(queries.window, queries.features.shape[1], atoms.features.shape[1])
    features, emphasis, values = (
        search.flat(plane, overrun=runs.weights.size > queries.window.size)
        for plane in (queries.features, queries.emphasis, atoms.features)
    )
    return queries._replace(features=features, emphasis=emphasis), atoms._replace(features=values), runs
