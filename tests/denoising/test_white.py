import numpy as np
import pytest

from epikit import samples
from epikit.denoising import presets, rounds
from epikit.denoising.white import Options, remove_white_noise

SCENE = samples.image("camera")[90:190, 180:311] / 25
COLORS = np.moveaxis(samples.image("astronaut")[300:380, 120:200], 2, 0)[:, None] / 25
EFFORTS = "fast", "normal", "best"


def with_noise(clean):
    return (clean + np.random.default_rng(0).standard_normal(clean.shape)).astype(np.float32)


def gain(clean, effort="normal", **options):
    """In dB."""
    cleaned = remove_white_noise(with_noise(clean), Options(effort, **options))
    assert cleaned.dtype == np.float32
    return -10 * np.log10(np.mean((cleaned - clean) ** 2))


@pytest.mark.parametrize(
    "clean",
    [SCENE[None, None], COLORS, np.array([[SCENE[t : t + 48, 2 * t : 2 * t + 64] for t in range(8)]])],
    ids=["grey", "colour", "clip"],
)
def test_more_effort_removes_more(clean):
    fast, normal, best = (gain(clean, effort) for effort in EFFORTS)
    assert 6.5 < fast < normal < best + 0.03


@pytest.mark.parametrize(
    "options",
    [
        *({"patch_size": side} for side in (2, 5, 9, 17)),
        *({"group_size": size} for size in (9, 25, 150)),
        *({"stride": stride} for stride in (2, 32)),
        *({"ridge": ridge} for ridge in (0.5, 2)),
        *({"rounds": count} for count in (0, 1, 8)),
    ],
    ids=str,
)
def test_every_option_changes_the_result_and_still_denoises(options):
    clean = SCENE[None, None, :64, :64]
    assert 3 < gain(clean, **options) != gain(clean)


@pytest.mark.parametrize("effort", EFFORTS)
@pytest.mark.parametrize(
    "shape", [(1, 1, 8, 8), (2, 1, 8, 300), (7, 1, 300, 9), (1, 2, 8, 8), (4, 3, 17, 23), (1, 16, 9, 30)]
)
def test_any_shape_gets_cleaner(shape, effort):
    assert gain(np.zeros(shape), effort) > 5


@pytest.mark.parametrize("effort", EFFORTS)
@pytest.mark.parametrize(
    "clean",
    [
        SCENE[None, None, :48, :48],
        COLORS[..., :48, :48],
        np.array([[SCENE[t : t + 32, :32] for t in range(4)]]),
    ],
    ids=["grey", "colour", "clip"],
)
def test_rounds_past_the_preset_do_not_diverge(clean, effort):
    assert gain(clean, effort, rounds=32) > gain(clean, effort) - 1.5


def test_the_largest_options_fit_the_smallest_picture():
    assert gain(np.zeros((1, 2, 8, 8)), patch_size=32, group_size=256, stride=32) > 3


def test_an_offset_changes_nothing_and_faint_noise_is_not_made_worse():
    clean = SCENE[None, None]
    assert gain(clean - 10_000) == pytest.approx(gain(clean), abs=0.05)
    assert all(gain(clean * contrast) > -0.1 for contrast in (30, 1000, 100_000))


@pytest.mark.parametrize("effort", EFFORTS)
def test_planes_with_less_noise_than_was_claimed_get_cleaner_too(effort):
    faint = 0.3 * with_noise(np.zeros((3, 6, 48, 48)))
    for planes in faint, faint[:, :1], faint[:1, :1]:
        assert remove_white_noise(planes, Options(effort)).std() < 0.05


def test_a_round_is_given_the_mixtures_that_its_settings_name(monkeypatch):
    noisy, first = with_noise(SCENE[None, None]), presets.GREY["fast"][0]
    plain = rounds.Round(6, 16, 4, 16, ridge=0.5, gain=1, keep=0.8, guide=0.5, pull=0)
    monkeypatch.setitem(presets.GREY, "fast", (first, plain._replace(keep=0.5, recall=0.3, grain=0.5)))
    estimate = rounds.run_round(noisy, noisy, first)
    given, pilot = (estimate + np.float32(share) * (noisy - estimate) for share in (0.8, 0.4))
    expected = rounds.run_round(given, pilot, plain._replace(guide=0), 1)
    assert np.std(remove_white_noise(noisy, Options("fast")) - expected) < 0.002


def test_tiles_leave_no_seams(monkeypatch):
    noisy = with_noise(SCENE[None, None])
    whole = remove_white_noise(noisy, Options())
    monkeypatch.setattr(rounds, "TILE", 30)
    assert np.std(remove_white_noise(noisy, Options()) - whole) < 0.01  # rounding can swap two equal matches
    np.testing.assert_array_equal(noisy, with_noise(SCENE[None, None]))


@pytest.mark.parametrize(
    ("options", "message"),
    [
        ({"effort": "most"}, "effort must be"),
        ({"patch_size": 1}, "patch_size must be a whole number of at least 2"),
        ({"group_size": 1000}, "group_size must be at most 256"),
        ({"rounds": 1.5}, "rounds must be a whole number"),
        ({"ridge": float("nan")}, "ridge must be a number"),
        ({"ridge": "1"}, "ridge must be a number"),
        ({"patch_size": 4, "stride": 5}, "gaps"),
    ],
)
def test_bad_options_name_their_cause(options, message):
    with pytest.raises(ValueError, match=message):
        Options(**options)


@pytest.mark.parametrize("count", [2, 4, 7])
def test_the_best_effort_cut_short_is_no_worse_than_the_normal_one(count):
    clean = SCENE[None, None]
    assert gain(clean, "best", rounds=count) >= gain(clean, "normal", rounds=count) > 5
