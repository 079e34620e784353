import numpy as np
import pytest
from numpy.lib.stride_tricks import sliding_window_view

from epikit.solvers.groups import Patch, Votes, average, filter_groups, group, taper


def picture(shape, seed=0):
    return np.random.default_rng(seed).random(shape, np.float32)


def references(shape, patch):
    lasts = np.array(shape) - (patch.depth, patch.side, patch.side)
    places = np.ix_(*(np.unique(np.linspace(0, last, 5).astype(int)) for last in lasts))
    return np.ravel_multi_index(places, shape).ravel()


@pytest.mark.parametrize(
    ("shape", "patch", "size", "window"),
    [
        ((1, 60, 70), Patch(8), 48, 32),
        ((3, 50, 49), Patch(11, 2), 7, 21),
        ((1, 13, 21), Patch(8), 84, 32),
        ((2, 8, 45), Patch(8), 2, 16),
        ((1, 40, 41), Patch(3), 20, 8),
    ],
)
@pytest.mark.parametrize(("levels", "pull"), [(1, 0), (2, 0), (2**20, 0), (4, 0.01)])
def test_groups_are_the_nearest_patches_even_among_ties(shape, patch, size, window, levels, pull):
    guide = np.floor(picture(shape) * levels)
    patches = sliding_window_view(guide.astype(float), (patch.depth, patch.side, patch.side))
    firsts = references(shape, patch)
    for first, members in zip(firsts, group(guide, firsts, patch, size, window, pull=pull), strict=True):
        frame, top, left = np.unravel_index(first, shape)
        down, across = np.indices(patches.shape[1:3])
        costs = np.square(patches[frame] - patches[frame, top, left]).mean(axis=(2, 3, 4))
        costs += pull * ((down - top) ** 2 + (across - left) ** 2)
        y, x = (max(0, min(at - window // 2, n - window)) for at, n in zip((top, left), costs.shape))
        frames, *found = np.unravel_index(members, shape)
        assert members[0] == first and len(set(members)) == size and set(frames) == {frame}
        nearest = np.sort(costs[y : y + window, x : x + window], axis=None)[:size]
        np.testing.assert_allclose(np.sort(costs[*found]), nearest, rtol=1e-5)


def test_the_search_follows_motion_far_past_its_window():
    scene, shape = picture((200, 200)), (9, 100, 120)
    guide = np.stack([scene[5 * t : 100 + 5 * t, 7 * t : 120 + 7 * t] for t in range(9)])
    track = np.ravel_multi_index((range(9), 60 - 5 * np.arange(9), 80 - 7 * np.arange(9)), shape)
    for members in group(guide, track, Patch(6), 9, 16, reach=8):
        assert sorted(members) == list(track)


@pytest.mark.parametrize(
    ("shape", "patch", "size"),
    [
        ((1, 1, 40, 41), Patch(8), 48),
        ((1, 1, 40, 41), Patch(5), 31),
        ((3, 1, 23, 30), Patch(4), 48),
        ((2, 3, 30, 29), Patch(11, 2), 13),
        ((1, 4, 20, 20), Patch(3, 3), 30),
        ((1, 1, 8, 8), Patch(2), 2),
    ],
)
@pytest.mark.parametrize("gain", [1, 1.5, 20])
def test_filtering_equals_the_formula(shape, patch, size, gain):
    pilot, noisy, variance = picture(shape), picture(shape, 1), 0.05
    groups = group(pilot[0], references(shape[1:], patch), patch, size, 16, reach=1)
    box = shape[0], patch.depth, patch.side, patch.side
    places = sliding_window_view(np.arange(pilot.size).reshape(shape), box)[0]
    window = np.broadcast_to(np.outer(taper(patch.side), taper(patch.side)), box).ravel()
    noise, weights = np.zeros((2, pilot.size))
    for members in groups:
        pixels = places[np.unravel_index(members, shape[1:])].reshape(size, -1)
        x, y = (image.take(pixels) - image.take(pixels).mean(axis=0, dtype=float) for image in (pilot, noisy))
        transposed = x.shape[1] <= size
        x, y = (x.T, y.T) if transposed else (x, y)
        removal = np.linalg.inv(np.eye(len(x)) + x @ x.T / (variance * x.shape[1]))
        removal -= 0 if transposed else 1 / size  # the mean patch is kept
        removal *= min(gain, 1.15 * np.sum(y * (removal @ y)) / np.sum((removal @ y) ** 2))
        found, kept = removal @ y, np.square(np.eye(len(x)) - removal).sum(axis=1, keepdims=True)
        found, kept = (found.T, kept.mean() + 1 / size) if transposed else (found, kept)
        weight = np.broadcast_to(window / (0.02 + kept), found.shape)
        np.add.at(noise, pixels, weight * found)
        np.add.at(weights, pixels, weight)
    votes = filter_groups(pilot, noisy, groups, patch, variance, gain)
    np.testing.assert_allclose(votes.noise.ravel(), noise, rtol=1e-3, atol=1e-3)
    np.testing.assert_allclose(votes.weights.ravel(), weights[: pilot[0].size], rtol=1e-3)


def test_averaging_weighs_the_parts_where_they_overlap():
    ones = np.ones((1, 1, 1, 2), np.float32)
    parts = [(np.s_[:, :2], Votes(2 * ones, ones)), (np.s_[:, 1:], Votes(18 * ones, 3 * ones))]
    assert average(np.full((1, 1, 1, 3), 10, np.float32), parts).ravel().tolist() == [8, 5, 4]


def test_a_guide_with_too_few_patches_is_refused():
    with pytest.raises(ValueError, match="fewer than 10"):
        group(picture((1, 10, 10)), np.array([0]), Patch(8), 10, 32)


@pytest.mark.parametrize("value", [np.nan, np.inf, -1e20])
def test_a_guide_whose_distances_would_not_be_finite_is_refused(value):
    guide = picture((1, 20, 20))
    guide[0, 5, 5] = value
    with pytest.raises(ValueError, match="must be finite"):
        group(guide, np.array([0]), Patch(8), 10, 32)
