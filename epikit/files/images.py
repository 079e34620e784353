"""Reading and writing one picture."""

import io
import struct
import zlib
from collections.abc import Callable
from pathlib import Path
from typing import Any, NamedTuple

import numpy as np
from numpy.typing import ArrayLike, DTypeLike

from ..basics.atomic import PathLike, replacing
from ..basics.color import has_alpha
from ..basics.image import Array, as_count, as_image, quantize
from . import pictures, stacks
from .paths import existing, format_for
from .pixels import depth_for, with_color, without_alpha
from .tags import TEXTS, Tags
from .tiff import Layout


def read_image(path: PathLike, *, page: int | None = None) -> Array:
    """Read a picture, upright and in the file's own type.

    Parameters
    ----------
    path : str or path
        A PNG, JPEG, TIFF, HEIC, AVIF, WebP, GIF, BMP, PNM or EXR file, among others. Its content
        decides the format, and not its name.
    page : int, optional
        Which picture of a stack or an animation, counted from 0. Such a file needs it.

    Returns
    -------
    image : ndarray
        HxW, HxWx3, or HxWx4 with straight alpha. A microscope's TIFF gives HxWxC, with all its channels.

    Raises
    ------
    ValueError
        If the file is cut short, is no picture, or has more than 64 megapixels.

    See Also
    --------
    read_video : All pictures of a stack or an animation.

    Examples
    --------
    >>> import epikit
    >>> photo = epikit.read_image(epikit.samples.path("rocket"))
    >>> photo.shape, photo.dtype.name
    ((427, 640, 3), 'uint8')
    """
    file, number = existing(path), None if page is None else as_count(page, "page", 0)
    with pictures.opened(file) as source:
        if number is None:
            if source.count() > 1:
                raise ValueError(
                    f"{file} holds several pictures; pass page=0 for the first, or use read_video"
                )
            return next(source.frames())
        if number >= source.n_pages:
            raise ValueError(f"{file} has no page {page}")
        return source.page(number)


def write_image(
    path: PathLike, image: ArrayLike, *, like: PathLike | None = None, dtype: DTypeLike | None = None
) -> None:
    """Write a picture. The old file stays until the new one is whole.

    Parameters
    ----------
    path : str or path
        Its suffix names the format: .png, .tif, .jpg, .webp, .bmp, .pgm, .ppm or .exr.
    image : array_like
        HxW or HxWxC, as unsigned integers or as floats from 0 to 1. Only TIFF holds over 4 channels.
    like : str or path, optional
        The file that the picture came from. It gives the colour tags, resolution and EXIF data, a
        microscope's channels and pixel size, and the depth for floats.
    dtype : dtype, optional
        The depth to write. By default it is the picture's own.

    Raises
    ------
    OSError
        If the file cannot be written, as on a full disk.

    Notes
    -----
    A format that lacks the depth uses its deepest, so floats make a 16-bit PNG. Floats are clipped and
    rounded only on their way to an integer type.

    Examples
    --------
    >>> import epikit, tempfile
    >>> source = epikit.samples.path("rocket")
    >>> small = epikit.downscale(epikit.read_image(source))
    >>> with tempfile.TemporaryDirectory() as folder:
    ...     epikit.write_image(f"{folder}/small.png", small, like=source)
    ...     epikit.read_image(f"{folder}/small.png").dtype.name
    'uint8'
    """
    form = format_for(path, FORMATS)
    pixels = as_image(image, any_channels=form.encode is None)
    tags, layout = (Tags(), None) if like is None else describe(existing(like))
    depth = depth_for(image, dtype, tags.dtype)
    if not (layout and layout.measured):
        if not form.alpha:
            pixels = without_alpha(pixels, path, ".png or .tif")
        if has_alpha(pixels) or not form.grey:
            pixels = with_color(pixels)
    elif form.encode and has_alpha(pixels):
        raise ValueError(f"{path} would take the last channel of {like} for alpha; write .tif")
    pixels = quantize(pixels, depth if depth in form.types else form.types[-1])
    pixels = np.ascontiguousarray(pixels[..., 0] if pixels.shape[2:] == (1,) else pixels)
    with replacing(path) as scratch:
        if form.encode is None:
            stacks.write_tiff(scratch, [pixels], tags, layout)
        elif max(pixels.shape) > form.longest:
            raise ValueError(f"{path} cannot hold a side of over {form.longest} pixels; write .png or .tif")
        else:  # Python writes the bytes, since codec libraries do not report a full disk
            scratch.write_bytes(form.encode(pixels, tags.fitted(pixels)))


