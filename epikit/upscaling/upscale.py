"""Super-resolution of a picture or a clip. Notebooks 03 and 09 teach this module."""

import functools
import itertools
import operator
from collections.abc import Callable, Iterable, Iterator, Mapping
from dataclasses import replace

import numpy as np
from numpy.typing import ArrayLike

from ..basics.color import from_planes, to_planes
from ..basics.frames import as_frames
from ..basics.image import Array, as_image, check_size
from ..basics.parallel import progress, spread
from ..basics.resample import grid_above
from ..factored.epitome import Epitome
from ..factored.paper.model import Pairs
from .options import Effort, Options
from .references import KeyFrames, Reference, grid_for, is_stretched, picture_of, stretched
from .stream import Trust, upscale_stream


def upscale(
    low: ArrayLike,
    epitome: Reference | None = None,
    *,
    scale: float | None = None,
    effort: Effort = "normal",
    patch_size: int | None = None,
    max_neighbors: int | None = None,
    ridge: float | None = None,
    stride: int | None = None,
    rounds: int | None = None,
    guard: bool = True,
    report: Callable[[Trust], object] | None = None,
) -> Array:
    """Enlarge a picture, with detail from a sharp picture of the same scene, or from the picture itself.

    Parameters
    ----------
    low : array_like
        The low-resolution picture, HxW or HxWxC.
    epitome : Epitome or array_like, optional
        The reference: what `factorize` returns, or any sharp picture. It may differ in size, position,
        exposure, zoom and rotation. With none, the picture is its own epitome.
    scale : float, optional
        How much longer each side becomes: 2, 3, 4, or a ratio such as 1.5; at most 8. By default it is the
        epitome's scale, or the ratio of the two pictures' sizes, or 2 with no reference.
    effort : {"fast", "normal", "best"}
        A preset of the five options below. An option that is given overrides it.
    patch_size : int, optional
        The side of a patch in neighbor embedding, in pixels of the result. Normally 8.
    max_neighbors : int, optional
        How many atoms are blended for each patch, up to 64. Normally 16. With 0, only motion is used.
    ridge : float, optional
        The penalty on the weights of distant atoms. Normally 0.1; more gives a smoother result.
    stride : int, optional
        The distance between patches. Normally 4; the embedding's time goes as its inverse square.
    rounds : int, optional
        How many times the search, and the passes through a clip, are made. Normally 1.
    guard : bool
        Hold back where a picture looks aliased or noisy, and use no patches of another scene. Turn it off
        only for pictures that you know came from `downscale`.
    report : callable, optional
        Called with a `Trust`, which says where the reference helped.

    Returns
    -------
    ndarray
        float32, `scale` times as large. If `low` has the size of the reference's reduction, the result has
        the reference's size, even an odd one.

    See Also
    --------
    upscale_video : The same for a clip, with several key frames.

    Notes
    -----
    The reference is moved onto the picture by optical flow, and its patches are blended by locally linear
    embedding [1]_. At each place these guesses are weighted by how well they explain `low` once reduced.
    Where none does, detail comes from the picture's self-similarity [2]_. docs/upscaling.md has the method.

    An epitome made with ``method="paper"`` follows section 2.3 of [1]_. It has its own settings, and is
    trusted everywhere.

    References
    ----------
    .. [1] M. Türkan, M. Alain, D. Thoreau, P. Guillotel and C. Guillemot, "Epitomic image factorization via
           neighbor-embedding", ICIP 2015.
    .. [2] G. Freedman and R. Fattal, "Image and video upscaling from local self-examples", ACM Transactions
           on Graphics 30(2), 2011.

    Examples
    --------
    >>> import epikit
    >>> scene = epikit.samples.image("camera")
    >>> photo, truth = scene[100:228, 180:308], scene[111:207, 195:291]
    >>> low, trusts = epikit.downscale(truth, 2), []
    >>> large = epikit.upscale(low, photo, scale=2, report=trusts.append)
    >>> epikit.psnr(truth, large) > epikit.psnr(truth, epikit.bicubic(low, 2)) + 10
    True
    >>> trusts[0].share > 0.9, trusts[0].map.shape
    (True, (96, 96))
    """
    if isinstance(epitome, Mapping):
        raise ValueError("upscale takes one reference; key frames by their index are for upscale_video")
    given = {"patch_size": patch_size, "max_neighbors": max_neighbors, "ridge": ridge, "stride": stride}
    options = Options.of(effort, **given, rounds=rounds, guard=guard)
    (large,) = upscale_frames([as_image(low, "low")], epitome, scale, options, report)
    return large


