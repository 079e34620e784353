import itertools

import joblib
import numpy as np
import pytest

from epikit import denoise, denoise_video, psnr, samples
from epikit.basics.color import luma
from epikit.denoising.video import cross_fade, windows
from epikit.experiments.denoising import add_noise

SIGMA = 25 / 255


def pan(name, count):
    scene = luma(samples.image(name))
    return [scene[120 + step : 184 + step, 200 + 2 * step : 280 + 2 * step] for step in range(count)]


def with_noise(frames):
    return np.split(add_noise(np.vstack(frames), 25), len(frames))


@pytest.mark.parametrize("sigma", [SIGMA, None])
def test_neighbouring_frames_help(sigma):
    clean = pan("camera", 5)
    noisy = with_noise(clean)
    alone = np.vstack([denoise(frame, SIGMA) for frame in noisy])
    together = np.vstack(list(denoise_video(noisy, sigma)))
    assert psnr(np.vstack(clean), together) > psnr(np.vstack(clean), alone) + 1.5


def test_each_shot_ignores_the_others():
    noisy = with_noise(pan("camera", 9) + pan("gravel", 2))
    apart = [*denoise_video(noisy[:9], SIGMA), *denoise_video(noisy[9:], SIGMA)]
    np.testing.assert_array_equal(list(denoise_video(noisy, SIGMA)), apart)


@pytest.mark.parametrize("copies", [1, 4])
def test_one_frame_is_a_picture_however_often_it_is_repeated(copies):
    (frame,) = with_noise(pan("camera", 1))
    np.testing.assert_array_equal(list(denoise_video([frame] * copies)), [denoise(frame)] * copies)


def test_a_cut_at_every_frame_gives_pictures():
    noisy = with_noise([pan(name, 1)[0] for name in ("camera", "gravel", "camera")])
    np.testing.assert_array_equal(list(denoise_video(noisy, SIGMA)), [denoise(f, SIGMA) for f in noisy])


def test_a_black_first_frame_stays_black():
    clean = pan("camera", 2)
    black, first, _ = denoise_video([np.zeros_like(clean[0]), *with_noise(clean)])
    assert not black.any()
    assert psnr(clean[0], first) > 27


def test_an_endless_clip_is_read_a_few_frames_ahead():
    (frame,), read = with_noise(pan("camera", 1)), itertools.count()
    next(denoise_video((frame for _ in read), SIGMA))
    assert next(read) <= 17


@pytest.mark.parametrize("count", [15, 17, 41])
def test_a_still_scene_does_not_pulse(count):
    scene = pan("camera", 1)[0][:40, :48]
    result = np.stack(list(denoise_video(with_noise([scene] * count), SIGMA)))
    changes = np.diff(result, axis=0).std(axis=(1, 2))
    assert changes.max() < 1.4 * np.median(changes)
    assert min(psnr(scene, frame) for frame in result) > psnr(scene, np.mean(with_noise([scene] * 15), 0))


def test_windows_and_fades_give_every_frame_back_in_order():
    scene, rng = pan("camera", 1)[0], np.random.default_rng(0)
    counts = [*rng.integers(1, 4, 50), 40, 1]
    frames = [scene + np.float32(i / 1000) for i, count in enumerate(counts) for _ in range(count)]
    assert max(len(window.frames) for window in windows(frames)) == 16
    np.testing.assert_array_equal(list(cross_fade(windows(frames))), frames)


def test_repeated_frames_come_out_as_if_shown_once():
    noisy = with_noise(pan("camera", 4))
    once = np.stack(list(denoise_video(noisy)))
    np.testing.assert_array_equal(list(denoise_video(np.repeat(noisy, 3, axis=0))), once.repeat(3, axis=0))


def test_a_frame_that_is_nearly_repeated_comes_out_as_clean_as_its_original():
    clean, rng = np.repeat(pan("camera", 3), 3, axis=0), np.random.default_rng(1)
    noisy = np.repeat(with_noise(clean[::3]), 3, axis=0) + rng.normal(0, SIGMA / 30, clean.shape)
    once = psnr(np.vstack(clean[::3]), np.vstack(list(denoise_video(noisy[::3], SIGMA))))
    assert psnr(np.vstack(clean), np.vstack(list(denoise_video(noisy, SIGMA)))) > once - 0.2


def test_frames_that_share_a_key_frames_noise_lose_it():
    scene = pan("camera", 1)[0]
    first, *others = np.random.default_rng(0).normal(0, SIGMA, (6, *scene.shape))
    frames = [scene + first, *(scene + 0.5 * first + 0.4 * other for other in others)]
    cleaned = list(denoise_video(frames))
    assert psnr(scene, cleaned[3]) > psnr(scene, frames[3]) + 4


def test_a_clean_screen_recording_comes_back_as_it_was():
    page = np.kron(np.random.default_rng(0).random((60, 48)) > 0.2, np.ones((2, 2), np.float32))
    frames = [page[3 * (step // 2) :][:80] for step in range(20)]
    np.testing.assert_array_equal(list(denoise_video(frames)), frames)


def test_channels_may_lie_on_any_axis_and_a_stack_knows_its_own():
    class Stack(list):
        channel_axis = 0

    clean = np.stack([pan(name, 3) for name in ("camera", "brick", "camera", "chelsea", "coffee")], axis=1)
    noisy = clean + np.random.default_rng(0).normal(0, SIGMA, clean.shape)
    cleaned = np.stack(list(denoise_video(noisy, channel_axis=0, effort="fast")))
    assert (cleaned - clean).std(axis=(0, 2, 3)).max() < SIGMA / 2
    np.testing.assert_array_equal(list(denoise_video(Stack(noisy), effort="fast")), cleaned)


def test_processes_give_the_serial_result():
    noisy = with_noise([frame[:32, :32] for frame in pan("camera", 20)])
    serial = list(denoise_video(noisy, SIGMA))
    with joblib.parallel_config(backend="loky", n_jobs=2):
        np.testing.assert_array_equal(list(denoise_video(noisy, SIGMA)), serial)


@pytest.mark.parametrize("shape", [(8, 8), (17, 40, 4)])
def test_small_frames_keep_their_shape(shape):
    frames = with_noise([np.full(shape, 0.5)] * 3)
    cleaned = np.array(list(denoise_video(frames, SIGMA)))
    assert cleaned.shape == (3, *shape)
    assert np.atleast_3d(cleaned[1])[..., 0].std() < SIGMA / 2


def test_bad_clips_name_their_cause():
    with pytest.raises(ValueError, match="no frames"):
        list(denoise_video([]))
    with pytest.raises(ValueError, match="frame 1 has shape"):
        list(denoise_video([np.zeros((9, 9)), np.zeros((9, 10))]))
    with pytest.raises(ValueError, match="25/255"):
        denoise_video([], 25)
