import numpy as np
import pytest
from sklearn.pipeline import make_pipeline
from sklearn.preprocessing import FunctionTransformer
from sklearn.svm import SVC

from epikit.experiments import inpainting, textures


def test_inpainting_table_on_the_samples():
    (row,) = inpainting.five(damage=["50% at random"])
    assert row["gain"] == pytest.approx(np.mean([row["camera"], row["astronaut"], row["brick"]]))
    assert row["epitome"] > row["biharmonic"] > 20


@pytest.mark.parametrize("damage", inpainting.DAMAGE)
def test_masks_fit_the_picture(damage):
    missing = inpainting.DAMAGE[damage]((70, 101, 3))
    assert missing.shape == (70, 101) and missing.dtype == bool and 0.02 < missing.mean() < 0.85


def test_segments_are_centred_on_their_windows():
    brightness = make_pipeline(FunctionTransformer(lambda rows: rows.mean(axis=1, keepdims=True)), SVC())
    brightness.fit(np.outer([0, 1], np.ones(24 * 24)), [0, 1])
    picture = np.zeros((41, 62))
    picture[:, 32:] = 1
    np.testing.assert_array_equal(textures.segment(brightness, picture), picture)
    np.testing.assert_array_equal(textures.segment(brightness, picture.T), picture.T)


def test_shared_codes_give_the_labels_of_separate_windows(monkeypatch):
    left, right = textures.halves(textures.bundled(["gravel"]))
    model = textures.pipelines()["flat, 32 atoms"].fit(*textures.windows(left, 10))
    picture = textures.mosaic(right)[0][41:90, :70]
    expected = textures.segment(make_pipeline(FunctionTransformer(), model), picture)
    monkeypatch.setattr(textures, "TILE", 7)
    assert np.ptp(expected) and np.mean(textures.segment(model, picture) == expected) > 0.99


def test_a_flat_texture_stays_flat():
    half_flat = np.hstack([np.full((50, 25), 0.3), np.eye(50, 25)])
    left, right = textures.halves({"flat": np.full((50, 50), 0.7), "half flat": half_flat})
    np.testing.assert_array_equal([*left, right[0]], 0.5)


def test_epitome_codes_tell_unseen_textures_apart_where_pixels_do_not():
    rows = {row["features"]: row for row in textures.accuracies(textures.bundled(["brick"]), counts=[20])}
    codes, pixels = rows["8 epitomes of 10x10"], rows["raw pixels, linear"]
    assert codes["classify, 20"] > 85 > 70 > pixels["classify, 20"]
    assert codes["segment, 20"] > pixels["segment, 20"] + 10
