"""The playground, with the very tasks and knobs that notebook 00 gives it."""

import html
from pathlib import Path

import nbformat
import numpy as np
import pytest

import epikit
from epikit import lesson, widgets

NOTEBOOK = Path(__file__).parents[2] / "notebooks" / "00_start_here.ipynb"


@pytest.fixture
def playground(tmp_path, photo):
    epikit.write_image(source := tmp_path / "first.png", photo[:20, :24])
    names = {
        "np": np,
        "epikit": epikit,
        "widgets": widgets,
        "source": lesson.Picture.read(source),
        "results_dir": tmp_path / "out",
    }
    for cell in nbformat.read(NOTEBOOK, 4).cells:
        if cell.source.startswith(("def upscale", "tasks =")):
            exec(cell.source, names)
    return names["playground"]


def send(playground, name, content):
    for start in range(0, max(len(content), 1), 1000):
        piece = memoryview(content)[start : start + 1000]
        playground.picker.receive({"name": name, "start": start, "size": len(content)}, [piece])


def send_picture(playground, file, pixels):
    epikit.write_image(file, pixels)
    send(playground, file.name, file.read_bytes())


def figure(playground):
    return bytes(playground.view.picture.value)


@pytest.mark.parametrize("kind", ["smallest", "grey16", "rgba", "black"])
def test_each_task_saves_an_upload_in_its_own_shape_and_type(playground, photo, tmp_path, kind):
    pixels = {
        "smallest": photo[:16, :17],
        "grey16": photo[:31, :45, 0] * np.uint16(257),
        "rgba": np.dstack([photo, photo[..., 0]])[:31, :45],
        "black": np.zeros((20, 20), np.uint8),
    }[kind]
    send_picture(playground, tmp_path / "mine.tif", pixels)
    for tab, (_, knobs) in enumerate(playground.tasks):
        playground.tabs.selected_index = tab
        for end in 0, -1:
            playground.view.move(**{name: knob.options[end] for name, knob in knobs.items()})
            saved = epikit.read_image(playground.save())
            assert (saved.shape, saved.dtype) == (pixels.shape, pixels.dtype)


@pytest.mark.parametrize("form", ["{}", " {} ", '"{}"', "'{}' "])
def test_a_typed_path_opens_its_picture_or_gets_a_message(playground, tmp_path, form):
    typed = {"path": form.format(file := tmp_path / "my photo.png")}
    playground.picker.receive(typed)
    assert "No such file" in playground.picker.message.value and playground.source.path.name == "first.png"
    epikit.write_image(file, np.eye(20, 30))
    playground.picker.receive(typed)
    assert "30 pixels wide and 20 high" in playground.picker.message.value and playground.source.path == file


def test_the_preview_goes_to_the_detail_of_a_new_picture_on_every_tab(playground, photo, tmp_path):
    pixels = np.zeros((400, 400, 3), np.uint8)
    pixels[300:364, 20:84] = np.random.default_rng(0).integers(0, 256, (64, 64, 3))
    send_picture(playground, tmp_path / "mine.png", pixels)
    for playground.tabs.selected_index in range(3):
        assert [playground.view.controls[name].value for name in ("across", "down")] == [13, 83]


@pytest.mark.parametrize("tab", range(3))
def test_the_preview_scores_about_what_the_saved_file_does(playground, tab):
    def score():
        values = {name: control.value for name, control in playground.view.controls.items()}
        name, number = playground.view.callback(**values).axes[2].get_title().split("\n")[:2]
        return name, float(number.split()[0])

    playground.tabs.selected_index = tab
    epikit.write_image(file := playground.source.path, epikit.samples.image("astronaut")[300:460, 100:260])
    playground.load(file)
    preview, saved, actual = score(), playground.save(), score()
    assert (preview[0], actual[0]) == ("preview", "the saved file")
    assert preview[1] == pytest.approx(actual[1], abs=2.5)
    place = [playground.view.controls[name].value / 100 for name in ("down", "across")]
    truth, result = epikit.read_image(file), epikit.read_image(saved)
    square = epikit.plot.window(truth, 64, place)
    assert actual[1] == pytest.approx(epikit.psnr(truth[square], result[square]), abs=0.06)


def test_a_dim_picture_is_shown_bright_and_saved_as_it_was(playground, photo, tmp_path):
    counts = photo[:40, :40, 0] * np.uint16(16)
    send_picture(playground, tmp_path / "counts.tif", counts)
    assert playground.source.pixels.max() > 0.5
    assert epikit.read_image(playground.save()).mean() == pytest.approx(counts.mean(), rel=0.01)


@pytest.mark.parametrize(
    ("kind", "cause"),
    [("empty", "is empty"), ("text", "cannot be read"), ("cut", "cut short"), ("tiny", "at least 16")],
)
def test_a_bad_upload_gets_a_message_and_changes_nothing(playground, photo, tmp_path, kind, cause):
    epikit.write_image(tiny := tmp_path / "tiny.png", photo[:5, :5])
    cut = epikit.samples.path("rocket").read_bytes()[:30000]
    name, before = "<img src=x> & co.png", figure(playground)
    send(playground, name, {"empty": b"", "text": b"hello", "cut": cut, "tiny": tiny.read_bytes()}[kind])
    said = playground.picker.message.value
    assert html.escape(name) in said and cause in said
    assert "<img" not in said and playground.picker.uploads.name not in said
    assert figure(playground) == before
    assert epikit.read_image(playground.save()).shape == (20, 24, 3)


def test_saving_again_keeps_the_earlier_result(playground, tmp_path):
    earlier = (first := playground.save()).read_bytes()
    playground.tasks[0][1]["error"].index = 0
    playground.action.button.click()
    assert "00_upscale-2.png" in playground.action.message.value
    assert first.read_bytes() == earlier != (tmp_path / "out" / "00_upscale-2.png").read_bytes()


def test_an_interrupted_save_says_so_and_leaves_no_file(playground, tmp_path):
    def interrupted(picture):
        raise KeyboardInterrupt

    playground.tasks[0] = interrupted, {}
    playground.action.button.click()
    assert "you interrupted it" in playground.action.message.value
    assert not playground.action.button.disabled and not list(tmp_path.glob("out/*"))


def test_a_failed_save_gets_a_message(playground, tmp_path):
    (tmp_path / "out").write_text("a file where the folder should be")
    playground.action.button.click()
    assert "Not saved" in playground.action.message.value
