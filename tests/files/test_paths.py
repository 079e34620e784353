import os
import subprocess
import sys

import pytest

from epikit import read_image, read_video, write_image, write_video
from epikit.files.paths import new_file


def test_a_new_file_takes_no_name_that_is_in_use_or_was_just_given_out(tmp_path):
    first = new_file(tmp_path / "deep" / "er", "a.b.png")
    first.write_text("mine")
    later = [new_file(first.parent, "a.b.png").name for _ in range(2)]
    assert (first.name, later, first.read_text()) == ("a.b.png", ["a.b-2.png", "a.b-3.png"], "mine")
    assert os.listdir(first.parent) == [first.name]


def test_two_runs_take_different_names(tmp_path):
    code = f"from epikit.files.paths import new_file; print(new_file({str(tmp_path)!r}, 'a.mp4').name)"
    ours = new_file(tmp_path, "a.mp4").name
    theirs = [subprocess.check_output([sys.executable, "-c", code], text=True).strip() for _ in range(2)]
    assert (ours, theirs) == ("a.mp4", ["a-2.mp4", "a-2.mp4"])


LATIN = pytest.param(
    "caf\udce9", marks=pytest.mark.skipif(sys.platform != "linux", reason="names are Unicode")
)


@pytest.mark.parametrize("stem", ["~draft", "-", LATIN], ids=["tilde", "dash", "latin"])
def test_any_name_will_do(tmp_path, monkeypatch, frames, stem):
    monkeypatch.chdir(tmp_path)
    for suffix in ".png", ".tif", ".jpg", ".ppm", ".exr":
        write_image(stem + suffix, frames[0])
        write_image(stem + suffix, read_image(stem + suffix), like=stem + suffix)
    for suffix in ".mp4", ".tif":
        write_video(stem + suffix, frames[:2])
        write_video(stem + suffix, read_video(stem + suffix))
    assert len(os.listdir()) == 6
