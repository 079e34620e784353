import numpy as np
import pytest

from epikit import inpaint, psnr, samples
from epikit.experiments.inpainting import DAMAGE, block, detail_energy
from epikit.inpainting.lines import draw_lines
from epikit.inpainting.regions import wide_holes
from epikit.inpainting.smooth import integrated, likely_range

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


@pytest.mark.parametrize(("degrees", "shift", "zoom"), [(-4, 9, 1), (7, -12, 1), (-19, 3, 1), (5, 8, 2)])
def test_a_faint_thin_line_crosses_the_length_of_the_hole(degrees, shift, zoom):
    y, x = np.mgrid[-100 * zoom : 100 * zoom, -130 * zoom : 130 * zoom] / zoom
    across = y * np.cos(np.radians(degrees)) - x * np.sin(np.radians(degrees)) + shift
    scene = (
        0.5 + x / 2500 + 0.05 * samples.image("grass")[: len(x)].take(range(x.shape[1]), 1, mode="wrap") / 255
    )
    hole = block(x.shape, 60 * zoom, 100 * zoom)
    filled = inpaint(scene - 0.12 * (1.5 - abs(across)).clip(0, 1), hole)
    assert np.mean((scene - filled)[hole & (abs(across) < 0.5)] > 0.05) > 0.95


@pytest.mark.parametrize("period", [9, 17])
def test_each_stripe_is_joined_to_itself_and_not_to_the_next(period):
    stripes = 0.3 + 0.4 * (2 - abs((Y - 0.1 * X) % period - 4)).clip(0, 1) + 0.05 * GRAVEL
    assert np.count_nonzero(abs(inpaint(stripes, HOLE) - stripes) > 0.25) < 20


def test_a_line_is_drawn_only_if_it_leaves_the_hole_again():
    through, ending = abs(Y + 10) < 2, (abs(Y - 15) < 2) & (X < 0)
    planes = np.float32([0.2 + 0.1 * GRAVEL, 0.5 * (through | ending)]) * ~HOLE
    sure = draw_lines(planes, 2, HOLE, ~HOLE)
    np.testing.assert_allclose(planes[1, through], 0.5, atol=0.01)
    assert sure[HOLE & through].min() == 1 and not sure[Y > 0].any()


@pytest.mark.parametrize("seed", range(4))
def test_objects_that_do_not_touch_the_hole_are_not_copied_into_it(seed):
    sky = (0.5 + Y / 600 + 0.05 * GRAVEL)[..., None] * [0.6, 0.8, 1]
    picture = sky.copy()
    for y, x in (-5, -80), (12, 85), (-55, 10), (58, -30):
        logo = np.hypot(Y - y, X - x) < 7
        picture[logo] = GRAVEL[logo, None] * [1, 0.3, 0.2]
    assert abs(inpaint(picture, HOLE, random_state=seed) - sky)[HOLE].max() < 0.1


def test_the_likely_range_is_wide_only_near_pixels_that_vary():
    hole = abs(Y) < 15
    planes = np.float32([0.5 + 0.1 * (-1) ** abs(X) * (X > 0)])
    low, high = likely_range(planes, np.float32(~hole), 2)[:, 0, 100, [20, 240]]
    np.testing.assert_allclose([low, high], [[0.5, 0.3], [0.5, 0.7]], atol=0.02)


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
