"""A clip of any length, cut into pieces that end at key frames and at cuts, and upscaled piece by piece."""

import bisect
from collections.abc import Iterable, Iterator, Mapping
from dataclasses import dataclass, field
from typing import NamedTuple

import numpy as np

from ..basics.blas import one_blas_thread
from ..basics.color import from_planes, to_planes
from ..basics.image import Array
from ..basics.parallel import prefetched, spread, workers
from ..basics.resample import Grid, resize, triangle
from ..basics.shots import is_cut
from .degradation import from_key_frame
from .frame import Degradation, Frame
from .options import Options
from .tracking import Side, Track, advance, approach

REACH = 32  # frames that are read ahead, at most
BUDGET = 2e8  # and the full-resolution numbers that they may come to
RUN = 8  # frames in a piece with no key frame ahead: enough for a second thread to prepare the next one


@dataclass(frozen=True, eq=False)
class Trust:
    """Where a reference helped with one frame.

    Attributes
    ----------
    share : float
        From 0 to 1, how much of the frame's detail came from a reference. Places count as they are detailed.
    map : ndarray
        The same at each pixel of the upscaled frame, HxW.
    """

    share: float
    _low: Array = field(repr=False)
    _shape: tuple[int, ...] = field(repr=False)

    @property
    def map(self) -> Array:
        return resize(self._low, self._shape, triangle)[0].clip(0, 1)

    @classmethod
    def everywhere(cls, grid: Grid) -> "Trust":
        return cls(1.0, np.ones((1, 1, 1), np.float32), grid.shape)


class Key(NamedTuple):
    """A sharp picture. `low` is its own low frame, if that lies next to the frames that it is to serve."""

    image: Array
    low: Array | None = None


class Piece(NamedTuple):
    """Frames with no cut among them. Only the first may be a key frame."""

    lows: list[Array]
    degradation: Degradation
    before: Key | None
    after: Key | None
    continues: bool  # the piece before it, so it needs the track that that one left
    options: Options
    track: Track | None = None


def upscale_stream(
    lows: Iterable[Array], keys: Mapping[int, Array], reference: Array | None, grid: Grid, options: Options
) -> Iterator[tuple[Array, Trust]]:
    """Each frame upscaled, from the `keys` around it or else from one `reference` for all."""
    batch: list[Piece] = []
    track = None

    def finish() -> Iterator[tuple[Array, Trust]]:
        nonlocal track
        for results, track in spread(_upscale_piece, batch):  # noqa: B007
            yield from results
        batch.clear()

    for piece in _pieces(lows, keys, reference, grid, options):
        if piece.continues:
            yield from finish()
        batch.append(piece._replace(track=track) if piece.continues else piece)
        if len(batch) >= workers():
            yield from finish()
    yield from finish()


def _pieces(
    lows: Iterable[Array], keys: Mapping[int, Array], reference: Array | None, grid: Grid, options: Options
) -> Iterator[Piece]:
    indices, previous = sorted(keys), None
    piece = Piece([], Degradation(grid), None if reference is None else Key(reference), None, False, options)

    def ended(after: Key | None = None) -> list[Piece]:
        return [piece._replace(after=after)] if piece.lows else []

    def following(continues: bool) -> Piece:
        before = piece.before and Key(piece.before.image)
        return piece._replace(lows=[], before=before, continues=continues)

    for index, low in enumerate(lows):
        coming = indices[bisect.bisect(indices, index) :][:1]
        cut = previous is not None and is_cut(previous, low)
        if index in keys:
            own = keys[index].shape[:2] == grid.shape
            key, known = Key(keys[index], low if own else None), piece.degradation
            learned = (own and from_key_frame(to_planes(key.image), to_planes(low), known.grid)) or known
            piece = piece._replace(degradation=learned if known.noise is None else known)
            yield from ended(None if cut else key)
            piece = Piece([], learned, key, None, False, options)
        elif cut or len(piece.lows) >= np.clip(BUDGET // (low.size * grid.scale**2), 2, REACH):
            yield from ended(Key(keys[coming[0]]) if coming and not cut else None)
            piece = following(continues=not cut)
        piece.lows.append(previous := low)
        is_streamed = not coming and options.rounds == 1 and workers() == 1  # there is nothing to wait for
        if is_streamed and len(piece.lows) >= min(index, RUN):
            yield piece
            piece = following(continues=True)
    yield from ended(Key(keys[coming[0]]) if coming else None)


@one_blas_thread
def _upscale_piece(piece: Piece) -> tuple[list[tuple[Array, Trust]], Track]:
    """Pass backward from the key frame after, then forward from the one before, `rounds` times."""
    lows, options, degradation, results = piece.lows, piece.options, piece.degradation, []

    def frame_of(low: Array) -> Frame:
        return Frame(to_planes(low), degradation, options.guard)

    def steps(track: Track, lows: list[Array]) -> Iterator[tuple[Frame, Array | None]]:
        return prefetched(approach(track, map(frame_of, lows), options))

    def start(key: Key | None, low: Array, learn: bool = False) -> Track:
        if key is None:
            return Track(degradation)
        if key.low is None:
            return Track.towards(to_planes(key.image), frame_of(low), learn, options)
        return Track.at_key(to_planes(key.image), frame_of(key.low))

    is_known = degradation.noise is not None
    first = track = piece.track or start(piece.before, lows[0], learn=options.guard and not is_known)
    degradation = degradation if is_known else first.degradation
    if piece.before and piece.before.low is not None:
        results, lows = [(piece.before.image.copy(), Trust.everywhere(degradation.grid))], lows[1:]
    if not lows:
        return results, first
    sides: list[Side | None] = [None] * len(lows)
    last = start(piece.after, lows[-1])
    for turn in range(1, options.rounds + 1):
        if piece.after or turn > 1:
            track = last
            for i, (frame, flow) in enumerate(steps(track, lows[::-1]), 1):
                track, sides[-i] = advance(track, frame, flow, sides[-i], options, final=False)
        track, final = first, turn == options.rounds
        for i, (frame, flow) in enumerate(steps(track, lows)):
            track, side = advance(track, frame, flow, sides[i], options, final)
            sides[i] = None if final else side
            if final and track.result:
                trust = Trust(frame.average(track.result.share), track.result.share, frame.grid.shape)
                results.append((from_planes(frame.base + track.result.detail, lows[i]), trust))
    return results, track
