import numpy as np
import pytest

from epikit import inpaint, psnr, samples
from epikit.experiments.inpainting import DAMAGE, block, detail_energy
from epikit.inpainting.regions import wide_holes
from epikit.inpainting.smooth import integrated

Y, X = np.mgrid[-100:100, -130:130]
HOLE = block(Y.shape)
GRAVEL = samples.image("gravel")[:200, :260] / np.float32(255)
WOOD = samples.image("coffee")[:120, 440:]


@pytest.mark.parametrize("hole", [HOLE, np.hypot(Y, X) < 40, (Y < -60) & (X > 70), abs(X - Y) < 16])
def test_a_wide_hole_gets_the_detail_of_its_texture(hole):
    filled = inpaint(np.where(hole, np.nan, GRAVEL), hole)
    assert 0.7 < detail_energy(filled, hole) / detail_energy(GRAVEL, hole) < 1.4
    np.testing.assert_array_equal(filled[~hole], GRAVEL[~hole])


def test_without_copying_the_middle_is_smooth():
    assert detail_energy(inpaint(GRAVEL, HOLE, copy_texture=False), HOLE) < detail_energy(GRAVEL, HOLE) / 5


@pytest.mark.parametrize("degrees", [0, 12, 45, 80])
@pytest.mark.parametrize("kind", ["edge", "line"])
def test_straight_edges_and_lines_are_carried_through(kind, degrees):
    across = Y * np.cos(np.radians(degrees)) - X * np.sin(np.radians(degrees)) + 5
    drawing = 0.4 * (across + 0.5 if kind == "edge" else 2.5 - abs(across)).clip(0, 1)
    filled = inpaint(0.2 + drawing + 0.15 * GRAVEL, HOLE)
    assert np.count_nonzero(abs(filled - 0.275 - drawing) > 0.25) < 40


def test_a_repeating_pattern_comes_back():
    pattern = np.tile(np.random.default_rng(0).random((20, 26, 3), np.float32), (10, 10, 1))
    pattern = (pattern + np.roll(pattern, 1, 0) + np.roll(pattern, 1, 1)) / 3
    hole = block(Y.shape, 30, 40)
    assert psnr(pattern[hole], inpaint(pattern, hole)[hole]) > 35


def test_the_seed_decides_the_fill_and_brightness_does_not():
    hole = block(WOOD.shape, 30, 40)
    filled = inpaint(WOOD, hole)
    np.testing.assert_allclose(256 * inpaint(WOOD / np.float32(255 * 256), hole), filled, atol=1e-5)
    assert not np.array_equal(inpaint(WOOD, hole, random_state=1), filled)


def test_neither_other_damage_nor_transparent_pixels_are_copied():
    picture = np.dstack([WOOD, np.full(WOOD.shape[:2], 255, np.uint8)])
    missing = block(WOOD.shape, 30, 40) | DAMAGE["scratches"](WOOD.shape)
    missing[90:, 120:] = True
    picture[missing, :3] = 0, 255, 0
    picture[:, :58], missing[:, :58] = (0, 0, 255, 0), False
    filled = inpaint(picture, missing)
    assert (filled[missing, 0] > filled[missing, 1:3].max(axis=1)).all()
    np.testing.assert_array_equal(filled[..., 3], picture[..., 3] / 255)


@pytest.mark.parametrize("shape", [(20, 20), (8, 200), (31, 45), (90, 101)])
@pytest.mark.parametrize("level", [0.0, 0.3])
def test_a_constant_picture_stays_constant_however_little_there_is_to_copy(shape, level):
    missing = np.indices(shape)[1] > shape[1] // 4
    np.testing.assert_allclose(inpaint(np.full(shape, level), missing), level, atol=1e-6)


def test_which_holes_are_wide():
    assert not any(wide_holes(make((200, 260))).any() for make in DAMAGE.values())
    assert not wide_holes(np.random.default_rng(0).random((200, 260)) < 0.98).any()
    for hole in HOLE, np.hypot(Y, X) < 12, abs(Y) < 6:
        np.testing.assert_array_equal(wide_holes(hole), hole)


def test_copies_from_two_sides_meet_without_a_step():
    sky = 0.5 + X / 700 + 0.02 * GRAVEL
    filled = inpaint(sky, abs(X) < 30)
    assert abs(np.diff(filled.mean(axis=0))).max() < 0.005


def test_slopes_integrate_to_their_plane():
    down, across = (np.roll(GRAVEL, -1, axis) - GRAVEL for axis in (0, 1))
    np.testing.assert_allclose(integrated(down, across), GRAVEL - GRAVEL.mean(), atol=1e-3)
