import io
import json
import pickle
import zipfile
from pathlib import Path

import numpy as np
import pytest

import epikit
from epikit.factored import packing

SAVED = Path(__file__).parent / "saved"


def tiling():
    """Exact repeats, and a strip that has none."""
    camera = epikit.samples.image("astronaut")
    return np.vstack([np.tile(camera[90:102, 190:208], (6, 5, 1)), camera[110:134, 180:270]])


def rewritten(path, **changes):
    with zipfile.ZipFile(path) as archive:
        members = {name: archive.read(name) for name in archive.namelist()}
    members["epikit.json"] = json.dumps(json.loads(members["epikit.json"]) | changes)
    with zipfile.ZipFile(path, "w") as archive:
        for name, content in members.items():
            archive.writestr(name, content)
    return path


@pytest.mark.parametrize(
    ("convert", "size"), [(np.uint8, 1), (lambda x: x * np.uint16(16), 2), (lambda x: x / 300, 4)]
)
def test_a_file_holds_the_low_image_and_the_pixels_at_their_own_depth(photo, tmp_path, convert, size):
    epitome = epikit.factorize(convert(photo))
    epitome.save(tmp_path / "a.epi")
    with zipfile.ZipFile(tmp_path / "a.epi") as archive:
        shapes = {n: np.load(io.BytesIO(archive.read(n))).shape for n in archive.namelist() if "npy" in n}
    assert shapes.pop("pixels.npy") in [(size, 3, 1228), (size, 3 * 1228)]
    assert shapes == {
        "low.npy": (size, 3, 48, 64),
        "places.npy": (4, 307),
        "copies.npy": (4, 0),
        "offsets.npy": (4, 0),
    }
    loaded = epikit.load(tmp_path / "a.epi")
    for name in "low", "mask", "pixels":
        assert np.array_equal(getattr(loaded, name), getattr(epitome, name))


@pytest.mark.parametrize("shape", [(2,), (3, 3)])
def test_a_drawing_is_saved_as_its_own_few_values(tmp_path, shape):
    rng = np.random.default_rng(0)
    image = rng.integers(256, size=shape, dtype=np.uint8)[rng.integers(shape[0], size=(64, 64))]
    (epitome := epikit.factorize(image, fraction=0.5)).save(tmp_path / "a.epi")
    assert zipfile.ZipFile(tmp_path / "a.epi").getinfo("pixels.npy").compress_size < 0.6 * epitome.mask.sum()
    assert np.array_equal(epikit.load(tmp_path / "a.epi").pixels, epitome.pixels)


def test_a_file_outlives_the_constants_of_the_method(tmp_path, monkeypatch):
    image = tiling()
    (epitome := epikit.factorize(image)).save(tmp_path / "a.epi")
    changes = {
        "growth.CELL": 4,
        "growth.STEPS": 3,
        "rebuild.REPAINTS": 4,
        "rebuild.EMPHASIS": 2,
        "twins._roots": None,
    }
    for name, value in changes.items():
        monkeypatch.setattr(f"epikit.factored.{name}", value)
    loaded = epikit.load(tmp_path / "a.epi")
    assert len(loaded.growth.twins.copies) > image.size / 10
    assert np.array_equal(loaded.pixels, image[loaded.mask] / np.float32(255))
    assert epikit.psnr(image, loaded.reconstruct()) > epitome.history[-1].psnr - 0.3


def test_the_atlas_packs_cells_in_reading_order():
    mask = np.zeros((8, 13), bool)
    mask[:4, 4:8] = mask[5, 1] = mask[4:, 12] = True
    shape, rows, columns = packing.atlas_places(mask)
    atlas = np.zeros(shape, int)
    atlas[rows, columns] = 1
    assert atlas.reshape(2, 4, 2, 4).sum(axis=(1, 3)).tolist() == [[16, 1], [4, 0]]


def test_an_epitome_is_frozen_and_travels_between_processes(picture):
    epitome = epikit.factorize(picture)
    with pytest.raises(ValueError, match="read-only"):
        epitome.low[0] = 0
    epitome.reconstruct()[:] = 0
    assert np.array_equal(pickle.loads(pickle.dumps(epitome)).reconstruct(), epitome.reconstruct())
    assert epitome.reconstruct().any()
    assert epitome._repr_png_().startswith(b"\x89PNG")


@pytest.mark.parametrize(
    ("changes", "cause"),
    [
        ({"shape": [10**5, 10**5]}, "limit is 64 megapixels"),
        ({"shape": [96, 120]}, "does not fit"),
        ({"counts": [0, 5]}, "history"),
        ({"cell_size": 10**6}, "1, 2 or 4"),
        ({"options": {"rounds": 10**9}}, "limit is 100"),
        ({"options": {"colour": 1}}, "colour"),
        ({"scale": 1e9}, "scale"),
        ({"paper": {"patch_size": 10**6}}, "limit is 32"),
    ],
)
def test_a_header_that_lies_is_refused(picture, tmp_path, changes, cause):
    epikit.factorize(picture).save(tmp_path / "a.epi")
    with pytest.raises(ValueError, match=rf"a\.epi.*{cause}"):
        epikit.load(rewritten(tmp_path / "a.epi", **changes))


@pytest.mark.parametrize("name", ["default", "paper"])
def test_a_version_1_picture_still_opens_at_its_quality(photo, name):
    epitome = epikit.load(SAVED / f"v1-{name}.epi")
    assert np.array_equal(epitome.pixels, photo[epitome.mask] / np.float32(255))
    assert epikit.psnr(photo, epitome.reconstruct()) > epitome.history[-1].psnr - 0.05 > 28


@pytest.mark.parametrize(
    ("name", "slack"), [("v1-twins", 0.05), ("v1-twins-by-1.5", 0.5), ("v2-twins", 0.05)]
)
def test_a_saved_picture_with_twins_still_opens_at_its_quality(name, slack):
    """The second had 53 dB, and few cells left: those that its one rebuild happened to get right."""
    epitome = epikit.load(SAVED / f"{name}.epi")
    assert np.array_equal(epitome.pixels, tiling()[epitome.mask] / np.float32(255))
    assert epikit.psnr(tiling(), epitome.reconstruct()) > epitome.history[-1].psnr - slack
    assert (abs(255 * epitome.reconstruct() - tiling())[:48] < 1e-3).mean() > 0.99


@pytest.mark.parametrize("name", ["v1-default", "v1-paper", "v1-twins"])
def test_a_version_1_picture_saved_again_is_the_same_picture(name, tmp_path):
    (old := epikit.load(SAVED / f"{name}.epi")).save(tmp_path / "a.epi")
    assert np.array_equal(epikit.load(tmp_path / "a.epi").reconstruct(), old.reconstruct())


def test_a_version_1_sparse_epitome_still_opens():
    with zipfile.ZipFile(SAVED / "v1-sparse.epi") as archive:
        atoms = np.load(io.BytesIO(archive.read("atoms.npy")))
    assert np.array_equal(epikit.load(SAVED / "v1-sparse.epi").atoms, atoms)


def test_a_version_1_clip_still_opens_at_its_quality(pan):
    rebuilt = epikit.load(SAVED / "v1-video.epi").reconstruct()
    frames = pan("camera", 2, (48, 64)) + pan("brick", 2, (48, 64))
    assert min(epikit.psnr(*pair) for pair in zip(frames, rebuilt, strict=True)) > 32
