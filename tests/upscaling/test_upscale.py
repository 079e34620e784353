import numpy as np
import pytest
from PIL import Image
from scipy import ndimage

import epikit
from epikit import bicubic, downscale, factorize, psnr, upscale, upscale_video
from epikit.baselines import back_project


def rounded(image):
    return np.uint8(np.rint(255 * image))


@pytest.mark.parametrize(
    ("name", "scale"), [("camera", 4 / 3), ("astronaut", 1.5), ("camera", 2), ("camera", 3), ("astronaut", 4)]
)
def test_later_frames_beat_back_projection(pan, name, scale):
    first, *later = pan(name, 3)
    lows = [rounded(downscale(frame, scale)) for frame in later]
    for frame, low, result in zip(
        later, lows, upscale_video(lows, factorize(first, scale=scale)), strict=True
    ):
        assert psnr(frame, result, border=4) > psnr(frame, back_project(low, scale), border=4) + 2


@pytest.mark.parametrize("scale", [1.5, 2, 2.5, 3])
def test_a_whole_epitome_gives_back_a_moved_frame(scale):
    scene = epikit.samples.image("gravel") / 255
    epitome = factorize(scene[:120, :120], scale=scale, fraction=1)
    moved = scene[7:97, 14:104]
    assert psnr(moved, upscale(downscale(moved, scale), epitome), border=12) > 45


def reductions(frame, scale, folder):
    size = frame.shape[1] // scale, frame.shape[0] // scale
    for name in "NEAREST", "BOX", "BILINEAR", "BICUBIC", "LANCZOS":
        yield name, np.array(Image.fromarray(frame).resize(size, Image.Resampling[name]))
    epikit.write_video(folder / "low.mp4", [downscale(frame, scale)] * 2)
    yield "H.264", epikit.luma(next(iter(epikit.read_video(folder / "low.mp4"))))
    yield "noise", (downscale(frame, scale) + np.random.default_rng(0).normal(0, 0.03, size[::-1])).clip(0, 1)


@pytest.mark.parametrize(("source", "scale"), [("camera", 2), ("brick", 3), ("camera", 4)])
def test_a_frame_that_it_does_not_describe_is_no_worse_than_bicubic(pan, tmp_path, source, scale):
    shape = 144, 168
    epitome = factorize(pan(source, 1, shape)[0], scale=scale)
    for scene in source, "gravel":
        frame = pan(scene, 3, shape)[2]
        for name, low in reductions(frame, scale, tmp_path):
            assert psnr(frame, upscale(low, epitome)) > psnr(frame, bicubic(low, scale)) - 0.1, (scene, name)


def test_the_guard_is_what_prevents_that(pan):
    frame = pan("gravel", 1)[0]
    low = frame[1::2, 1::2]
    unguarded = upscale(low, factorize(pan("camera", 1)[0]), guard=False)
    assert psnr(frame, unguarded) < psnr(frame, bicubic(low)) - 0.5


@pytest.mark.parametrize("method", ["default", "paper"])
def test_the_size_follows_the_epitome_or_else_the_frame(picture, method):
    epitome = factorize(picture[:45, :67], method=method)
    assert np.array_equal(upscale(epitome.low, epitome), epitome.reconstruct())
    assert upscale(epitome.low[::-1], epitome).shape == (45, 67)
    assert upscale(picture[:4, :101], epitome).shape == (8, 202)


def test_frames_are_read_only_as_they_are_needed(picture):
    frames = iter([downscale(picture)] * 5)
    next(upscale_video(frames, factorize(picture)))
    assert len(list(frames)) == 4


def test_a_wrong_pairing_is_named(photo, picture):
    with pytest.raises(ValueError, match="same channels"):
        upscale(photo, factorize(picture))
    with pytest.raises(ValueError, match="pass scale="):
        upscale(picture, picture)


def gain(truth, reference, scale, **options):
    low = rounded(downscale(truth, scale))
    return psnr(truth, upscale(low, reference, scale=scale, **options)) - psnr(truth, bicubic(low, scale))


@pytest.fixture(scope="module")
def scene():
    return epikit.samples.image("camera")[60:260, 150:350] / 255


@pytest.mark.parametrize("scale", [2, 4])
@pytest.mark.parametrize("blur", [0.7, 1.25, 3, (0, 2)])
def test_a_soft_frame_stays_soft(scene, scale, blur):
    assert gain(ndimage.gaussian_filter(scene, blur)[1:121, 3:123], scene[:120, :120], scale) > 0


