"""Release 0.1.0 from this repository's history, as a peer: `from released import released`."""

import importlib
import io
import subprocess
import sys
import tarfile
from pathlib import Path

COMMIT = "25b8375"
ROOT = Path(__file__).parents[1]
FOLDER = ROOT / ".released_cache"

if not FOLDER.exists():
    tar = subprocess.check_output(["git", "archive", "--prefix=epikit_0_1/", f"{COMMIT}:epikit"], cwd=ROOT)
    with tarfile.open(fileobj=io.BytesIO(tar)) as files:
        files.extractall(FOLDER, filter="data")
sys.path.append(str(FOLDER))
released = importlib.import_module("epikit_0_1")

# numba tells named tuples apart by name alone. Calls with the second of two namesakes take a slow path.
for module, name in ("blending", "Blend"), ("matching", "Axis"):
    getattr(importlib.import_module(f"epikit_0_1.solvers.{module}"), name).__name__ += "_0_1"
