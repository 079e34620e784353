"""Whether an epitome describes a frame well enough to improve on bicubic interpolation.

Up-scaling assumes that the frame shows the epitome's scene, and was reduced by Lanczos. Otherwise
sharpening can do harm. The same scene shows in close fits, or in matches that move together. A filter that
aliases more, and noise from a codec, show as more energy at the finest scale than the epitome's picture has.
Each range below runs from no trust to full trust.
"""

import numpy as np
from scipy.ndimage import correlate1d

from ..basics.image import Array
from ..solvers.blending import Blend
from ..solvers.matching import Queries

MISFIT = (0.06, 0.03)  # share of a patch's energy that is missed, in the best-fitted quarter of the frame
COHERENCE = (0.2, 0.4)  # share of the energy whose match moves as those above and beside it do
EXCESS = (1.9, 1.3)  # sharpness over that of the epitome's low image
APART = 3  # queries this far apart share no pixel
FINEST = np.poly([1] * 10)  # ten differences: passes only the highest frequencies
MIDDLE = np.poly([1] * 4 + [-1] * 2)


def same_scene(queries: Queries, found: Blend) -> float:
    """From 0 to 1, how sure it is that the queries and the atoms show one scene."""
    sample = np.s_[::APART, ::APART]
    energies, best = found.energies[sample].astype(float) + 1e-30, found.matches[..., 0][sample]
    misfit = np.quantile(found.errors[sample] / energies, 0.25, weights=energies**0.5, method="inverted_cdf")
    if misfit <= MISFIT[1]:
        return 1.0
    tops, lefts = queries.down.starts[::APART, None], queries.across.starts[::APART]
    moves = np.array([(best >> 32) - tops, (best & 0xFFFFFFFF) - lefts])
    jumps = np.maximum(abs(np.diff(moves, axis=1))[:, :, 1:], abs(np.diff(moves, axis=2))[:, 1:]).max(axis=0)
    coherence = energies[1:, 1:][jumps <= 2].sum() / energies.sum()
    return max(_ramp(misfit, *MISFIT), _ramp(coherence, *COHERENCE))


def same_filter(frame_sharpness: float, epitome_sharpness: float) -> float:
    """From 0 to 1, how sure it is that the frame has no more aliasing or noise than the epitome expects."""
    return _ramp(frame_sharpness / (epitome_sharpness + 1e-30), *EXCESS)


def sharpness(low: Array) -> float:
    """The energy of planes at the highest frequencies, over that at middle ones."""
    grey, step = low.mean(axis=0), 1 + min(low.shape[1:]) // 200  # every few lines are sample enough
    finest, middle = (
        sum(np.square(correlate1d(lines[::step], taps), dtype=np.float64).sum() for lines in (grey, grey.T))
        for taps in (FINEST, MIDDLE)
    )
    return float(finest / (middle + 1e-30))


def _ramp(value: float, none: float, full: float) -> float:
    return float(np.clip((value - none) / (full - none), 0, 1))
