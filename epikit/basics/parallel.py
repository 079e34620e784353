"""Running work on this machine's threads, or on whatever joblib is configured to use.

Kernels are serial and release the GIL, and callers cut work into pieces that do not depend on the thread
count. So results never do either, and an interrupt lands between two pieces. `numba.set_num_threads` or
NUMBA_NUM_THREADS sets the count.
"""

import functools
import itertools
import os
import threading
from collections.abc import Callable, Iterable, Iterator, Sequence
from concurrent.futures import Future, ThreadPoolExecutor
from typing import Any, TypeVar

import numba
from threadpoolctl import ThreadpoolController

Item = TypeVar("Item")
Result = TypeVar("Result")


def spans(count: int, size: int) -> list[slice]:
    """range(count) cut into slices of at most `size`."""
    return [slice(start, min(start + size, count)) for start in range(0, count, size)]


def even_spans(count: int, size: int) -> list[slice]:
    """range(count) cut into equal slices of about `size`: one, or an even number to keep pairs busy."""
    pieces = max(1, 2 * round(count / size / 2))
    return [slice(count * piece // pieces, count * (piece + 1) // pieces) for piece in range(pieces)]


def progress(items: Iterable[Item], label: str | None, total: int | None = None) -> Iterable[Item]:
    """A progress bar that appears once the work has taken 3 s. TQDM_DISABLE=1 turns it off."""
    from tqdm import tqdm

    return tqdm(items, desc=label, total=total, delay=3, leave=False) if label else items


def in_threads(
    work: Callable[[Item], Result], items: Sequence[Item], label: str | None = None
) -> list[Result]:
    """`[work(item) for item in items]` on all threads, with BLAS held to one.

    The caller takes every item that no helper has begun. So a short job never waits for a thread to wake,
    and nested calls neither deadlock nor multiply threads.
    """
    helpers = numba.get_num_threads() - 1
    with _one_blas_thread:
        if not helpers or len(items) < 2:
            return list(progress(map(work, items), label, len(items)))
        pool = _pool(helpers, os.getpid())
        offers = [Future(), *(pool.submit(work, item) for item in items[1:])]
        try:
            turns = progress(zip(offers, items), label, len(items))
            own = {offer: work(item) for offer, item in turns if offer.cancel()}
            return [own[offer] if offer in own else offer.result() for offer in offers]
        finally:
            for offer in offers:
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


class _OneBlasThread:
    """Holds BLAS to one thread from when the first of overlapping callers comes until the last one leaves.

    The count belongs to the process. Put back early, it changes the others' rounding and can stall them.
    """

    def __init__(self) -> None:
        self.lock, self.callers = threading.Lock(), 0

    def __enter__(self) -> None:
        with self.lock:
            self.callers += 1
            if self.callers == 1:
                self.before = self._swap(itertools.repeat(1))

    def __exit__(self, *_: object) -> None:
        with self.lock:
            self.callers -= 1
            if self.callers == 0:
                self._swap(self.before)

    def _swap(self, counts: Iterable[int]) -> list[int]:
        libraries = _blas().lib_controllers
        before = [library.num_threads for library in libraries]
        for library, count in zip(libraries, counts):
            library.set_num_threads(count)
        with _blas().limit():  # threadpoolctl ignores other threads until this one leaves a limit
            return before


_one_blas_thread = _OneBlasThread()


@functools.cache
def _blas() -> Any:
    import scipy.linalg  # noqa: F401  numba calls SciPy's BLAS, which must be loaded to be found

    return ThreadpoolController().select(user_api="blas")
