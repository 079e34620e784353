import itertools
import os
import subprocess
import sys

import numpy as np
import pytest
from PIL import Image, ImageDraw
from scipy.ndimage import gaussian_filter

import epikit
from epikit import bicubic, downscale, factorize, psnr
from epikit.baselines import paste_cells
from epikit.basics.resample import Grid, as_scale, reduction_matrix
from epikit.factored import consistency

METHODS = pytest.mark.parametrize("method", ["default", "paper"])


@pytest.mark.parametrize("scale", [1.5, 2, 3, 4])
def test_it_beats_pasting_as_many_cells(picture, scale):
    epitome = factorize(picture, scale=scale)
    assert 0.098 < epitome.fraction <= 0.10
    assert (
        psnr(picture, epitome.reconstruct())
        > psnr(picture, paste_cells(picture, scale=scale, cell_size=2).image) + 0.8
    )


@pytest.mark.parametrize(
    ("tile", "scale"), [((12, 12), 2), ((7, 9), 2), ((16, 20, 3), 2), ((12, 18), 1.5), ((12, 9), 3)]
)
def test_a_repeated_pattern_is_stored_once_and_comes_back_everywhere(tmp_path, tile, scale):
    pattern = np.random.default_rng(0).integers(256, size=tile, dtype=np.uint8)
    image = pattern[np.arange(131) % tile[0]][:, np.arange(150) % tile[1]]
    factorize(image, scale=scale).save(tmp_path / "tiles.epi")
    epitome = epikit.load(tmp_path / "tiles.epi")
    assert epitome.fraction < 0.05
    np.testing.assert_allclose(epitome.reconstruct(), image / 255, atol=1e-5)


def test_twins_that_only_look_alike_at_low_resolution_are_not_copied():
    tiles = np.tile(np.random.default_rng(0).uniform(0.3, 0.7, (6, 6)).repeat(2, 0).repeat(2, 1), (10, 10))
    image = tiles.copy()
    image[48:72, 48:72] += 0.2 * (np.indices((24, 24)).sum(axis=0) % 2 - 0.5)
    rebuilt = factorize(image).reconstruct()
    assert psnr(image[:36], rebuilt[:36]) > psnr(image[:36], bicubic(downscale(image))[:36])


@METHODS
def test_the_history_replays_growth(picture, method):
    epitome = factorize(picture, method=method, fraction=0.2)
    first, *_, last = epitome.history
    assert (first.fraction, epitome.reason) == (0, "fraction")
    assert 0.19 < last.fraction == epitome.mask.mean() <= 0.2
    assert last.psnr == pytest.approx(psnr(picture, epitome.reconstruct()), abs=1e-3)
    for before, after in itertools.pairwise(epitome.history):
        assert (before.mask <= after.mask).all()
        assert after.fraction == after.mask.mean()


@METHODS
@pytest.mark.parametrize("target", [33, 38])
def test_it_stops_just_past_a_psnr(picture, method, target):
    epitome = factorize(picture, method=method, psnr=target, **{"patch_size": 4} if method == "paper" else {})
    assert epitome.reason == "psnr"
    assert target <= psnr(picture, epitome.reconstruct()) < target + 0.3


def test_it_stops_once_every_cell_is_within_the_tolerance(picture):
    epitome = factorize(picture, tolerance=4 / 255)
    errors = np.square(255 * epitome.reconstruct() - picture).reshape(24, 4, 32, 4).mean(axis=(1, 3)) ** 0.5
    assert epitome.reason == "tolerance"
    assert 3.5 < errors.max() <= 4.001


@METHODS
def test_the_first_rule_to_be_met_wins(picture, method):
    assert factorize(picture, method=method, fraction=0.05, psnr=60, tolerance=0).reason == "fraction"
    assert factorize(picture, method=method, fraction=0.9, psnr=20, tolerance=0).reason == "psnr"


@METHODS
@pytest.mark.parametrize(
    ("goal", "least", "most"),
    [
        ({"tolerance": 0}, 0.9, 1),
        ({"tolerance": 1}, 0, 0.1),
        ({"fraction": 0}, 0, 0),
        ({"fraction": 1}, 0.9, 1),
        ({"psnr": np.inf}, 0.9, 1),
    ],
)
def test_extreme_goals_end_on_pure_noise(method, goal, least, most):
    epitome = factorize(np.random.default_rng(0).random((33, 30)), method=method, **goal)
    assert least <= epitome.fraction <= most
    assert np.isfinite(epitome.reconstruct()).all()
    assert "stopped because" in repr(epitome)


