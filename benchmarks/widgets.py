"""How long the live figures take to redraw: `python benchmarks/widgets.py [--write]`.

Each control goes to its ends and its middle. The time is the kernel's CPU time, encoding included.
The slowest redraw is usually one in which Python happens to make a full garbage collection.
NOTEBOOKS=00,12 chooses notebooks.
"""

import ast
import os
import statistics
import tempfile
from pathlib import Path

import nbformat
import papermill
from tables import print_tables

TIME_EVERY_CONTROL = """
import gc, time
from epikit.widgets import Live

def timed(control, index):
    before = time.process_time()
    control.index = index
    return time.process_time() - before

print([
    (timed(control, index), f"`{name}` of `{widget.callback.__name__}`")
    for widget in gc.get_objects() if type(widget) is Live
    for name, control in widget.controls.items()
    for index in (0, len(control.options) // 2, len(control.options) - 1, control.index)
    if index != control.index
])
"""


def redraw(_data_dir):
    rows, chosen = [], tuple(os.environ.get("NOTEBOOKS", "").split(","))
    for path in sorted((Path(__file__).parents[1] / "notebooks").glob("*.ipynb")):
        if not path.name.startswith(chosen):
            continue
        notebook = nbformat.read(path, 4)
        notebook.cells.append(nbformat.v4.new_code_cell(TIME_EVERY_CONTROL))
        with tempfile.TemporaryDirectory() as scratch:
            done = papermill.execute_notebook(notebook, None, cwd=scratch, progress_bar=False)
        if times := ast.literal_eval(done.cells[-1].outputs[-1].text):
            rows.append(
                {
                    "notebook": path.stem,
                    "redraws": len(times),
                    "median (s)": statistics.median(seconds for seconds, _ in times),
                    "over 0.3 s": sum(seconds > 0.3 for seconds, _ in times),
                    "slowest (s)": max(times)[0],
                    "slowest control": max(times)[1],
                }
            )
    return rows


if __name__ == "__main__":
    print_tables(__doc__, {"redraw": redraw})
