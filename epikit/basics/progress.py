"""One progress bar at a time: text in a terminal, and a widget in a notebook."""

import functools
import io
import multiprocessing
import operator
import sys
import threading
import time
from collections.abc import Iterable, Iterator
from typing import Any, Generic, TypeVar

Item = TypeVar("Item")

DELAY = 3  # seconds of work before a bar appears
_open: dict[str, tuple[Any, int]] = {}  # the outermost loop's bar, and the thread that runs it


def progress(items: Iterable[Item], label: str | None, total: int | None = None) -> Iterator[Item]:
    """The items, with a bar unless another loop already has one. TQDM_DISABLE=1 turns bars off.

    `total` is by default `operator.length_hint(items)`. Arrays, clips and what this returns all give one.
    """
    if not label:
        return iter(items)
    total = total or operator.length_hint(items)
    return _Counted(_watched(items, label, total), total)


class _Counted(Generic[Item]):
    """An iterator that knows how many items are left, so that the next step of a pipeline has a total."""

    def __init__(self, items: Iterator[Item], count: int) -> None:
        self._items, self._left = items, count

    def __iter__(self) -> Iterator[Item]:
        return self

    def __next__(self) -> Item:
        self._left -= 1
        return next(self._items)

    def __length_hint__(self) -> int:
        return max(self._left, 0)


def _watched(items: Iterable[Item], label: str, total: int) -> Iterator[Item]:
    own: Any = None
    thread = threading.get_ident()
    if not _open and multiprocessing.current_process().name == "MainProcess":
        own = _bar_class()(desc=label, total=total or None, delay=DELAY, leave=False, miniters=0)
        _open.setdefault("bar", (own, thread))
    bar, owner = _open.get("bar", (own, 0))
    try:
        for item in items:
            yield item
            if owner == thread:
                bar.update(int(bar is own))  # an inner loop only keeps the clock running
    finally:
        if own is not None:
            own.close()
            if _open.get("bar", [None])[0] is own:
                del _open["bar"]


@functools.cache
def _bar_class() -> Any:
    from tqdm import tqdm

    shell = sys.modules["IPython"].get_ipython() if "IPython" in sys.modules else None
    if not hasattr(shell, "kernel"):
        return tqdm
    slot = _Slot(shell)

    class NotebookBar(tqdm):
        """tqdm.notebook would leave an empty strip in the cell for every bar that it closes."""

        def __init__(self, **options: Any) -> None:
            super().__init__(file=io.StringIO(), **options)

        def display(self, msg: str | None = None, pos: int | None = None) -> None:
            if msg == "":
                slot.hide()
            elif _open.get("bar", [None])[0] is self:
                text = self.format_meter(**self.format_dict | {"ncols": 0})
                slot.show(text, self.n / self.total if self.total else 0)

    return NotebookBar


class _Slot:
    """The one output of the running cell, which all of its bars use in turn."""

    def __init__(self, shell: Any) -> None:
        self._output: Any = None
        self._box: Any = None
        self._shell, self._start = shell, 0.0
        shell.events.register("post_execute", self._end_cell)

    def show(self, text: str, share: float) -> None:
        import ipywidgets as widgets
        from IPython.display import display

        if self._box is None:
            self._box = widgets.HBox([widgets.FloatProgress(max=1), widgets.Label()])
            if self._output is None or not self._in_cell():  # a button's output area ignores updates
                self._output = display(self._box, display_id=True)
                self._start = time.monotonic() - DELAY
            else:
                self._output.update(self._box)
        self._box.children[0].value, self._box.children[1].value = share, text

    def hide(self) -> None:
        if self._box is not None:
            self._output.update({}, raw=True)
            for widget in self._box, *self._box.children:
                widget.close()
            self._box = None

    def _in_cell(self) -> bool:
        return bool(self._shell.get_parent()["msg_type"] == "execute_request")

    def _end_cell(self) -> None:
        self.hide()
        if self._output is not None and self._in_cell():
            # An output cannot be taken back, and JupyterLab shows an empty one as a blank strip.
            self._output.update({"text/plain": f"(took {time.monotonic() - self._start:.0f} s)"}, raw=True)
        self._output = None
        _open.clear()  # a stream that was left half read must not keep the bar from later cells
