"""Opening whatever a `.save` wrote."""

from ..basics.archive import Archive
from ..basics.atomic import PathLike
from ..factored.epitome import Epitome
from ..sparse.epitome import SparseEpitome
from ..upscaling.video import FactoredVideo


def load(path: PathLike) -> Epitome | FactoredVideo | SparseEpitome:
    """The record that was saved in this file. Loading runs no code from the file."""
    archive = Archive(path)
    match archive.kind:
        case "epitome":
            return Epitome.from_archive(archive)
        case "video":
            return FactoredVideo.from_archive(archive)
        case "sparse":
            return SparseEpitome.from_archive(archive)
    raise ValueError(
        f"{archive.path} holds a record of the unknown kind {archive.kind!r}; "
        "this epikit loads 'epitome', 'video' and 'sparse'"
    )
