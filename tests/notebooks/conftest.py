import shutil
import tomllib
from importlib.util import find_spec
from pathlib import Path

import nbformat
import numpy as np
import papermill
import pytest

import epikit

HERE = Path(__file__).parent
CASES = tomllib.loads((HERE / "parameters.toml").read_text(encoding="utf-8"))
BROWSERS = ("chromium", "chromium-browser", "google-chrome", "google-chrome-stable")
CHROMIUM = find_spec("playwright") and next(filter(None, map(shutil.which, BROWSERS)), None)


def pytest_collection_modifyitems(items):
    """Where the browser runs the notebooks on `own_files`, papermill need not."""
    if CHROMIUM and any(item.path.name == "test_browser.py" for item in items):
        items[:] = [item for item in items if "with_other_parameters_and" not in item.name]


@pytest.fixture(scope="session")
def chromium():
    return CHROMIUM


@pytest.fixture
def own_run():
    return OwnRun


class OwnRun:
    """A notebook's run on `own_files`. The browser makes it, or papermill if there is no browser."""

    @staticmethod
    def prepare(path, folder):
        """A copy with the other parameters, and a last cell that moves every control to both ends."""
        notebook = nbformat.read(path, 4)
        move = f"import runpy; runpy.run_path({str(HERE / 'checks.py')!r})['move_every_control']()"
        notebook.cells.append(nbformat.v4.new_code_cell(move))
        parameters = CASES[path.stem]["parameters"]
        papermill.execute_notebook(notebook, folder / path.name, parameters, prepare_only=True)
        return folder / path.name

    @staticmethod
    def check(done, path):
        outputs = [output for cell in done.cells for output in cell.get("outputs", [])]
        assert not [
            output for output in outputs if output.output_type == "error" or output.get("name") == "stderr"
        ]
        assert int(outputs[-1].data["text/plain"]) >= sum(
            "widgets.live(" in cell.source for cell in done.cells
        )
        for result, source in CASES[path.stem].get("full_size", {}).items():
            assert forms(path.parent / result) == forms(path.parent / source)


def forms(file):
    frames = epikit.read_video(file) if file.suffix == ".mkv" else [epikit.read_image(file)]
    return [(frame.shape, frame.dtype) for frame in frames]


@pytest.fixture
def own_files(tmp_path):
    """A folder of files such as a reader brings, all of odd size."""
    color = epikit.downscale(epikit.samples.image("astronaut"))[20:117, 50:181]
    alpha = np.linspace(0, 4, color.shape[1], dtype=np.float32).clip(0, 1) * np.ones((len(color), 1))
    other = epikit.downscale(epikit.samples.image("coffee"))[40:137, 80:211]
    epikit.write_image(tmp_path / "photo.jpg", color)
    epikit.write_image(tmp_path / "rgba16.png", np.dstack([color, alpha]))
    epikit.write_image(tmp_path / "color16.tif", color, dtype=np.uint16)
    epikit.write_image(tmp_path / "grey16.tif", epikit.luma(color), dtype=np.uint16)
    painted = np.where(np.hypot(*np.ogrid[-50:47, -80:51])[..., None] < 12, 1, color)
    epikit.write_image(tmp_path / "painted.jpg", painted)
    pans = [scene[step : step + 75, step : step + 101] for scene in (color, other) for step in range(4)]
    epikit.write_video(tmp_path / "clip16.mkv", pans, fps=10)
    return tmp_path
