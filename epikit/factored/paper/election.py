"""Eq. 1 and 2: the next patch is the one with which the most blocks are rebuilt within the tolerance.

Read literally, that is patches x blocks runs of Algorithm 1 for each patch added. Here each block votes
only on a shortlist of patches: +1 if that one would bring it within the tolerance, -1 if it would push it
out. A vote holds until the block's kappa nearest stored patches change. Even then it is recounted only
when it could decide the winner, which picks the same patch as recounting all of them.
"""

from typing import NamedTuple

import numpy as np

from ..._kernels.jit import kernel
from ..._kernels.selection import select, squared_error, workspace
from ...basics.image import Array
from ...basics.parallel import in_threads, spans
from ...solvers.neighbors import nearest
from .model import Settings

TAKEN = -(1 << 30)  # the tally of a patch that is already stored


class Problem(NamedTuple):
    low: Array  # every patch x, in rows
    high: Array  # and its y
    blocks: Array  # the patches that are blocks
    block_lows: Array  # their x, in columns
    shortlists: Array  # for each block, the patches that it votes on
    ballots: Array  # flat indices into the shortlists, sorted by patch
    ballot_starts: Array  # where each patch's ballots begin
    ridge: float


class State(NamedTuple):
    neighbors: Array  # each block's kappa nearest stored patches
    distances: Array
    errors: Array  # each block's squared error; 0 once it is stored itself
    votes: Array  # where `stale`, the most that the vote could be
    stale: Array
    tallies: Array
    # Scratch memory for Algorithm 1
    work: Array
    candidates: Array
    picks: Array
    weights: Array


