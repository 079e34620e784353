"""Counting the votes of Eq. 2 of Türkan et al., for `factored.paper.election.Election`."""

from typing import NamedTuple

import numpy as np

from .jit import Array, inlined, kernel
from .selection import select, squared_error

TAKEN = -(1 << 30)  # the tally of a patch that is an atom already


class Problem(NamedTuple):
    low: Array  # every patch x, in rows and in reading order
    high: Array  # and its y
    size: int  # the side of x
    reach: int  # how far away a patch can complete another; 0 if only elected patches are atoms
    blocks: Array  # the patches that are blocks
    block_lows: Array  # their x, in columns
    shortlists: Array  # for each block, the patches that it votes on
    ballots: Array  # flat indices into the shortlists, sorted by patch
    ballot_starts: Array  # where each patch's ballots begin
    ridge: float


class State(NamedTuple):
    mask: Array  # the stored pixels of the low image
    neighbors: Array  # each block's kappa nearest atoms, and a spare row for trials
    distances: Array
    errors: Array  # each block's squared error; 0 once it is an atom itself
    votes: Array  # where `stale`, the most that the vote could be
    stale: Array
    tallies: Array
    gained: Array  # scratch memory for the atoms that a patch brings, and then for Algorithm 1
    work: Array
    picks: Array
    weights: Array


@kernel
def count_votes(problem: Problem, state: State, epsilon: float) -> int:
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
            gained = state.gained[: _gain(problem, state, patch)]
            for ballot in problem.ballots[problem.ballot_starts[patch] : problem.ballot_starts[patch + 1]]:
                block, rank = divmod(ballot, width)
                if stale[block, rank] and tallies[patch] == top:
                    error = _error_with(problem, state, block, gained)
                    vote = (error <= epsilon) - (state.errors[block] <= epsilon)
                    tallies[patch] += vote - votes[block, rank]
                    votes[block, rank], stale[block, rank] = vote, False
            if tallies[patch] == top:
                return patch


@kernel
def add_patch(problem: Problem, state: State, epsilon: float, patch: int) -> None:
    """Store a patch, bring the blocks' errors up to date, and mark the votes that this may change."""
    block_lows, width = problem.block_lows, state.votes.shape[1]
    gaps, changed = np.empty(len(problem.blocks)), np.zeros(len(problem.blocks), np.bool_)
    for atom in state.gained[: _gain(problem, state, patch)]:
        state.tallies[atom], gaps[:] = TAKEN, 0
        for d in range(len(block_lows)):
            value = problem.low[atom, d]
            for block in range(len(gaps)):
                gaps[block] += (block_lows[d, block] - value) ** 2
        for block in range(len(gaps)):
            if gaps[block] < state.distances[block, -1] or problem.blocks[block] == atom:
                _admit(state, block, atom, gaps[block])
                changed[block] = True
    for block in range(len(changed)):
        if not changed[block]:
            continue
        own = problem.blocks[block]
        if _is_atom(state, own):  # it stays exact whatever comes, so no atom is near enough to matter
            state.errors[block], state.distances[block, -1] = 0.0, -1.0
        else:
            state.errors[block] = _error(problem, state, own, block)
        for rank in range(width):
            _reopen(problem, state, epsilon, block, rank)

    down, across = len(state.mask) - problem.size + 1, state.mask.shape[1] - problem.size + 1
    top, left = divmod(patch, across)
    state.mask[top : top + problem.size, left : left + problem.size] = True
    far = 2 * problem.reach  # patches this near may now complete other atoms than before
    for y in range(max(top - far, 0), min(top + far + 1, down)):
        first, stop = y * across + max(left - far, 0), y * across + min(left + far + 1, across)
        for ballot in problem.ballots[problem.ballot_starts[first] : problem.ballot_starts[stop]]:
            _reopen(problem, state, epsilon, ballot // width, ballot % width)


@kernel
def _gain(problem: Problem, state: State, patch: int) -> int:
    """List in `state.gained` the atoms that storing this patch would add, and return how many there are."""
    size, reach = problem.size, problem.reach
    down, across = len(state.mask) - size + 1, state.mask.shape[1] - size + 1
    (top, left), count = divmod(patch, across), 0
    for y in range(max(top - reach, 0), min(top + reach + 1, down)):
        for x in range(max(left - reach, 0), min(left + reach + 1, across)):
            whole, v = not _is_atom(state, y * across + x), y
            while whole and v < y + size:
                for u in range(x, x + size):
                    whole &= state.mask[v, u] | ((0 <= v - top < size) & (0 <= u - left < size))
                v += 1
            state.gained[count] = y * across + x
            count += whole
    return count


@kernel
def _error_with(problem: Problem, state: State, block: int, gained: Array) -> float:
    """The block's error if these patches were atoms too."""
    own, low, trial, changed = problem.blocks[block], problem.low, len(problem.blocks), False
    for atom in gained:
        if atom == own:
            return 0.0
        gap = 0.0
        for d in range(low.shape[1]):
            gap += (low[own, d] - low[atom, d]) ** 2
        if gap < state.distances[block, -1]:
            for k in range(0 if changed else state.neighbors.shape[1]):
                state.neighbors[trial, k] = state.neighbors[block, k]
                state.distances[trial, k] = state.distances[block, k]
            _admit(state, trial, atom, gap)
            changed = True
    return _error(problem, state, own, trial) if changed else state.errors[block]


@kernel
def _error(problem: Problem, state: State, own: int, row: int) -> float:
    """|y - sum w_k Z_k|^2 of Eq. 2, with the weights that Eq. 3 gives to x among this row of neighbours."""
    count = state.neighbors.shape[1]
    while state.neighbors[row, count - 1] < 0:
        count -= 1
    low, candidates = problem.low, state.neighbors[row, :count]
    used = select(low[own], low, candidates, problem.ridge, state.work, state.picks, state.weights)
    return squared_error(problem.high[own], problem.high, state.picks, state.weights, used)


@inlined
def _admit(state: State, row: int, atom: int, gap: float) -> None:
    """Put the atom in its place in a row of neighbours, if it is near enough."""
    neighbors, distances, k = state.neighbors, state.distances, state.neighbors.shape[1] - 1
    if gap < distances[row, k]:
        while k > 0 and distances[row, k - 1] > gap:
            distances[row, k], neighbors[row, k] = distances[row, k - 1], neighbors[row, k - 1]
            k -= 1
        distances[row, k], neighbors[row, k] = gap, atom


@inlined
def _reopen(problem: Problem, state: State, epsilon: float, block: int, rank: int) -> None:
    """Mark a vote as stale, and count it at the most that it could be."""
    hope = state.errors[block] > epsilon
    state.tallies[problem.shortlists[block, rank]] += hope - state.votes[block, rank]
    state.votes[block, rank], state.stale[block, rank] = hope, True


@inlined
def _is_atom(state: State, patch: int) -> bool:
    return state.tallies[patch] < TAKEN // 2  # type: ignore[no-any-return]
