import numpy as np
import pytest
from numpy.lib.stride_tricks import sliding_window_view
from sklearn.utils.estimator_checks import parametrize_with_checks

from epikit import EpitomeFeatures, Flat, lasso
from epikit.basics.patches import extract

PICTURES = np.random.default_rng(0).random((700, 7, 9), np.float32)
ROWS = PICTURES.reshape(700, -1)


@parametrize_with_checks([EpitomeFeatures()])
def test_scikit_learn_conventions(estimator, check):
    check(estimator)


def test_features_are_mean_weighted_codes():
    model = EpitomeFeatures(Flat(10, 5), image_shape=(7, 9), rounds=2)
    features, atoms = model.fit_transform(ROWS), model.epitome_.atoms
    assert features[[0, 400, 699]].any(axis=1).all() and len(model.get_feature_names_out()) == 10
    for index in 0, 400, 699:
        patches = extract(PICTURES[index], 5, 2)
        codes = lasso(patches - patches.mean(axis=1, keepdims=True), atoms, model.epitome_.penalty)
        expected = abs(codes).mean(axis=0) * np.linalg.norm(atoms, axis=1)
        np.testing.assert_allclose(features[index], expected, atol=1e-5)


def test_features_follow_the_scale_of_the_pictures():
    model = EpitomeFeatures(Flat(10, 5), image_shape=(7, 9), rounds=2)
    np.testing.assert_allclose(model.fit_transform(256 * ROWS), 256 * model.fit_transform(ROWS), atol=1e-3)


@pytest.mark.parametrize("option", [{"image_shape": (8, 8)}, {"stride": 0}, {"penalty": -1}, {"phi": 3}])
def test_bad_options_are_refused(option):
    with pytest.raises(ValueError, match=next(iter(option))):
        EpitomeFeatures(**option).fit(ROWS)


@pytest.mark.parametrize(("stride", "step"), [(1, 1), (2, None), (2, 6), (3, 12)])
def test_windows_of_a_picture_get_the_features_of_their_rows(stride, step):
    model = EpitomeFeatures(Flat(10, 5), image_shape=(7, 9), stride=stride, rounds=2).fit(ROWS)
    picture, hop = ROWS[:30, :41], step or stride
    windows = sliding_window_view(picture, (7, 9))[::hop, ::hop]
    expected = model.transform(windows.reshape(-1, 63)).reshape(*windows.shape[:2], 10)
    np.testing.assert_allclose(model.transform_windows(picture, step=step), expected, atol=1e-5)


def test_windows_that_cannot_share_patches_are_refused():
    model = EpitomeFeatures(Flat(10, 5), image_shape=(7, 9), rounds=2).fit(ROWS)
    with pytest.raises(ValueError, match="multiple of the stride"):
        model.transform_windows(ROWS, step=3)
    with pytest.raises(ValueError, match="fit in the picture"):
        model.transform_windows(ROWS[:6])
