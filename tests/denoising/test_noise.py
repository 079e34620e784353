"""Measuring noise: planted levels, curves and spectra are found, and clean pictures show none."""

import io

import numpy as np
import pytest
from PIL import Image, ImageDraw
from scipy import fft, ndimage, stats

from epikit import denoise, estimate_noise, estimate_sigma, psnr, samples
from epikit.basics.image import quantize
from epikit.denoising import survey
from epikit.denoising.clipping import unclip
from epikit.denoising.scales import transform
from epikit.denoising.whitening import Whitener, stabilize, unstabilize
from epikit.experiments.camera import photograph
from epikit.experiments.denoising import add_noise

CAMERA = samples.image("camera") / 255
SMALL = CAMERA[60:220, 150:310]
PORTRAIT = samples.image("astronaut")[20:180, 150:310]
RAMP = np.linspace(0.05, 0.9, 300) * np.ones((300, 1))


def normal(shape, level, seed=0):
    return np.random.default_rng(seed).normal(0, level / 255, shape)


def photons(clean, peak):
    return np.random.default_rng(0).poisson(clean * peak) / peak


def gain(clean, noisy, **options):
    return psnr(clean, denoise(noisy, **options).clip(0, 1)) - psnr(clean, noisy.clip(0, 1))


def page(size=12, paper=255):
    sheet, rng = Image.new("L", (200, 200), paper), np.random.default_rng(size)
    for top in range(2, 200, size + 3):
        line = "".join(rng.choice(list("minute jolly, wharf."), 60))
        ImageDraw.Draw(sheet).text((2, top), line, fill=255 - paper, font_size=size)
    return np.array(sheet)


def chart():
    sheet, rng = Image.new("RGB", (600, 600), "white"), np.random.default_rng(0)
    for color in "red", "navy":
        ImageDraw.Draw(sheet).line(list(zip(range(0, 600, 3), rng.normal(300, 40, 200))), color, 2)
    return np.array(sheet.resize((200, 200), Image.Resampling.BOX))


def dithered(colors):
    photo = Image.fromarray(samples.image("coffee")[:200, :300])
    return np.array(photo.quantize(palette=photo.quantize(colors)).convert("RGB"))


@pytest.mark.parametrize("side", [8, 16])
def test_blocks_are_read_as_their_definitions_say(side):
    blocks = np.float32(np.random.default_rng(0).integers(0, 9, (3, 20, side, side)) / 8)
    blocks[:, 1] = blocks[:, 0] + 0.25
    grid = survey.read(blocks, survey.mixing(3), (0.0, 1.0))
    planes = np.tensordot(survey.mixing(3), blocks - blocks[..., :1, :1], 1)
    waves, first = fft.dctn(planes, axes=(2, 3), norm="ortho").reshape(3, 20, -1), planes[0]
    steps = np.abs(np.hstack([np.diff(first, axis=axis).reshape(20, -1) for axis in (1, 2)]))
    sides = first[:, 0], first[:, -1], first[..., 0], first[..., -1]
    fine, middle = waves[0][:, survey.radii(side) >= 4] ** 2, waves[..., abs(survey.radii(side) - 5.4) < 2.5]
    (luma, *own), shared = np.square(middle).sum(2), (middle[1:] * middle[0]).sum(2)
    expected = {
        "powers": waves**2,
        "brightness": blocks.mean((0, 2, 3)),
        "clipped": np.isin(blocks, [0, 1]).mean((0, 2, 3)),
        "mean_step": steps.mean(1),
        "mean_square_step": np.square(steps).mean(1),
        "activity": np.abs(np.diff(sides)).sum(2).min(0),
        "speckle": (own - shared**2 / luma).min(0) / luma,
        "peak": np.square(fine).sum(1) / fine.sum(1) ** 2,
    }
    for name, values in expected.items():
        np.testing.assert_allclose(getattr(grid, name), values, 1e-4, 1e-5, err_msg=name)
    assert grid.fingerprint[0] == grid.fingerprint[1] and len(set(grid.fingerprint)) == 19
    moving = survey.read(blocks[:1], survey.mixing(1), (0.0, 1.0)).moving
    np.testing.assert_allclose(
        moving, sum((np.diff(blocks[0], axis=a) != 0).mean((1, 2)) / 2 for a in (1, 2)), 1e-6
    )


def test_a_transform_in_pieces_is_the_whole_one():
    planes = np.float32(normal((2, 300, 531), 255))
    expected = fft.dctn(planes, axes=(1, 2), norm="ortho")
    np.testing.assert_allclose(transform(planes, fft.dct), expected, atol=1e-5)


