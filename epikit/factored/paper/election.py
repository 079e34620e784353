"""Eq. 1 and 2: the next patch is the one with which the most blocks are rebuilt within the tolerance.

Read literally, that is patches x blocks runs of Algorithm 1 for each patch added. Here each block votes
only on a shortlist of patches: +1 if that one would bring it within the tolerance, -1 if it would push it
out.

A vote holds until the block's kappa nearest atoms change, or the mask grows beside the patch. Even then it
is recounted only when it could decide the winner, which picks the same patch as recounting all of them.
"""

import numpy as np

from ..._kernels.selection import workspace
from ..._kernels.voting import TAKEN, Problem, State, add_patch, count_votes
from ...basics.image import Array
from ...basics.parallel import in_threads, spans
from ...solvers.neighbors import nearest
from .model import Pairs


class Election:
    """Picks patch pairs one by one. `low` and `high` hold them all, and `blocks` says which are blocks."""

    def __init__(self, low: Array, high: Array, blocks: Array, pairs: Pairs, shortlist: int) -> None:
        if shortlist < len(low):
            lists = nearest(high[blocks], high, shortlist)
            lacking = ~(lists == blocks[:, None]).any(axis=1)
            lists[lacking, -1] = blocks[lacking]
        else:
            lists = np.tile(np.arange(len(low)), (len(blocks), 1))
        ballots = np.argsort(lists, axis=None, kind="stable")
        starts = np.searchsorted(lists.flat[ballots], np.arange(len(low) + 1))
        settings, size = pairs.settings, pairs.size
        reach = size - 1 if settings.atoms == "mask" else 0
        self.problem = Problem(
            low, high, size, reach, blocks, low[blocks].T.copy(), lists, ballots, starts, settings.ridge
        )
        kappa, limit = min(settings.n_candidates, len(low)), min(settings.max_neighbors, len(low))
        self.state = State(
            mask=np.zeros(pairs.guide.shape[:2], bool),
            neighbors=np.full((len(blocks) + 1, kappa), -1),
            distances=np.full((len(blocks) + 1, kappa), np.inf),
            errors=np.full(len(blocks), np.inf),
            votes=np.zeros(lists.shape, np.int8),
            stale=np.ones(lists.shape, bool),
            tallies=np.zeros(len(low), np.int32),
            gained=np.empty((2 * reach + 1) ** 2, np.int64),
            work=workspace(low.shape[1], limit, kappa),
            picks=np.empty(limit, np.int64),
            weights=np.empty(limit),
        )
        self.chosen: list[int] = []
        self.epsilon = 0.0

    def set_tolerance(self, tolerance: float) -> None:
        """Count a block as rebuilt within this RMS error from now on."""
        state, self.epsilon = self.state, tolerance**2 * self.problem.high.shape[1]
        state.votes[:], state.stale[:] = (state.errors > self.epsilon)[:, None], True
        tallies = np.bincount(self.problem.shortlists.flat, state.votes.flat, len(state.tallies))
        state.tallies[:] = np.where(self.is_atom(), TAKEN, tallies)

    def winner(self) -> int | None:
        """The next patch, or None once every block is within the tolerance."""
        if self.state.errors.max() <= self.epsilon:
            return None
        patch = count_votes(self.problem, self.state, self.epsilon) if self.chosen else self._first()
        # When no patch does more good than harm, the worst block is stored as it is.
        return patch if patch >= 0 else int(self.problem.blocks[self.state.errors.argmax()])

    def is_atom(self, patches: int | slice = slice(None)) -> Array:
        return np.asarray(self.state.tallies[patches] < TAKEN // 2)

    def store(self, patch: int) -> None:
        self.chosen.append(patch)
        add_patch(self.problem, self.state, self.epsilon, patch)

    def _first(self) -> int:
        """Eq. 1: plain block matching, over all patches."""
        patches = (self.problem.high - self.problem.high.mean(axis=0)).astype(np.float32)
        halves = np.square(patches).sum(axis=1) / 2
        blocks, limits = patches[self.problem.blocks].T, halves[self.problem.blocks] - self.epsilon / 2

        def matched(s: slice) -> Array:
            return np.count_nonzero(patches[s] @ blocks - halves[s, None] >= limits, axis=1)

        counts = np.concatenate(in_threads(matched, spans(len(patches), 1 + 200_000 // len(limits))))
        return int(counts.argmax()) if counts.max() > 0 else -1
