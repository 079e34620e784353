"""Removing white noise with an epitome learned on the noisy picture itself."""

from dataclasses import dataclass

import numpy as np
from numpy.typing import ArrayLike

from ..basics.color import split_alpha
from ..basics.image import Array, as_count, as_image, as_level, check_size
from ..sparse.epitome import SparseEpitome
from ..sparse.estimate import learn_for_noise, sparse_estimate
from .noise import channels_of, measure, unclip
from .white import MIN_SIZE, Options, remove_white_noise

METHODS = ("default", "paper")
# Brightness and two colour differences. The rows are orthonormal, so white noise keeps its sigma.
OPPONENT = (np.array([[1, 1, 1], [1, 0, -1], [1, -2, 1]]) / np.sqrt([[3], [2], [6]])).astype(np.float32)


def denoise(
    image: ArrayLike,
    sigma: float | None = None,
    *,
    method: str = "default",
    effort: str = "normal",
    patch_size: int | None = None,
    group_size: int | None = None,
    stride: int | None = None,
    ridge: float | None = None,
    rounds: int | None = None,
    n_epitomes: int | None = None,
    epitome: SparseEpitome | None = None,
    random_state: int | None = 0,
) -> Array:
    """The picture without its white Gaussian noise, as float32 of the same shape. Alpha is kept as it is.

    sigma: the noise's standard deviation in each channel, such as 25 / 255. By default it is estimated.
    method: "paper" is section 5 of Benoît et al.: learn epitomes on the noisy picture, code every patch
        down to the noise, and average. "default" goes on from there with ridge regression among similar
        patches, and allows for noise that was clipped at black and white.
    n_epitomes: 1 gives the poster's E column; the default, several, its IE column.
    epitome: one learned before, to use instead of learning.
    """
    pixels = as_image(image, min_size=MIN_SIZE)
    sigma = None if sigma is None else as_level(sigma, "sigma")
    if method not in (*METHODS, "grouped"):
        raise ValueError(f"method must be one of {METHODS}, not {method!r}")
    if n_epitomes is not None:
        as_count(n_epitomes, "n_epitomes")
    if epitome is not None:
        if not isinstance(epitome, SparseEpitome):
            raise ValueError(f"epitome must come from learn_epitome, not be of type {type(epitome).__name__}")
        if n_epitomes is not None:
            raise ValueError("a given epitome is not learned again; give epitome or n_epitomes")
        check_size(pixels.shape[0], pixels.shape[1], min_size=epitome.patch_size)
    options = Options.of(
        effort, patch_size=patch_size, group_size=group_size, stride=stride, ridge=ridge, rounds=rounds
    )
    return Noisy.of(pixels[None], sigma, method).clean(options, epitome, n_epitomes, random_state)[0]


@dataclass(frozen=True, eq=False)
class Noisy:
    """Checked frames of one scene, with their noise level. A picture is a single frame."""

    frames: Array
    sigma: float
    method: str

    @classmethod
    def of(cls, frames: Array, sigma: float | None, method: str = "default") -> "Noisy":
        """Measure `sigma` if it is not given. Noise that float32 cannot hold counts as none."""
        channels = channels_of(frames)
        sigma = measure(channels) if sigma is None else sigma
        least, most = channels.min(), channels.max()
        faintest = max(1e-7 * max(most, -least), np.finfo(np.float32).tiny)
        return cls(frames, sigma if least < most and sigma > faintest else 0.0, method)

    def clean(
        self,
        options: Options,
        epitome: SparseEpitome | None = None,
        n_epitomes: int | None = None,
        random_state: int | None = 0,
    ) -> Array:
        """The frames without their noise."""
        if not self.sigma:
            return self.frames.copy()
        planes = self._planes()
        if self.method == "paper":
            # Aiming below this only makes the codes dense, and learning take minutes.
            aim = max(self.sigma, 0.02 * float(planes[0].std()))
            epitome = epitome or learn_for_noise(
                planes[0], aim, n_epitomes=n_epitomes, random_state=random_state
            )
            estimate = sparse_estimate(planes[:, 0], self.sigma, epitome.atoms)[:, None]
        else:
            planes /= self.sigma
            estimate = remove_white_noise(
                planes, options, epitome=epitome, n_epitomes=n_epitomes, random_state=random_state
            )
            estimate *= self.sigma
        result = self.frames.copy()
        for frame, channels in zip(result, _turn(estimate, OPPONENT.T).swapaxes(0, 1)):
            colors, _ = split_alpha(frame)
            colors[:] = np.moveaxis(channels, 0, 2).clip(colors.min(), colors.max())
        return result

    def _planes(self) -> Array:
        channels = channels_of(self.frames)
        return _turn(channels if self.method == "paper" else unclip(channels, self.sigma), OPPONENT)


def _turn(planes: Array, rotation: Array) -> Array:
    return np.einsum("ij,j...->i...", rotation, planes, order="C") if len(planes) == 3 else planes