def describe(file: Path) -> tuple[Tags, Layout | None]:
    with pictures.opened(file) as source:
        return source.tags(), source.layout


def _pillow(name: str, **options: Any) -> Callable[[Array, Tags], bytes]:
    def encode(pixels: Array, tags: Tags) -> bytes:
        from PIL import Image

        image, content = Image.fromarray(pixels), io.BytesIO()
        dpi = {"dpi": tags.dpi} if tags.dpi and max(tags.dpi) < 65535 else {}
        exif = tags.exif_bytes()
        if len(exif) > 65_000:  # more than JPEG holds
            exif = Tags(
                exif={code: text[:5000] for code, text in tags.exif.items() if code in TEXTS}
            ).exif_bytes()
        image.save(content, name, icc_profile=tags.profile, exif=exif, **dpi, **options)
        return content.getvalue()

    return encode


def _png(pixels: Array, tags: Tags) -> bytes:
    """Pillow has no 16-bit colour and libpng's wrapper no tags, so we put those behind the header."""
    from imagecodecs import png_encode

    chunks = tags.color | {
        b"iCCP": tags.profile and b"ICC profile\0\0" + zlib.compress(tags.profile),
        b"pHYs": tags.dpi and struct.pack(">IIB", *(min(round(n / 0.0254), 2**31 - 1) for n in tags.dpi), 1),
        b"eXIf": tags.exif_bytes().removeprefix(b"Exif\0\0"),
    }
    tagged = b"".join(
        struct.pack(">I", len(content)) + name + content + struct.pack(">I", zlib.crc32(name + content))
        for name, content in chunks.items()
        if content
    )
    png, header = bytes(png_encode(pixels, level=4)), 33  # the usual 6 takes twice as long, to save 3%
    return png[:header] + tagged + png[header:]


def _pnm(pixels: Array, tags: Tags) -> bytes:
    height, width = pixels.shape[:2]
    header = f"P{5 if pixels.ndim == 2 else 6}\n{width} {height}\n{np.iinfo(pixels.dtype).max}\n"
    return header.encode() + pixels.astype(pixels.dtype.newbyteorder(">")).tobytes()


def _exr(pixels: Array, tags: Tags) -> bytes:
    import av

    layout = "grayf32le" if pixels.ndim == 2 else "gbrpf32le"
    codec: Any = av.CodecContext.create("exr", "w")
    codec.height, codec.width, codec.pix_fmt = *pixels.shape[:2], layout
    codec.options = {"compression": "zip16"}
    packets = codec.encode(av.VideoFrame.from_ndarray(pixels, layout)) + codec.encode()
    return bytes(packets[0])


class Format(NamedTuple):
    encode: Callable[[Array, Tags], bytes] | None  # None for TIFF, which may be too large for memory
    types: tuple[str, ...] = ("uint8",)  # the deepest comes last
    alpha: bool = False
    grey: bool = True
    longest: int = 10**6


FORMATS = {
    ".png": Format(_png, ("uint8", "uint16"), alpha=True),
    **dict.fromkeys(stacks.SUFFIXES, Format(None, ("uint8", "uint16", "float32"), alpha=True)),
    **dict.fromkeys((".jpg", ".jpeg"), Format(_pillow("JPEG", quality=95, subsampling=0), longest=65_500)),
    ".webp": Format(_pillow("WEBP", lossless=True, exact=True), alpha=True, grey=False, longest=16_383),
    ".bmp": Format(_pillow("BMP")),
    **dict.fromkeys((".pgm", ".ppm", ".pnm"), Format(_pnm, ("uint8", "uint16"))),
    ".exr": Format(_exr, ("float32",)),
}
