"""The two kinds of control. A label names its unit."""

from collections.abc import Iterable, Mapping
from typing import Any

import ipywidgets

from ..basics.image import Array
from ..plot import window


def look(label: str) -> dict[str, Any]:
    """A control's label, with room for all of it."""
    room = max(170, 7 * len(label))
    return {
        "description": label,
        "style": {"description_width": f"{room}px"},
        "layout": {"width": f"{room + 270}px"},
    }


def slider(label: str, values: Iterable[Any], value: Any = None) -> ipywidgets.SelectionSlider:
    """A slider over `values`, such as `range(10)` or `[0, 0.3, 1]`. It starts at `value` or the first."""
    return _control(ipywidgets.SelectionSlider, label, list(values), value)


def choice(label: str, options: Iterable[Any] | Mapping[str, Any], value: Any = None) -> ipywidgets.Dropdown:
    """A menu of `options`. Those of a mapping show their key, and give the callback their value."""
    return _control(
        ipywidgets.Dropdown, label, options if isinstance(options, Mapping) else list(options), value
    )


def place_sliders(across: int = 50, down: int = 50) -> dict[str, Any]:
    """Controls that say where in a picture to look."""
    return {
        name: slider(f"look {name} (%)", range(101), at)
        for name, at in {"across": across, "down": down}.items()
    }


def detailed_place(picture: Array, size: int) -> dict[str, int]:
    """The values of `place_sliders` for the square of the picture that has most detail."""
    sides = zip(("down", "across"), window(picture, size), picture.shape)
    return {name: round(50 * (part.start + part.stop) / side) for name, part, side in sides}


def _control(kind: Any, label: str, options: Any, value: Any) -> Any:
    return kind(options=options, **look(label), **({} if value is None else {"value": value}))
