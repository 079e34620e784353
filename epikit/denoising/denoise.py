"""Denoising a picture: measure its noise, make that white, remove it, and undo the whitening."""

from functools import partial

import numpy as np
from numpy.typing import ArrayLike

from ..basics.image import Array, as_count, check_size
from ..sparse.epitome import SparseEpitome
from .estimate import as_picture, planar
from .noise import Noise
from .scales import at_two_scales
from .white import Options, code_sparsely, remove_white_noise
from .whitening import Whitener


def denoise(
    image: ArrayLike,
    sigma: float | Noise | None = None,
    *,
    method: str = "default",
    effort: str = "normal",
    channel_axis: int | None = None,
    patch_size: int | None = None,
    group_size: int | None = None,
    stride: int | None = None,
    ridge: float | None = None,
    rounds: int | None = None,
    n_epitomes: int | None = None,
    epitome: SparseEpitome | None = None,
    random_state: int | None = 0,
) -> Array:
    """Remove the noise of a camera, a microscope or a simulation from a picture.

    Parameters
    ----------
    image : array_like
        HxW, or HxWxC. A second or fourth channel that has no noise is alpha, and is kept as it is.
    sigma : float or Noise, optional
        The standard deviation of white noise in each channel, such as ``25 / 255``, or what `estimate_noise`
        returned. By default the noise is measured, and a picture that has none comes back unchanged.
    method : {"default", "paper"}
        "default" filters groups of similar patches by ridge regression; "grouped" is another name for it.
        "paper" is section 5 of [1]_: learn epitomes on the noisy picture, code every patch down to the
        noise, and average.
    effort : {"normal", "fast", "best"}
        A preset of the five options below, which trades time for quality.
    channel_axis : int, optional
        The axis that holds any number of measured channels, each with its own noise.
    patch_size, group_size, stride, ridge, rounds : optional
        The side of a patch, the patches in a group, the distance between groups, the strength of the filter
        and the number of passes. Each overrides the preset; docs/denoising.md has their values.
    n_epitomes : int, optional
        How many epitomes to learn. With "paper", 1 gives the poster's E column and the default its IE column.
        The default method learns none unless asked, and then takes its first estimate from them.
    epitome : SparseEpitome, optional
        One that was learned before, to use instead of learning.
    random_state : int or None
        The seed for learning.

    Returns
    -------
    ndarray
        float32, in the shape of `image`.

    References
    ----------
    .. [1] L. Benoît, J. Mairal, F. Bach and J. Ponce, "Sparse Image Representation with Epitomes", CVPR 2011.
           https://arxiv.org/abs/1110.2855

    Examples
    --------
    >>> from epikit import denoise, psnr, samples
    >>> from epikit.experiments.camera import photograph
    >>> scene = samples.image("coffee")[:200, 200:400]
    >>> photo = photograph(scene, photons=60)
    >>> psnr(scene, denoise(photo)) > psnr(scene, photo) + 4
    True
    """
    frames = planar(as_picture(image, channel_axis)[None])
    if method not in ("default", "paper", "grouped"):
        raise ValueError(f'method must be one of "default" and "paper", not {method!r}')
    if n_epitomes is not None:
        as_count(n_epitomes, "n_epitomes")
    if epitome is not None:
        if not isinstance(epitome, SparseEpitome):
            raise ValueError(f"epitome must come from learn_epitome, not be of type {type(epitome).__name__}")
        if n_epitomes is not None:
            raise ValueError("a given epitome is not learned again; give epitome or n_epitomes")
        check_size(frames.shape[1], frames.shape[2], min_size=epitome.patch_size)
    options = Options(
        effort, patch_size=patch_size, group_size=group_size, stride=stride, ridge=ridge, rounds=rounds
    )
    whitener = Whitener.of(frames, sigma, measured=channel_axis is not None)
    engine = code_sparsely if method == "paper" else partial(remove_white_noise, options=options)
    remove = partial(engine, epitome=epitome, n_epitomes=n_epitomes, random_state=random_state)
    if whitener.noise.kind == "correlated" and min(frames.shape[1:3]) >= max(
        64, 2 * (epitome.patch_size if epitome else 0)
    ):
        remove = partial(at_two_scales, remove)
    stacks = [remove(planes) for planes in whitener.whiten(frames)]
    result = whitener.restore(stacks, frames)[0]
    return result if channel_axis is None else np.moveaxis(result, -1, channel_axis)