@pytest.mark.parametrize("name", ["camera", "astronaut", "brick"])
@pytest.mark.parametrize("sigma", [10, 50])
def test_white_noise_is_found_before_and_after_clipping(name, sigma):
    noisy = add_noise(samples.image(name), sigma)
    assert estimate_noise(noisy).kind == "white"
    assert 255 * estimate_sigma(noisy) == pytest.approx(sigma, rel=0.05)
    assert 255 * estimate_sigma(quantize(noisy, np.uint8)) == pytest.approx(sigma, rel=0.05)


def test_the_curve_of_shot_noise_with_an_offset_is_found():
    noise = estimate_noise(photons(RAMP, 200) + 0.05 + normal(RAMP.shape, 4))
    light = np.array([0.1, 0.4, 0.8])
    found = np.interp(light + 0.05, noise.brightness[0], noise.levels[0])
    assert noise.kind == "shot" and "shot noise" in repr(noise)
    np.testing.assert_allclose(found, np.sqrt(light / 200 + (4 / 255) ** 2), rtol=0.07)


def test_the_spectrum_of_blurred_noise_is_found():
    blurred = ndimage.gaussian_filter(normal(RAMP.shape, 20), 0.8)
    noise = estimate_noise(RAMP + blurred)
    assert noise.kind == "correlated" and noise.sigma == pytest.approx(blurred.std(), rel=0.1)
    steps = np.array([2, 4, 6])
    expected = 20 / 255 * np.exp(-((0.8 * np.pi * steps / 16) ** 2))
    np.testing.assert_allclose(noise.sigma * noise.spectra[0][steps, steps], expected, rtol=0.2)


def test_each_channel_has_its_own_level():
    noisy = np.dstack([RAMP + normal(RAMP.shape, level, level) for level in (5, 10, 20, 40, 0)])
    found = estimate_noise(noisy, channel_axis=-1).sigmas
    np.testing.assert_allclose(255 * np.array(found), [5, 10, 20, 40, 0], rtol=0.05)


def test_a_shot_is_measured_from_any_iterable_of_frames():
    frames = [SMALL + normal(SMALL.shape, 12, seed) for seed in range(3)]
    assert 255 * estimate_noise(iter(frames)).sigma == pytest.approx(12, rel=0.05)


@pytest.mark.parametrize(
    "clean",
    [
        page(),
        page(8, paper=30),
        chart(),
        dithered(16),
        dithered(256),
        np.array(Image.fromarray(PORTRAIT).convert("1")),
        np.floor(3 * SMALL + np.tile([[0, 0.5], [0.75, 0.25]], (80, 80))) / 3,
        np.kron(np.random.default_rng(0).random((50, 50)) > 0.5, np.ones((3, 3))),
        samples.image("grass"),
        samples.image("gravel")[100:300, :200],
        samples.image("chelsea")[:128, 100:300],
        np.full((20, 20), 0.3),
        np.indices((40, 40)).sum(axis=0) % 2 == 0,
    ],
    ids=[
        "text",
        "small-text",
        "chart",
        "palette",
        "gif",
        "one-bit",
        "ordered",
        "code",
        "grass",
        "gravel",
        "fur",
        "flat",
        "checks",
    ],
)
def test_a_clean_picture_comes_back_exactly(clean):
    assert estimate_noise(clean).kind == "none"
    assert psnr(clean, denoise(clean)) == np.inf


def test_a_weave_is_no_noise():
    down, across = np.mgrid[:128, :128]
    weave = quantize(0.5 + 0.2 * np.sin(1.1 * across) * np.sin(1.3 * down), np.uint8)
    assert psnr(weave, denoise(weave)) > 50


def test_faint_noise_on_fine_texture_is_not_made_worse():
    grass = samples.image("grass")[200:360, 200:360] / 255
    assert gain(grass, grass + normal(grass.shape, 2)) > -0.1


def test_noise_on_text_is_read_between_the_lines():
    assert 255 * estimate_sigma(page() / 255 + normal((200, 200), 8)) == pytest.approx(8, rel=0.1)


@pytest.mark.parametrize("faint", [0, 1])
@pytest.mark.parametrize(
    ("place", "tone"), [(np.s_[:40], 0.06), (np.s_[:, -50:], 0), (np.s_[40:110, 30:120], 0.6)]
)
def test_a_quiet_area_neither_sets_the_level_nor_changes(place, tone, faint):
    noisy = SMALL + normal(SMALL.shape, 15)
    noisy[place] = tone + normal(noisy[place].shape, faint, 1)
    assert 255 * estimate_sigma(noisy) == pytest.approx(15, rel=0.1)
    np.testing.assert_allclose(denoise(noisy)[place][8:-8, 8:-8], noisy[place][8:-8, 8:-8], atol=1e-6)


