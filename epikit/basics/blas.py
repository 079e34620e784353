"""Holding BLAS to one thread while our own threads run."""

import contextlib
import functools
import itertools
import threading
from collections.abc import Iterable
from typing import Any

from threadpoolctl import ThreadpoolController


class _OneBlasThread(contextlib.ContextDecorator):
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


one_blas_thread = _OneBlasThread()


@functools.cache
def _blas() -> Any:
    import scipy.linalg  # noqa: F401  numba calls SciPy's BLAS, which must be loaded to be found

    return ThreadpoolController().select(user_api="blas")
