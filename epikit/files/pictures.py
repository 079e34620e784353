"""Opening a file of pictures with the library that reads its format best."""

import itertools
import math
import re
import shutil
import struct
import tempfile
import warnings
import zlib
from collections.abc import Iterator
from contextlib import ExitStack, contextmanager, suppress
from pathlib import Path
from typing import Any

import numpy as np

from ..basics.color import has_alpha
from ..basics.image import MAX_PIXELS, Array, check_size, quantize
from .pixels import Turn, straighten, with_color
from .tags import EXIF_FOLDER, GPS_FOLDER, ORIENTATION, TEXTS, Tags
from .tiff import Tiff, is_tiff

PILLOW_FORMATS = ("JPEG", "PNG", "GIF", "WEBP", "BMP", "PPM", "AVIF", "HEIF")
# Formats that hold no clip, though FFmpeg would play most of them as one.
OTHER_STILLS = (
    ".bmp",
    ".dpx",
    ".exr",
    ".hdr",
    ".jp2",
    ".jxl",
    ".pbm",
    ".pfm",
    ".pgm",
    ".pnm",
    ".ppm",
    ".tga",
)
COLOR_CHUNKS = (b"gAMA", b"cHRM", b"sRGB", b"cICP", b"mDCV", b"cLLI")
UNKNOWN = "it has a format that we do not know, or is cut short"
LINEAR = {b"gAMA": struct.pack(">I", 100_000)}
# EXIF that a new file would make untrue: the picture's sides, and folders that hold offsets.
STALE = (40962, 40963, 40965, 37500)


@contextmanager
def opened(file: Path) -> Iterator[Any]:
    """A `Tiff`, `Common` or `Deep`. Whatever the library raises for its content becomes a ValueError."""
    if file.is_dir():
        raise ValueError(f"{file} is a folder; read_video reads a folder of frames")
    try:
        with ExitStack() as stack:
            yield _open(file, stack)
    except (PermissionError, MemoryError, ImportError):
        raise
    except Exception as error:  # decoders raise a dozen kinds
        if isinstance(error, ValueError) and str(error).startswith(str(file)):  # one of our own
            raise
        is_intact = isinstance(error, NotImplementedError) or re.search(
            "(?i)unsupported|not supp", str(error)
        )
        verdict = "uses a feature that we cannot read" if is_intact else "is cut short or damaged"
        raise ValueError(f"{file} {verdict}: {error}") from error


def is_picture(file: Path) -> bool:
    """Whether `opened` reads it, and not FFmpeg. A camera's .mjpeg stream begins like one JPEG."""
    with file.open("rb") as content:
        start = content.read(25)
    is_jpeg = start.startswith(b"\xff\xd8") and file.suffix.lower() not in (".mjpeg", ".mjpg")
    is_heif = start[4:12] in (b"ftypavif", b"ftypavis", b"ftypheic", b"ftypheix", b"ftypmif1")
    if start.startswith(b"\x89PNG"):  # only FFmpeg animates 16 bits
        return start[24:] != b"\x10" or b"acTL" not in file.read_bytes().partition(b"IDAT")[0]
    is_other = start[:4] == b"GIF8" or start[8:12] == b"WEBP" or file.suffix.lower() in OTHER_STILLS
    return is_jpeg or is_heif or is_other or is_tiff(file)


def _open(file: Path, stack: ExitStack) -> Any:
    if is_tiff(file):
        import tifffile

        tiff = stack.enter_context(tifffile.TiffFile(file, is_mmstack=False, is_ndtiff=False))
        if tiff.is_ome and len(set(re.findall(r'FileName="(.*?)"', tiff.ome_metadata or ""))) > 1:
            tiff = stack.enter_context(tifffile.TiffFile(file, is_ome=False, is_imagej=False))  # one of a set
        return Tiff(file, tiff)
    if image := _with_pillow(file):
        stack.enter_context(image)
        check_size(image.height, image.width, str(file))
    _png_colors(file)  # for its check
    if image is None:
        return Deep(file, stack, None)
    # libjpeg reports only its first warning, which may be a harmless one.
    if image.format == "JPEG" and file.read_bytes().find(b"\xff\xd9", image.fp.tell()) < 0:
        raise EOFError("its end is missing")
    if image.info.get("progressive"):
        _check_scans(file)
        return Common(file, image)
    # Pillow would cut 16 bits to 8, and paint over a hole in a JPEG.
    is_deep = image.format in ("PNG", "PPM") and image.mode != "1" and getattr(image, "n_frames", 1) == 1
    return Deep(file, stack, image) if is_deep or image.format in ("JPEG", "MPO") else Common(file, image)


