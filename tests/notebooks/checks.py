"""What is checked inside a notebook's kernel, once all its cells have run."""

import gc
import re
from pathlib import Path

import nbformat

from epikit.widgets import Live

SOLUTION = re.compile(
    r"<details>\s*<summary>.*?</summary>\n\n.*?^```python\n(.*?)^```.*</details>", re.S | re.M
)


def exercises(path):
    """The code of each exercise: the blank answer, its check, and the folded solution."""
    cells = nbformat.read(path, 4).cells
    for index, cell in enumerate(cells):
        if cell.cell_type == "markdown" and (title := re.search(r"^#+ (Exercise \d+)", cell.source, re.M)):
            blank, check, solution = (cell.source for cell in cells[index + 1 : index + 4])
            assert "..." in blank, f"{title[1]} must be followed by a cell with ... to fill in"
            assert re.search(r"@lesson\.check\(.+\)\ndef check\(\)", check), f"{title[1]} has no check"
            code = SOLUTION.match(solution)
            assert code, f"{title[1]} has no folded solution"
            yield title[1], blank, check, code[1]


def check_text(path, variables):
    """The text's claims hold. Each exercise's check fails on the blank answer, and passes on the solution."""
    claims = Path(__file__).parent / "claims" / f"{Path(path).stem}.py"
    if claims.exists():
        exec(compile(claims.read_bytes(), claims, "exec"), dict(variables))
    for title, blank, check, solution in exercises(path):
        space = dict(variables)
        exec(blank, space)
        exec(re.sub(r"@lesson\.check\(.+\)\n", "", check), space)
        try:
            space["check"]()
        except Exception:
            exec(compile(solution, f"the solution of {title}", "exec"), space)
            space["check"]()
        else:
            raise AssertionError(f"the check of {title} passes with no answer")


def move_every_control():
    """A callback that fails raises here, and so does a control that does nothing."""
    found = [item for item in gc.get_objects() if type(item) is Live]
    for widget in found:
        for name, control in widget.controls.items():
            if not widget.picture.value:  # a tab that was never opened
                widget.redraw()
            start, pictures = control.index, set()
            for end in 0, len(control.options) - 1:
                control.index = end
                pictures.add(bytes(widget.picture.value))
            control.index = start
            assert len(pictures) == min(2, len(control.options)), f"{name} does not change the figure"
    return len(found)
