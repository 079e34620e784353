"""Seconds from starting Python to a first result: with nothing compiled yet, and in a later process."""

import os
import subprocess
import sys
import tempfile
import time

from tables import print_tables

PRELUDE = """import epikit
picture = epikit.samples.image('camera')[:288, :352]
"""
CALLS = {
    "factorize and upscale": "epikit.upscale(epikit.downscale(picture[::-1]), epikit.factorize(picture))",
    "learn_epitome": "epikit.learn_epitome(picture)",
    "denoise": "epikit.denoise(picture, 0.05)",
    "inpaint": "epikit.inpaint(picture, picture % 2 == 0)",
}


def first_and_later(script):
    with tempfile.TemporaryDirectory() as cache:
        for _ in range(2):
            start = time.perf_counter()
            subprocess.run(
                [sys.executable, "-c", script], env=os.environ | {"NUMBA_CACHE_DIR": cache}, check=True
            )
            yield time.perf_counter() - start


def first(_):
    scripts = {"import epikit": "import epikit"} | {name: PRELUDE + call for name, call in CALLS.items()}
    return [
        dict(zip(("Call", "First, s", "Later, s"), (name, *first_and_later(s))))
        for name, s in scripts.items()
    ]


if __name__ == "__main__":
    print_tables(__doc__, {"first": first})
