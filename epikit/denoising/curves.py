"""The level of noise as a function of brightness, fitted to a survey's bins."""

import math

import numpy as np

from ..basics.image import Array
from .clipping import variance_left
from .survey import FINEST, LOW, MIDDLE, Survey, band

LEAK = 0.25  # the share of a texture's power in one band that shows in the next
STIFF = 0.2  # how much the log of the level is expected to change from bin to bin


def _readings(found: Survey, read: tuple[float, float], below: tuple[float, float]) -> tuple[Array, Array]:
    """Each bin's log level in the band `read`, and its variance, which grows with the texture `below`."""
    power, lower = band(found.plain[:, 0], read), band(found.plain[:, 0], below)
    texture = (lower / power / max(1, (lower / power).min()) - 1).clip(0)
    logs = np.log(power / (1 + LEAK * np.minimum(texture, 4))) / 2
    doubts = 0.02**2 + 1 / (found.pixels + 100) + (0.2 * texture) ** 2
    return logs, doubts


def shot_curve(found: Survey, brightest: float) -> tuple[Array, Array]:
    """The level of white noise: constant if that fits, or else near  sqrt(gain * brightness + offset)."""
    brightness, (logs, doubts) = found.brightness, _readings(found, FINEST, MIDDLE)
    unclipped = logs - np.log(variance_left(found.clipped)) / 2
    level = np.average(unclipped, weights=1 / doubts)
    if np.mean((unclipped - level) ** 2 / doubts) < 3 or np.ptp(brightness) == 0:
        return brightness, np.full(len(logs), math.exp(level))
    variances = np.exp(2 * logs)
    gain, offset = np.polyfit(brightness, variances, 1, w=1 / (variances * np.sqrt(doubts + 0.05**2)))
    if gain <= 0:
        gain, offset = 0.0, math.exp(2 * level)
    # Highlights are often too small to fill a block, so the line is carried on to them.
    brightness = np.append(brightness, np.linspace(brightness[-1], brightest, 6)[1:])
    line = np.log((gain * brightness + offset).clip(variances.min())) / 2
    rest = _smooth(logs - line[: len(logs)], doubts, anchor=0.2)
    return brightness, _gentle(brightness, np.exp(line + np.pad(rest, (0, 5), "edge")))


def free_curve(found: Survey) -> tuple[Array, Array]:
    """The level of a camera's noise, which its tone curve bends in ways of its own."""
    levels = np.exp(_smooth(*_readings(found, (5, 13), LOW), anchor=np.inf))
    return found.brightness, _gentle(found.brightness, levels)


def _smooth(values: Array, doubts: Array, anchor: float) -> Array:
    """argmin_x  sum (x - values)^2 / doubts + sum (diff(x) / STIFF)^2 + sum (x / anchor)^2"""
    slopes = np.diff(np.eye(len(values)), axis=0) / STIFF
    return np.linalg.solve(np.diag(1 / doubts + anchor**-2) + slopes.T @ slopes, values / doubts)


def _gentle(brightness: Array, levels: Array) -> Array:
    """Levels raised so that they change no faster than the brightness does. Even shot noise does not."""
    return (levels - abs(brightness[:, None] - brightness)).max(axis=1)
