"""Reading TIFF through tifffile: a picture, a stack, or a microscope's hyperstack."""

import math
from collections.abc import Iterator
from dataclasses import dataclass
from pathlib import Path
from typing import Any

import numpy as np

from ..basics.color import has_alpha
from ..basics.image import Array, check_size, quantize
from .pixels import Turn, straighten, with_color
from .tags import DATE_TAKEN, EXIF_FOLDER, ORIENTATION, TEXTS, Tags

WHITE_IS_ZERO, GREY, RGB, PALETTE, CMYK, YCBCR, LAB = 0, 1, 2, 3, 5, 6, 8
PREMULTIPLIED, STRAIGHT = 1, 2
JPEG = (6, 7)
IN_A_FRAME = "YXCS"  # tifffile's letters for rows, columns, channels, and the samples of one pixel
RAW_SUFFIXES = (".3fr", ".arw", ".cr2", ".dng", ".erf", ".iiq", ".nef", ".nrw", ".pef", ".sr2", ".srw")


def is_tiff(file: Path) -> bool:
    with file.open("rb") as content:
        return content.read(4) in (b"II*\0", b"MM\0*", b"II+\0", b"MM\0+")


@dataclass(frozen=True)
class Layout:
    """How a file arranges its frames, and its own description of them."""

    axes: str  # such as "TZCYX"
    shape: tuple[int, ...]
    measured: bool  # whether the channels are anything but grey or RGB with optional alpha
    kind: str = "plain"  # or "imagej" or "ome"
    metadata: Any = None
    inverted: bool = False
    colormap: Array | None = None


