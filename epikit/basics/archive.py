"""The container behind every `.save`: a zip of .npy arrays and a small JSON header. No pickle."""

import io
import json
import math
import mmap
import shutil
import tempfile
import zipfile
import zlib
from collections.abc import Iterable, Iterator
from contextlib import contextmanager
from pathlib import Path
from tokenize import TokenError
from typing import Any

import numpy as np

from .atomic import PathLike, as_path, replacing
from .image import MAX_PIXELS, Array

VERSION = 2
HEADER = "epikit.json"
MAX_HEADER_BYTES = 1 << 24
MAX_HELD_BYTES = 1 << 25  # a larger file is not kept in memory
# What zipfile, the .npy parser and a header with wrong entries raise.
DAMAGE = (zipfile.BadZipFile, zlib.error, EOFError, OSError, RuntimeError, TokenError, LookupError, TypeError)


def write_archive(
    path: PathLike, kind: str, header: dict[str, Any], arrays: Iterable[tuple[str, Array]]
) -> None:
    """Write named arrays as they arrive, then the header."""
    with replacing(path) as scratch, zipfile.ZipFile(scratch, "w", zipfile.ZIP_DEFLATED) as archive:
        for name, array in arrays:
            with archive.open(f"{name}.npy", "w") as member:
                np.lib.format.write_array(member, array, version=(1, 0), allow_pickle=False)
        with archive.open(HEADER, "w") as member:
            member.write(json.dumps({"version": VERSION, "kind": kind, **header}, default=_plain).encode())


def _plain(number: Any) -> Any:
    """JSON knows neither NumPy's numbers nor fractions."""
    return number.tolist() if isinstance(number, np.generic | np.ndarray) else float(number)


class _Mapped(mmap.mmap):
    def seekable(self) -> Any:  # zipfile asks, and Python's own class answers only from 3.13
        return True


def _snapshot(path: Path) -> Any:
    """A private copy. An open file would share its position with forks, and Windows could not replace it."""
    if path.stat().st_size <= MAX_HELD_BYTES:
        return path.read_bytes()
    with path.open("rb") as file, tempfile.TemporaryFile() as copy:
        shutil.copyfileobj(file, copy)
        copy.flush()
        return _Mapped(copy.fileno(), 0, access=mmap.ACCESS_READ)


class Archive:
    """A saved file, opened. `header` is read at once, and `archive[name]` on demand."""

    def __init__(self, path: PathLike) -> None:
        self.path = as_path(path)
        with self.path.open("rb") as file:
            if not b"PK\x03\x04".startswith(file.read(4)):
                raise ValueError(f"{self.path} is not an epikit file")
        self._content = _snapshot(self.path)
        with self.reading():
            self._zip = zipfile.ZipFile(
                io.BytesIO(self._content) if isinstance(self._content, bytes) else self._content
            )
        if HEADER not in self._zip.namelist():
            raise ValueError(f"{self.path} is not an epikit file: it has no {HEADER}")
        with self.reading(), self._zip.open(HEADER) as member:
            self.header: dict[str, Any] = json.loads(member.read(MAX_HEADER_BYTES))
            self.kind, version = str(self.header["kind"]), int(self.header["version"])
        if version > VERSION:
            raise ValueError(
                f"{self.path} has the newer format version {version}; this epikit reads up to {VERSION}"
            )

    def __getitem__(self, name: str) -> Array:
        with self._zip.open(f"{name}.npy") as member:
            np.lib.format.read_magic(member)
            shape, _, dtype = np.lib.format.read_array_header_1_0(member)
            if math.prod(shape) * dtype.itemsize > 16 * MAX_PIXELS:
                raise ValueError(f"{name} has shape {shape}; the limit is {MAX_PIXELS // 10**6} megapixels")
            member.seek(0)
            array = np.lib.format.read_array(member, allow_pickle=False)
            if member.read(1):  # the checksum is tested only at the end
                raise zipfile.BadZipFile(f"{name} is longer than its shape says")
            return array

    def copy_to(self, path: PathLike) -> None:
        """Write the bytes that were opened, even if their file has since been replaced."""
        with replacing(path) as scratch:
            scratch.write_bytes(self._content)

    @contextmanager
    def reading(self) -> Iterator[None]:
        """Name this file in whatever goes wrong while its contents are interpreted."""
        try:
            yield
        except DAMAGE as error:
            raise ValueError(f"{self.path} is cut short or damaged: {error}") from error
        except ValueError as error:
            raise ValueError(f"{self.path} cannot be loaded: {error}") from error
