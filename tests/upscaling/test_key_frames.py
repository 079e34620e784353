from fractions import Fraction

import numba
import numpy as np
import pytest
from PIL import Image
from scipy import ndimage

import epikit
from epikit import bicubic, downscale, psnr, upscale_video
from epikit.basics import resample
from epikit.basics.color import to_planes
from epikit.basics.resample import Grid
from epikit.upscaling import stream, tracking
from epikit.upscaling.degradation import from_key_frame
from epikit.upscaling.frame import Frame


def rounded(image):
    return np.float32(np.rint(255 * np.clip(image, 0, 1)) / 255)


def slide(name, count, step, shape=(64, 80)):
    scene = epikit.samples.image(name) / np.float32(255)
    return [scene[100:, 150 + step * t :][: shape[0], : shape[1]] for t in range(count)]


def lopsided(x):
    return np.exp(-((x - 0.2) ** 2) / 0.3)


@pytest.mark.parametrize("scale", [Fraction(3, 2), Fraction(2), Fraction(3)])
@pytest.mark.parametrize("filters", [(resample.triangle, resample.cubic), (lopsided, resample.triangle)])
def test_planted_filters_are_learned(scale, filters):
    key, other = (
        epikit.samples.image("gravel")[None, at : at + 120, :120] / np.float32(255) for at in (0, 200)
    )
    planted = Grid((120, 120), scale, filters)
    learned = from_key_frame(key, rounded(planted.reduce(key)), Grid((120, 120), scale))
    assert np.std(learned.grid.reduce(other) - planted.reduce(other)) < 0.4 / 255


def test_colour_and_noise_are_learned(photo):
    key, grid = to_planes(photo / np.float32(255)), Grid(photo.shape[:2], Fraction(2))
    clean = grid.reduce(key)
    washed = 0.1 + 0.6 * clean + 0.2 * clean.mean(axis=0)
    assert np.std(Frame(washed, from_key_frame(key, washed, grid)).low - clean) < 1 / 255
    noisy = clean[:1] + np.random.default_rng(0).normal(0, 0.01, clean[:1].shape).astype(np.float32)
    assert 0.5e-4 < from_key_frame(key[:1], noisy, grid).noise.sum() < 1e-4


def test_nothing_is_learned_from_the_wrong_frame():
    key, grid = epikit.samples.image("gravel")[None, :96, :96] / np.float32(255), Grid((96, 96), Fraction(2))
    for wrong in key[:, ::-1], ndimage.rotate(key, 3, (1, 2), reshape=False, mode="reflect"):
        assert from_key_frame(key, grid.reduce(wrong), grid) is None


def test_both_key_frames_are_used_and_come_back_as_they_are():
    frames = slide("gravel", 7, 5)
    lows = [rounded(downscale(frame, 4)) for frame in frames]
    both, before, after = (
        list(upscale_video(lows, {i: frames[i] for i in keys})) for keys in ((0, 6), [0], [6])
    )
    assert np.array_equal([both[0], both[6], after[6]], [frames[0], frames[6], frames[6]])
    scores = [psnr(frames[3], run[3]) for run in (both, before, after)]
    assert scores[0] - 5 > max(scores[1:]) and min(scores[1:]) > psnr(frames[3], bicubic(lows[3], 4)) + 3


def test_colour_comes_back_from_h264(tmp_path):
    frames = slide("astronaut", 4, 3, (96, 128))
    epikit.write_video(tmp_path / "low.mp4", [downscale(frame) for frame in frames])
    lows = list(epikit.read_video(tmp_path / "low.mp4"))
    ours, plain = (
        np.diff(x - frames[3]) for x in (list(upscale_video(lows, {0: frames[0]}))[3], bicubic(lows[3]))
    )
    assert np.std(ours) < 0.7 * np.std(plain)


@pytest.mark.parametrize("size", [(42, 31), (43, 32)])
def test_a_scaler_may_stretch_by_a_pixel(size):
    frames = slide("camera", 3, 3, (95, 128))
    lows = [np.array(Image.fromarray(frame).resize(size, Image.Resampling.BICUBIC)) for frame in frames]
    trusts = []
    key, _, last = upscale_video(lows, {0: frames[0]}, report=trusts.append)
    assert np.array_equal(key, frames[0]) and trusts[2].map.shape == key.shape
    assert psnr(frames[2], last, border=8) > 36


