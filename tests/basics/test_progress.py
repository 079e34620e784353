import operator
import os
import subprocess
import sys

import nbformat
import pytest
from nbclient import NotebookClient

from epikit.basics.progress import progress

START = """
import time
import epikit.basics.progress as bars
bars.DELAY = 0.01

def work(label):
    for _ in bars.progress(range(2), label):
        for _ in bars.progress(range(3), "inner"):
            time.sleep(0.06)
"""


@pytest.fixture
def bars_on(monkeypatch):
    monkeypatch.delenv("TQDM_DISABLE", raising=False)
    return os.environ


def test_the_total_passes_down_a_pipeline():
    items = progress((item for item in "abc"), "first", 3)
    assert (operator.length_hint(progress(items, "second")), next(items)) == (3, "a")
    assert (operator.length_hint(items), list(items)) == (2, ["b", "c"])


def test_a_terminal_shows_only_the_outermost_bar(bars_on):
    shown = subprocess.run(
        [sys.executable, "-c", START + "work('outer')"], capture_output=True, text=True
    ).stderr
    assert "outer" in shown and "0/2" in shown and "inner" not in shown


def test_a_cell_shows_one_widget_and_leaves_no_empty_strip(bars_on):
    cells = [
        START,
        "half_read = bars.progress(range(2), 'left'); _ = next(half_read)",
        "work('a'); work('b')",
    ]
    notebook = nbformat.v4.new_notebook(cells=list(map(nbformat.v4.new_code_cell, cells)))
    messages = []

    class Client(NotebookClient):
        def process_message(self, message, *args):
            messages.append((message["msg_type"], str(message["content"])))
            return super().process_message(message, *args)

    Client(notebook).execute()
    (shown,) = (content for kind, content in messages if kind in ("display_data", "stream"))
    assert "widget-view" in shown
    assert all(f"'{text}" in str(messages) for text in ("a:", "b:")) and "0/2" in str(messages)
    assert "inner:" not in str(messages)
    (left,) = notebook.cells[2].outputs
    assert list(left.data) == ["text/plain"] and "took" in left.data["text/plain"]