class Tiff:
    """An open TIFF. It is one array with named axes, which is stored page by page."""

    def __init__(self, file: Path, opened: Any) -> None:
        self._file, self._tiff = file, opened
        if opened.is_dng or file.suffix.lower() in RAW_SUFFIXES:
            raise ValueError(f"{file} is a camera raw file; export it as TIFF, PNG or JPEG")
        self._pages, axes, shape, self._offset = _index(opened)
        self.n_pages = len(self._pages)
        first = self._pages[0].keyframe
        check_size(first.imagelength, first.imagewidth, str(file), channels=first.samplesperpixel)
        sizes = dict(zip(axes, shape))
        check_size(sizes["Y"], sizes["X"], str(file), channels=sizes.get("C", 1) * sizes.get("S", 1))
        # In an ImageJ stack, a palette is only how the counts are displayed.
        self._counts = first.photometric == PALETTE and opened.is_imagej and self.n_pages > 1
        colors = {WHITE_IS_ZERO: 1, GREY: 1, PALETTE: 1, CMYK: 4}.get(first.photometric, 3)
        alpha = colors > 1 or first.extrasamples[:1] in ((PREMULTIPLIED,), (STRAIGHT,))
        kind, metadata = "plain", (opened.shaped_metadata or [None])[0]
        if opened.is_ome or opened.is_imagej:
            kind, metadata = (
                ("ome", opened.ome_metadata) if opened.is_ome else ("imagej", opened.imagej_metadata)
            )
        self.layout = Layout(
            axes,
            shape,
            "C" in axes or sizes.get("S", 1) > colors + alpha,
            kind,
            metadata,
            first.photometric == WHITE_IS_ZERO,
            first.colormap if self._counts else None,
        )

    def count(self, inner: str = IN_A_FRAME) -> int:
        return math.prod(size for axis, size in zip(self.layout.axes, self.layout.shape) if axis not in inner)

    def frames(self, inner: str = IN_A_FRAME) -> Iterator[Array]:
        """HxW or HxWxC for each place along the axes that are not in `inner`."""
        axes, shape = self.layout.axes, self.layout.shape
        lead = next(k for k in range(len(shape)) if math.prod(shape[:k]) == self.n_pages)
        numbers = np.arange(self.n_pages).reshape(shape[:lead])
        kept = [axis for axis in axes if axis in inner]
        order = [kept.index(axis) for axis in inner if axis in kept]
        for place in np.ndindex(*(1 if axis in inner else size for axis, size in zip(axes, shape))):
            picks = tuple(slice(None) if axis in inner else at for axis, at in zip(axes, place))
            wanted: Any = numbers[picks[:lead]]
            pages = [self._stored(number) for number in wanted.flat]
            if len({page.shape for page in pages} | {self._pages[0].shape}) > 1:
                yield self.page(int(wanted.flat[0]))  # for the caller to name the change of size
                continue
            block = np.stack(pages).reshape(wanted.shape + shape[lead:])[..., *picks[lead:]].transpose(order)
            yield self._shown(block.reshape(*block.shape[:2], -1), wanted.flat[0], self.layout.measured)

    def page(self, number: int) -> Array:
        pixels, page = self._stored(number), self._pages[number].keyframe
        pixels = np.moveaxis(pixels, 0, -1) if page.axes[0] == "S" else np.atleast_3d(pixels)
        return self._shown(pixels, number, self.layout.measured and "C" not in self.layout.axes)

    def tags(self) -> Tags:
        page = self._pages[0].keyframe
        value, turn = page.tags.valueof, _turn(page)
        described = page.is_ome or page.is_imagej or page.is_shaped
        exif: dict[int, Any] = {
            code: text for code in TEXTS[described:] if isinstance(text := value(code), str) and text
        }
        if taken := value(DATE_TAKEN) or (value(EXIF_FOLDER) or {}).get("DateTimeOriginal"):
            exif[EXIF_FOLDER] = {DATE_TAKEN: taken}
        ratios, step = (value("XResolution"), value("YResolution")), -1 if turn.transpose else 1
        resolved = all(isinstance(ratio, tuple) and all(ratio) for ratio in ratios)
        return Tags(
            next(self.frames()),
            bytes(value("InterColorProfile", b"")),
            resolution=tuple(ratio[0] / ratio[1] for ratio in ratios[::step]) if resolved else None,
            unit=int(value("ResolutionUnit", 2)),
            exif=exif,
        )

    def _stored(self, number: int) -> Array:
        import tifffile

        page = self._pages[number]
        key = page.keyframe
        if key.imagedepth > 1:
            raise ValueError(f"{self._file} is a volume of {key.imagedepth} slices in one page")
        if key.dtype is None or key.dtype.kind == "c" or key.compression not in tifffile.TIFF.DECOMPRESSORS:
            raise ValueError(f"{self._file} has a type of sample or of compression that cannot be decoded")
        check_size(key.imagelength, key.imagewidth, str(self._file), channels=key.samplesperpixel)
        if self._offset is None:
            return page.asarray(maxworkers=1)
        self._tiff.filehandle.seek(self._offset + int(number) * page.nbytes)
        return self._tiff.filehandle.read_array(self._tiff.byteorder + page.dtype.char, page.size).reshape(
            page.shape
        )

    def _shown(self, pixels: Array, number: int, measured: bool) -> Array:
        """Stored HxWxC samples as a viewer shows them."""
        page = self._pages[number].keyframe
        model = (
            GREY
            if self._counts or (page.photometric == YCBCR and page.compression in JPEG)
            else page.photometric
        )
        if model == PALETTE:
            colors = page.colormap.T >> (8 if page.colormap.max() > 255 else 0)
            pixels = np.dstack([colors.astype(np.uint8)[pixels[..., 0].astype(np.intp)], pixels[..., 1:]])
        elif (
            pixels.dtype.kind in "bu"
            and page.bitspersample != 8 * pixels.itemsize
            and np.ndim(page.bitspersample) == 0
        ):
            pixels = quantize(pixels / (2**page.bitspersample - 1), np.promote_types(pixels.dtype, np.uint8))
        if model == WHITE_IS_ZERO:
            grey = pixels if measured else pixels[..., :1]
            grey[:] = 1 - grey if pixels.dtype.kind == "f" else ~grey
        elif model == CMYK and pixels.dtype.kind == "u":
            paper = 1 - pixels[..., :4] / np.float32(np.iinfo(pixels.dtype).max)
            pixels = np.dstack([quantize(paper[..., :3] * paper[..., 3:], pixels.dtype), pixels[..., 4:]])
        elif model == YCBCR and pixels.dtype == np.uint8:
            from PIL import Image

            pixels = np.array(Image.frombytes("YCbCr", pixels.shape[1::-1], pixels.tobytes()).convert("RGB"))
        elif model == LAB and pixels.dtype.kind == "u" and pixels.shape[2] >= 3:
            pixels = np.dstack([_from_lab(pixels[..., :3]), pixels[..., 3:]])
        elif model not in (GREY, RGB, PALETTE):
            raise ValueError(f"{self._file} has the colour model {model!r}; export it as grey or RGB")
        if has_alpha(pixels) and not measured:
            pixels = with_color(straighten(pixels) if PREMULTIPLIED in page.extrasamples else pixels)
        return _turn(page)(pixels[..., 0] if pixels.shape[2] == 1 else pixels)


