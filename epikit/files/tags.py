"""What a picture's file says beside its pixels, in a form that any format can take over."""

from dataclasses import dataclass, field, replace
from typing import Any

NO_UNIT, INCH, CENTIMETRE = 1, 2, 3
ORIENTATION, EXIF_FOLDER, GPS_FOLDER = 274, 34665, 34853
# EXIF's tags for the description, make, model, software, date, artist and copyright.
TEXTS = (270, 271, 272, 305, 306, 315, 33432)
DATE, DATE_TAKEN = 306, 36867


@dataclass(frozen=True)
class Tags:
    shape: tuple[int, ...] = (0, 0)  # of the upright picture
    dtype: Any = None
    profile: bytes = b""  # ICC
    color: dict[bytes, bytes] = field(default_factory=dict)  # PNG's chunks for gamma, primaries and HDR
    resolution: tuple[float, ...] | None = None  # pixels to a unit, across and down
    unit: int = INCH
    exif: dict[int, Any] = field(default_factory=dict)

    def zoom(self, shape: tuple[int, ...]) -> float:
        """How much larger a picture of this shape is. Other proportions mean a crop, which is no zoom."""
        (height, width), (old_height, old_width) = shape[:2], self.shape[:2]
        zoom = max(height, width) / max(old_height, old_width, 1)
        slack = max(zoom, 1)  # sides are rounded
        if (
            abs(zoom - 1) < 0.05
            or max(abs(height - zoom * old_height), abs(width - zoom * old_width)) > slack
        ):
            return 1.0
        # An odd side rounds, so prefer the ratio in twelfths, which holds all of our scales.
        exact = round(zoom * 12) / 12 if zoom > 1 else 12 / round(12 / zoom)
        return exact if abs(exact - zoom) * max(old_height, old_width) < slack else zoom

    def fitted(self, shape: tuple[int, ...]) -> "Tags":
        """For a picture of this shape: with the same physical size, and only a profile that describes it."""
        space = {1: b"GRAY", 2: b"GRAY", 3: b"RGB ", 4: b"RGB "}.get((*shape, 1)[2])
        return replace(
            self,
            profile=self.profile if self.profile[16:20] == space else b"",
            resolution=self.resolution and tuple(side * self.zoom(shape) for side in self.resolution),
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
