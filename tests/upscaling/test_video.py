import numpy as np

import epikit
from epikit import bicubic, downscale, factorize_video, psnr


def gains(frames, video):
    rebuilt = zip(frames, video.reconstruct(), strict=True)
    return [psnr(frame, ours) - psnr(frame, bicubic(downscale(frame))) for frame, ours in rebuilt]


def test_a_cut_starts_a_new_epitome(pan, tmp_path):
    frames = pan("camera", 4) + pan("brick", 3)
    video = factorize_video(iter(frames))
    assert (video.starts, video.n_frames, len(video.epitomes)) == ((0, 4), 7, 2)
    assert min(gains(frames, video)) > 3
    video.save(tmp_path / "clip.epi")
    loaded = epikit.load(tmp_path / "clip.epi")
    loaded.save(tmp_path / "clip.epi")
    assert np.array_equal(list(loaded.reconstruct()), list(video.reconstruct()))
    assert np.array_equal(loaded.epitomes[-1].mask, epikit.factorize(frames[4]).mask)


def test_a_pan_renews_its_epitome_as_quality_drifts(pan):
    frames = pan("camera", 36, (64, 80))
    renewed, patient = factorize_video(frames), factorize_video(frames, drift=np.inf)
    assert len(patient.starts) < len(renewed.starts) <= 5
    assert np.mean(gains(frames, renewed)) > np.mean(gains(frames, patient))


def test_a_black_start_does_not_spoil_the_shot(pan):
    frames = pan("astronaut", 3)
    black, *rest = factorize_video([0 * frames[0], *frames]).reconstruct()
    assert not black.any()
    assert min(psnr(a, b) - psnr(a, bicubic(downscale(a))) for a, b in zip(frames, rest)) > 3


def test_the_frame_rate_is_kept():
    source = epikit.read_video(epikit.samples.path("realshort"), max_frames=2)
    assert factorize_video(source).fps == source.fps
