import numpy as np
import pytest

import epikit
from epikit import lesson


def test_a_dim_picture_with_alpha_is_shown_bright_and_saved_as_it_was(tmp_path, capsys):
    counts = np.random.default_rng(0).integers(0, 4096, (40, 50, 4), np.uint16)
    epikit.write_image(file := tmp_path / "counts.png", counts)
    source = lesson.picture(file)
    assert source.pixels.shape == (40, 50, 3) and source.whole.max() > 0.99
    saved = lesson.save(tmp_path / "out", "same.png", source.whole, like=source)
    assert np.array_equal(epikit.read_image(saved), counts)
    said = capsys.readouterr().out
    assert "50 pixels wide and 40 high" in said and "On the sample" in said and saved.as_posix() in said


def test_the_result_of_a_float_file_is_neither_clipped_nor_rounded(tmp_path):
    epikit.write_image(file := tmp_path / "a.tif", pixels := np.float32(np.eye(32) * 1.5 - 1e-6))
    saved = lesson.write(tmp_path, "b.png", pixels, like=lesson.picture(file))
    assert saved.name == "b.tif" and np.array_equal(epikit.read_image(saved), pixels)


def test_a_tiny_picture_and_a_start_past_the_end_are_refused_in_words(tmp_path):
    epikit.write_image(file := tmp_path / "tiny.png", np.zeros((16, 17)))
    with pytest.raises(ValueError, match=r"17 pixels wide and 16 high, but .* at least 32"):
        lesson.picture(file)
    with pytest.raises(ValueError, match=r"from frame 99 on.* only 36 frames"):
        lesson.clip("", start=99)


def test_the_part_of_a_clip_to_study_is_its_middle():
    frames = lesson.clip("", start=3, count=2, max_size=(50, 60)).frames
    assert frames.shape == (2, 48, 60, 3)
    assert np.allclose(255 * frames[1], list(epikit.samples.video("realshort"))[4][96:144, 130:190])


def blank(x):
    half = ...
    return half * 2


@pytest.mark.parametrize(
    ("answer", "verdict"),
    [
        (..., "Not done yet"),
        (blank, "Not done yet"),
        (np.negative, "Not right yet. A hint."),
        (len, "Not right yet. Your answer led to this TypeError"),
        (lambda x: np.array(x)[...], "Correct."),
    ],
)
def test_a_check_gives_its_verdict_and_never_raises(answer, verdict, capsys):
    @lesson.check(answer)
    def check():
        if answer(1) != 1:
            raise AssertionError("A hint.")

    assert capsys.readouterr().out.startswith(verdict)
