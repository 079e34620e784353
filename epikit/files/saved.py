"""Opening whatever a `.save` wrote."""

from ..basics.archive import Archive
from ..basics.atomic import PathLike
from ..factored.epitome import Epitome
from ..sparse.epitome import SparseEpitome
from ..upscaling.video import FactoredVideo


def load(path: PathLike) -> Epitome | FactoredVideo | SparseEpitome:
    """Open what a `.save` wrote. Loading runs no code from the file.

    Parameters
    ----------
    path : str or path
        A file from this release or any earlier one. It may be replaced or deleted afterwards.

    Returns
    -------
    record : Epitome, FactoredVideo or SparseEpitome

    Raises
    ------
    ValueError
        If the file is foreign, cut short, damaged, or from a newer format.

    Examples
    --------
    >>> import epikit, tempfile
    >>> epitome = epikit.factorize(epikit.samples.image("camera")[100:132, 200:232])
    >>> with tempfile.TemporaryDirectory() as folder:
    ...     epitome.save(f"{folder}/camera.epi")
    ...     epikit.load(f"{folder}/camera.epi").shape
    (32, 32)
    """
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
