"""Users' paths on their way to a codec library."""

import hashlib
import itertools
import os
import tempfile
from contextlib import suppress
from pathlib import Path
from typing import Any, TypeVar

from ..basics.atomic import PathLike, as_path

Format = TypeVar("Format")

_reserved: list[tuple[Path, Any]] = []  # names that were given out and are not yet written, with their locks


def existing(path: PathLike) -> Path:
    """The path made absolute, so that no codec takes it for a URL or a protocol."""
    file = as_path(path).absolute()
    if file.stat().st_size == 0 and file.is_file():
        raise ValueError(f"{file} is empty")
    return file


def new_file(folder: PathLike, name: str) -> Path:
    """A place for a result that replaces nothing: `folder/a.png`, or else `a-2.png`, `a-3.png` and so on.

    No file is made. A lock, which ends with this process, makes a second run take another name.
    """
    from filelock import FileLock

    _reserved[:] = [(file, lock) for file, lock in _reserved if not file.exists()]  # a dropped lock opens
    file = first = as_path(folder) / name
    first.parent.mkdir(parents=True, exist_ok=True)
    numbers = itertools.count(2)
    while True:
        key = hashlib.sha256(os.fsencode(file.resolve())).hexdigest()
        lock = FileLock(Path(tempfile.gettempdir(), f"epikit-{key}.lock"), blocking=False, thread_local=False)
        with suppress(TimeoutError, PermissionError):
            if not os.path.lexists(file) and lock.acquire() and not file.exists():
                _reserved.append((file.resolve(), lock))
                return file
        file = first.with_stem(f"{first.stem}-{next(numbers)}")


def format_for(path: PathLike, formats: dict[str, Format]) -> Format:
    """The format that the suffix of an output path asks for."""
    suffix = as_path(path).suffix.lower()
    if suffix not in formats:
        raise ValueError(f"cannot write {path}: its name must end in one of {', '.join(formats)}")
    return formats[suffix]
