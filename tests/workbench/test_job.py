import numpy as np
import pytest
import tifffile
from PIL import Image

import epikit
from epikit import workbench
from epikit.plot.wipe import for_screen, wipe
from epikit.workbench import Job
from epikit.workbench.views import Comparison


@pytest.fixture
def pan(tmp_path):
    """Sharp frames, of which the first and last are in keys/, and all are reduced in small.mkv."""
    sharp = [epikit.samples.image("camera")[100 + t : 164 + t, 180:260] for t in range(4)]
    epikit.write_video(tmp_path / "small.mkv", map(epikit.downscale, sharp), dtype=np.uint8)
    for index in 0, 3:
        epikit.write_image(tmp_path / f"keys/take2_{index:03}.png", sharp[index])
    return sharp


def test_key_frames_are_found_by_their_numbers(pan, tmp_path):
    result = Job("upscale", reference=tmp_path / "keys").run(tmp_path / "small.mkv", tmp_path)
    large = list(epikit.read_video(result.file))
    assert np.array_equal(large[3], pan[3]) and epikit.psnr(pan[1], large[1]) > 35
    assert "The reference gave" in result.note and len(result.evidence().axes) == 3
    assert list(Comparison(result).pairs) == [0, 1, 2, 3]


@pytest.mark.parametrize("name", ["sharp.png", "IMG_4031.png", "again_3.png"])
def test_a_key_frame_without_a_number_of_its_own_is_refused(pan, tmp_path, name):
    epikit.write_image(tmp_path / "keys" / name, pan[0])
    with pytest.raises(ValueError, match="frame's number last in its name"):
        Job("upscale", reference=tmp_path / "keys").run(tmp_path / "small.mkv", tmp_path)


@pytest.mark.parametrize("axes", ["ZCYX", "CYX", "TYX"])
def test_a_microscopes_file_keeps_its_axes_and_can_be_shown(tmp_path, axes):
    counts = np.random.default_rng(0).poisson(200, (3, 2, 48, 56)[-len(axes) :]).astype(np.uint16)
    tifffile.imwrite(source := tmp_path / "cells.tif", counts, imagej=True, metadata={"axes": axes})
    result = Job(effort="fast").run(source, tmp_path)
    with tifffile.TiffFile(result.file) as file:
        written, clean = file.series[0].axes, file.asarray()
    assert (written, clean.shape, clean.dtype) == (axes, counts.shape, counts.dtype)
    assert (clean.std(axis=(-2, -1)) < counts.std() / 2).all()
    assert len(Comparison(result).pairs) == {"ZCYX": 3, "CYX": 1, "TYX": 2}[axes]


def test_a_format_that_cannot_be_written_becomes_png(tmp_path):
    Image.fromarray(epikit.samples.image("camera")[:32, :40]).save(source := tmp_path / "a.gif")
    result = Job("upscale", "fast").run(source, tmp_path)
    assert result.file.name == "a_upscaled.png" and epikit.read_image(result.file).shape[:2] == (64, 80)


def test_an_uncompressed_clip_stays_lossless_under_a_name_of_its_own(tmp_path):
    (source := tmp_path / "a_32x32.yuv").write_bytes(bytes([128]) * 1536 * 2)
    assert Job(effort="fast").run(source, tmp_path, keep_name=True).file.name == "a_32x32.yuv.mkv"


@pytest.mark.parametrize(("zoom", "size"), [(1, (500, 750)), (4, (500, 900))])
def test_the_wipe_shows_one_place_of_both_pictures(zoom, size):
    before, after = np.zeros((20, 30, 3)), np.zeros((40, 60, 3))
    before[10:, :, 0] = after[20:, :, 2] = 1
    figure = wipe({"before": for_screen(before), "after": for_screen(after)}, 0.2, zoom)
    shown, line = np.asarray(figure.axes[0].images[0].get_array()), size[1] // 5
    assert shown.shape[:2] == size and not shown[0].any()
    assert shown[-1, line - 1].tolist() == [255, 0, 0] and shown[-1, line].tolist() == [0, 0, 255]
    assert np.allclose((shown[:, [0, -1]].max(axis=2) > 127).mean(axis=0), 0.5, atol=0.01)


def test_paint_belongs_to_one_picture(tmp_path):
    epikit.write_image(source := tmp_path / "a.png", epikit.samples.image("camera")[:50, :100])
    bench = workbench.Workbench(Job("inpaint"), source, tmp_path / "out")
    bench.painter.canvas.strokes = [[0.1, [[0.2, 0.3], [0.6, 0.3]]]]
    rows, columns = np.nonzero(bench.painter.mask())
    assert np.allclose([rows.min(), rows.max(), columns.min(), columns.max()], [25, 34, 15, 64], atol=1)
    bench.picker.receive({"path": str(source)})
    bench.action.button.click()
    assert "first paint over" in bench.action.message.value and not (tmp_path / "out").exists()


@pytest.mark.parametrize("suffix", [".png", ".pgm", ".bmp", ".exr"])
def test_a_picture_of_any_format_and_depth_stays_a_picture(tmp_path, suffix):
    epikit.write_image(source := tmp_path / f"a{suffix}", np.random.default_rng(0).random((32, 32)))
    result = Job(effort="fast").run(source, tmp_path).file
    assert result.suffix == suffix and epikit.read_image(result).dtype == epikit.read_image(source).dtype