@pytest.mark.parametrize("blur", [0, 1.25])
@pytest.mark.parametrize("period", [3, 5])
def test_stripes_that_the_frame_cannot_show_are_left_out(period, blur):
    stripes = np.tile(0.5 + 0.4 * np.sin(2 * np.pi * np.arange(100) / period), (96, 1))
    assert gain(ndimage.gaussian_filter(stripes, blur)[:, 1:97], stripes[:, :96], 4) > -0.1


def test_a_photo_is_found_at_another_zoom_angle_and_exposure():
    photo = epikit.samples.image("astronaut")[:300, 80:380] / 255
    truth = 0.5 * downscale(ndimage.rotate(photo, 30, reshape=False).clip(0, 1), 1.25)[56:184, 56:184] ** 1.2
    assert gain(truth, photo, 2) > gain(truth, None, 2) + 3


def test_the_map_shows_the_half_that_the_reference_knows(scene):
    truth, trusts = np.hstack([scene[:96, 40:104], epikit.samples.image("gravel")[:96, :64] / 255]), []
    upscale(downscale(truth), scene, scale=2, report=trusts.append)
    (trust,) = trusts
    assert trust.map.shape == truth.shape
    assert np.median(trust.map[:, :56]) > 0.9 and np.median(trust.map[:, 72:]) < 0.1
    assert 0.15 < trust.share < 0.7


@pytest.mark.parametrize("scale", [1.25, 1.75, 2, 3, 4])
def test_a_picture_is_its_own_epitome(scene, scale):
    truth = scene[:105, 20:125] if scale < 2 else scene[:120, 20:140]
    low = rounded(downscale(truth, scale))
    assert psnr(truth, upscale(low, scale=scale)) > psnr(truth, back_project(low, scale)) + 0.3


def test_another_scene_falls_back_on_self_similarity(scene):
    truth, gravel = scene[:120, 20:140], epikit.samples.image("gravel")[:120, :120]
    assert gain(truth, gravel, 2) == pytest.approx(gain(truth, None, 2), abs=0.1)


@pytest.mark.parametrize("shift", [0, 3])
def test_a_translucent_rim_keeps_its_colour(shift):
    y, x = np.mgrid[:64, :64]
    alpha, colour = np.clip(20 - np.hypot(y - 32, x - 32), 0, 1), (0.9, 0.8, 0.2)
    disc = np.dstack([(alpha > 0)[..., None] * colour, alpha])
    low = downscale(np.roll(disc, shift, axis=1))
    for reference in factorize(disc), disc, None:
        large = upscale(low, reference)
        assert (abs(large[..., :3] - colour).max(axis=2) * large[..., 3]).max() < 10 / 255


def test_a_picture_may_have_other_channels_than_the_frame(photo, picture):
    with_alpha = np.dstack([photo, np.full_like(picture, 255)])
    for truth, reference in (photo, picture), (picture, photo), (photo, with_alpha), (with_alpha, photo):
        assert gain(truth[:90, 3:123], reference, 3) > 5


def test_each_option_changes_the_result_and_overrides_the_effort(pan):
    key, _, frame = pan("camera", 3, (48, 60))
    low = downscale(frame)
    usual = upscale(low, key)
    for option in {"patch_size": 5}, {"max_neighbors": 3}, {"ridge": 5}, {"stride": 2}, {"rounds": 2}:
        assert not np.array_equal(upscale(low, key, **option), usual), option
    assert not np.array_equal(
        upscale(low, key, effort="fast", max_neighbors=8), upscale(low, key, effort="fast")
    )


@pytest.mark.parametrize(
    ("options", "cause"),
    [
        ({"effort": "quick"}, "effort must be"),
        ({"stride": 9}, "gaps"),
        ({"max_neighbors": 65}, "at most 64"),
        ({"ridge": -1}, "ridge must be"),
        ({"rounds": 0}, "rounds must be"),
        ({"scale": 9}, "at most 8"),
        ({"epitome": {0: np.eye(16)}}, "upscale_video"),
    ],
)
def test_a_bad_option_is_named(options, cause):
    with pytest.raises(ValueError, match=cause):
        upscale(np.eye(8), **options)


def test_a_picture_solved_in_bands_has_no_seams(monkeypatch):
    truth = epikit.samples.image("camera")[100:228, 200:296] / np.float32(255)
    whole = upscale(downscale(truth))
    monkeypatch.setattr("epikit.upscaling.embedding.MATCHES_HELD", 10_000)
    banded = upscale(downscale(truth))
    errors = [np.square(large - truth).mean(axis=1) for large in (whole, banded)]
    assert not np.array_equal(whole, banded)
    assert errors[1].mean() < 1.03 * errors[0].mean() and (errors[1] < 1.5 * errors[0]).all()
