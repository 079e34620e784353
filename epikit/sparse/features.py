"""Epitome codes as features, for scikit-learn."""

import math
from typing import Any, Self

import numpy as np
from numpy.lib.stride_tricks import sliding_window_view
from numpy.typing import ArrayLike
from scipy import sparse
from sklearn.base import BaseEstimator, ClassNamePrefixFeaturesOutMixin, TransformerMixin
from sklearn.utils import Tags, check_random_state
from sklearn.utils.validation import check_is_fitted, validate_data

from ..basics.image import Array, as_count, as_rows
from ..basics.parallel import in_threads, spans
from ..solvers.coding import PIECE, Dictionary
from ..solvers.lasso import as_penalty, lars
from .learn import fit, initial, patch_size_of
from .phi import Epitomes, Phi
from .schedule import Schedule
from .sliding import centered, sample


class EpitomeFeatures(ClassNamePrefixFeaturesOutMixin, TransformerMixin, BaseEstimator):
    """Describe small grey pictures by how much their patches use each atom of a learned epitome.

    This is a scikit-learn transformer. Each row of X is one flattened picture, on any scale.

    Parameters
    ----------
    phi : Phi, optional
        The structure to learn. The default, ``Epitomes(8, 10, 5)``, gives 288 features.
    image_shape : (int, int), optional
        The height and width of a picture. By default it is square, or one pixel high if no square has that
        many pixels. A picture smaller than a patch is extended by reflection.
    stride : int
        Pixels between the patches that are coded. The time falls with its square.
    penalty : float, optional
        The weight of the lasso's penalty. By default it follows the contrast of the patches.
    rounds : int
        Rounds of dictionary learning.
    n_patches : int
        How many patches to learn from.
    random_state : int, RandomState or None
        Seeds the choice of patches and the first epitome.

    Attributes
    ----------
    epitome_ : SparseEpitome
        What `fit` has learned.

    Notes
    -----
    With a_i the lasso codes of a picture's n patches less their means, and d_j the atoms, feature j is
    ``|d_j| sum_i |a_ij| / n``. It says what the picture holds, and not where. It changes when the picture
    is turned, and grows with its contrast.

    References
    ----------
    .. [1] L. Benoît, J. Mairal, F. Bach and J. Ponce, "Sparse Image Representation with Epitomes",
           CVPR 2011. https://arxiv.org/abs/1110.2855

    Examples
    --------
    >>> from epikit import EpitomeFeatures, samples
    >>> wall = samples.image("brick")[:32, :128] / 255
    >>> rows = [wall[:, left : left + 32].ravel() for left in (0, 32, 64, 96)]
    >>> coder = EpitomeFeatures(rounds=2).fit(rows)
    >>> coder.transform(rows).shape
    (4, 288)
    >>> coder.transform_windows(wall, step=16).shape
    (1, 7, 288)
    """

    def __init__(
        self,
        phi: Phi | None = None,
        *,
        image_shape: tuple[int, int] | None = None,
        stride: int = 2,
        penalty: float | None = None,
        rounds: int = 10,
        n_patches: int = 5000,
        random_state: Any = 0,
    ) -> None:
        self.phi = phi
        self.image_shape = image_shape
        self.stride = stride
        self.penalty = penalty
        self.rounds = rounds
        self.n_patches = n_patches
        self.random_state = random_state

    def fit(self, X: ArrayLike, y: Any = None) -> Self:
        """Learn the epitome. Labels are not used."""
        rows = validate_data(self, X, dtype=np.float32)
        phi = Epitomes(8, 10, 5) if self.phi is None else self.phi
        for name in "stride", "rounds", "n_patches":
            as_count(getattr(self, name), name)
        size, penalty = patch_size_of(phi), None if self.penalty is None else as_penalty(self.penalty)
        rng = np.random.default_rng(check_random_state(self.random_state).randint(2**31))
        pictures = self._pictures(rows, size)
        patches = centered(sample(pictures, size, self.n_patches, rng))
        self.epitome_ = fit(
            patches, phi, initial("lowpass", phi, [], rng), Schedule(penalty=penalty, rounds=self.rounds), rng
        )
        self._n_features_out = len(self.epitome_.atoms)
        return self

    def transform(self, X: ArrayLike) -> Array:
        """A row of float32 features for each picture."""
        check_is_fitted(self)
        size, dictionary = self.epitome_.patch_size, Dictionary(self.epitome_.atoms, np.float64)
        pictures = self._pictures(validate_data(self, X, dtype=np.float32, reset=False), size)
        patches = sliding_window_view(pictures, (size, size), axis=(1, 2))[:, :: self.stride, :: self.stride]
        each = patches.shape[1] * patches.shape[2]

        def describe(piece: slice) -> Array:
            return (
                _means(piece.stop - piece.start, each, each) @ self._usage(patches[piece], dictionary)
            ).toarray()

        return np.vstack(in_threads(describe, spans(len(pictures), max(1, PIECE // each)), "features"))

    def transform_windows(self, picture: ArrayLike, *, step: int | None = None) -> Array:
        """The features of every window of a larger picture, coding each patch only once.

        Parameters
        ----------
        picture : (H, W) array
            On the scale of the rows that `fit` was given. A window has the shape of one of those.
        step : int, optional
            Pixels between windows: a multiple of `stride`, which is the default.

        Returns
        -------
        features : (rows, columns, n_features) array of float32
            What `transform` gives for the window whose top left pixel is ``step * (row, column)``.
        """
        check_is_fitted(self)
        plane, size = as_rows(picture, "picture"), self.epitome_.patch_size
        window, dictionary = self._shape(self.n_features_in_), Dictionary(self.epitome_.atoms, np.float64)
        hop, rest = divmod(self.stride if step is None else as_count(step, "step"), self.stride)
        if rest:
            raise ValueError(f"step must be a multiple of the stride, {self.stride}, not {step}")
        if min(window) < size or np.less(plane.shape, window).any():
            raise ValueError(f"windows of {window} must hold a patch, and fit in the picture's {plane.shape}")
        counts = [(side - w) // (hop * self.stride) + 1 for side, w in zip(plane.shape, window)]
        down, across = (_means(n, (w - size) // self.stride + 1, hop) for n, w in zip(counts, window))
        patches = sliding_window_view(plane, (size, size))[:: self.stride, :: self.stride]
        patches = patches[: down.shape[1], : across.shape[1]]

        def describe(rows: slice) -> Array:
            usage = self._usage(patches[rows], dictionary)
            return (sparse.block_diag([across] * len(patches[rows]), "csr") @ usage).toarray()

        strips = np.vstack(in_threads(describe, spans(len(patches), max(1, PIECE // across.shape[1]))))
        return (down @ strips.reshape(len(patches), -1)).reshape(*counts, -1)

    def _usage(self, patches: Array, dictionary: Dictionary) -> sparse.csr_array:
        """|d_j| |a_j| for each patch, in rows."""
        atoms = self.epitome_.atoms
        rows = centered(patches.reshape(-1, atoms.shape[1]))
        counts, indices, weights = lars(rows, dictionary, self.epitome_.penalty)
        values = np.float32(abs(weights) * np.linalg.norm(atoms, axis=1)[indices])
        return sparse.csr_array((values, indices, np.r_[0, counts.cumsum()]), (len(rows), len(atoms)))

    def _shape(self, pixels: int) -> tuple[int, int]:
        side = math.isqrt(pixels)
        shape = self.image_shape or ((side, side) if side**2 == pixels else (1, pixels))
        if np.shape(shape) != (2,) or math.prod(as_count(n, "image_shape") for n in shape) != pixels:
            raise ValueError(f"image_shape is {shape}, but the rows of X have {pixels} pixels")
        return shape

    def _pictures(self, rows: Array, size: int) -> Array:
        shape = self._shape(rows.shape[1])
        return np.pad(
            rows.reshape(-1, *shape), [(0, 0), *((0, max(0, size - n)) for n in shape)], "symmetric"
        )

    def __sklearn_tags__(self) -> Tags:
        tags = super().__sklearn_tags__()
        tags.transformer_tags.preserves_dtype = ["float32"]
        return tags


def _means(count: int, length: int, hop: int) -> sparse.csr_array:
    """The matrix whose row k is the mean of `length` items from item k * hop on."""
    items = (hop * np.arange(count)[:, None] + np.arange(length)).ravel()
    weights = np.full(len(items), 1 / length, np.float32)
    return sparse.csr_array((weights, items, length * np.arange(count + 1)))
