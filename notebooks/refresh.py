"""Run notebooks with their default parameters, and keep the outputs: `python notebooks/refresh.py [01 ...]`.

The same run checks the text's claims and the exercises' solutions. Timestamps and widget state are left out:
GitHub shows no widgets, and they would change on every run.
"""

import argparse
import os
import tempfile
from pathlib import Path

import nbformat
import papermill

FOLDER = Path(__file__).resolve().parent
CHECKS = FOLDER.parent / "tests" / "notebooks" / "checks.py"
METADATA = {
    "kernelspec": {"display_name": "Python 3", "language": "python", "name": "python3"},
    "language_info": {"name": "python", "pygments_lexer": "ipython3"},
}


def refresh(path):
    notebook = nbformat.read(path, 4)
    checks = f"import runpy; runpy.run_path({str(CHECKS)!r})['check_text']({str(path)!r}, globals())"
    # A claim that fails must not lose the outputs, which show why.
    caught = f"try: {checks}\nexcept Exception: import traceback; traceback.print_exc()"
    notebook.cells.append(nbformat.v4.new_code_cell(caught))
    with tempfile.TemporaryDirectory() as scratch:
        notebook = papermill.execute_notebook(
            notebook, None, kernel_name="python3", cwd=scratch, progress_bar=False
        )
    failures = [output for output in notebook.cells.pop().outputs if output.get("name") == "stderr"]
    notebook.metadata = nbformat.from_dict(METADATA)
    for cell in notebook.cells:
        cell.metadata = nbformat.from_dict({"tags": cell.metadata.tags} if cell.metadata.get("tags") else {})
        for output in cell.get("outputs", []):
            output.get("data", {}).pop("application/vnd.jupyter.widget-view+json", None)
            if "text" in output:
                output.text = output.text.replace(Path(scratch).resolve().as_posix(), "...")
    nbformat.write(notebook, path)
    print(f"{path.name}: {path.stat().st_size / 1e6:.2f} MB")
    for failure in failures:
        print(failure.text)
    return not failures


if __name__ == "__main__":
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("names", nargs="*", default=[""], help="how their names begin; by default all")
    os.environ["TQDM_DISABLE"] = "1"
    paths = []
    for name in parser.parse_args().names:
        paths += sorted(FOLDER.glob(f"{Path(name).stem}*.ipynb")) or parser.error(
            f"no name begins with {name}"
        )
    if failed := [path.name for path in paths if not refresh(path)]:
        parser.exit(1, f"A claim or a solution fails in {', '.join(failed)}\n")
