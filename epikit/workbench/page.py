"""The workbench's page: choose a file and a task, paint a mask, save, and look at what was saved."""

from dataclasses import replace
from pathlib import Path
from typing import Any

import ipywidgets

from .. import lesson, widgets
from ..basics.atomic import PathLike, as_path
from ..widgets.action import Action
from ..widgets.painter import Painter
from ..widgets.picker import Picker
from .batch import Summary, run
from .examples import EXAMPLES, example
from .job import EFFORTS, Job
from .source import Source
from .views import Comparison

TITLES = {"remove noise": "denoise", "enlarge": "upscale", "remove an object": "inpaint"}


class Workbench(ipywidgets.VBox):
    """Controls for a `Job`, a button that runs it, and a wipe over the saved file.

    job, source: what the page starts with. folder: where results go. summary: a run to show at first.
    """

    def __init__(self, job: Job, source: PathLike, folder: PathLike, summary: Summary | None = None) -> None:
        self.job = job
        self.folder, self.painter, self.outcome = folder, Painter(), ipywidgets.VBox()
        self.task, self.effort = widgets.choice("task", TITLES), widgets.choice("effort", EFFORTS)
        self.scale = widgets.choice(
            "enlarge by (times)",
            {"as the reference says, or 2": 0}
            | {f"{times:g}": times for times in (1.5, 2, 3, 4, job.scale or 2)},
        )
        self.sample = widgets.choice(
            "or try a sample", {"": ""} | {title: task for task, title in EXAMPLES.items()}
        )
        self.picker = Picker("a picture or clip", self.load)
        self.references = Picker("a sharp reference", lambda path: self._attach(reference=path))
        self.masks = Picker("a mask", lambda path: self._attach(mask=path))
        self.action = Action("Run and save", self.save)
        self.only_for = {
            "denoise": [self.effort],
            "upscale": [self.effort, self.scale, self.references],
            "inpaint": [self.masks, self.painter],
        }
        self.options = ipywidgets.VBox()
        super().__init__([self.picker, self.sample, self.task, self.options, self.action, self.outcome])
        self._start(job, source)
        self._show(summary or Summary())
        self.task.observe(self._on_task, "value")
        self.sample.observe(self._on_sample, "value")

    def load(self, source: Path) -> str:
        """Turn to another file or folder. The last one's reference, mask and result are put away."""
        opened = None if source.is_dir() else Source(source, max_frames=1)
        self.source, self.job = source, replace(self.job, reference="", mask="")
        self.painter.show(opened.shown(opened.first) if opened else None)
        for message in self.references.message, self.masks.message, self.action.message:
            message.say("")
        self.sample.value = ""
        self._show(Summary())
        if opened is None:
            return f"Opened the folder {source.absolute()}. Each file in it will be worked on."
        return f"Opened {source.name}, which is {lesson.size_of(opened.first)}."

    def save(self) -> str:
        """Run the job that the controls describe, and show its result."""
        job = replace(
            self.job, task=self.task.value, effort=self.effort.value, scale=self.scale.value or None
        )
        if job.task == "inpaint" and self.painter.canvas.strokes:
            job = replace(job, mask=self.painter.mask())
        if job.lacks_mask:
            raise ValueError("first paint over what should go, or give a mask.")
        self._show(summary := run(job, self.source, self.folder))
        return repr(summary)

    def _start(self, job: Job, source: PathLike) -> None:
        self.job = job
        self.picker.message.say(self.load(as_path(source)))
        self.task.value, self.effort.value, self.scale.value = job.task, job.effort, job.scale or 0
        for picker, name in (self.references, "reference"), (self.masks, "mask"):
            if path := getattr(job, name):
                picker.message.say(self._attach(**{name: as_path(path)}))
        self._on_task()

    def _attach(self, **paths: Any) -> str:
        ((name, path),) = paths.items()
        path.stat()  # so that a wrong name is told at once
        self.job, self.painter.canvas.strokes = replace(self.job, **paths), []
        return f"The {name} is {path.name}." + " If you paint, the paint is used in its place." * (
            name == "mask"
        )

    def _show(self, summary: Summary) -> None:
        self.outcome.children = Comparison(summary.results[-1]).live() if summary.results else []

    def _on_task(self, _change: Any = None) -> None:
        self.options.children = self.only_for[self.task.value]

    def _on_sample(self, change: Any) -> None:
        if change.new:
            with self.picker.message.reporting("Not opened"):
                self._start(*example(change.new, self.folder))

    def __repr__(self) -> str:
        return "Run this notebook to get the workbench here."
