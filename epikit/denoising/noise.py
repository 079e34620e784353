"""The description of a picture's noise, by channel, brightness and frequency. Notebook 11 teaches it."""

import io
from dataclasses import dataclass
from typing import TYPE_CHECKING

import numpy as np

from ..basics.image import Array
from .survey import radii

if TYPE_CHECKING:
    from matplotlib.figure import Figure


@dataclass(frozen=True, eq=False, repr=False)
class Noise:
    """What `estimate_noise` found. Pass it to `denoise` or `denoise_video` as `sigma`.

    At brightness b, channel c has noise of standard deviation ``interp(b, brightness[c], levels[c])``. Once
    that is divided out, the block DCT of plane p has the amplitude ``spectra[p][u, v]``.

    Attributes
    ----------
    brightness, levels : tuple of ndarray
        For each channel, the knots of its curve. A channel with no noise, such as alpha, has the level 0.
    spectra : tuple of ndarray
        For each plane, a square of amplitudes with the lowest frequency at [0, 0]. White noise has ones.
    opponent : bool
        Whether the first three planes are brightness and two colour differences, as for a camera, whose
        channels share their noise. Otherwise each plane is one channel.
    sigmas : tuple of float
        For each channel, the standard deviation over the whole picture.
    """

    brightness: tuple[Array, ...]
    levels: tuple[Array, ...]
    spectra: tuple[Array, ...]
    opponent: bool
    sigmas: tuple[float, ...]

    @classmethod
    def white(cls, sigmas: list[float]) -> "Noise":
        """White noise with one level in each channel."""
        knots, flat = (np.zeros(1),) * len(sigmas), (np.ones((1, 1)),) * len(sigmas)
        return cls(knots, tuple(np.array([sigma]) for sigma in sigmas), flat, False, tuple(sigmas))

    @property
    def sigma(self) -> float:
        """The standard deviation over all channels that have noise, or 0 if none has."""
        return float(np.sqrt(np.mean([sigma**2 for sigma in self.sigmas if sigma] or 0)))

    @property
    def kind(self) -> str:
        """One of "none", "white", "shot" (white, but varying with brightness) and "correlated"."""
        if not self.sigma:
            return "none"
        if any(np.ptp(spectrum) for spectrum in self.spectra):
            return "correlated"
        return "shot" if any(np.ptp(levels) for levels in self.levels) else "white"

    def __repr__(self) -> str:
        if self.kind == "none":
            return "Noise: none was found, so denoising leaves the picture as it is."
        what = {
            "white": "white, and equal at every brightness",
            "shot": "white, and varying with brightness as shot noise does",
            "correlated": "correlated between neighbouring pixels, as a camera's is",
        }[self.kind]
        clean = [str(channel) for channel, sigma in enumerate(self.sigmas) if not sigma]
        return f"Noise: {what}. Its standard deviation is {255 * self.sigma:.3g}/255." + (
            f" There is none in channel {', '.join(clean)}." if clean else ""
        )

    def plot(self) -> "Figure":
        """A figure of the level against brightness, and of the amplitude against frequency."""
        from matplotlib.figure import Figure

        figure = Figure((8.5, 3.2), layout="constrained")
        curve, spectrum = figure.subplots(1, 2)
        planes = ["brightness", "red - blue", "green - magenta"] if self.opponent else []
        for channel in np.flatnonzero(self.sigmas):
            name, knots, levels = f"channel {channel}", self.brightness[channel], self.levels[channel]
            if channel >= len(planes) or channel == 0:
                places = knots if np.ptp(levels) else np.array([0, max(knots.max(), 1)])
                label = "red, green and blue" if channel < len(planes) else name
                curve.plot(255 * places, 255 * np.interp(places, knots, levels), label=label)
            amplitudes, label = self.spectra[channel], planes[channel] if channel < len(planes) else name
            rings = np.rint(radii(len(amplitudes))).astype(int)
            shown = np.unique(rings[rings <= 16]) if amplitudes.size > 1 else np.array([0, 16])
            powers = [
                np.square(amplitudes.ravel()[(rings == r) | (amplitudes.size == 1)]).mean() for r in shown
            ]
            spectrum.plot(shown / 32, np.sqrt(powers), label=label)
        curve.set(xlabel="Brightness, out of 255", ylabel="Standard deviation, out of 255")
        spectrum.set(xlabel="Frequency, in cycles a pixel", ylabel="Amplitude (white noise has 1)")
        for axes in curve, spectrum:
            axes.set_ylim(0, 1.1 * axes.get_ylim()[1])
            if 1 < len(axes.lines) <= 8:
                axes.legend(frameon=False)
        figure.suptitle(repr(self), fontsize="medium", wrap=True)
        vars(figure)["_repr_png_"] = self._repr_png_  # so that it shows in a notebook without pyplot
        return figure

    def _repr_png_(self) -> bytes:
        self.plot().savefig(png := io.BytesIO(), format="png")
        return png.getvalue()
