"""Repairing a person's own files, where there is no truth to score against. Notebook 12 is its front."""

from .batch import Summary, run
from .examples import example
from .job import Job, Result
from .page import Workbench
from .views import show

__all__ = ["Job", "Result", "Summary", "Workbench", "example", "run", "show"]
