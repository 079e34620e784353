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
