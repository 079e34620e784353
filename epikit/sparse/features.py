"""Epitome codes as features, for scikit-learn."""

import math
from functools import partial
from typing import Any, Self

import numpy as np
from numpy.lib.stride_tricks import sliding_window_view
from numpy.typing import ArrayLike
from sklearn.base import BaseEstimator, ClassNamePrefixFeaturesOutMixin, TransformerMixin
from sklearn.utils import Tags, check_random_state
from sklearn.utils.validation import check_is_fitted, validate_data

from ..basics.image import Array, as_count
from ..basics.parallel import in_threads, spans
from ..solvers.coding import PIECE, Dictionary
from ..solvers.lasso import as_penalty, lars
from .learn import fit, initial, patch_size_of
from .phi import Epitomes, Phi
from .schedule import Schedule
from .sliding import centered, sample


class EpitomeFeatures(ClassNamePrefixFeaturesOutMixin, TransformerMixin, BaseEstimator):
    """Describe small grey pictures by how much their patches use each atom of a learned epitome.

    Each row of X is one flattened picture, on any scale. Feature j is the mean of |d_j| |a_j| over the lasso
    codes of its patches, so it says what the picture holds and not where. `fit` leaves the `SparseEpitome`
    in `epitome_`.

    phi: the structure to learn, by default `Epitomes(8, 10, 5)`: 288 features.
    image_shape: (height, width) of a picture. By default it is square, or one pixel high if no square has
        that many pixels. A picture smaller than a patch is extended by reflection.
    stride: pixels between the patches that are coded.
    penalty, rounds, n_patches: as in `learn_epitome`.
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
        atoms, size = self.epitome_.atoms, self.epitome_.patch_size
        pictures = self._pictures(validate_data(self, X, dtype=np.float32, reset=False), size)
        windows = sliding_window_view(pictures, (size, size), axis=(1, 2))[:, :: self.stride, :: self.stride]
        each = windows.shape[1] * windows.shape[2]
        code = partial(lars, dictionary=Dictionary(atoms, np.float64), penalty=self.epitome_.penalty)
        features = np.empty((len(pictures), len(atoms)), np.float32)

        def describe(piece: slice) -> None:
            counts, indices, weights = code(centered(windows[piece].reshape(-1, size * size)))
            owners = np.repeat(np.arange(len(counts)) // each, counts)
            sums = np.bincount(owners * len(atoms) + indices, abs(weights), features[piece].size)
            features[piece] = sums.reshape(-1, len(atoms))

        in_threads(describe, spans(len(pictures), max(1, PIECE // each)), "features")
        features *= np.linalg.norm(atoms, axis=1) / each
        return features

    def _pictures(self, rows: Array, size: int) -> Array:
        pixels = rows.shape[1]
        side = math.isqrt(pixels)
        shape = self.image_shape or ((side, side) if side**2 == pixels else (1, pixels))
        if np.shape(shape) != (2,) or math.prod(as_count(n, "image_shape") for n in shape) != pixels:
            raise ValueError(f"image_shape is {shape}, but the rows of X have {pixels} pixels")
        return np.pad(
            rows.reshape(-1, *shape), [(0, 0), *((0, max(0, size - n)) for n in shape)], "symmetric"
        )

    def __sklearn_tags__(self) -> Tags:
        tags = super().__sklearn_tags__()
        tags.transformer_tags.preserves_dtype = ["float32"]
        return tags
