"""A limit on the size of files stands in for a full disk."""

import multiprocessing
import os
import subprocess
import sys

import numpy as np
import pytest

from epikit import read_image, write_image, write_video
from epikit.basics.archive import write_archive

resource = pytest.importorskip("resource")
NOISE = np.random.default_rng(0).integers(0, 256, (3, 48, 64, 3), np.uint8)
WRITERS = [
    *(
        (suffix, lambda path: write_image(path, NOISE[0]))
        for suffix in [".png", ".jpg", ".webp", ".tif", ".bmp", ".ppm", ".exr"]
    ),
    *(
        (suffix, lambda path: write_video(path, NOISE))
        for suffix in [".mp4", ".mov", ".mkv", ".webm", ".tiff"]
    ),
    (".epi", lambda path: write_archive(path, "test", {}, [("noise", NOISE)])),
]


def in_a_fork(work):
    fork = multiprocessing.get_context("fork").Process(target=work)
    fork.start()
    fork.join(20)
    fork.kill()
    return fork.exitcode


@pytest.mark.parametrize(("suffix", "write"), WRITERS, ids=[suffix for suffix, _ in WRITERS])
def test_a_full_disk_raises_and_keeps_the_old_file(tmp_path, suffix, write):
    write(path := tmp_path / f"a{suffix}")
    old = path.read_bytes()

    def rewrite():
        for room in 0, 100, len(old) // 2, len(old) - 100, len(old) - 1:
            resource.setrlimit(resource.RLIMIT_FSIZE, (room, resource.RLIM_INFINITY))
            with pytest.raises(OSError):
                write(path)

    assert (in_a_fork(rewrite), path.read_bytes(), os.listdir(tmp_path)) == (0, old, [path.name])


def test_exr_works_after_a_fork(tmp_path):
    def round_trip():
        write_image(tmp_path / "a.exr", image := np.ones((300, 300, 3), np.float32))
        assert np.array_equal(read_image(tmp_path / "a.exr"), image)

    round_trip()
    assert in_a_fork(round_trip) == 0


@pytest.mark.skipif(not os.path.isdir("/proc/self/task"), reason="counts threads as Linux lists them")
def test_files_leave_no_thread_whose_lock_a_fork_could_inherit(tmp_path):
    script = """
import os, time, numpy as np, scipy.linalg, epikit
def count(): return len(os.listdir("/proc/self/task"))
before, pixels = count(), np.zeros((300, 300, 3), np.uint8)
for suffix in "exr png jpg webp tif bmp ppm".split():
    epikit.write_image(f"a.{suffix}", pixels), epikit.read_image(f"a.{suffix}")
for _ in range(100): time.sleep(0.1 * (count() > before))  # a joined thread stays listed for a moment
print(count() - before)
"""
    assert subprocess.check_output([sys.executable, "-c", script], cwd=tmp_path, text=True) == "0\n"
