"""The pictures that experiments run on, and the tables that they print."""

from collections.abc import Iterable, Mapping, Sequence
from itertools import islice
from pathlib import Path
from typing import Any

import numpy as np

from .. import samples
from ..basics.atomic import PathLike
from ..basics.color import luma
from ..basics.image import Array, quantize
from ..files.images import read_image
from ..files.videos import read_video

Rows = list[dict[str, Any]]


def grey(image: Array) -> Array:
    """8-bit luma, on which both papers measure."""
    return quantize(luma(image), np.uint8)


def stills(data_dir: PathLike | None, names: Iterable[str]) -> dict[str, Array]:
    """`data_dir/stills/NAME.png` in 8-bit grey, or the bundled photos when there is no folder."""
    return {
        name: grey(read_image(Path(data_dir, "stills", f"{name}.png") if data_dir else samples.path(name)))
        for name in names
    }


def clips(data_dir: PathLike | None, names: Iterable[str], n_frames: int = 15) -> dict[str, list[Array]]:
    """The first frames of `data_dir/clips/NAME/` in 8-bit grey, or of the bundled clips."""
    paths = {name: Path(data_dir, "clips", name) if data_dir else samples.path(name) for name in names}
    return {
        name: [grey(frame) for frame in islice(read_video(path), n_frames)] for name, path in paths.items()
    }


def markdown(rows: Sequence[Mapping[str, Any]], digits: int = 2) -> str:
    """Rows as the text of a Markdown table."""
    from ..plot.tables import table  # here, so that loading the data does not load matplotlib

    return table(rows, digits=digits).text
