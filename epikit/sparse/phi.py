"""phi, the linear map from a few small images to a dictionary. Changing it changes what atoms share."""

import math
from abc import ABC, abstractmethod

import numpy as np
from scipy.sparse import csr_array

from ..basics.image import Array, as_count
from ..basics.patches import extract
from ..solvers.coding import MAX_ATOMS


class Phi(ABC):
    """A linear map from images, an array of `shape` = (count, height, width), to square patches in rows.

    To write your own, set `shape` and define `__call__` and `adjoint`. The projection follows from them.

    Notes
    -----
    Learning keeps the dictionary D in the image of phi, so atoms that phi makes from the same pixels are
    learned together. `learn_epitome` tests that `adjoint` is the true adjoint.

    References
    ----------
    .. [1] L. Benoît, J. Mairal, F. Bach and J. Ponce, "Sparse image representation with epitomes",
           CVPR 2011. https://arxiv.org/abs/1110.2855

    Examples
    --------
    >>> class Mirrored(Phi):
    ...     shape = (1, 2, 2)
    ...
    ...     def __call__(self, images):
    ...         return np.concatenate([images, images[:, :, ::-1]]).reshape(2, 4)
    ...
    ...     def adjoint(self, atoms):
    ...         plain, mirrored = atoms.reshape(2, 1, 2, 2)
    ...         return plain + mirrored[:, :, ::-1]
    >>> Mirrored().project(np.array([[2.0, 0, 0, 0], [0, 0, 0, 0]])).tolist()
    [[1.0, 0.0, 0.0, 0.0], [0.0, 1.0, 0.0, 0.0]]
    """

    shape: tuple[int, int, int]

    @abstractmethod
    def __call__(self, images: Array) -> Array:
        """The atoms D = phi(E)."""

    @abstractmethod
    def adjoint(self, atoms: Array) -> Array:
        """The images for which <phi(E), atoms> = <E, images> whatever E is."""

    def invert(self, atoms: Array) -> Array:
        """The images whose atoms are nearest to these. Override it if there is a closed form."""
        from scipy.sparse.linalg import LinearOperator, cg

        def normal(images: Array) -> Array:
            return self.adjoint(self(images.reshape(self.shape))).ravel()

        target = self.adjoint(atoms).ravel().astype(float)
        operator = LinearOperator((target.size, target.size), normal, dtype=float)
        return cg(operator, target, rtol=1e-5, maxiter=200)[0].reshape(self.shape).astype(atoms.dtype)

    def project(self, atoms: Array) -> Array:
        """The orthogonal projection onto Im phi."""
        return self(self.invert(atoms))

    def per_pixel(self, curvatures: Array) -> Array:
        """Each pixel's curvature, given each atom's. It sizes the steps of learning; the largest is safe."""
        return np.full(self.shape, curvatures.max())


class Epitomes(Phi):
    """The poster's phi: every patch of a few small images is an atom.

    Parameters
    ----------
    count : int
        The number of epitomes.
    size : int or (int, int)
        The side of each in pixels, or its height and width.
    patch_size : int
        The side of an atom.

    Examples
    --------
    >>> Epitomes(1, (2, 3), patch_size=2)(np.array([[[1, 2, 3], [4, 5, 6]]])).tolist()
    [[1, 2, 4, 5], [2, 3, 5, 6]]
    """

    copies = 1  # atoms for each patch

    def __init__(self, count: int, size: int | tuple[int, int], patch_size: int = 8) -> None:
        sides = size if isinstance(size, tuple | list) and len(size) == 2 else (size, size)
        height, width = (as_count(side, "size") for side in sides)  # type: ignore[arg-type]
        self.shape = (as_count(count, "the number of epitomes"), height, width)
        if min(height, width) < as_count(patch_size, "patch_size", 2):
            raise ValueError(
                f"the epitome is {height}x{width} pixels; the minimum is a patch, {patch_size}x{patch_size}"
            )
        n_atoms = self.copies * self.shape[0] * (height - patch_size + 1) * (width - patch_size + 1)
        if n_atoms > MAX_ATOMS:
            raise ValueError(f"these epitomes would have {n_atoms} atoms; the limit is {MAX_ATOMS}")
        pixels = np.arange(math.prod(self.shape)).reshape(self.shape)
        self._places = np.concatenate([self._cut(image, patch_size) for image in pixels])
        entries = np.ones(self._places.size, np.float32), (self._places.ravel(), np.arange(self._places.size))
        self._sum = csr_array(entries)
        self._overlaps = self.adjoint(entries[0])

    def _cut(self, image: Array, patch_size: int) -> Array:
        """The atoms of one epitome."""
        return extract(image, patch_size)

    def __call__(self, images: Array) -> Array:
        return np.reshape(images, self.shape).take(self._places)

    def adjoint(self, atoms: Array) -> Array:
        return (self._sum @ atoms.ravel()).reshape(self.shape)

    def invert(self, atoms: Array) -> Array:
        """The mean over overlaps."""
        return self.adjoint(atoms) / self._overlaps

    def per_pixel(self, curvatures: Array) -> Array:
        return self.invert(np.repeat(curvatures, self._places.shape[1]))


class Flat(Epitomes):
    """The classical dictionary: `count` atoms that share nothing, each an epitome the size of a patch.

    Parameters
    ----------
    count : int
        The number of atoms.
    patch_size : int
        The side of an atom.

    Examples
    --------
    >>> Flat(256).shape
    (256, 8, 8)
    """

    def __init__(self, count: int, patch_size: int = 8) -> None:
        super().__init__(count, patch_size, patch_size)


class SymmetricEpitomes(Epitomes):
    """Epitomes whose patches also count flipped and turned by right angles: eight atoms for each.

    The parameters are those of `Epitomes`.

    Examples
    --------
    >>> phi = SymmetricEpitomes(1, 9)
    >>> phi(np.zeros(phi.shape)).shape  # four patches, in eight views each
    (32, 64)
    """

    copies = 8

    def _cut(self, image: Array, patch_size: int) -> Array:
        views = [np.rot90(side, turns) for side in (image, image.T) for turns in range(4)]
        return np.concatenate([extract(view, patch_size) for view in views])
