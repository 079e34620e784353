"""Running work on this machine's threads, or on whatever joblib is configured to use.

Kernels are serial and release the GIL, and callers cut work into pieces that do not depend on the thread
count. So results never do either, and an interrupt lands between two pieces. `numba.set_num_threads` or
NUMBA_NUM_THREADS sets the count.
"""

import functools
import itertools
import os
from collections.abc import Callable, Iterable, Iterator, Sequence
from concurrent.futures import Future, ThreadPoolExecutor
from typing import TypeVar

import numba

from .blas import one_blas_thread
from .progress import progress as progress

Item = TypeVar("Item")
Result = TypeVar("Result")

PIECE = 2.5e5  # nanoseconds of work, beside which waking a thread costs little
BLOCK = 32  # rows that the kernels take at a time


def spans(count: int, size: int) -> list[slice]:
    """range(count) cut into slices of at most `size`."""
    return [slice(start, min(start + size, count)) for start in range(0, count, size)]


def even_spans(count: int, size: float, start: int = 0) -> list[slice]:
    """`count` places cut into equal slices of about `size`: one, or an even number to keep pairs busy."""
    pieces = max(1, 2 * round(count / size / 2))
    return [slice(start + count * k // pieces, start + count * (k + 1) // pieces) for k in range(pieces)]


def strips(height: int, cost: float) -> list[slice]:
    """The rows of a job of about `cost` nanoseconds, in pieces that are worth a thread."""
    blocks = -(-height // BLOCK)
    cuts = even_spans(blocks, max(blocks * PIECE / max(cost, 1), 1))
    return [slice(BLOCK * cut.start, min(BLOCK * cut.stop, height)) for cut in cuts if cut.stop > cut.start]


def in_threads(
    work: Callable[[Item], Result], items: Sequence[Item], label: str | None = None
) -> list[Result]:
    """`[work(item) for item in items]` on all threads, with BLAS held to one.

    The caller takes every item that no helper has begun. So a short job never waits for a thread to wake,
    and nested calls neither deadlock nor multiply threads.
    """
    helpers = numba.get_num_threads() - 1
    with one_blas_thread:
        if not helpers or len(items) < 2:
            return list(progress(map(work, items), label, len(items)))
        pool = _pool(helpers, os.getpid())
        offers = [Future(), *(pool.submit(work, item) for item in items[1:])]
        try:
            turns = zip(offers, items)
            own = {offer: work(item) for offer, item in progress(turns, label, len(items)) if offer.cancel()}
            return [own[offer] if offer in own else offer.result() for offer in offers]
        finally:
            for offer in offers:
                offer.cancel()


def prefetched(items: Iterator[Item]) -> Iterator[Item]:
    """The items, of which none is None. Another thread makes the next while the caller uses this one."""
    helpers = numba.get_num_threads() - 1
    offer: Future[Item | None] = Future()
    try:
        while (item := next(items, None) if offer.cancel() else offer.result()) is not None:
            offer = _pool(helpers, os.getpid()).submit(next, items, None) if helpers else Future()
            yield item
    finally:
        offer.cancel()


@functools.cache
def _pool(size: int, process: int) -> ThreadPoolExecutor:
    """Starting threads would cost more than many jobs do. A forked process inherits none, so gets its own."""
    return ThreadPoolExecutor(size, "epikit", initializer=numba.set_num_threads, initargs=(1,))


def workers() -> int:
    """How many jobs joblib is configured to run at once."""
    import joblib

    return int(joblib.effective_n_jobs(None))


def spread(work: Callable[[Item], Result], items: Iterable[Item]) -> Iterator[Result]:
    """`map(work, items)` through joblib, reading only as far ahead as there are workers to feed."""
    import joblib

    stream = iter(items)
    while batch := list(itertools.islice(stream, workers())):
        # Bound in a partial, an item reaches its worker as it is: Dask rebuilds tuples and lists.
        yield from joblib.Parallel()(joblib.delayed(functools.partial(work, item))() for item in batch)
