"""Choosing a file: by uploading it, or by typing its path."""

import os
import tempfile
from collections.abc import Callable
from pathlib import Path
from typing import Any

import anywidget
import ipywidgets
import traitlets

from ..basics.atomic import as_path
from .live import Message


class _Inputs(anywidget.AnyWidget):
    _esm = Path(__file__).with_suffix(".js").read_text(encoding="utf-8")
    label = traitlets.Unicode().tag(sync=True)


class Picker(ipywidgets.VBox):
    """An upload button and a path box. `use` opens the chosen file, and returns a line about it."""

    def __init__(self, label: str, use: Callable[[Path], str]) -> None:
        self.use, self.message, self.uploads = use, Message(), tempfile.TemporaryDirectory(prefix="epikit-")
        super().__init__([inputs := _Inputs(label=label), self.message])
        inputs.on_msg(lambda _, content, buffers: self.receive(content, buffers))

    def receive(self, content: dict[str, Any], buffers: Any = ()) -> None:
        """Take a typed path, or a piece of an upload."""
        with self.message.reporting("Not opened"):
            if "path" not in content:
                self._store(buffers[0], **content)
            elif typed := content["path"].strip().strip("\"'"):  # file managers put a copied path in quotes
                # JupyterLab's Copy Path starts from the repository's folder, which is above the notebook's.
                places = as_path(typed), os.pardir / as_path(typed)
                self.message.say(self.use(next(filter(Path.exists, places), places[0])))

    def _store(self, piece: Any, name: str, start: int, size: int) -> None:
        if start == 0:  # a new folder keeps the present file, in case this one is bad
            self.file = Path(tempfile.mkdtemp(dir=self.uploads.name), Path(name).name)
        with self.file.open("ab") as file:
            sent = start + file.write(piece)
        if sent < size:
            self.message.say(f"Uploading {name}: {sent / size:.0%}")
            return
        try:
            self.message.say(self.use(self.file))
        except (ValueError, OSError) as error:
            raise ValueError(str(error).replace(f"{self.file.parent}{os.sep}", "")) from error
