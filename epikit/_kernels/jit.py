"""How kernels are compiled."""

from collections.abc import Callable
from typing import Any, TypeAlias

import numba
from numpy.typing import NDArray

Array: TypeAlias = NDArray[Any]

_OPTIONS: dict[str, Any] = {
    "nogil": True,
    "fastmath": {"contract", "reassoc", "nsz", "arcp"},
    "error_model": "numpy",
}


def kernel(function: Callable[..., Any]) -> Any:
    """Compile on first use. Return no array: numba would turn a pending interrupt into a SystemError."""
    try:
        return numba.njit(cache=True, **_OPTIONS)(function)
    except RuntimeError:  # there is no folder to cache in, so each session compiles anew
        return numba.njit(**_OPTIONS)(function)


# For small helpers of kernels: compiled into their caller, so that a call costs nothing.
inlined = numba.njit(inline="always", error_model="numpy")