class Election:
    """Picks patch pairs one by one. `low` and `high` hold them all, and `blocks` says which are blocks."""

    def __init__(self, low: Array, high: Array, blocks: Array, settings: Settings, shortlist: int) -> None:
        if shortlist < len(low):
            lists = nearest(high[blocks], high, shortlist)
            lacking = ~(lists == blocks[:, None]).any(axis=1)
            lists[lacking, -1] = blocks[lacking]
        else:
            lists = np.tile(np.arange(len(low)), (len(blocks), 1))
        ballots = np.argsort(lists, axis=None, kind="stable")
        starts = np.searchsorted(lists.flat[ballots], np.arange(len(low) + 1))
        self.problem = Problem(
            low, high, blocks, low[blocks].T.copy(), lists, ballots, starts, settings.ridge
        )
        kappa, limit = min(settings.n_candidates, len(low)), min(settings.max_neighbors, len(low))
        self.state = State(
            np.full((len(blocks), kappa), -1),
            np.full((len(blocks), kappa), np.inf),
            np.full(len(blocks), np.inf),
            np.zeros(lists.shape, np.int8),
            np.ones(lists.shape, bool),
            np.zeros(len(low), np.int32),
            workspace(low.shape[1], limit, kappa),
            np.empty(kappa, np.int64),
            np.empty(limit, np.int64),
            np.empty(limit),
        )
        self.chosen: list[int] = []
        self.epsilon = 0.0

    def set_tolerance(self, tolerance: float) -> None:
        """Count a block as rebuilt within this RMS error from now on."""
        state, self.epsilon = self.state, tolerance**2 * self.problem.high.shape[1]
        state.votes[:], state.stale[:] = (state.errors > self.epsilon)[:, None], True
        state.tallies[:] = np.bincount(self.problem.shortlists.flat, state.votes.flat, len(state.tallies))
        state.tallies[self.chosen] = TAKEN

    def winner(self) -> int | None:
        """The next patch, or None once every block is within the tolerance."""
        if self.state.errors.max() <= self.epsilon:
            return None
        patch = _count_votes(self.problem, self.state, self.epsilon) if self.chosen else self._first()
        # When no patch does more good than harm, the worst block is stored as it is.
        return patch if patch >= 0 else int(self.problem.blocks[self.state.errors.argmax()])

    def has(self, patch: int) -> bool:
        return bool(self.state.tallies[patch] < TAKEN // 2)

    def store(self, patch: int) -> None:
        self.chosen.append(patch)
        _store(self.problem, self.state, self.epsilon, patch)

    def _first(self) -> int:
        """Eq. 1: plain block matching, over all patches."""
        patches = (self.problem.high - self.problem.high.mean(axis=0)).astype(np.float32)
        halves = np.square(patches).sum(axis=1) / 2
        blocks, limits = patches[self.problem.blocks].T, halves[self.problem.blocks] - self.epsilon / 2

        def matched(s: slice) -> Array:
            return np.count_nonzero(patches[s] @ blocks - halves[s, None] >= limits, axis=1)

        counts = np.concatenate(in_threads(matched, spans(len(patches), 1 + 200_000 // len(limits))))
        return int(counts.argmax()) if counts.max() > 0 else -1


@kernel
def _count_votes(problem: Problem, state: State, epsilon: float) -> int:
    """The first patch with the highest tally, or -1 if none has a positive one."""
    tallies, votes, stale, width = state.tallies, state.votes, state.stale, state.votes.shape[1]
    while True:
        top = 0
        for patch in range(len(tallies)):
            top = max(top, tallies[patch])
        if top == 0:
            return -1
        for patch in range(len(tallies)):
            if tallies[patch] < top:
                continue
            for ballot in problem.ballots[problem.ballot_starts[patch] : problem.ballot_starts[patch + 1]]:
                block, rank = divmod(ballot, width)
                if stale[block, rank] and tallies[patch] == top:
                    error = _error_with(problem, state, block, patch)
                    vote = (error <= epsilon) - (state.errors[block] <= epsilon)
                    tallies[patch] += vote - votes[block, rank]
                    votes[block, rank], stale[block, rank] = vote, False
            if tallies[patch] == top:
                return patch


@kernel
def _store(problem: Problem, state: State, epsilon: float, patch: int) -> None:
    neighbors, distances, votes, tallies = state.neighbors, state.distances, state.votes, state.tallies
    block_lows, gaps = problem.block_lows, np.zeros(len(problem.blocks))
    for d in range(len(block_lows)):
        value = problem.low[patch, d]
        for block in range(len(gaps)):
            gaps[block] += (block_lows[d, block] - value) ** 2
    for block in range(len(gaps)):
        k = neighbors.shape[1] - 1
        if gaps[block] >= distances[block, k] and problem.blocks[block] != patch:
            continue
        state.errors[block] = _error_with(problem, state, block, patch)
        if gaps[block] < distances[block, k]:
            while k > 0 and distances[block, k - 1] > gaps[block]:
                distances[block, k], neighbors[block, k] = distances[block, k - 1], neighbors[block, k - 1]
                k -= 1
            distances[block, k], neighbors[block, k] = gaps[block], patch
        hope = state.errors[block] > epsilon
        for rank in range(votes.shape[1]):
            tallies[problem.shortlists[block, rank]] += hope - votes[block, rank]
            votes[block, rank], state.stale[block, rank] = hope, True
    tallies[patch] = TAKEN


@kernel
def _error_with(problem: Problem, state: State, block: int, patch: int) -> float:
    """Eq. 3, then the error in Eq. 2: how well the block would be rebuilt if this patch were stored too."""
    own, low, candidates = problem.blocks[block], problem.low, state.candidates
    if own == patch or state.tallies[own] < TAKEN // 2:
        return 0.0
    gap = 0.0
    for d in range(low.shape[1]):
        gap += (low[own, d] - low[patch, d]) ** 2
    if gap >= state.distances[block, -1]:
        return state.errors[block]
    count = 0
    while count < len(candidates) - 1 and state.neighbors[block, count] >= 0:
        candidates[count] = state.neighbors[block, count]
        count += 1
    candidates[count] = patch
    used = select(
        low[own], low, candidates[: count + 1], problem.ridge, state.work, state.picks, state.weights
    )
    return squared_error(problem.high[own], problem.high, state.picks, state.weights, used)
