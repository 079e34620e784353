"""A page on which to try tasks on a picture of one's own."""

import functools
from collections.abc import Callable, Mapping
from pathlib import Path
from typing import Any

import ipywidgets

from .. import lesson, plot
from ..basics.atomic import PathLike
from ..basics.image import Array, as_image
from ..basics.metrics import psnr
from ..files.images import read_image
from .action import Action
from .controls import detailed_place, place_sliders
from .live import Live
from .picker import Picker

PREVIEW = 64  # pixels along each side of the square that is worked on while a knob moves
MIN_SIZE = 16

Task = Callable[..., tuple[Array, Array]]


class Playground(ipywidgets.VBox):
    """An upload button, a tab for each task with a live preview, and a button that saves at full size.

    tasks: for each function, the controls of its keywords. It takes a float picture, and returns a damaged
        copy and the repair of that copy. Its knobs should mean the same on a square as on the whole picture.
    source: the file to begin with. Results go to `folder`, as `{prefix}{function's name}.png`, with a
        number if that name is taken.
    """

    def __init__(
        self, tasks: Mapping[Task, dict[str, Any]], source: PathLike, folder: PathLike, prefix: str = ""
    ) -> None:
        self.tasks, self.folder, self.prefix = list(tasks.items()), folder, prefix
        self.source = lesson.Picture.read(source, MIN_SIZE)
        self.saved: dict[Any, tuple[Array, Array]] = {}  # the last file saved, by the settings that made it
        self.picker, self.action = Picker("a picture", self.load), Action("Save at full size", self._on_save)
        views = [self._view(task, knobs) for task, knobs in self.tasks]
        self.tabs = ipywidgets.Tab(views, titles=[task.__name__ for task in tasks])
        super().__init__([self.picker, self.tabs, self.action])
        self.tabs.observe(self._on_tab, "selected_index")
        self.view.redraw()

    @property
    def view(self) -> Live:
        """The open tab."""
        return self.tabs.children[self.tabs.selected_index]

    def load(self, file: Path) -> str:
        """Turn to another picture, with the preview where it has most detail."""
        self.source, self.saved = lesson.Picture.read(file, MIN_SIZE), {}
        self.view.move(**detailed_place(self.source.pixels, PREVIEW))
        return f"Opened {file.name}, which is {lesson.size_of(self.source.pixels)}."

    def save(self) -> Path:
        """Run the open tab's task on the whole picture, write the result, and show what the file holds."""
        task, knobs = self.tasks[self.tabs.selected_index]
        values = {name: knob.value for name, knob in knobs.items()}
        before, after = task(self.source.whole, **values)
        file = lesson.write(self.folder, f"{self.prefix}{task.__name__}.png", after, like=self.source)
        self.saved = {(task, repr(values)): (before, as_image(read_image(file)) * self.source.gain)}
        self.view.redraw()
        return file

    def _view(self, task: Task, knobs: dict[str, Any]) -> Live:
        @functools.wraps(task)
        def preview(across: int, down: int, **values: Any) -> plot.Figure:
            square = plot.window(self.source.pixels, PREVIEW, (down / 100, across / 100))
            saved = self.saved.get((task, repr(values)))
            pair = [whole[square] for whole in saved] if saved else task(self.source.whole[square], **values)
            panels = {"original": (truth := self.source.pixels[square])}
            damaged, repaired = map(plot.on_white, pair)
            for name, image in {
                "damaged": damaged,
                "the saved file" if saved else "preview": repaired,
            }.items():
                score = f"\n{_score(truth, image)} in this square" if (damaged != truth).any() else ""
                panels[name + score] = image
            return plot.images(panels, place=(self.source.pixels, square))

        return Live(preview, knobs | place_sliders(**detailed_place(self.source.pixels, PREVIEW)))

    def _on_tab(self, change: Any) -> None:
        last = self.tabs.children[change.old].controls
        self.view.move(across=last["across"].value, down=last["down"].value)

    def _on_save(self) -> str:
        file, truth = self.save(), self.source.pixels
        damaged, repaired = map(plot.on_white, *self.saved.values())
        score = f"Over the whole picture: {_score(truth, repaired)}. " if (damaged != truth).any() else ""
        return f"{score}Saved {file.absolute()}"

    def __repr__(self) -> str:
        return f"Run this notebook to get a playground here, with tabs for: {', '.join(self.tabs.titles)}"


def _score(truth: Array, estimate: Array) -> str:
    return "exact" if (score := psnr(truth, estimate)) > 100 else f"{score:.1f} dB"
