import numpy as np
import pytest
from PIL import Image

import epikit
from epikit import bicubic, downscale, factorize, psnr, upscale, upscale_video
from epikit.baselines import back_project


def rounded(image):
    return np.uint8(np.rint(255 * image))


@pytest.mark.parametrize("name", ["camera", "astronaut"])
@pytest.mark.parametrize("scale", [4 / 3, 1.5, 2, 3, 4])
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


@pytest.mark.parametrize("scale", [2, 3, 4])
@pytest.mark.parametrize("source", ["camera", "brick"])
def test_a_frame_that_it_does_not_describe_is_no_worse_than_bicubic(pan, tmp_path, source, scale):
    shape = 192, 216
    epitome = factorize(pan(source, 1, shape)[0], scale=scale)
    for scene in "camera", "brick", "gravel":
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
