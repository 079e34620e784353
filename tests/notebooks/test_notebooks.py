"""What holds for every notebook. nbval, which pytest also runs, checks their committed outputs."""

import json
import re
import runpy
import tomllib
from pathlib import Path

import nbformat
import papermill
import pytest

HERE = Path(__file__).parent
NOTEBOOKS = sorted((HERE.parents[1] / "notebooks").glob("*.ipynb"))
CASES = tomllib.loads((HERE / "parameters.toml").read_text(encoding="utf-8"))

every_notebook = pytest.mark.parametrize("path", NOTEBOOKS, ids=lambda path: path.stem)


def code_cells(path):
    return [cell for cell in nbformat.read(path, 4).cells if cell.cell_type == "code"]


def test_every_notebook_has_other_parameters():
    assert sorted(CASES) == [path.stem for path in NOTEBOOKS] != []


@every_notebook
def test_it_was_refreshed(path):
    cells = code_cells(path)
    assert [cell.execution_count for cell in cells] == list(range(1, len(cells) + 1))
    assert set(nbformat.read(path, 4).metadata) == {"kernelspec", "language_info"}
    assert all(set(cell.metadata) <= {"tags"} for cell in cells)
    assert path.stat().st_size < 1_500_000


@every_notebook
def test_its_outputs_hold_no_warning_and_no_local_path(path):
    for output in (output for cell in code_cells(path) for output in cell.outputs):
        assert output.output_type != "error" and output.get("name") != "stderr"
        text = json.dumps([output.get("text"), output.get("data", {}).get("text/plain")])
        assert not re.search(r"(?<![\w./])/\w+/|[A-Z]:\\\\|0x[0-9a-f]{6}", text)


@every_notebook
def test_its_links_lead_somewhere(path):
    prose = "\n".join(cell.source for cell in nbformat.read(path, 4).cells if cell.cell_type == "markdown")
    links = re.findall(r"\]\((?!https?:)([^)#]+)", prose)
    assert links and not [link for link in links if not (path.parent / link).exists()]


@every_notebook
def test_each_exercise_has_a_check_and_a_solution(path):
    """nbval's run shows that each solution passes its check."""
    found = list(runpy.run_path(HERE / "checks.py")["exercises"](path))
    assert len(found) == sum("@lesson.check" in cell.source for cell in code_cells(path))
    assert len(found) >= 2 or "workbench" in path.name


@every_notebook
def test_its_cells_hold_only_the_lesson(path):
    assert not re.findall("as_written|headroom|on_white|new_file", str([c.source for c in code_cells(path)]))
    assert (HERE / "claims" / f"{path.stem}.py").exists()


@every_notebook
def test_its_papermill_line_works_after_the_set_up_of_the_readme(path):
    lines = re.findall(
        r"^.*papermill \S+\.ipynb", "\n".join(c.source for c in nbformat.read(path, 4).cells), re.M
    )
    assert lines and all(
        line.startswith(f".venv/bin/uv run papermill notebooks/{path.name}") for line in lines
    )


@every_notebook
def test_parameters_are_spelt_right(path):
    """papermill only warns at a name that it does not know."""
    assert sum("parameters" in cell.metadata.get("tags", []) for cell in code_cells(path)) == 1
    prose = "\n".join(cell.source for cell in nbformat.read(path, 4).cells if cell.cell_type == "markdown")
    advised = re.findall(r" -p (\w+)", prose)
    assert advised, "the notebook should show how to run it on a reader's own data"
    assert {*advised, *CASES[path.stem]["parameters"]} <= set(papermill.inspect_notebook(str(path)))


@every_notebook
def test_it_runs_with_other_parameters_and_every_control_at_both_ends(path, own_files, own_run):
    notebook = own_run.prepare(path, own_files)
    own_run.check(papermill.execute_notebook(notebook, None, cwd=own_files, progress_bar=False), notebook)


def test_papermill_takes_the_workbench_through_a_folder(own_files):
    count = len(list(own_files.iterdir()))
    (own_files / "notes.jpg").write_text("not a picture")
    parameters = {"input_path": ".", "effort": "fast", "max_frames": 2}
    done = papermill.execute_notebook(
        HERE.parents[1] / "notebooks/12_workbench.ipynb", None, parameters, cwd=own_files, progress_bar=False
    )
    printed = "".join(output.get("text", "") for cell in done.cells for output in cell.get("outputs", []))
    assert f"{count} done now, 0 done before, 1 failed" in printed and "notes.jpg" in printed
