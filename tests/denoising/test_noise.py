import numpy as np
import pytest

from epikit import samples
from epikit.basics.image import quantize
from epikit import estimate_sigma
from epikit.denoising.clipping import unclip
from epikit.experiments.denoising import add_noise


@pytest.mark.parametrize("name", ["camera", "astronaut", "brick"])
@pytest.mark.parametrize("sigma", [10, 50])
def test_sigma_is_found_before_and_after_clipping(name, sigma):
    noisy = add_noise(samples.image(name), sigma)
    assert 255 * estimate_sigma(noisy) == pytest.approx(sigma, rel=0.05)
    assert 255 * estimate_sigma(quantize(noisy, np.uint8)) == pytest.approx(sigma, rel=0.05)


def test_bars_without_noise_do_not_lower_the_estimate():
    framed = np.pad(add_noise(samples.image("camera")[:200, :200], 20), 60, constant_values=0.1)
    assert 255 * estimate_sigma(framed) == pytest.approx(20, rel=0.1)


def test_flat_and_two_level_pictures_have_no_noise():
    assert estimate_sigma(np.full((20, 20), 0.3)) == 0
    assert estimate_sigma(np.indices((40, 40)).sum(axis=0) % 2 == 0) == 0


@pytest.mark.parametrize("level", [0, 0.05, 0.97])
def test_unclipping_removes_most_of_the_bias(level):
    clipped = add_noise(np.full((200, 200), float(level)), 25).clip(0, 1)
    assert abs(unclip(clipped[None, None], 25 / 255).mean() - level) < 0.2 * abs(clipped.mean() - level)


def test_unclipped_noise_is_left_alone():
    noisy = add_noise(samples.image("camera"), 25)[None, None]
    np.testing.assert_array_equal(unclip(noisy, 25 / 255), noisy)
