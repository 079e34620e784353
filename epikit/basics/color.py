"""Channels. The algorithms see a picture as planes, CxHxW, and users as HxW or HxWxC."""

import numpy as np
from numpy.typing import ArrayLike

from .image import Array, as_image

LUMA = np.array([0.299, 0.587, 0.114], np.float32)  # BT.601


def has_alpha(image: Array) -> bool:
    return image.ndim == 3 and image.shape[2] in (2, 4)


def split_alpha(image: Array) -> tuple[Array, Array]:
    """The colour channels, HxWx1 or HxWx3, and the alpha channel, HxWx1 or HxWx0."""
    channels = np.atleast_3d(image)
    colors = channels.shape[2] - has_alpha(image)
    return channels[..., :colors], channels[..., colors:]


def to_planes(image: Array) -> Array:
    """A new CxHxW array, with colour multiplied by alpha so that hidden pixels cannot bleed."""
    planes = np.moveaxis(np.atleast_3d(image), 2, 0).copy()
    if has_alpha(image):
        planes[:-1] *= planes[-1]
    return planes


def grey_plane(planes: Array) -> Array:
    """One plane, 1xHxW, to compare planes by: their luma, or their mean if there is alpha."""
    if len(planes) == 3:
        return np.einsum("c,cyx->yx", LUMA, planes)[None]
    return planes if len(planes) == 1 else planes.mean(axis=0, keepdims=True)


def pixel_range(image: Array) -> tuple[float, float]:
    """0 to 1, widened to take in a noisy picture's own values."""
    return min(0.0, float(image.min())), max(1.0, float(image.max()))


def from_planes(planes: Array, like: Array) -> Array:
    """Undo `to_planes(like)` at any size. Overshoot past both 0..1 and the range of `like` is cut."""
    if has_alpha(like):
        alpha = planes[-1:]
        planes = np.concatenate([planes[:-1] / np.where(alpha > 1e-6, alpha, np.inf), alpha])
    image = np.stack(list(planes), axis=2).reshape(planes.shape[1:] + like.shape[2:])
    return image.clip(*pixel_range(like), out=image)


def luma(image: ArrayLike) -> Array:
    """The picture in grey, HxW float32, without its alpha."""
    colors, _ = split_alpha(as_image(image))
    return colors @ LUMA if colors.shape[2] == 3 else colors[..., 0].copy()
