"""A learned sparse epitome, as plain data."""

import math
from dataclasses import dataclass

import numpy as np

from ..basics.archive import Archive, write_archive
from ..basics.atomic import PathLike
from ..basics.card import card, tiles
from ..basics.image import Array, check_finite


@dataclass(frozen=True, eq=False)
class Round:
    """The epitomes at one moment of learning, and the mean objective of the training patches there."""

    objective: float
    images: Array

    def __post_init__(self) -> None:
        self.images.setflags(write=False)


@dataclass(frozen=True, eq=False, repr=False)
class SparseEpitome:
    """Learned epitomes and their dictionary, as `learn_epitome` returns them.

    Attributes
    ----------
    atoms : array
        The dictionary phi(images), with a square patch in each row.
    history : tuple of Round
        The start and then every round, each with `.objective` and `.images`.
    penalty : float
        The lasso's penalty in the last round.
    phi : str
        The name of the map from images to atoms.

    Notes
    -----
    This is plain data. It keeps the outcome of phi and none of its code, so a file that was learned with a
    phi of your own loads on a machine that lacks the class.

    Examples
    --------
    >>> import epikit
    >>> learned = epikit.learn_epitome(epikit.samples.image("text"), n_epitomes=4, size=10, rounds=2)
    >>> len(learned.history), learned.patch_size, learned.picture().shape
    (3, 8, (21, 21))
    """

    atoms: Array
    history: tuple[Round, ...]
    penalty: float
    phi: str

    def __post_init__(self) -> None:
        self.atoms.setflags(write=False)

    @property
    def images(self) -> Array:
        """The epitomes, count x height x width. Values are signed, and their scale has no meaning."""
        return self.history[-1].images

    @property
    def patch_size(self) -> int:
        return math.isqrt(self.atoms.shape[1])

    def picture(self, round: int = -1) -> Array:
        """The epitomes of one round in a grid on white, in 0..1 with zero at mid-grey."""
        return tiles(self.history[round].images)

    def save(self, path: PathLike) -> None:
        """Write everything to one file, which `epikit.load` reads."""
        objectives = [state.objective for state in self.history]
        header = {"penalty": self.penalty, "phi": self.phi, "objectives": objectives}
        images = np.stack([state.images for state in self.history])
        write_archive(path, "sparse", header, [("atoms", self.atoms), ("images", images)])

    @classmethod
    def from_archive(cls, archive: Archive) -> "SparseEpitome":
        with archive.reading():
            header, atoms, images = archive.header, archive["atoms"], archive["images"]
            for name, array, ndim in ("atoms", atoms, 2), ("images", images, 4):
                if array.dtype != np.float32 or array.ndim != ndim or not array.size:
                    raise ValueError(f"its {name} are {array.dtype} of shape {array.shape}")
                check_finite(array, name)
            if math.isqrt(atoms.shape[1]) ** 2 != atoms.shape[1]:
                raise ValueError(f"its atoms have {atoms.shape[1]} pixels, which is no square patch")
            history = tuple(map(Round, [float(value) for value in header["objectives"]], images))
            if not len(header["objectives"]) == len(images):
                raise ValueError(f"it has {len(images)} rounds but {len(header['objectives'])} objectives")
            return cls(atoms, history, float(header["penalty"]), str(header["phi"]))

    def __repr__(self) -> str:
        count, height, width = self.images.shape
        return (
            f"SparseEpitome: {count} of {height}x{width} pixels, giving {len(self.atoms)} atoms of "
            f"{self.patch_size}x{self.patch_size} by {self.phi}; objective {self.history[0].objective:.3g} "
            f"to {self.history[-1].objective:.3g} in {len(self.history) - 1} rounds"
        )

    def _repr_png_(self) -> bytes:
        return card(repr(self), self.picture())
