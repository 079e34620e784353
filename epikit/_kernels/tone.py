"""The look-up behind the changes of brightness scale in `denoising.whitening`."""

import numpy as np

from .jit import Array, kernel


@kernel
def look_up(values: Array, first: float, last: float, table: Array, out: Array) -> None:
    """np.interp(values, np.linspace(first, last, len(table)), table), but running straight past the ends."""
    density = (len(table) - 1) / (last - first)
    for i in range(len(values)):
        place = (values[i] - first) * density
        knot = np.int32(min(place, len(table) - 2.0) if place > 0 else 0.0)
        below, above = table[np.uint32(knot)], table[np.uint32(knot + 1)]
        out[i] = below + (place - knot) * (above - below)
