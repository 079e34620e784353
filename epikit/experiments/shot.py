"""The protocol of the up-scaling experiments: an epitome from frame 1, and low copies of every frame."""

import tempfile
from collections.abc import Callable, Iterable
from pathlib import Path
from typing import Any, NamedTuple

from numpy.typing import ArrayLike

from ..basics.frames import as_frames
from ..basics.image import Array
from ..basics.metrics import psnr
from ..basics.resample import Grid, as_scale
from ..factored.epitome import Epitome
from ..factored.factorize import factorize, low_copy
from ..files.saved import load

BORDER = 4  # pixels that are left out of an up-scaled frame's PSNR

Upscaler = Callable[[Array], Array]


class Saved(NamedTuple):
    """An epitome that was read back from its file, the file's size, and the PSNR of the whole picture."""

    epitome: Epitome
    nbytes: int
    psnr: float


class Shot:
    """Frames, cut to a size that the scale divides, and their low copies. A still is a shot of one frame."""

    def __init__(self, frames: Iterable[ArrayLike], scale: float = 2) -> None:
        ratio, whole = as_scale(scale), list(as_frames(frames))
        height, width = (side - side % ratio.numerator for side in whole[0].shape[:2])
        self.scale, self.frames = scale, [frame[:height, :width] for frame in whole]
        self.lows = [low_copy(frame, Grid((height, width), ratio)) for frame in self.frames]
        self._saved: dict[frozenset[Any], Saved] = {}

    def saved(self, **options: Any) -> Saved:
        """Frame 1 through `factorize(**options)`, `save` and `load`. Each is made only once."""
        if (key := frozenset(options.items())) not in self._saved:
            with tempfile.TemporaryDirectory(ignore_cleanup_errors=True) as folder:
                factorize(self.frames[0], scale=self.scale, **options).save(path := Path(folder, "a.epi"))
                epitome, nbytes = load(path), path.stat().st_size
            assert isinstance(epitome, Epitome)
            self._saved[key] = Saved(epitome, nbytes, psnr(self.frames[0], epitome.reconstruct()))
        return self._saved[key]

    def score(self, index: int, estimate: Array) -> float:
        return psnr(self.frames[index], estimate, border=BORDER)


def middle(frames: Iterable[Array], size: int) -> list[Array]:
    """The central square of each frame, of at most this size."""
    return [
        f[tuple(slice(max(side - size, 0) // 2, (side + size) // 2) for side in f.shape[:2])] for f in frames
    ]
