"""Between a codec's frames, which are mostly YUV, and arrays of grey or RGB pixels."""

from typing import Any

import numpy as np

from ..basics.image import Array, quantize
from .pixels import Turn

# FFmpeg's names by channel count, at 8 and at 16 bits.
PACKED = {1: ("gray", "gray16le"), 3: ("rgb24", "rgb48le"), 4: ("rgba", "rgba64le")}
LIMITED, FULL = 1, 2
BT709, UNSPECIFIED, BT601, BT2020 = 1, 2, 5, 9
LEFT = 1  # where a chroma sample lies among its pixels, unless the file says otherwise
# Where swscale puts white in 16-bit RGB that comes from YUV.
YUV_WHITE = 255 * 256


def is_deep(layout: Any) -> bool:
    return layout.components[0].bits > 8


def usual_matrix(height: int, width: int, primaries: int) -> int:
    """What players assume of a clip without a tag."""
    return BT2020 if primaries == BT2020 else BT709 if height > 576 or width >= 1280 else BT601


def convert(frame: Any, layout: str, **options: Any) -> Any:
    """The frame in another pixel format. swscale's default shortcuts would cost 7 dB."""
    from av.video.reformatter import Interpolation

    careful = Interpolation.BICUBIC | Interpolation.ACCURATE_RND | Interpolation.FULL_CHR_H_INT
    return frame.reformat(format=layout, interpolation=careful, **options)


def to_pixels(frame: Any) -> Array:
    layout = frame.format
    alpha = not layout.has_palette and any(component.is_alpha for component in layout.components)
    if frame.colorspace == UNSPECIFIED and not layout.is_rgb:
        frame.colorspace = usual_matrix(frame.height, frame.width, frame.color_primaries)
    frame.chroma_location = frame.chroma_location or LEFT
    is_grey = len(layout.components) == 1 and not (layout.has_palette or layout.is_rgb)
    packed = PACKED[4 if alpha else 1 if is_grey else 3][is_deep(layout)]
    if not is_deep(layout) or layout.is_rgb or len(layout.components) < 3:
        return convert(frame, packed).to_ndarray()
    # From limited range, white lands on YUV_WHITE at every depth.
    frame = convert(frame, "yuva444p16le" if alpha else "yuv444p16le", dst_color_range=LIMITED)
    pixels = convert(frame, packed).to_ndarray().copy()
    pixels[..., :3] = quantize(pixels[..., :3] / np.float32(YUV_WHITE), np.uint16)
    return pixels


def from_pixels(image: Array, layout: str, matrix: int) -> Any:
    """A float picture with 1, 3 or 4 channels as a frame. YUV is in limited range, by this matrix."""
    import av

    deep, is_yuv = is_deep(av.VideoFormat(layout)), layout.startswith("yuv")
    if deep and is_yuv:
        image = image.clip(0, 1) * np.float32(YUV_WHITE / 65535)
    pixels = np.atleast_3d(quantize(image, np.uint16 if deep else np.uint8))
    packed = PACKED[pixels.shape[2]][deep]
    frame = av.VideoFrame.from_ndarray(pixels[..., 0] if pixels.shape[2] == 1 else pixels, format=packed)
    frame.chroma_location = LEFT
    options = {"dst_colorspace": matrix, "dst_color_range": LIMITED} if is_yuv else {}
    return convert(frame, layout, **options)


def turn_of(frame: Any) -> Turn:
    """The frame's display matrix, which shows (x, y) at (ax + cy, bx + dy), to the nearest quarter turn."""
    matrix = frame.side_data.get("DISPLAYMATRIX")
    if matrix is None:
        return Turn()
    a, b, _, c, d = np.frombuffer(matrix, np.int32)[:5].tolist()
    transpose = abs(b) > abs(a)
    down, across = (b, c) if transpose else (d, a)
    return Turn(transpose, -1 if down < 0 else 1, -1 if across < 0 else 1)
