import numpy as np
import pytest

from epikit.basics.patches import accumulate, average, dct_atoms, extract, map_patches, starts

CASES = [((9, 13), 4, 1), ((9, 13), 4, 3), ((4, 13), 4, 4), ((10, 7, 3), 3, 2)]


def test_patches_come_in_reading_order_and_channel_after_channel():
    image = np.arange(6).reshape(2, 3)
    assert extract(image, 2).tolist() == [[0, 1, 3, 4], [1, 2, 4, 5]]
    assert extract(np.dstack([image, -image]), 2)[1].tolist() == [1, 2, 4, 5, -1, -2, -4, -5]


def test_the_last_patch_touches_the_end_once():
    assert [starts(length, 4, 3).tolist() for length in (4, 10, 11)] == [[0], [0, 3, 6], [0, 3, 6, 7]]


@pytest.mark.parametrize(("shape", "size", "stride"), CASES)
def test_accumulate_is_the_adjoint_of_extract(shape, size, stride):
    rng = np.random.default_rng(0)
    image = rng.normal(size=shape)
    patches = extract(image, size, stride)
    others = rng.normal(size=patches.shape)
    assert np.vdot(patches, others) == pytest.approx(np.vdot(image, accumulate(others, shape, size, stride)))


@pytest.mark.parametrize(("shape", "size", "stride"), CASES)
def test_average_undoes_extract(shape, size, stride):
    image = np.random.default_rng(0).random(shape, np.float32)
    rebuilt = average(extract(image, size, stride), shape, size, stride)
    np.testing.assert_allclose(rebuilt, image, atol=1e-6, strict=True)


@pytest.mark.parametrize(("shape", "size", "stride"), [*CASES, ((101, 160), 3, 2)])
def test_mapping_in_tiles_is_extract_paint_and_average(shape, size, stride):
    image = np.random.default_rng(0).random(shape)

    def doubled(patches):
        squares = np.square(patches - patches.mean(axis=1, keepdims=True)).reshape(-1, size, size)
        return squares.repeat(2, 1).repeat(2, 2).reshape(len(patches), -1)

    def paint(patches, corners):
        assert np.array_equal(np.atleast_3d(image)[corners][..., 0].ravel(), patches[:, 0])
        return doubled(patches)

    mapped = map_patches(paint, image, size, stride, "painting", zoom=2)
    np.testing.assert_allclose(
        mapped, average(doubled(extract(image, size, stride)), mapped.shape, 2 * size, 2 * stride)
    )
    assert mapped.shape[:2] == (2 * shape[0], 2 * shape[1])


def test_dct_atoms_are_products_of_cosines():
    assert np.allclose(
        dct_atoms(2, 2),
        [[1, 1, 1, 1], [0.5, -0.5, 0.5, -0.5], [0.5, 0.5, -0.5, -0.5], [0.25, -0.25, -0.25, 0.25]],
    )
