"""Writing TIFF through tifffile, with the axes and the description of the file that it is like."""

import itertools
import math
import tempfile
from collections.abc import Iterable
from dataclasses import replace
from pathlib import Path
from typing import Any
from xml.dom import minidom

import numpy as np

from ..basics.image import Array
from .tags import DATE, DATE_TAKEN, EXIF_FOLDER, TEXTS, Tags
from .tiff import IN_A_FRAME, Layout

SUFFIXES = (".tif", ".tiff", ".btf")
CLASSIC_BYTES = 2**32 - 2**27  # what fits beside the index without BigTIFF
# What tifffile works out from the array.
COUNTED = {"ImageJ", "images", "channels", "slices", "frames", "hyperstack", "shape", "axes", "truncated"}


def write_tiff(file: Path, frames: Iterable[Array], tags: Tags, like: Layout | None) -> None:
    """Frames wait in a scratch file, since the header needs their number and may order them otherwise."""
    import tifffile

    with tempfile.TemporaryFile(dir=file.parent) as waiting:
        stream = map(np.atleast_3d, frames)
        frame, count = next(stream), 0
        for pixels in itertools.chain([frame], stream):
            waiting.write((~pixels if like and like.inverted and _invertible(frame) else pixels).tobytes())
            count += 1
        waiting.flush()
        layout, order = _arranged(like, count, frame)
        axes, shape = layout.axes, layout.shape
        samples = shape[-1] if axes[-3:] in ("YXS", "YXC") else shape[-3] if axes[-3:] == "SYX" else 1

        def page(place: tuple[int, ...]) -> Array:  # mapped anew, so that memory stays flat
            arrived = np.memmap(waiting, frame.dtype, "r", shape=tuple(shape[k] for k in order))
            return np.array(arrived.transpose(np.argsort(order))[place], order="C")

        pages = map(page, np.ndindex(shape[: -2 - (samples > 1)]))
        is_rgb = samples in (3, 4) and "S" in axes and not layout.measured
        is_imagej = layout.kind == "imagej" and (samples == 1 or (is_rgb and frame.dtype == np.uint8))
        is_big = count * frame.nbytes > CLASSIC_BYTES or file.suffix.lower() == ".btf"
        options = _tag_options(tags.fitted(frame)) | _description(layout, like, frame, tags)
        if layout.colormap is not None and frame.dtype == np.uint8 and samples == 1:
            options["colormap"] = layout.colormap
        else:
            grey = "miniswhite" if layout.inverted and _invertible(frame) else "minisblack"
            options["photometric"] = "rgb" if is_rgb else grey
        if samples > 1:
            options["planarconfig"] = "separate" if axes[-3:] == "SYX" else "contig"
            options["extrasamples"] = ["unspecified" if layout.measured else "unassalpha"] * (
                samples - (3 if is_rgb else 1)
            )
        is_packed = count == 1 and not is_imagej  # stacks stay plain, which lets viewers map them
        with tifffile.TiffWriter(file, bigtiff=is_big and not is_imagej, imagej=is_imagej, ome=False) as tiff:
            tiff.write(
                pages if is_packed else (page.tobytes() for page in pages),  # NumPy would hide a full disk
                shape=shape,
                dtype=frame.dtype,
                compression="zlib" if is_packed else None,
                predictor=is_packed and frame.dtype.kind == "u",  # few readers know the one for floats
                truncate=is_big and is_imagej,
                **options,
            )


def _invertible(frame: Array) -> bool:
    return frame.dtype.kind == "u" and frame.shape[2] == 1


