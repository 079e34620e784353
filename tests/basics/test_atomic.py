import os

import pytest

from epikit.basics.atomic import replacing


def test_the_file_appears_only_when_whole(tmp_path):
    path = tmp_path / "new" / "a.png"
    with replacing(path) as scratch:
        scratch.write_text("new")
        assert scratch.suffix == ".png" and not path.exists()
    assert [file.read_text() for file in path.parent.iterdir()] == ["new"]


def test_a_failure_leaves_the_old_file_and_no_litter(tmp_path):
    (path := tmp_path / "a").write_text("old")
    with pytest.raises(KeyboardInterrupt), replacing(path) as scratch:
        scratch.write_text("half")
        raise KeyboardInterrupt
    assert [file.read_text() for file in tmp_path.iterdir()] == ["old"]


@pytest.mark.skipif(os.name == "nt", reason="Windows has no modes, and links need a privilege")
def test_links_and_permissions_survive(tmp_path):
    (path := tmp_path / "a").touch(0o600)
    (link := tmp_path / "link").symlink_to(path)
    with replacing(link) as scratch:
        scratch.write_text("new")
    assert (link.is_symlink(), path.read_text(), path.stat().st_mode & 0o777) == (True, "new", 0o600)


def test_a_folder_is_refused_before_any_work(tmp_path):
    with pytest.raises(IsADirectoryError, match="is a folder"), replacing(tmp_path):
        pytest.fail("the work began")
