"""How kernels are compiled."""

from typing import Any, TypeAlias

import numba
from numpy.typing import NDArray

Array: TypeAlias = NDArray[Any]

# A kernel returns no array: numba would turn an interrupt that came meanwhile into a SystemError.
kernel = numba.njit(
    cache=True, nogil=True, fastmath={"contract", "reassoc", "nsz", "arcp"}, error_model="numpy"
)
# For small helpers of kernels: compiled into their caller, so that a call costs nothing.
inlined = numba.njit(inline="always", error_model="numpy")