@pytest.mark.parametrize("quality", [None, 95, 80])
def test_a_cameras_noise_is_removed_far_better_than_as_white_noise(quality):
    scene = samples.image("coffee")[:200, 200:400]
    photo = photograph(scene, photons=60, quality=quality)
    noise, level = estimate_noise(photo), np.std(photo / 255 - scene / 255)
    assert noise.kind == "correlated" and noise.opponent == bool(quality)
    cleaned = denoise(photo)
    assert psnr(scene, cleaned) > max(psnr(scene, photo) + 4, psnr(scene, denoise(photo, level)) + 1)
    np.testing.assert_array_equal(denoise(photo, noise), cleaned)


@pytest.mark.parametrize("peak", [10, 100])
def test_shot_noise_is_removed_without_darkening(peak):
    counted = photons(SMALL, peak)
    cleaned = denoise(counted)
    assert psnr(SMALL, cleaned) > psnr(SMALL, counted) + 7
    assert abs(cleaned.mean() - counted.mean()) < 0.12 / peak  # the plain inverse loses a quarter photon


def test_stabilizing_is_anscombes_square_root():
    counts = np.linspace(4, 400, 200)
    stable = stabilize(counts[None, None], counts, np.sqrt(counts))[0, 0]
    np.testing.assert_allclose(stable - stable[0], 2 * np.sqrt(counts) - 4, atol=0.02)
    np.testing.assert_allclose(
        unstabilize(stable, counts, np.sqrt(counts))[20:-40], counts[20:-40] + 0.25, atol=0.03
    )


def test_stabilizing_runs_straight_on_past_its_table():
    curve, far = (np.array([0.2, 0.8]), np.array([0.01, 0.02])), np.float32([-8, -7, 7, 8])
    stable = stabilize(far, *curve)
    np.testing.assert_allclose(np.diff(stable)[::2], [100, 50], 1e-4)
    np.testing.assert_allclose(unstabilize(stable, *curve), far, 1e-4)


def test_whitening_is_undone():
    frames = photograph(PORTRAIT, photons=60)[None] / np.float32(255)
    whitener = Whitener.of(frames, None)
    assert psnr(frames[0], whitener.restore(whitener.whiten(frames), frames)[0]) > 60


@pytest.mark.parametrize("count", [2, 4])
def test_a_noisy_last_channel_is_cleaned_and_a_true_alpha_is_kept(count):
    clean = np.dstack([*np.moveaxis(PORTRAIT / 255, 2, 0)[: count - 1], SMALL])
    noisy = clean + normal(clean.shape, 15)
    assert psnr(SMALL, denoise(noisy)[..., -1]) > psnr(SMALL, noisy[..., -1]) + 6
    noisy[..., -1] = quantize(ndimage.gaussian_filter(SMALL, 3), np.uint8) / 255
    for sigma in None, 15 / 255:
        np.testing.assert_array_equal(denoise(noisy, sigma)[..., -1], noisy[..., -1].astype(np.float32))


def test_unrelated_channels_do_as_well_together_as_apart():
    clean = np.array([CAMERA[top : top + 96, 200:296] for top in range(0, 400, 80)])
    noisy = clean + normal(clean.shape, 1) * np.array([5, 30, 10, 20, 15])[:, None, None]
    together = denoise(noisy, channel_axis=0)
    assert together.shape == noisy.shape
    for truth, given, result in zip(clean, noisy, together):
        assert psnr(truth, result) > psnr(truth, denoise(given)) - 0.1


def test_related_channels_do_better_together():
    clean = np.dstack([SMALL[:96, :96] * weight for weight in (1, 0.8, 0.6, 0.9, 0.7, 0.5)])
    noisy = clean + normal(clean.shape, 20)
    apart = np.dstack([denoise(noisy[..., channel]) for channel in range(6)])
    assert np.square(denoise(noisy, channel_axis=-1) - clean).mean() < 0.6 * np.square(apart - clean).mean()


@pytest.mark.parametrize("picture", [photograph(PORTRAIT), photons(SMALL, 50), add_noise(SMALL, 9), page()])
def test_the_record_draws_itself(picture):
    noise = estimate_noise(picture)
    assert Image.open(io.BytesIO(noise._repr_png_())).width > 500
    assert len(noise.plot().axes[1].lines) == np.count_nonzero(noise.sigmas)


