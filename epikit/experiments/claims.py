"""Each claim of the two papers as a margin that can be measured, and the verdict that follows from it."""

from collections.abc import Callable, Mapping
from typing import Any

import numpy as np

from ..basics.patches import extract
from .data import Rows
from .figures import RIVALS, STOPS, TOLERANCE, Subject

# A margin smaller than this is a tie. Single frames and greedy growth vary more than means over pictures do.
TIES = {"dB": 0.1, "% of the pixels": 1.0, "% of the bytes": 2.0, "% of the patches": 0.0}
POSTER_TIE = 0.05


def turkan(shots: Mapping[str, Subject], reading: str = "paper") -> Rows:
    """A row for each claim of Türkan et al., with its margin on each picture. Positive is in its favour."""

    def fewer_pixels(shot: Subject, stop: str) -> float:
        rule = STOPS[stop]
        return 100 * (shot.charts(reading, **rule).fraction - shot.by_paper(reading, **rule).epitome.fraction)

    def fewer_bytes(shot: Subject, stop: str) -> float:
        rule = STOPS[stop]
        return 100 * (1 - shot.by_paper(reading, **rule).nbytes / shot.charts(reading, **rule).nbytes)

    def less_memory(shot: Subject) -> float:
        return 100 * (1 - shot.by_paper(reading).epitome.fraction - shot.scale**-2)

    def patches_rebuilt(shot: Subject) -> float:
        """The share of overlapping patches within the tolerance. Growth checks only the blocks."""
        squares = np.square(shot.upscaled(reading, 0) - shot.frames[0])
        return 100 * float(np.mean(extract(squares, shot.patch_size).mean(axis=1) <= TOLERANCE**2)) - 95

    def lead(shot: Subject, over_frames: Callable[..., Any], *rivals: str) -> float | None:
        if len(shot.frames) == 1:
            return None
        return min(float(over_frames((shot.curve(reading) - shot.curve(rival))[1:])) for rival in rivals)

    def texture(shot: Subject) -> float:
        return shot.by_texture(reading)[0] - max(shot.by_texture(rival)[0] for rival in RIVALS)

    claims: dict[tuple[str, str], Callable[[Subject], float | None]] = {
        ("At least 95% of patches are rebuilt", "% of the patches"): patches_rebuilt,
        ("Less memory than the picture", "% of the pixels"): less_memory,
        ("Fewer pixels than charts, at 10%", "% of the pixels"): lambda shot: fewer_pixels(shot, "10%"),
        ("Fewer pixels than charts, at 5 levels", "% of the pixels"): lambda shot: fewer_pixels(
            shot, "5 levels"
        ),
        ("Fewer bytes than charts, at 5 levels", "% of the bytes"): lambda shot: fewer_bytes(
            shot, "5 levels"
        ),
        ("Video above bicubic", "dB"): lambda shot: lead(shot, np.mean, "bicubic"),
        ("Video above SISR and SPARS", "dB"): lambda shot: lead(shot, np.mean, "SISR", "SPARS"),
        ("That lead lasts through every frame", "dB"): lambda shot: lead(shot, np.min, "SISR", "SPARS"),
        ("Texture above every rival", "dB"): texture,
    }
    return [
        _judged(claim, unit, {name: margin(shot) for name, shot in shots.items()}, TIES[unit])
        for (claim, unit), margin in claims.items()
    ]


def benoit(tables: Mapping[str, Rows]) -> Rows:
    """A row for each claim of the poster's table. `tables` names the results of `denoising.by_sigma`."""
    means = {name: {row["method"]: row["mean"] for row in rows} for name, rows in tables.items()}
    claims: dict[tuple[str, float], Callable[[Mapping[str, float]], float]] = {
        ("Several epitomes beat one", POSTER_TIE): lambda mean: mean["IE"] - mean["E"],
        ("Both beat ISD", POSTER_TIE): lambda mean: min(mean["IE"], mean["E"]) - mean["ISD"],
        ("Both beat Jojic's epitome", POSTER_TIE): lambda mean: min(mean["IE"], mean["E"]) - mean["Epit"],
        ("Several are within 0.1 dB of K-SVD", 0): lambda mean: 0.1 + mean["IE"] - mean["K-SVD"],
    }
    return [
        _judged(claim, "dB", {name: margin(mean) for name, mean in means.items()}, tie)
        for (claim, tie), margin in claims.items()
    ]


def _judged(claim: str, unit: str, margins: Mapping[str, float | None], tie: float) -> dict[str, Any]:
    outcomes: dict[str, list[str]] = {"holds": [], "ties": [], "fails": []}
    for name, margin in margins.items():
        if margin is not None:
            outcomes["holds" if margin > tie else "fails" if margin < -tie else "ties"].append(name)
    found = {word: names for word, names in outcomes.items() if names}
    parts = [f"{word} on {' and '.join(names)}" for word, names in found.items()]
    return {
        "claim": claim,
        "margin in": unit,
        **margins,
        "verdict": "; ".join(parts if len(found) > 1 else found),
    }
