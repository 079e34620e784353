import itertools

import joblib
import numpy as np
import pytest

from epikit import denoise, denoise_video, psnr, samples
from epikit.basics.color import luma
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
    assert next(read) <= 8


def test_processes_give_the_serial_result():
    noisy = with_noise(pan("camera", 9))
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