@pytest.mark.parametrize(
    ("image", "options", "message"),
    [
        (SMALL, {"channel_axis": 0}, "three axes"),
        (PORTRAIT, {"channel_axis": 3}, "three axes"),
        (np.zeros((6, 4, 50)), {"channel_axis": 0}, "4x50 pixels; the minimum"),
        (np.zeros((6, 50, 50)), {}, r"pass channel_axis=0.*list\(image\)"),
        (PORTRAIT, {"sigma": estimate_noise(SMALL)}, "describes 1 channels, but there are 3"),
    ],
)
def test_bad_input_names_its_cause(image, options, message):
    with pytest.raises(ValueError, match=message):
        denoise(image, **options)


@pytest.mark.parametrize("level", [0, 0.05, 0.97])
def test_unclipping_removes_most_of_the_bias(level):
    clipped = add_noise(np.full((200, 200), float(level)), 25).clip(0, 1)
    assert abs(unclip(clipped[None], 25 / 255).mean() - level) < 0.2 * abs(clipped.mean() - level)


def test_a_piled_pixel_moves_to_the_mean_of_its_tail():
    frames = np.linspace(0.1, 1, 600).reshape(1, 20, 30)
    frames[0, 10, 10:13] = 0
    beyond = stats.norm.isf(3 / 49)
    expected = 0.1 * (beyond - stats.truncnorm(beyond, np.inf).mean())
    np.testing.assert_allclose(unclip(frames, 0.1)[0, 10, 10:13], expected)


def test_unclipped_noise_is_left_alone():
    noisy = add_noise(samples.image("camera"), 25)[None]
    np.testing.assert_array_equal(unclip(noisy, 25 / 255), noisy)


def test_blotches_over_white_noise_are_noise_too():
    blotches = ndimage.gaussian_filter(normal(SMALL.shape, 50, 1), 1.2)
    assert gain(SMALL, SMALL + blotches + normal(SMALL.shape, 5)) > 2


def test_repeated_frames_keep_their_noise():
    frames = [SMALL + normal(SMALL.shape, 12, seed // 2) for seed in range(4)]
    assert 255 * estimate_noise(frames).sigma == pytest.approx(12, rel=0.05)


def test_few_large_frames_are_read(monkeypatch):
    monkeypatch.setattr("epikit.denoising.estimate.SAMPLES", 2 * SMALL.size)
    frames = (SMALL + normal(SMALL.shape, 12, seed) for seed in range(8))
    estimate_noise(frames)
    assert len(list(frames)) == 5


def test_a_pillow_image_is_a_picture():
    photo = photograph(PORTRAIT)
    assert estimate_noise(Image.fromarray(photo)).sigmas == estimate_noise(photo).sigmas


@pytest.mark.parametrize("picture", [photograph(PORTRAIT) / 255, photons(SMALL, 50)])
def test_the_unit_of_brightness_does_not_matter(picture):
    unit = 2.0**-70
    assert estimate_sigma(picture * unit) / unit == pytest.approx(estimate_sigma(picture), rel=1e-3)


@pytest.mark.parametrize("color", [(1, 1, 0), (1, 0, 1), (0, 1, 1)])
def test_a_stain_shown_in_two_channels_is_cleaned_as_one(color):
    stain = photons(SMALL[:96, :96], 50)
    np.testing.assert_array_equal(denoise(stain[..., None] * color), denoise(stain)[..., None] * color)


@pytest.mark.parametrize("seed", range(4))
def test_white_noise_on_a_busy_colour_picture_is_white(seed):
    busy = samples.image("astronaut")[30:158, 150:278] / 255
    noise = estimate_noise(busy + normal(busy.shape, 13, seed))
    assert noise.kind == "white" and 255 * noise.sigma == pytest.approx(13, rel=0.1)


@pytest.mark.parametrize("paper", [255, 30])
def test_dense_text_beside_a_noisy_photo_is_kept(paper):
    text, photo = page(paper=paper)[:160] / np.float32(255), SMALL + normal(SMALL.shape, 15)
    cleaned = denoise(np.hstack([text, photo]), 15 / 255)
    np.testing.assert_array_equal(cleaned[:, :184], text[:, :184])
    assert psnr(SMALL, cleaned[:, 200:]) > psnr(SMALL, photo) + 6


def test_small_noisy_objects_on_black_are_cleaned():
    down, across = np.mgrid[:160, :160] % 53 - 26
    cells = 0.5 * (np.hypot(down, across) < 12)
    assert gain(cells, cells + (cells > 0) * normal(cells.shape, 10), sigma=10 / 255) > 3


@pytest.mark.parametrize("ground", [0, 1])
def test_colours_erased_by_a_dithered_alpha_are_no_noise(ground):
    shown = np.random.default_rng(0).random((*SMALL.shape, 1)) > 0.5
    assert estimate_noise(np.dstack([np.where(shown, PORTRAIT / 255, ground), shown])).kind == "none"
