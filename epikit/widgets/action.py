"""A button for work that takes a while."""

import time
from collections.abc import Callable
from typing import Any

import ipywidgets

from .live import Message

DOUBLE_CLICK = 0.5  # seconds


class Action(ipywidgets.VBox):
    """A button that calls `work`, shows its progress bar, and then the line that it returns."""

    def __init__(self, label: str, work: Callable[[], str]) -> None:
        self.work, self.ended = work, -DOUBLE_CLICK
        self.button = ipywidgets.Button(
            description=label, icon="save", button_style="primary", layout={"width": "220px"}
        )
        self.bar, self.message = ipywidgets.Output(), Message()
        super().__init__([self.button, self.message, self.bar])
        self.button.on_click(self._on_click)

    def _on_click(self, _button: Any) -> None:
        # A second click that was sent before the button went grey arrives just as the work ends.
        if time.monotonic() < self.ended + DOUBLE_CLICK:
            return
        self.button.disabled = True
        try:
            with self.bar, self.message.reporting("Not saved"):
                self.message.say("Working. To stop, choose Kernel → Interrupt Kernel.")
                self.message.say(self.work())
        finally:
            self.bar.clear_output()
            self.button.disabled, self.ended = False, time.monotonic()