def _turn(page: Any) -> Turn:
    return Turn.of_exif(page.tags.valueof(ORIENTATION))


def _from_lab(pixels: Array) -> Array:
    """CIELAB under D50, with a and b signed, as sRGB."""
    from imagecodecs import cms_profile, cms_transform

    lab = pixels.astype(f"i{pixels.itemsize}") / np.float32(256 ** (pixels.itemsize - 1))
    lab[..., 0] = pixels[..., 0] * np.float32(100 / np.iinfo(pixels.dtype).max)
    profiles = cms_profile("lab4"), cms_profile("srgb")
    rgb = cms_transform(np.float32(lab), *profiles, colorspace="lab", outcolorspace="rgb", outdtype="f4")
    return quantize(rgb, pixels.dtype)


def _index(tiff: Any) -> tuple[list[Any], str, tuple[int, ...], int | None]:
    """The pages, and the axes and shape that they fill. If only the first is indexed, where the rest lie."""
    count, handle = len(tiff.pages), tiff.filehandle
    handle.seek(tiff.pages.next_page_offset or 0)
    if not count or any(handle.read(tiff.tiff.offsetsize)):
        raise EOFError(f"it breaks off after {count} pages")
    first = tiff.pages.first
    series = [part for part in tiff.series if part.keyframe is first or not _is_preview(part.keyframe, first)]
    one, offset = series[0], None
    axes, shape = one.axes, one.shape
    if one.is_truncated:
        pages, offset = [first] * (one.size // first.size), one.dataoffset
    elif one.kind in ("generic", "uniform") or any(
        (part.axes, part.shape) != (axes, shape) for part in series
    ):
        pages = [page.aspage() for page in tiff.pages]
        pages = [page for page in pages if not _is_preview(page, first)] or pages
        axes, shape = "I" + pages[0].axes, (len(pages), *pages[0].shape)
    else:
        pages = [page for part in series for page in part]
        axes, shape = "I" + axes, (len(series), *shape)
    if None in pages:
        raise EOFError("some of the pictures that it lists are missing")
    end = max(start + size for page in pages for start, size in zip(page.dataoffsets, page.databytecounts))
    if offset is not None:
        end = offset + one.nbytes
    elif count == 1 and first.offset < end < handle.size - 1 and not tiff.is_ome:
        # Pixels run on, so this is a stack with one index, and no page that kept its stack's description.
        end += first.nbytes * ((tiff.imagej_metadata or {}).get("images", 1) - 1)
    if end > handle.size:
        raise EOFError("its last pixels are missing")
    if axes.endswith("QYX") and 1 < shape[-1] < min(8, *shape[-3:-1]):  # an HxWxC array, saved with no axes
        axes = axes[:-3] + "YXC"
    kept = [k for k, axis in enumerate(axes) if shape[k] > 1 or axis in "YX"]
    return pages, "".join(axes[k] for k in kept), tuple(shape[k] for k in kept), offset


def _is_preview(page: Any, first: Any) -> bool:
    """Marked as one, or at most a quarter as long and as wide as the first page."""
    is_tiny = 4 * page.imagewidth < first.imagewidth + 4 and 4 * page.imagelength < first.imagelength + 4
    return page.is_reduced or page.is_mask or (is_tiny and page.shape != first.shape)