def _check_scans(file: Path) -> None:
    """Only FFmpeg reports a hole in a progressive JPEG."""
    import av

    codec: Any = av.CodecContext.create("mjpeg", "r")
    codec.options = {"err_detect": "explode"}
    with suppress(av.error.PatchWelcomeError):  # a kind that it does not know
        codec.decode(av.Packet(file.read_bytes()))


def _with_pillow(file: Path) -> Any:
    """The file with its header read, or None if it has another format."""
    import pillow_heif
    from PIL import Image

    pillow_heif.register_heif_opener(thumbnails=False, depth_images=False, aux_images=False)
    try:
        with warnings.catch_warnings(action="ignore"):  # of a size that we refuse, or of flawed EXIF
            return Image.open(file, formats=PILLOW_FORMATS)
    except Image.UnidentifiedImageError:
        return None
    except ValueError as error:
        if "MAX_TEXT" in str(error):  # Photoshop's history can be longer than Pillow allows
            return None
        raise
    except Image.DecompressionBombError as error:
        raise ValueError(f"{file} is too large; the limit is {MAX_PIXELS // 10**6} megapixels") from error


class Common:
    """HEIC, AVIF, BMP, progressive JPEG and animations, through Pillow."""

    layout = None

    def __init__(self, file: Path, image: Any) -> None:
        self._file, self._image = file, image
        # What follows a phone's photo is its previews, depth and gain maps.
        self.n_pages = 1 if image.format in ("MPO", "HEIF") else getattr(image, "n_frames", 1)
        self._first = image.tell() + bool(image.info.get("default_image"))  # an APNG's cover is no frame
        self.n_pages -= bool(image.info.get("default_image"))

    def count(self) -> int:
        return self.n_pages

    def frames(self) -> Iterator[Array]:
        return map(self.page, range(self.n_pages))

    def duration(self) -> int:
        """Of the page just read, in milliseconds. As in browsers, one of 10 or less lasts 100."""
        duration = round(self._image.info.get("duration") or 0)
        return duration if duration > 10 else 100

    def page(self, number: int) -> Array:
        image = self._image
        image.seek(self._first + number)
        check_size(image.height, image.width, str(self._file))
        turn = Turn.of_exif(_exif(image).get(ORIENTATION))
        if (pixels := self._deep_photo()) is None:
            is_grey = image.mode in ("1", "L") and image.format != "GIF"
            has_alpha = image.has_transparency_data or image.format == "GIF"
            mode = image.mode if image.mode == "I;16" else "RGBA" if has_alpha else "L" if is_grey else "RGB"
            pixels = np.array(image.convert(mode))
        return turn(pixels)

    def _deep_photo(self) -> Array | None:
        """A HEIC or AVIF photo of more than 8 bits, which Pillow would cut."""
        if self._image.format == "HEIF" and self._image.info["bit_depth"] > 8:
            import pillow_heif

            pixels = np.array(
                pillow_heif.open_heif(self._file, convert_hdr_to_8bit=False, hdr_to_16bit=False)
            )
            bits = self._image.info["bit_depth"]
        elif self._image.format == "AVIF" and self.n_pages == 1:
            import imagecodecs

            content = self._file.read_bytes()
            flags = content[content.index(b"av1C") + 6]
            if not flags & 0x40:
                return None
            pixels, bits = imagecodecs.avif_decode(content), 12 if flags & 0x20 else 10
        else:
            return None
        pixels = quantize(pixels / np.float32(2**bits - 1), np.uint16)
        return with_color(pixels) if has_alpha(pixels) else pixels

    def tags(self) -> Tags:
        return _tags(self._file, self._image, self.page(0))


