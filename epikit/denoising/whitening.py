"""Turning any measured noise into white noise of level 1, and back. Notebook 11 teaches this module.

There are three steps, each of which can be undone: `stabilize` makes the level the same at every brightness,
`mix` turns channels into brightness and differences, and `equalize` makes it the same at every frequency.
"""

from dataclasses import dataclass

import numpy as np
from scipy import fft, ndimage
from scipy.sparse.csgraph import connected_components

from .._kernels import tone
from ..basics.image import Array
from ..basics.parallel import in_threads, spans
from .clipping import unclip
from .estimate import channels_of, noise_of, originals_of
from .noise import Noise
from .scales import transform
from .survey import LOW, MIDDLE, band, mixing

STRENGTH = 1.2  # real noise has heavier tails than a Gaussian, so it is taken to be this much stronger
COLOR_STRENGTH = 1.6  # likewise in colour differences, where there is little detail to lose
FLOOR = 0.35  # no frequency is raised further than this share of the strongest, or edges would ring
COLOR_FLOOR = 0.6  # likewise in colour differences
BEND = 0.3  # the power of a camera's curve that is evened out; more would bend the colours apart
SMOOTH = 0.5  # an area whose whole range is below this many levels of noise has none
RISE = 1.7  # noise grows no more than this from middle to low frequencies; the rest is the picture
ALIKE = 0.6  # the correlation of two channels' detail above which they are denoised together
GROUND = 0.3  # the least share of a cell of text that is its spotless ground
INK = 6  # the least contrast of text, in levels of noise
PIECE = 2**18  # pixels in a thread's piece of work
CELL = 8  # the side of the squares in which quiet areas are found


def stabilizer(brightness: Array, levels: Array) -> tuple[Array, Array]:
    """A table of b and  f(b) = integral of 1 / level(b),  after which noise has the level 1 everywhere.

    For shot noise this is Anscombe's square root. The table runs on past the knots, until f is straight.
    """
    margin = 8 * levels.max()
    values = np.linspace(brightness[0] - margin, brightness[-1] + margin, 1024)
    middles = (values[1:] + values[:-1]) / 2
    stable = np.cumsum(np.diff(values) / np.interp(middles, brightness, levels))
    return values, np.append(0, stable)


def stabilize(channel: Array, brightness: Array, levels: Array) -> Array:
    """f(channel), for frames x height x width."""
    if not np.ptp(levels):
        return unclip(channel, levels[0]) / np.float32(levels[0])
    return _look_up(channel, *stabilizer(brightness, levels))


def unstabilize(plane: Array, brightness: Array, levels: Array) -> Array:
    """The mean of  f^-1(plane + noise).  The plain inverse would lose a quarter of a photon."""
    if not np.ptp(levels):
        return plane * np.float32(levels[0])
    values, stable = stabilizer(brightness, levels)
    offsets, weights = np.polynomial.hermite_e.hermegauss(7)
    places = np.linspace(0, stable[-1], 4096)
    moved = _look_up(places[:, None] + offsets, places, np.interp(places, stable, values))
    return _look_up(plane, places, moved @ weights / weights.sum())


def _look_up(pixels: Array, knots: Array, table: Array) -> Array:
    """np.interp for evenly spaced knots, which need no search. It runs straight on past the ends."""
    flat, out = pixels.ravel(), np.empty(pixels.size, np.result_type(pixels, np.float32))
    in_threads(
        lambda part: tone.look_up(flat[part], knots[0], knots[-1], table, out[part]), spans(len(flat), PIECE)
    )
    return out.reshape(pixels.shape)


