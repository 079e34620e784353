"""Writing a file so that a failure leaves the old one, or none."""

import os
import shutil
import tempfile
from collections.abc import Iterator
from contextlib import contextmanager
from pathlib import Path
from typing import TypeAlias

PathLike: TypeAlias = str | os.PathLike[str]


def as_path(path: PathLike) -> Path:
    """With ~ as the home folder. Unlike Path.expanduser, this takes "~draft.png" for the name that it is."""
    return Path(os.path.expanduser(os.fsdecode(path)))


@contextmanager
def replacing(path: PathLike) -> Iterator[Path]:
    """A scratch path with the same suffix, which becomes `path` if the block ends well."""
    target = as_path(path).resolve()
    if target.is_dir():
        raise IsADirectoryError(f"cannot write {path}: it is a folder")
    target.parent.mkdir(parents=True, exist_ok=True)
    with tempfile.TemporaryDirectory(dir=target.parent, prefix=".epikit-") as folder:
        scratch = Path(folder, "partial" + as_path(path).suffix)
        yield scratch
        with scratch.open("r+b") as file:
            os.fsync(file.fileno())  # some file systems tell only now that they are full
        if target.exists():
            shutil.copymode(target, scratch)
        os.replace(scratch, target)
