"""What a picture's file says beside its pixels, in a form that any format can take over."""

from dataclasses import dataclass, field, replace
from typing import Any

import numpy as np

from ..basics.image import Array

INCH, CENTIMETRE = 2, 3
ORIENTATION, EXIF_FOLDER, GPS_FOLDER = 274, 34665, 34853
# EXIF's tags for the description, make, model, software, date, artist and copyright.
TEXTS = (270, 271, 272, 305, 306, 315, 33432)
DATE, DATE_TAKEN = 306, 36867


@dataclass(frozen=True)
class Tags:
    picture: Array | None = None  # the first, upright
    profile: bytes = b""  # ICC
    color: dict[bytes, bytes] = field(default_factory=dict)  # PNG's chunks for gamma, primaries and HDR
    resolution: tuple[float, ...] | None = None  # pixels to a unit, across and down
    unit: int = INCH
    exif: dict[int, Any] = field(default_factory=dict)

    @property
    def dtype(self) -> np.dtype | None:
        return None if self.picture is None else self.picture.dtype

    def zoom(self, image: Array) -> float:
        """How much larger this image shows the same scene. It is 1 for a crop."""
        if self.picture is None:
            return 1.0
        new, old = np.array(image.shape[:2]), np.array(self.picture.shape[:2])
        zoom = float(new.max() / old.max())
        slack = max(zoom, 1)  # sides are rounded
        if abs(zoom - 1) < 0.05 or abs(new - zoom * old).max() > slack:
            return 1.0
        if zoom < 1 and np.mean((_sketch(image) - _sketch(self.picture)) ** 2) > 0.4:  # a correlation of 0.8
            return 1.0
        # An odd side rounds, so prefer the ratio in twelfths, which holds all of our scales.
        exact = round(zoom * 12) / 12 if zoom > 1 else 12 / round(12 / zoom)
        return exact if abs(exact - zoom) * old.max() < slack else zoom

    def fitted(self, image: Array) -> "Tags":
        """For this image: at the same physical scale, and only with a profile that describes it."""
        space = {1: b"GRAY", 2: b"GRAY", 3: b"RGB ", 4: b"RGB "}.get((*image.shape, 1)[2])
        return replace(
            self,
            profile=self.profile if self.profile[16:20] == space else b"",
            resolution=self.resolution and tuple(np.multiply(self.resolution, self.zoom(image)).tolist()),
        )

    @property
    def dpi(self) -> tuple[float, ...] | None:
        if not self.resolution or self.unit not in (INCH, CENTIMETRE):
            return None
        return tuple(side * (2.54 if self.unit == CENTIMETRE else 1) for side in self.resolution)

    def exif_bytes(self) -> bytes:
        from PIL import Image

        exif = Image.Exif()
        exif.update(self.exif)
        return exif.tobytes() if self.exif else b""


def _sketch(image: Array) -> Array:
    """The picture as 8x8 grey blocks, with mean 0 and variance 1."""
    from PIL import Image

    grey = Image.fromarray(np.atleast_3d(image).mean(axis=2, dtype=np.float32))
    blocks = np.array(grey.resize((8, 8), Image.Resampling.BOX), float)
    return (blocks - blocks.mean()) / (blocks.std() or 1)