@METHODS
def test_what_the_low_image_cannot_tell_apart_is_stored(method):
    image = np.full((32, 64), 0.5)
    image[:, 32:] = np.indices((32, 32)).sum(axis=0) % 2
    epitome = factorize(image, method=method, tolerance=2 / 255)
    assert epitome.reason == "tolerance"
    assert epitome.mask[:, 32:].any()
    if method == "default":
        assert psnr(image, epitome.reconstruct()) > 42


@pytest.mark.parametrize("channels", [2, 3, 4])
def test_stored_pixels_come_back_exactly_and_colour_gains_as_luma_does(photo, picture, channels):
    alpha = np.where(np.arange(128) < 20, 0, 255 - picture[::-1] // 4).astype(np.uint8)
    image = np.dstack({2: [picture, alpha], 3: [photo], 4: [photo, alpha]}[channels])
    epitome = factorize(image)
    assert np.array_equal(epitome.reconstruct()[epitome.mask], image[epitome.mask] / np.float32(255))
    if channels == 3:
        color, grey = (
            psnr(x, factorize(x).reconstruct()) - psnr(x, bicubic(downscale(x))) for x in (photo, picture)
        )
        assert color > grey - 0.7


def test_hidden_colour_makes_no_halo():
    disc = np.hypot(*np.indices((48, 48)) - 24) < 15
    image = np.dstack([disc, ~disc, 0 * disc, disc]).astype(float)
    epitome = factorize(image)
    for result in epitome.reconstruct(), epikit.upscale(np.roll(epitome.low, 1, axis=0), epitome):
        assert abs(result[result[..., 3] > 0.02, :3] - [1, 0, 0]).max() < 0.01


@METHODS
@pytest.mark.parametrize("alpha", [64, np.arange(48) * 5], ids=["even", "from clear to solid"])
def test_goals_hold_for_a_translucent_picture(photo, method, alpha):
    image = np.dstack([photo[:48, :48], np.broadcast_to(alpha, (48, 48)).astype(np.uint8)])
    if method == "paper":  # it does not paste, so nothing can bring back a colour that is wholly hidden
        image[..., 3] = np.maximum(image[..., 3], 20)
    epitome = factorize(image, method=method, psnr=40)
    assert epitome.history[-1].psnr == pytest.approx(psnr(image, epitome.reconstruct()), abs=1e-3)
    assert epitome.history[-1].psnr >= 40


def page():
    sheet = Image.new("L", (160, 96), 255)
    for line in range(8):
        words = ["same", "letters", "come", "in", "many", "other", "lines", "and", "places"]
        ImageDraw.Draw(sheet).text((line, 12 * line), " ".join(np.roll(words, 2 * line)), 0, font_size=11)
    return np.array(sheet)


def test_a_tolerance_holds_in_the_saved_file_on_another_processor(photo, tmp_path):
    image = np.vstack([np.dstack([page()[:, :128]] * 3), photo[:32]])
    epitome = factorize(image, tolerance=5 / 255)
    epitome.save(tmp_path / "a.epi")
    script = "import sys, numpy, epikit; numpy.save(sys.argv[2], epikit.load(sys.argv[1]).reconstruct())"
    command = [sys.executable, "-c", script, tmp_path / "a.epi", tmp_path / "a.npy"]
    subprocess.run(command, env=os.environ | {"NUMBA_CPU_NAME": "generic"}, check=True)
    there = np.load(tmp_path / "a.npy")
    assert np.array_equal(there, epitome.reconstruct())
    assert np.square(255 * there - image).reshape(32, 4, 32, 12).mean(axis=(1, 3)).max() <= 25.001


def test_twins_do_not_carry_growth_far_past_a_psnr():
    sheet = Image.new("RGB", (300, 200), (240, 240, 250))
    for line in range(14):
        ink = [(200, 0, 0), (0, 90, 200), (0, 130, 0)][line % 3]
        ImageDraw.Draw(sheet).text(
            (3, 14 * line), f"def paint(source, queries, found): return {line**2}", ink, font_size=13
        )
    assert 40 <= factorize(np.array(sheet), psnr=40).history[-1].psnr < 41


def test_letters_learn_from_their_like_in_other_lines(monkeypatch):
    far = factorize(page()).history[-1].psnr
    monkeypatch.setattr("epikit.solvers.hashing.PROBES", ())
    assert far > factorize(page()).history[-1].psnr + 1


@pytest.mark.parametrize("sigma", [2, 4])
def test_a_soft_picture_is_rebuilt_better_than_by_interpolation(picture, sigma):
    soft = np.rint(gaussian_filter(picture.astype(float), sigma)).astype(np.uint8)
    epitome = factorize(soft)
    assert psnr(soft, epitome.reconstruct()) > psnr(soft, bicubic(epitome.low)) + 0.5


@pytest.mark.parametrize(
    "options",
    [
        {"patch_size": 5},
        {"patch_size": 12, "stride": 5},
        {"max_neighbors": 1},
        {"max_neighbors": 64},
        {"ridge": 0},
        {"rounds": 0},
        {"cell_size": 1},
        {"cell_size": 4},
    ],
    ids=str,
)
def test_an_option_changes_the_result_and_is_saved_with_its_goal(picture, tmp_path, options):
    image = picture[:61, :75]
    factorize(image, psnr=38, **options).save(tmp_path / "a.epi")
    rebuilt = epikit.load(tmp_path / "a.epi").reconstruct()
    assert 38 <= psnr(image, rebuilt) < 39
    assert not np.array_equal(rebuilt, factorize(image, psnr=38).reconstruct())


def test_bands_leave_no_seam():
    image = epikit.samples.image("gravel")[:400, :160]
    epitome = factorize(image)
    errors = np.square(epitome.reconstruct() - image / 255).mean(axis=1)
    (_, band) = consistency.bands(epitome.grid)
    seam = band.core.start
    assert errors[seam - 2 : seam + 2].mean() < 1.2 * errors[seam - 20 : seam + 20].mean()


@pytest.mark.parametrize("scale", [1.5, 2, 3])
def test_the_correction_nears_the_exact_one(picture, scale):
    truth, rng = (picture[20:44, 20:50] / 255).astype(np.float32), np.random.default_rng(0)
    grid, mask = Grid(truth.shape, as_scale(scale)), rng.random(truth.shape) < 0.2
    low, start = grid.reduce(truth[None]), np.where(mask, truth, np.float32(0.5))
    (band,) = consistency.bands(grid)
    d = np.kron(*(reduction_matrix(side, grid.scale).toarray() for side in grid.shape))
    doubt = rng.uniform(0.7, 1.5, truth.shape).astype(np.float32)
    free = d * (doubt * ~mask).ravel()
    exact = free.T @ np.linalg.solve(
        free @ d.T + band.slack * np.eye(len(d)), low.ravel() - d @ start.ravel()
    )
    known = consistency.Known.of(band, consistency.Low.of(low[0]), mask, truth[None], doubt)
    ours = consistency.make_consistent(np.full_like(truth[None], 0.5), known, steps=8)
    assert np.linalg.norm((ours[0] - start).ravel() - exact) < 0.02 * np.linalg.norm(exact)


@pytest.mark.parametrize(
    ("options", "cause"),
    [
        ({"fraction": 10}, "0.10 is for 10%"),
        ({"tolerance": 5}, "5/255"),
        ({"psnr": np.nan}, "decibels"),
        ({"scale": 1}, "above 1"),
        ({"scale": 1.37}, "halves"),
        ({"method": "best"}, '"default" or "paper"'),
        ({"shortlist": None}, 'shortlist is an option of method="paper" only'),
        ({"rounds": 2, "method": "paper"}, 'rounds is an option of method="default" only'),
        ({"patch_size": 1}, "at least 2"),
        ({"max_neighbors": 65}, "limit is 64"),
        ({"ridge": -1}, "ridge"),
        ({"stride": 9}, "gaps"),
        ({"cell_size": 3}, "1, 2 or 4"),
    ],
)
def test_bad_options_are_named(picture, options, cause):
    with pytest.raises(ValueError, match=cause):
        factorize(picture, **options)
