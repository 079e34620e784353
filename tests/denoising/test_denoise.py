import numba
import numpy as np
import pytest

from epikit import denoise, learn_epitome, psnr, samples
from epikit.basics.image import as_image, quantize
from epikit.experiments.denoising import add_noise

SIGMA = 25 / 255
GREY = as_image(samples.image("camera")[90:190, 180:311])
COLOR = as_image(samples.image("astronaut")[300:396, 120:216])
NOISY = add_noise(GREY, 25)


@pytest.fixture(scope="module")
def result():
    return denoise(NOISY, SIGMA)


@pytest.fixture(scope="module")
def epitome():
    return learn_epitome(GREY, n_epitomes=4, size=14, rounds=5, n_patches=1000)


def test_the_default_beats_the_papers_method_which_beats_the_noise(result):
    paper = psnr(GREY, denoise(NOISY, SIGMA, method="paper"))
    assert paper > psnr(GREY, NOISY) + 7
    assert psnr(GREY, result) > paper + 0.3


def test_estimating_sigma_costs_little(result):
    assert psnr(GREY, denoise(NOISY)) > psnr(GREY, result) - 0.2


def test_colour_together_beats_channel_by_channel():
    noisy = add_noise(COLOR, 25)
    apart = np.dstack([denoise(noisy[..., channel], SIGMA) for channel in range(3)])
    assert psnr(COLOR, denoise(noisy, SIGMA)) > psnr(COLOR, apart) + 0.7


def test_a_clipped_8_bit_file_keeps_its_shadows():
    dark = np.clip(GREY - 0.2, 0, 1)
    noisy = add_noise(dark, 25)
    assert psnr(dark, denoise(quantize(noisy, np.uint8))) > psnr(dark, denoise(noisy, SIGMA)) - 0.5


@pytest.mark.parametrize("sigma", [0.001, 0.1, 1])
def test_faint_noise_is_not_made_worse(sigma):
    noisy = add_noise(GREY, sigma)
    assert psnr(GREY, denoise(noisy, sigma / 255)) > psnr(GREY, noisy) - 0.1


@pytest.mark.parametrize("gain", [1 / 16, 1e-6])
def test_a_dim_copy_gains_as_much(gain):
    assert psnr(GREY, denoise(NOISY * gain) / gain) == pytest.approx(psnr(GREY, denoise(NOISY)), abs=0.05)


def test_alpha_is_kept_and_grey_is_grey_in_any_layout(result):
    alpha = np.linspace(0, 1, NOISY.size, dtype=np.float32).reshape(NOISY.shape)
    for layers in [NOISY], [NOISY, alpha], [NOISY] * 3, [NOISY] * 3 + [alpha]:
        expected = np.dstack([result if layer is NOISY else alpha for layer in layers])
        np.testing.assert_array_equal(denoise(np.dstack(layers), SIGMA), expected)


def test_strides_do_not_matter_and_the_input_is_untouched(result):
    frozen = np.asfortranarray(NOISY)
    frozen.setflags(write=False)
    np.testing.assert_array_equal(denoise(frozen, SIGMA), result)
    np.testing.assert_array_equal(NOISY, add_noise(GREY, 25))


@pytest.mark.parametrize("method", ["grouped", "paper"])
@pytest.mark.parametrize("shape", [(8, 8), (8, 140), (140, 9), (17, 17), (23, 45, 3)])
def test_small_and_thin_pictures_get_cleaner(shape, method):
    clean = np.full(shape, 0.5)
    noisy = add_noise(clean, 25)
    cleaned = denoise(noisy, SIGMA, method=method)
    assert cleaned.dtype == np.float32
    assert psnr(clean, cleaned) > psnr(clean, noisy) + 6


@pytest.mark.parametrize("sigma", [None, SIGMA])
@pytest.mark.parametrize("level", [0.0, 0.3, 1.0, (0.9, 0.2, 0.4)])
def test_a_constant_picture_comes_back(level, sigma):
    flat = np.full((30, 30, 3), level, np.float32)
    np.testing.assert_allclose(denoise(flat, sigma), flat, atol=1e-5)


@pytest.mark.parametrize("method", ["grouped", "paper"])
@pytest.mark.parametrize("sigma", [None, 1e-6])
def test_a_tiled_texture_comes_back(sigma, method):
    tiled = np.tile(GREY[40:48, 40:48], (5, 5))
    np.testing.assert_allclose(denoise(tiled, sigma, method=method), tiled, atol=2e-3)


@pytest.mark.parametrize("sigma", [None, 1e-6, 1])
@pytest.mark.parametrize("gain", [8, 1e-40])
def test_ties_and_extreme_scales_stay_in_range(gain, sigma):
    down, across = np.mgrid[:24, :24]
    for drawn in (down + across) % 2, (down == 9) & (across == 9), across / 24:
        image = (gain * (2 * drawn - 1)).astype(np.float32)
        cleaned = denoise(image, sigma)
        assert image.min() <= cleaned.min() <= cleaned.max() <= image.max()


def test_sigma_zero_gives_a_copy():
    copy = denoise(NOISY, 0)
    assert np.array_equal(copy, NOISY) and not np.shares_memory(copy, NOISY)


def test_a_given_epitome_is_used_and_nothing_is_learned(epitome, result, monkeypatch):
    monkeypatch.setattr("epikit.denoising.white.learn_for_noise", None)
    reused = denoise(NOISY, SIGMA, epitome=epitome)
    assert not np.array_equal(reused, result)
    assert psnr(GREY, reused) > psnr(GREY, result) - 0.2


def test_the_thread_count_changes_nothing(result):
    threads = numba.get_num_threads()
    numba.set_num_threads(1)
    try:
        np.testing.assert_array_equal(denoise(NOISY, SIGMA), result)
    finally:
        numba.set_num_threads(threads)


@pytest.mark.parametrize(
    ("image", "options", "message"),
    [
        (NOISY, {"sigma": 25}, "25/255"),
        (NOISY, {"sigma": -0.1}, "at least 0"),
        (NOISY, {"method": "best"}, "method must be one of"),
        (NOISY, {"sigma": 0, "n_epitomes": 0}, "n_epitomes"),
        (NOISY, {"epitome": NOISY}, "learn_epitome"),
        (NOISY[:7], {}, "minimum is 8x8"),
    ],
)
def test_bad_input_names_its_cause(image, options, message):
    with pytest.raises(ValueError, match=message):
        denoise(image, **options)