def test_a_cut_keeps_each_key_frame_to_its_own_shot():
    frames, trusts = slide("camera", 3, 2) + slide("gravel", 3, 2), []
    lows = [downscale(frame) for frame in frames]
    results = list(upscale_video(lows, {0: frames[0], 5: frames[5]}))
    assert np.array_equal(results[:3], list(upscale_video(lows[:3], {0: frames[0]})))
    assert psnr(frames[3], results[3], border=6) > 35
    list(upscale_video(lows, {0: frames[0]}, report=trusts.append))
    assert [round(trust.share) for trust in trusts] == [1, 1, 1, 0, 0, 0]


def test_a_jump_does_not_lose_the_key_frame():
    key, moved = slide("gravel", 2, 44, (64, 128))
    _, large = upscale_video([downscale(key, 4), downscale(moved, 4)], {0: key})
    assert psnr(moved[8:-8, 8:72], large[8:-8, 8:72]) > 33


def test_reading_ahead_is_bounded_however_far_the_next_key_frame_is(monkeypatch):
    monkeypatch.setattr(stream, "REACH", 3)
    (key,) = slide("camera", 1, 0, (32, 32))
    lows = iter([downscale(key)] * 1001)
    results = upscale_video(lows, {0: key, 1000: key})
    assert min(psnr(key, next(results)) for _ in range(9)) > 40
    assert len(list(lows)) == 1001 - 10


def test_earlier_frames_add_up():
    frames = [downscale(frame, 2) for frame in slide("gravel", 8, 1, (128, 128))]
    lows = [frame.reshape(32, 2, 32, 2).mean(axis=(1, 3)) for frame in frames]
    key = {0: epikit.samples.image("camera")[:64, :64] / 255}
    first = np.float32(key[0].reshape(32, 2, 32, 2).mean(axis=(1, 3)))  # another shot, to teach the filter
    results = list(upscale_video([first, *lows], key))[1:]
    assert psnr(frames[7], results[7]) > psnr(frames[0], results[0]) + 0.5


def test_a_bad_key_frame_is_named(picture):
    for keys, cause in ({-1: picture}, "index"), ({"a": picture}, "index"), ({0: picture * 1.0}, "/ 255"):
        with pytest.raises(ValueError, match=cause):
            next(upscale_video([downscale(picture)], keys))


@pytest.mark.parametrize("keyed", [True, False])
def test_no_frame_of_a_focus_pull_is_below_bicubic(keyed):
    frames = [ndimage.gaussian_filter(frame, t / 2) for t, frame in enumerate(slide("camera", 8, 1))]
    lows = [rounded(downscale(frame)) for frame in frames]
    for frame, low, large in zip(frames, lows, upscale_video(lows, {0: frames[0]} if keyed else None)):
        assert psnr(frame, large) > psnr(frame, bicubic(low)) - 0.1


def test_with_no_key_frame_ahead_the_first_frames_come_at_once_and_few_are_read_ahead():
    frames, read = slide("camera", 30, 1, (32, 32)), []
    lows = (read.append(t) or downscale(frame) for t, frame in enumerate(frames))
    leads = [len(read) - 1 - t for t, _ in enumerate(upscale_video(lows, {0: frames[0]}, effort="fast"))]
    assert leads[:2] == [0, 0] and max(leads) < 8


def test_a_resting_key_frame_is_fitted_every_third_frame_and_whenever_the_result_fits_badly(monkeypatch):
    frames, keyed = slide("camera", 10, 1), []
    frames[5] = np.random.default_rng(0).permutation(frames[5].T).T * (np.arange(80) < 30) + frames[5] * (
        np.arange(80) >= 30
    )
    lows, follow = [rounded(downscale(frame)) for frame in frames], tracking.follow

    def watched(source, frame, options, share=None):
        keyed.extend(t for t, low in enumerate(lows) if share is None and np.array_equal(low, frame.low[0]))
        return follow(source, frame, options, share)

    monkeypatch.setattr(tracking, "follow", watched)
    large = list(upscale_video(lows, {0: frames[0]}, effort="fast"))
    assert keyed == [1, 4, 5, 6, 9]
    assert psnr(frames[6], large[6]) > psnr(frames[6], bicubic(lows[6])) + 6


@pytest.mark.parametrize("effort", ["fast", "normal"])
def test_frames_that_threads_share_come_out_the_same(effort, monkeypatch):
    frames = slide("camera", 6, 2, (400, 340))
    lows, results = [rounded(downscale(frame)) for frame in frames], []
    for count in 1, 2:
        monkeypatch.setattr(numba, "get_num_threads", lambda count=count: count)
        results.append(list(upscale_video(lows, {0: frames[0]}, effort=effort)))
    assert np.array_equal(*results)