def _arranged(like: Layout | None, count: int, frame: Array) -> tuple[Layout, list[int]]:
    """The layout for so many HxWxC frames, and the order in which its axes arrive."""
    height, width, channels = frame.shape
    like = like or Layout("YX", (0, 0), False)
    sizes = dict(zip(like.axes, like.shape))
    inner = IN_A_FRAME
    if set(like.axes) == set("CYX") and (count, channels) == (sizes["C"], 1):  # channels came as frames
        inner = "YXS"
    axes = [(axis, {"Y": height, "X": width}.get(axis, size)) for axis, size in zip(like.axes, like.shape)]
    measured = like.measured
    if math.prod(size for axis, size in axes if axis in inner[2:]) != channels:
        measured = channels > 4 or (like.measured and channels != 3)
        axes = [pair for pair in axes if pair[0] not in "CS"]
        if channels > 1:
            as_pages = measured and like.kind != "plain"
            axes.insert(len(axes) - 2 * as_pages, ("C" if measured else "S", channels))
    outer = [pair for pair in axes if pair[0] not in inner]
    if math.prod(size for _, size in outer) != count:
        each = math.prod(size for _, size in outer[1:])  # whole steps along the first axis keep the others
        if count % each or not outer:
            outer = [(outer[-1][0] if outer else "T", count)]
        else:
            outer[0] = (outer[0][0], count // each)
        axes = outer + [pair for pair in axes if pair[0] in inner]
    axes = [pair for pair in axes if pair[1] > 1 or pair[0] in "YX"]
    letters, shape = zip(*axes)
    order = sorted(range(len(axes)), key=lambda k: inner.find(letters[k]))
    return replace(like, axes="".join(letters), shape=shape, measured=measured), order


def _tag_options(tags: Tags) -> dict[str, Any]:
    texts = {code: text for code, text in tags.exif.items() if code in TEXTS}
    if taken := tags.exif.get(EXIF_FOLDER, {}).get(DATE_TAKEN):  # where TIFF/EP has it
        texts = {DATE: taken} | texts | {DATE_TAKEN: taken}
    raw = {code: text.encode(errors="replace") for code, text in texts.items() if isinstance(text, str)}
    return {
        "description": raw.pop(270, None),
        "software": raw.pop(305, "epikit"),
        "extratags": [(code, "s", 0, text, True) for code, text in raw.items()],
        "iccprofile": tags.profile or None,
        "resolution": tags.resolution,
        "resolutionunit": tags.resolution and tags.unit,
    }


def _description(layout: Layout, like: Layout | None, frame: Array, tags: Tags) -> dict[str, Any]:
    """tifffile's options for the axes and, from `like`, a microscope's settings."""
    old, new = (
        {a: n for a, n in zip(one.axes, one.shape) if a not in "YX"} for one in (like or layout, layout)
    )
    if layout.kind == "ome":
        return {"description": _ome(layout, old != new, frame, tags.zoom(frame)), "metadata": None}
    stale = COUNTED | ({"Labels"} if old != new else set())
    stale |= {"LUTs", "Ranges", "mode"} if old.get("C") != new.get("C") else set()
    stale |= {"min", "max", "Ranges"} if frame.dtype != tags.dtype else set()
    metadata = {key: value for key, value in (layout.metadata or {}).items() if key not in stale}
    if layout.kind == "imagej":
        from tifffile import imagej_description

        # ImageJ spells µ as an escape. The tifffile for Python 3.11 leaves that to us.
        for key in metadata.keys() - {"Info", "Labels"}:
            if isinstance(text := metadata[key], str) and not imagej_description((1, 1), unit=text).isascii():
                metadata[key] = "".join(c if c.isascii() else f"\\u{ord(c):04X}" for c in text)
        return {"description": None, "metadata": metadata | {"axes": layout.axes.replace("I", "Z")}}
    return {"metadata": metadata | {"axes": layout.axes}}


def _ome(layout: Layout, rearranged: bool, frame: Array, zoom: float) -> bytes:
    """The source's own XML, with all that it says of the instrument, pointed at the new pages."""
    document: Any = minidom.parseString(layout.metadata)
    sizes = dict(zip(layout.axes, layout.shape))
    planes = math.prod(size for axis, size in sizes.items() if axis not in "IYXS")
    for number, pixels in enumerate(document.getElementsByTagNameNS("*", "Pixels")):
        if number >= sizes.get("I", 1):
            document.documentElement.removeChild(pixels.parentNode)
            continue
        changes = {"SizeX": sizes["X"], "SizeY": sizes["Y"], "BigEndian": "false"}
        stale = ["TiffData", "BinData", "MetadataOnly"]
        if rearranged:
            channels = sizes.get("C", 1) * sizes.get("S", 1)
            stale += ["Plane"] + ["Channel"] * (pixels.getAttribute("SizeC") != str(channels))
            changes |= {"SizeT": sizes.get("T", 1), "SizeZ": sizes.get("Z", 1), "SizeC": channels}
            stored = [axis for axis in layout.axes[::-1] if axis in "CZT"]
            changes["DimensionOrder"] = "XY" + "".join(dict.fromkeys(itertools.chain(stored, "CZT")))
        if pixels.getAttribute("Type") != (name := frame.dtype.name.removesuffix("32")):
            changes |= {"Type": name, "SignificantBits": 8 * frame.itemsize}
        for key in "PhysicalSizeX", "PhysicalSizeY":
            changes |= {key: float(pixels.getAttribute(key)) / zoom} if pixels.hasAttribute(key) else {}
        for key, value in changes.items():
            pixels.setAttribute(key, str(value))
        for child in [child for child in pixels.childNodes if child.localName in stale]:
            pixels.removeChild(child)
        for channel in range(sizes.get("C", 1) if "Channel" in stale else 0):
            element = pixels.appendChild(document.createElement(pixels.tagName.replace("Pixels", "Channel")))
            element.setAttribute("ID", f"Channel:{number}:{channel}")
            element.setAttribute("SamplesPerPixel", str(sizes.get("S", 1)))
        pages = document.createElement(pixels.tagName.replace("Pixels", "TiffData"))
        pages.setAttribute("IFD", str(number * planes))
        pages.setAttribute("PlaneCount", str(planes))
        pixels.insertBefore(pages, next((c for c in pixels.childNodes if c.localName == "Plane"), None))
    text = '<?xml version="1.0" encoding="UTF-8"?>' + document.documentElement.toxml()
    return text.encode("ascii", "xmlcharrefreplace")
