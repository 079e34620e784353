"""How kernels are compiled."""

from collections.abc import Callable
from typing import Any, TypeAlias

import numba
from numpy.typing import NDArray

Array: TypeAlias = NDArray[Any]

_FREEDOMS = {"contract", "reassoc", "nsz", "arcp"}


def kernel(function: Callable[..., Any], **changes: Any) -> Any:
    """Compile on first use. Return no array: numba would turn a pending interrupt into a SystemError."""
    options: dict[str, Any] = {"nogil": True, "fastmath": _FREEDOMS, "error_model": "numpy", **changes}
    try:
        return numba.njit(cache=True, **options)(function)
    except RuntimeError:  # there is no folder to cache in, so each process compiles anew
        return numba.njit(**options)(function)


def exact(function: Callable[..., Any]) -> Any:
    """A kernel that rounds each operation as it is written, so that every processor gives the same bits."""
    return kernel(function, fastmath=False)


def uncounted(function: Callable[..., Any]) -> Any:
    """An exact kernel that makes no array. So it need not count references, as each inlined helper would."""
    return kernel(function, fastmath=False, _nrt=False)


# For small helpers of kernels: compiled into their caller, so that a call costs nothing.
inlined = numba.njit(inline="always", error_model="numpy")