def mix(planes: Array, rotation: Array) -> None:
    """planes = rotation @ planes"""

    def work(rows: slice) -> None:
        for frame in planes.swapaxes(0, 1)[:, :, rows]:
            frame[:] = np.tensordot(rotation, frame, 1)

    if len(planes) > 1:
        in_threads(work, spans(planes.shape[2], 1 + PIECE // 4 // planes.shape[3]))


def equalize(planes: Array, spectra: list[Array], power: int) -> None:
    """Multiply each frequency of each plane by its spectrum to this power, in place."""
    for plane, spectrum in zip(planes, spectra):
        if not np.ptp(spectrum):
            plane *= np.float32(spectrum[0, 0] ** power)
            continue
        down, across = (_interpolation(side, len(spectrum)) for side in plane.shape[1:])
        gains = (down @ spectrum.astype(np.float32) @ across.T) ** power
        transform(np.multiply(transform(plane, fft.dct), gains, out=plane), fft.idct)


def _interpolation(side: int, size: int) -> Array:
    """The matrix that takes a block's frequencies to those of a whole side."""
    places = np.arange(side) * size / side
    return np.array([np.interp(places, range(size), row) for row in np.eye(size)], np.float32).T


@dataclass(frozen=True, eq=False)
class Whitener:
    """The steps for one picture or shot. Each of `families` lists channels that are denoised together."""

    noise: Noise
    families: list[list[int]]
    originals: list[int]  # for each channel, the first that equals it

    @classmethod
    def of(cls, frames: Array, sigma: float | Noise | None, *, measured: bool = False) -> "Whitener":
        """For checked frames, with `sigma` as users give it. With `measured`, a `channel_axis` was given."""
        noise, channels = noise_of(frames, sigma, measured=measured), channels_of(frames)
        originals, noisy = originals_of(channels), []
        for index, channel in enumerate(channels):
            least, most = channel.min(), channel.max()
            faintest = max(1e-7 * max(most, -least), np.finfo(np.float32).tiny)  # that float32 can hold
            if least < most and noise.sigmas[index] > faintest and originals[index] == index:
                noisy.append(index)
        if noisy[:3] == [0, 1, 2] and (noise.opponent or (noisy == [0, 1, 2] and not measured)):
            return cls(noise, [[0, 1, 2], *([index] for index in noisy[3:])], originals)
        return cls(noise, _families(channels, noisy, noise), originals)

    def whiten(self, frames: Array) -> list[Array]:
        """For each family, float32 planes x frames x height x width with white noise of level 1."""
        channels, stacks = channels_of(frames), []
        for family in self.families:
            planes = np.stack(in_threads(lambda c: stabilize(channels[c], *self._curve(c)), family))
            if not self._shared(family):
                equalize(planes, self._spectra(family), -1)
            mix(planes, mixing(len(family)))
            if self._shared(family):
                equalize(planes, self._spectra(family), -1)
            stacks.append(planes)
        return stacks

    def restore(self, stacks: list[Array], frames: Array) -> Array:
        """The frames that the stacks stand for, which it overwrites. What has no noise is kept as it is."""
        channels = list(channels_of(frames))
        for family, planes in zip(self.families, stacks):
            if self._shared(family):
                equalize(planes, self._spectra(family), 1)
            mix(planes, mixing(len(family)).T)
            if not self._shared(family):
                equalize(planes, self._spectra(family), 1)
            quiet = np.all(in_threads(lambda c: _quiet(channels[c], *self._curve(c)), family), axis=0)
            least, most = (f([f(channels[index]) for index in family]) for f in (np.min, np.max))
            for index, plane in zip(family, planes):
                unstabilize(plane, *self._curve(index)).clip(least, most, out=plane)
                np.copyto(plane, channels[index], where=quiet)
                channels[index] = plane
        return np.stack([channels[original] for original in self.originals], -1).reshape(frames.shape)

    def _shared(self, family: list[int]) -> bool:
        return self.noise.opponent and family == [0, 1, 2]

    def _curve(self, channel: int) -> tuple[Array, Array]:
        levels = self.noise.levels[channel]
        if self.noise.opponent and channel < 3:
            levels = self.noise.sigmas[channel] * (levels / self.noise.sigmas[channel]) ** BEND
        return self.noise.brightness[channel], levels

    def _spectra(self, family: list[int]) -> list[Array]:
        """The amplitudes to divide by: the measured ones, tempered."""
        noise, spectra = self.noise, []
        for index in family:
            spectrum = noise.spectra[index]
            if self._shared(family) and index:
                # JPEG flattens colour inside plain blocks, so the noise in brightness is a better guide.
                floor = max(_amplitude(spectrum, (1, 3)), _amplitude(noise.spectra[0], MIDDLE))
                spectrum = COLOR_STRENGTH * np.hypot(spectrum, COLOR_FLOOR * floor)
            elif np.ptp(spectrum):
                spectrum = np.minimum(spectrum, RISE * _amplitude(spectrum, MIDDLE))
                spectrum = STRENGTH * np.hypot(spectrum, FLOOR * _amplitude(spectrum, LOW))
            elif np.ptp(noise.levels[index]):
                spectrum = STRENGTH * spectrum
            spectra.append(spectrum)
        return spectra


def _amplitude(spectrum: Array, frequencies: tuple[float, float]) -> float:
    return float(np.sqrt(band(spectrum.ravel() ** 2, frequencies)))


def _families(channels: Array, noisy: list[int], noise: Noise) -> list[list[int]]:
    """Sets of channels that show the same structures, as colours do and unrelated stains do not."""
    if len(noisy) < 2:
        return [noisy] if noisy else []
    height, width = (side // 4 * 4 for side in channels.shape[2:])
    cells = np.array(
        [channels[i, 0, :height, :width].reshape(-1, 4, width // 4, 4).mean((1, 3)) for i in noisy]
    )
    detail = np.diff(cells.astype(float), axis=2).reshape(len(noisy), -1)
    products = detail @ detail.T / detail.shape[1]
    own = np.maximum(products.diagonal() - np.square(noise.sigmas)[noisy] / 8, products.diagonal() / 4)
    count, labels = connected_components(products > ALIKE * np.sqrt(np.outer(own, own)))
    return [np.array(noisy)[labels == label].tolist() for label in range(count)]


def _quiet(channel: Array, brightness: Array, levels: Array) -> Array:
    """Where frames are far smoother than their noise allows: bars and panels, with the text on them."""
    frames, height, width = channel.shape
    padded = np.pad(channel, [(0, 0), (0, -height % CELL), (0, -width % CELL)], "symmetric")
    rows = padded.reshape(frames, -1, CELL, padded.shape[2])
    least, most = (f(f(rows, 2).reshape(frames, rows.shape[1], -1, CELL), 3) for f in (np.min, np.max))
    flat = most - least <= SMOOTH * np.interp(least, brightness, levels)
    cells = ndimage.grey_closing(ndimage.grey_opening(flat, (1, 1, 3)), (1, 5, 5))
    # Dense text leaves no cell flat, but many of its pixels equal their neighbours, which noise forbids.
    same = (padded == np.roll(padded, 1, axis=1)) & (padded == np.roll(padded, 1, axis=2))
    ground = same.reshape(rows.shape).sum(2, np.uint8).reshape(*flat.shape, CELL).sum(3) / CELL**2
    plain, around = ground > GROUND, (1, 3, 3)
    text = plain & (most - least > INK * levels.max())
    page = ndimage.grey_erosion(ndimage.grey_closing(text | (plain & flat), around), around)
    cells |= page & ndimage.grey_dilation(text, around)
    # A small object on a black ground, such as a masked cell, is no text if it is grainy throughout.
    grainy = ndimage.grey_opening(~flat & (ground < GROUND / 3), (1, 2, 1))  # taller than small print
    cells &= flat | ~ndimage.grey_dilation(grainy, around)
    return cells.repeat(CELL, 1).repeat(CELL, 2)[:, :height, :width]
