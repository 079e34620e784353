import csv
import os

import numpy as np
import pytest
from PIL import Image

import epikit
from epikit.workbench import Job, run

FAST = Job("denoise", "fast")


@pytest.fixture
def noisy():
    scene = epikit.samples.image("astronaut")[60:124, 180:260] / 255
    return (scene + np.random.default_rng(0).normal(0, 0.06, scene.shape)).clip(0, 1)


@pytest.fixture
def folder(tmp_path, noisy):
    (folder := tmp_path / "trip").mkdir()
    exif = Image.Exif()
    exif[271] = "A camera maker"
    Image.fromarray(np.uint8(255 * noisy)).save(folder / "a.jpg", exif=exif, dpi=(300, 300), quality=98)
    (folder / "b.png").write_text("not a picture")
    epikit.write_image(folder / "day 2/c.tif", noisy, dtype=np.uint16)
    epikit.write_video(folder / "day 2/d.mkv", [noisy, noisy[::-1]], fps=7, dtype=np.uint8)
    (folder / ".hidden").write_text("")
    return folder


def names(folder):
    return sorted(file.relative_to(folder).as_posix() for file in folder.rglob("*.*"))


def test_a_folder_keeps_names_depth_and_metadata_and_goes_on_past_a_bad_file(folder, tmp_path):
    summary, out = run(FAST, folder, tmp_path / "out"), tmp_path / "out/trip_denoised"
    assert names(out) == ["a.jpg", "day 2/c.tif", "day 2/d.mkv", "summary.csv"]
    assert "4 files: 3 done now, 0 done before, 1 failed.\n  b.png: " in repr(summary)
    with Image.open(out / "a.jpg") as photo:
        assert (photo.getexif()[271], photo.info["dpi"]) == ("A camera maker", (300, 300))
    deep, scene = epikit.read_image(out / "day 2/c.tif"), epikit.samples.image("astronaut")[60:124, 180:260]
    assert deep.dtype == np.uint16 and epikit.psnr(scene, deep) > 29  # from 25
    assert epikit.read_video(out / "day 2/d.mkv").fps == pytest.approx(7, rel=0.01)
    rows = csv.DictReader((out / "summary.csv").read_text(encoding="utf-8-sig").splitlines())
    assert [row["outcome"] for row in rows] == ["done", "failed", "done", "done"]


def test_a_stopped_run_resumes(folder, tmp_path, monkeypatch):
    def stopping(job, source, *rest, real=Job.run, **options):
        if source.name == "c.tif":
            raise KeyboardInterrupt
        return real(job, source, *rest, **options)

    with monkeypatch.context() as patch, pytest.raises(KeyboardInterrupt):
        patch.setattr(Job, "run", stopping)
        run(FAST, folder, tmp_path / "out")
    assert "2 done now, 1 done before, 1 failed" in repr(run(FAST, folder, tmp_path / "out"))
    assert len(names(tmp_path / "out")) == 4


@pytest.mark.parametrize("results", ["trip", "trip/results", "elsewhere"])
def test_only_what_changed_is_done_again_and_nothing_is_replaced(tmp_path, noisy, results, monkeypatch):
    def done_now(job):
        summary = run(job, tmp_path / "trip", tmp_path / results)
        assert not summary.failures and len(summary.results) == 2
        return 2 - summary.resumed

    monkeypatch.setattr(epikit, "inpaint", lambda picture, missing: picture)  # only the bookkeeping is tested
    mask = np.zeros(noisy.shape[:2])
    mask[10:13, 10:13] = 1
    for name in "a", "b":
        epikit.write_image(tmp_path / f"trip/{name}.png", noisy)
        epikit.write_image(tmp_path / f"trip/masks/{name}.bmp", mask)
    job = Job("inpaint", mask=tmp_path / "trip/masks")
    assert (done_now(job), done_now(job)) == (2, 0)
    for changed in "trip/a.png", "trip/masks/b.bmp":
        os.utime(tmp_path / changed, (0, 0))
        assert done_now(job) == 1
    (tmp_path / results / "trip_inpainted/a-2.png").unlink()
    assert done_now(job) == 1
    assert done_now(Job("inpaint", mask=tmp_path / "trip/masks", max_frames=9)) == 2
    assert len(names(tmp_path / results / "trip_inpainted")) == 7


def test_another_folder_of_the_same_name_is_not_taken_as_done(tmp_path, noisy):
    for parent in "one", "two":
        epikit.write_image(file := tmp_path / parent / "trip/a.png", noisy)
        os.utime(file, (0, 0))
        assert run(FAST, file.parent, tmp_path / "out").resumed == 0
    assert names(tmp_path / "out/trip_denoised") == ["a-2.png", "a.png", "summary.csv"]


def test_a_bad_job_or_source_is_refused_before_any_work(tmp_path, folder):
    with pytest.raises(ValueError, match="task must be one of denoise, upscale, inpaint"):
        Job("sharpen")
    with pytest.raises(ValueError, match="needs a mask"):
        run(Job("inpaint"), folder, tmp_path / "out")
    for job, source in (FAST, tmp_path / "absent"), (Job("upscale", reference="absent.png"), folder):
        with pytest.raises(FileNotFoundError):
            run(job, source, tmp_path / "out")
    assert not (tmp_path / "out").exists()
