"""A figure that follows its controls."""

import html
from collections.abc import Callable, Iterator
from contextlib import contextmanager
from typing import Any

import ipywidgets

from ..plot import Figure


class Message(ipywidgets.HTML):
    """A line of plain text. JupyterLab hides a callback's errors in its log, so they are shown here."""

    def say(self, text: str, failed: bool = False) -> None:
        color = "var(--jp-error-color1, red)" if failed else "inherit"
        style = f"color: {color}; white-space: pre-wrap"
        span = f'<span role="status" class="mathjax_ignore tex2jax_ignore" style="{style}">'
        self.value = text and f"{span}{html.escape(text)}</span>"

    @contextmanager
    def reporting(self, outcome: str) -> Iterator[None]:
        """Show what stops the block, after the words `outcome`."""
        try:
            yield
        except KeyboardInterrupt:
            self.say(f"{outcome}: you interrupted it.", failed=True)
        except Exception as error:
            self.say(f"{outcome}: {str(error) or type(error).__name__}", failed=True)


class Live(ipywidgets.VBox):
    """What `live` returns. Tests reach `callback` and `controls`, and see the figure in `picture.value`."""

    def __init__(self, callback: Callable[..., Figure], controls: dict[str, Any]) -> None:
        self.callback, self.controls, self.message = callback, controls, Message()
        self.picture = ipywidgets.Image(layout={"max_width": "100%", "align_self": "flex-start"})
        panel = ipywidgets.Box(list(controls.values()), layout={"flex_flow": "row wrap"})
        super().__init__([panel, self.message, self.picture])
        self.add_class("live")
        self.picture.add_class("live-figure")
        for control in controls.values():
            control.observe(self.redraw, "value")

    def move(self, **values: Any) -> None:
        """Set several controls, and redraw once."""
        for name, value in values.items():
            self.controls[name].unobserve(self.redraw, "value")
            self.controls[name].value = value
            self.controls[name].observe(self.redraw, "value")
        self.redraw()

    def redraw(self, _change: Any = None) -> None:
        try:
            data, kind = self.callback(
                **{name: control.value for name, control in self.controls.items()}
            ).encoded()
        except Exception as error:
            self.message.say(f"The figure could not be redrawn: {error}", failed=True)
            raise
        self.message.say("")
        with self.picture.hold_sync():
            self.picture.value, self.picture.format = data, kind

    def __repr__(self) -> str:
        return f"Run this notebook to get a live figure here, with controls for: {', '.join(self.controls)}"


def live(callback: Callable[..., Figure], **controls: Any) -> Live:
    """Draw `callback(**values)` now, and again whenever a control moves.

    callback: returns a figure of `epikit.plot`. Compute what is slow beforehand, so that it only draws.
    controls: a `slider` or `choice` for each of its arguments.
    """
    view = Live(callback, controls)
    view.redraw()
    return view
