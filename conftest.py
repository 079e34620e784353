"""How nbval compares a notebook's committed outputs with fresh ones.

Greedy ties break differently from one CPU to the next, so a printed 34.9 may come back as 35.0. Dropping
digits cannot hide that. Instead a decimal may move by SLACK in its last place; all else must be equal.
"""

import os
import re
import tempfile
from pathlib import Path

import nbformat
import nbval.plugin
import pytest

SLACK = 3
DECIMAL = re.compile(r" *([-+]?\d+\.\d+)")
SCRATCH = re.compile(r"\S*/epikit-nbval-\w+")  # refresh.py also writes ... for the folder that it runs in
CHECKS = Path(__file__).parent / "tests" / "notebooks" / "checks.py"

collect_ignore = ["tests/notebooks/claims"]  # they run after a notebook, and are no modules
os.environ["TQDM_DISABLE"] = "1"  # whether a bar appears depends on the machine's speed


class Output(str):
    def __ne__(self, other):
        ours, theirs = DECIMAL.split(self), DECIMAL.split(other)
        return ours[::2] != theirs[::2] or any(
            abs(float(a) - float(b)) * 10 ** len(a.partition(".")[2]) > SLACK + 0.5
            for a, b in zip(ours[1::2], theirs[1::2])
        )


class KernelInScratchFolder(nbval.plugin.RunningKernel):
    """nbval would run in notebooks/, and leave its results among the reader's."""

    def __init__(self, name, cwd, **options):
        self.folder = tempfile.TemporaryDirectory(prefix="epikit-nbval-", ignore_cleanup_errors=True)
        super().__init__(name, cwd=self.folder.name, **options)

    def stop(self):
        super().stop()
        self.folder.cleanup()


nbval.plugin.RunningKernel = KernelInScratchFolder


def cells_and_checks(file, cells=nbval.plugin.IPyNbFile.collect):
    """The run that nbval makes anyway also checks the text's claims and the exercises' solutions."""
    yield from cells(file)
    code = f"import runpy; runpy.run_path({str(CHECKS)!r})['check_text']({str(file.path)!r}, globals())"
    yield nbval.plugin.IPyNbCell.from_parent(
        file,
        name="Claims and solutions",
        cell_num=len(file.nb.cells),
        cell=nbformat.v4.new_code_cell(code),
        options={"check": False, "check_exception": False, "skip": False},
    )


nbval.plugin.IPyNbFile.collect = cells_and_checks


def pytest_itemcollected(item):
    if isinstance(item, nbval.plugin.IPyNbCell):
        item.sanitize = lambda value: Output(SCRATCH.sub("...", value)) if isinstance(value, str) else value


def pytest_collection_modifyitems(items):
    """The browser's tests take longest, so one worker starts on them while the other does the rest."""
    items.sort(key=lambda item: item.path.name != "test_browser.py")


@pytest.hookimpl(optionalhook=True)
def pytest_xdist_make_scheduler(config, log):
    """With `pytest -n`, the cells of a notebook must stay on one worker."""
    from xdist.scheduler import LoadFileScheduling

    config.option.loadscopereorder = False
    return LoadFileScheduling(config, log)