def upscale_video(
    frames: Iterable[ArrayLike],
    epitome: Reference | Mapping[int, Reference] | None = None,
    *,
    scale: float | None = None,
    effort: Effort = "normal",
    patch_size: int | None = None,
    max_neighbors: int | None = None,
    ridge: float | None = None,
    stride: int | None = None,
    rounds: int | None = None,
    guard: bool = True,
    report: Callable[[Trust], object] | None = None,
) -> Iterator[Array]:
    """Enlarge a clip, with detail from sharp key frames and from what its other frames reveal.

    Parameters
    ----------
    frames : iterable of array_like
        The low-resolution frames, all of one shape.
    epitome : dict, Epitome or array_like, optional
        Key frames, as ``{index of a frame: that frame, sharp, or its Epitome}``. Or one reference for the
        whole clip, or none, as in `upscale`. Give the index if you know it: a key frame beside its own low
        frame shows how the clip was reduced, recoloured and compressed.
    scale, effort, patch_size, max_neighbors, ridge, stride, rounds, guard
        As in `upscale`.
    report : callable, optional
        Called with each frame's `Trust`, just before that frame is yielded.

    Yields
    ------
    ndarray
        Each frame, float32. A key frame comes back as it was given, and the others take on its colours.

    Notes
    -----
    Each frame uses the key frames before and after it. Nothing is carried across a cut: the last key frame is
    sought anew, and used only where it fits. At most 32 frames are read ahead for each worker. The parts of
    the clip between key frames and cuts go through joblib, and so can run on Dask.

    Examples
    --------
    >>> import epikit
    >>> scene = epikit.samples.image("camera")
    >>> sharp = [scene[100 + t : 196 + t, 180 + 2 * t : 276 + 2 * t] for t in range(5)]
    >>> lows = [epikit.downscale(frame, 4) for frame in sharp]
    >>> large = list(epikit.upscale_video(lows, {0: sharp[0], 4: sharp[4]}))
    >>> epikit.psnr(sharp[2], large[2]) > epikit.psnr(sharp[2], epikit.bicubic(lows[2], 4)) + 10
    True
    """
    given = {"patch_size": patch_size, "max_neighbors": max_neighbors, "ridge": ridge, "stride": stride}
    options = Options.of(effort, **given, rounds=rounds, guard=guard)
    stream = upscale_frames(as_frames(frames), epitome, scale, options, report)
    return progress(stream, "upscale_video", operator.length_hint(frames))


def upscale_frames(
    frames: Iterable[Array],
    given: Reference | Mapping[int, Reference] | None,
    scale: float | None,
    options: Options,
    report: Callable[[Trust], object] | None = None,
) -> Iterator[Array]:
    """What both functions do, once the frames and the options are checked."""
    rest = iter(frames)
    lows = itertools.chain([first := next(rest)], rest)
    if isinstance(given, Epitome) and not given.paper and np.array_equal(first, given.low):
        given = {0: given}
    if isinstance(given, Mapping):
        results = _from_key_frames(lows, KeyFrames(given, first), scale, options)
    else:
        grid, picture = grid_for(first, given, scale), None if given is None else picture_of(given, first)
        if isinstance(given, Epitome) and given.paper:
            check_size(grid.shape[0], grid.shape[1], "the up-scaled frame", given.paper.patch_size)
            _ = given.pairs  # once here, and not on every worker
            larges = spread(functools.partial(_as_in_the_paper, epitome=given), lows)
            results = ((large, Trust.everywhere(grid)) for large in larges)
        else:
            results = upscale_stream(lows, {}, picture, grid, options)
    for large, trust in results:
        if report:
            report(trust)
        yield large


def _from_key_frames(
    lows: Iterable[Array], keys: KeyFrames, scale: float | None, options: Options
) -> Iterator[tuple[Array, Trust]]:
    earliest = keys.given[min(keys)] if keys else None
    grid = grid_for(keys.low, earliest, scale)
    if keys and not isinstance(earliest, Epitome):
        key = keys.as_given(min(keys))
        if is_stretched(key, grid, keys.low if 0 in keys else None):
            grid = grid_above(grid.low_shape, grid.scale)
            keys.stretch = key.shape[:2], grid.shape
    for index, (large, trust) in enumerate(upscale_stream(lows, keys, None, grid, options)):
        if keys.stretch:
            shape = keys.stretch[0]
            as_given = index in keys and (key := keys.as_given(index)).shape[:2] == shape
            large, trust = key.copy() if as_given else stretched(large, shape), replace(trust, _shape=shape)
        yield large, trust


def _as_in_the_paper(low: Array, epitome: Epitome) -> Array:
    assert epitome.paper
    if np.array_equal(low, epitome.low):
        return epitome.reconstruct()
    pairs = Pairs(to_planes(low), grid_for(low, epitome, None), epitome.paper)
    return from_planes(pairs.upscale(*epitome.pairs), low)
