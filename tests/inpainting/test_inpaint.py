import tracemalloc

import numpy as np
import pytest
from skimage.restoration import inpaint_biharmonic

from epikit import inpaint, psnr, samples
from epikit.experiments.inpainting import DAMAGE
from epikit.inpainting import narrow

BRICK = samples.image("brick")[:97, :131]
COLOR = samples.image("astronaut")[100:148, 200:260]


def half(picture):
    return np.random.default_rng(0).random(picture.shape[:2]) < 0.5


@pytest.mark.parametrize("damage", DAMAGE)
def test_restores_a_texture_better_than_biharmonic(damage):
    y, x = np.mgrid[:97, :131]
    texture = np.float32(0.5 + 0.2 * np.sin(0.9 * x + 0.5 * y) + 0.2 * np.sin(0.3 * x - 0.8 * y))
    missing = DAMAGE[damage](texture.shape)
    filled = inpaint(np.where(missing, np.nan, texture), missing)
    assert filled.dtype == np.float32 and np.array_equal(filled[~missing], texture[~missing])
    assert psnr(texture, filled) > psnr(texture, inpaint_biharmonic(texture, missing)) + 4


def test_restores_a_photo():
    missing = half(BRICK)
    assert psnr(BRICK, inpaint(BRICK, missing)) > psnr(BRICK, inpaint_biharmonic(BRICK, missing)) + 1


def test_what_lies_under_the_mask_is_never_read_or_changed():
    missing = half(COLOR)
    expected = inpaint(COLOR, missing)
    assert psnr(COLOR, expected) > 28
    for junk in np.nan, np.inf, 255:
        picture = np.where(missing[..., None], junk, COLOR / np.float32(255))
        before = picture.copy()
        np.testing.assert_array_equal(inpaint(picture, missing), expected)
        np.testing.assert_array_equal(picture, before)


def test_forms_of_picture_and_mask():
    picture = BRICK[:40, :30]
    missing = half(picture)
    expected = inpaint(picture, missing)
    for form, mask in [
        (np.asfortranarray(picture), missing.astype(int)),
        ((picture * np.uint16(257)).astype(">u2"), missing * np.uint8(255)),
        (picture[..., None], missing[..., None]),
    ]:
        np.testing.assert_array_equal(inpaint(form, mask), expected.reshape(form.shape))
    np.testing.assert_allclose(256 * inpaint(picture / np.float32(255 * 256), missing), expected, atol=1e-6)


def test_alpha_is_kept_and_hidden_colours_do_not_bleed():
    picture = np.ones((20, 30, 4), np.float32) * np.float32([0.2, 0.4, 0.6, 0.5])
    picture[:, :10] = 1, 0, 0, 0
    missing = half(picture)
    missing[:, :10] = False
    np.testing.assert_allclose(inpaint(picture, missing), picture, atol=1e-6)
    missing[:, :20] = False
    np.testing.assert_allclose(
        inpaint(np.where(missing[..., None], np.nan, picture), missing), picture, atol=1e-4
    )


@pytest.mark.parametrize("shape", [(8, 8), (8, 40), (33, 9)])
@pytest.mark.parametrize("level", [0.0, 0.3])
def test_a_constant_picture_comes_back_from_one_pixel(shape, level):
    missing = np.ones(shape, bool)
    missing[-1, -1] = False
    np.testing.assert_allclose(inpaint(np.full(shape, level), missing), level, atol=1e-6)


def test_a_wide_hole_follows_its_surroundings():
    ramp = np.tile(np.linspace(0, 1, 120), (100, 1))
    missing = np.pad(np.ones((50, 50), bool), [(25, 25), (35, 35)])
    assert np.abs(inpaint(ramp, missing) - ramp).max() < 0.06


def test_nothing_missing_gives_a_copy():
    picture = BRICK / np.float32(255)
    result = inpaint(picture, np.zeros(picture.shape, bool))
    assert np.array_equal(result, picture) and not np.shares_memory(result, picture)


@pytest.mark.parametrize(
    ("picture", "missing", "cause"),
    [
        (BRICK, half(BRICK).T, r"missing has shape \(131, 97\)"),
        (BRICK, BRICK, "true or false"),
        (BRICK, np.ones_like(BRICK), "all 12707 pixels"),
        (BRICK * np.nan, np.eye(97, 131), "12610 NaN"),
        (BRICK.astype(float), half(BRICK), "/ 255"),
        (BRICK.astype(int), half(BRICK), "int64"),
        (BRICK[:7], half(BRICK)[:7], "minimum is 8x8"),
        (BRICK[:0], half(BRICK)[:0], "minimum is 8x8"),
        (np.moveaxis(COLOR, 2, 0), half(COLOR), "axis 0"),
    ],
)
def test_bad_input_is_refused(picture, missing, cause):
    with pytest.raises(ValueError, match=cause):
        inpaint(picture, missing)


def test_a_picture_past_the_limit_is_refused_before_any_copy():
    huge = np.broadcast_to(np.uint8(0), (9000, 9000, 3))
    tracemalloc.start()
    try:
        for missing in huge, huge[..., 0], np.zeros((8, 8), bool):
            with pytest.raises(ValueError, match="megapixels"):
                inpaint(huge, missing)
        assert tracemalloc.get_traced_memory()[1] < 10**6
    finally:
        tracemalloc.stop()


@pytest.mark.parametrize("damage", ["specks", "scratch"])
def test_sparse_damage_is_repaired_as_well_from_tiles_as_from_the_whole(damage, monkeypatch):
    picture = np.tile(samples.image("brick"), (2, 2))[:769, :837]
    y, x = np.indices(picture.shape)
    missing = abs(y - x) < 2 if damage == "scratch" else (y % 96 < 2) & (x % 167 < 2)
    assert narrow.tiles_around(missing)[0].size < picture.size / 2
    tiled = inpaint(picture * ~missing, missing)
    monkeypatch.setattr(narrow, "tiles_around", lambda gaps: None)
    whole = inpaint(picture * ~missing, missing)
    assert np.array_equal(tiled[~missing], whole[~missing])
    assert psnr(picture, tiled) > psnr(picture, whole) - 1.5