class Deep:
    """PNG, plain JPEG, PNM, EXR and the formats of film, through OpenImageIO, which keeps every bit."""

    layout = None

    def __init__(self, file: Path, stack: ExitStack, header: Any) -> None:
        import OpenImageIO as oiio

        # A fork inherits the locks of these two pools, but not the threads that would release them.
        oiio.attribute("threads", 1)
        oiio.attribute("exr_threads", -1)
        config = oiio.ImageSpec()
        config["oiio:UnassociatedAlpha"] = 1
        self._file, self._header = file, header
        name = str(file)
        if re.search("[\ud800-\udfff]", name):  # not UTF-8, which OpenImageIO demands
            folder = stack.enter_context(tempfile.TemporaryDirectory())
            name = shutil.copyfile(name, f"{folder}/picture{file.suffix * file.suffix.isascii()}")
        self._source: Any = oiio.ImageInput.open(name, config)
        if self._source is None:
            cause = re.sub("OpenImageIO could not find.*", UNKNOWN, oiio.geterror().strip())
            raise ValueError(f"{file} cannot be read as a picture: {cause}")
        stack.callback(self._source.close)
        self.n_pages = next(n for n in itertools.count(1) if not self._source.seek_subimage(n, 0))
        self._source.geterror()  # forget that a page was missing, or the next read would report it
        if self._source.format_name() == "psd":  # the others are its layers
            self.n_pages = 1

    count, frames = Common.count, Common.frames

    def page(self, number: int) -> Array:
        source, spec = self._source, self._source.spec(number, 0)
        check_size(spec.height, spec.width, str(self._file))
        if spec.depth > 1:
            raise ValueError(f"{self._file} is a volume of {spec.depth} slices, not a picture")
        if spec.nchannels - (spec.alpha_channel >= spec.nchannels - 1) not in (1, 3):
            raise ValueError(f"{self._file} has {spec.nchannels} channels that are not grey or RGB and alpha")
        pixels = source.read_image(number, 0, 0, spec.nchannels, spec.format)
        if (error := source.geterror()) or pixels is None:
            raise EOFError(error)
        if has_alpha(pixels):
            pixels = with_color(straighten(pixels) if source.format_name() == "openexr" else pixels)
        return Turn.of_exif(spec.get_int_attribute("Orientation"))(
            pixels[..., 0] if spec.nchannels == 1 else pixels
        )

    def tags(self) -> Tags:
        pixels = self.page(0)
        if self._header:
            return _tags(self._file, self._header, pixels)
        profile = self._source.spec().getattribute("ICCProfile")
        color = LINEAR if self._source.format_name() in ("openexr", "hdr") else _png_colors(self._file)
        return Tags(pixels, b"" if profile is None else bytes(profile), color)


def _exif(image: Any) -> dict[int, Any]:
    """As plain dictionaries. Flawed EXIF is no reason to refuse the pixels."""
    exif: dict[int, Any] = {}
    with warnings.catch_warnings(action="ignore"), suppress(SyntaxError, ValueError, struct.error):
        found = image.getexif()
        exif |= {code: found[code] for code in (*TEXTS, ORIENTATION) if code in found}
        for folder in {EXIF_FOLDER, GPS_FOLDER} & found.keys():
            exif[folder] = {code: value for code, value in found.get_ifd(folder).items() if code not in STALE}
    return exif


def _tags(file: Path, image: Any, pixels: Array) -> Tags:
    exif, dpi = _exif(image), tuple(map(float, image.info.get("dpi", ())))
    turn = Turn.of_exif(exif.pop(ORIENTATION, None))
    color = _png_colors(file)
    if (nclx := image.info.get("nclx_profile")) and nclx["color_primaries"] != 2:
        color = {b"cICP": bytes([nclx["color_primaries"], nclx["transfer_characteristics"], 0, 1])}
    resolution = (
        dpi[:: -1 if turn.transpose else 1] if dpi and all(0 < side < math.inf for side in dpi) else None
    )
    return Tags(pixels, image.info.get("icc_profile") or b"", color, resolution, exif=exif)


def _png_colors(file: Path) -> dict[bytes, bytes]:
    """The colour chunks, if this is a PNG. Damage raises here, since libpng would also print it."""
    chunks: dict[bytes, bytes] = {}
    with file.open("rb") as png:
        if png.read(8)[:4] != b"\x89PNG":
            return {}
        while len(head := png.read(8)) == 8:
            length, name = struct.unpack(">I4s", head)
            if name == b"IEND":
                return chunks
            content, check = png.read(length), png.read(4)
            if name == b"IDAT" and check and zlib.crc32(name + content) != int.from_bytes(check):
                raise EOFError("its pixels fail their checksum")
            if name in COLOR_CHUNKS:
                chunks[name] = content
    raise EOFError("its end is missing")
