import io
import json
import multiprocessing
import os
import zipfile

import numpy as np
import pytest

from epikit.basics.archive import HEADER, VERSION, Archive, write_archive

VALUES = np.random.default_rng(0).integers(0, 9, (5, 7), np.uint16)


@pytest.fixture
def path(tmp_path):
    write_archive(tmp_path / "a.epi", "toy", {"scale": 2}, iter([("values", VALUES)]))
    return tmp_path / "a.epi"


def read(path):
    archive = Archive(path)
    with archive.reading():
        return archive.kind, archive.header["scale"], archive["values"].tolist()


def forge(path, values=b"", version=VERSION):
    with zipfile.ZipFile(path, "w") as archive:
        archive.writestr(HEADER, json.dumps({"version": version, "kind": "toy", "scale": 2}))
        archive.writestr("values.npy", values)
    return path


def test_contents_come_back_also_through_numpy(path):
    assert read(path) == ("toy", 2, VALUES.tolist())
    with np.load(path) as plain:
        np.testing.assert_array_equal(plain["values"], VALUES, strict=True)


def test_a_file_cut_anywhere_says_so(path):
    whole = path.read_bytes()
    for length in range(len(whole)):
        path.write_bytes(whole[:length])
        with pytest.raises(ValueError, match=r"a\.epi is cut short"):
            read(path)


@pytest.mark.parametrize("flip", [0x01, 0xFF])
def test_a_damaged_byte_is_harmless_or_reported(path, flip):
    whole, refused = path.read_bytes(), 0
    for place, byte in enumerate(whole):
        path.write_bytes(whole[:place] + bytes([byte ^ flip]) + whole[place + 1 :])
        try:
            assert read(path) == ("toy", 2, VALUES.tolist())
        except ValueError as error:
            assert "a.epi" in str(error)
            refused += 1
    assert refused > len(whole) / 2


def test_foreign_files_say_so(tmp_path):
    (tmp_path / "a.txt").write_text("some words")
    np.savez(tmp_path / "a.npz", values=VALUES)
    for name in "a.txt", "a.npz":
        with pytest.raises(ValueError, match=f"{name} is not an epikit file"):
            Archive(tmp_path / name)


def test_a_newer_format_says_so(path):
    with pytest.raises(ValueError, match=f"newer format version {VERSION + 1}"):
        Archive(forge(path, version=VERSION + 1))


def test_an_oversized_array_is_refused_from_its_header(path):
    header = {"descr": "<f4", "fortran_order": False, "shape": (10**6, 10**6)}
    np.lib.format.write_array_header_1_0(npy := io.BytesIO(), header)
    with pytest.raises(ValueError, match=r"a\.epi cannot be loaded.*the limit is 64"):
        read(forge(path, npy.getvalue()))


def test_an_array_must_fill_its_member(path):
    np.save(npy := io.BytesIO(), VALUES)
    with pytest.raises(ValueError, match="longer than its shape"):
        read(forge(path, npy.getvalue().replace(b"(5, 7)", b"(4, 7)")))


def test_pickle_is_neither_written_nor_read(path):
    objects = np.array([{}])
    with pytest.raises(ValueError, match="pickle"):
        write_archive(path, "toy", {}, [("values", objects)])
    assert read(path)[2] == VALUES.tolist()
    np.save(npy := io.BytesIO(), objects)
    with pytest.raises(ValueError, match="pickle"):
        read(forge(path, npy.getvalue()))


def test_numpy_numbers_can_be_saved(tmp_path):
    header = {"penalty": np.float32(0.5), "sizes": [np.int64(3)], "flag": np.True_}
    write_archive(tmp_path / "a", "test", header, [])
    assert Archive(tmp_path / "a").header.items() >= {"penalty": 0.5, "sizes": [3], "flag": True}.items()


@pytest.fixture(params=[0, 1 << 25], ids=["large", "small"])
def loaded(request, tmp_path, monkeypatch):
    monkeypatch.setattr("epikit.basics.archive.MAX_HELD_BYTES", request.param)
    noise = np.random.default_rng(0).random((20, 3000))
    write_archive(tmp_path / "a", "test", {}, ((str(index), row) for index, row in enumerate(noise)))
    return Archive(tmp_path / "a"), noise


def test_an_archive_does_not_depend_on_its_file(loaded):
    archive, noise = loaded
    archive.path.write_bytes(b"overwritten")
    archive.copy_to(archive.path)
    np.testing.assert_array_equal([archive["7"], Archive(archive.path)["7"]], noise[[7, 7]])


@pytest.mark.skipif(not hasattr(os, "fork"), reason="this system does not fork")
def test_forks_read_one_archive_at_once(loaded):
    archive, noise = loaded

    def read():
        for index in list(range(20)) * 10:
            assert np.array_equal(archive[str(index)], noise[index])

    forks = [multiprocessing.get_context("fork").Process(target=read) for _ in range(2)]
    for fork in forks:
        fork.start()
    read()
    assert [fork.join() or fork.exitcode for fork in forks] == [0, 0]
