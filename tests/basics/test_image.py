import numpy as np
import pytest

from epikit.basics.image import as_count, as_image, as_level, as_rows, depth_of, quantize

LEVELS = np.random.default_rng(0).integers(0, 256, (9, 11, 3), np.uint8)


@pytest.mark.parametrize(
    ("image", "tolerance"),
    [
        (LEVELS, 0),
        (LEVELS.astype("u2") * 257, 0),
        ((LEVELS.astype("u2") * 257).astype(">u2"), 0),
        (LEVELS / 255, 0),
        ((LEVELS / 255).astype(">f4"), 0),
        (np.float16(LEVELS / 255), 3e-4),
        (np.asfortranarray(LEVELS), 0),
        (np.float32(LEVELS / 255).repeat(2, 1)[:, ::2], 0),
        (np.broadcast_to(np.float32(LEVELS / 255), LEVELS.shape), 0),
    ],
)
def test_every_form_of_a_picture_becomes_the_same_array(image, tolerance):
    pixels = as_image(image)
    assert pixels.dtype == np.float32 and pixels.flags.c_contiguous and pixels.flags.writeable
    assert abs(pixels - np.float32(LEVELS / 255)).max() <= tolerance


def test_true_is_white_and_noise_is_not_clipped():
    assert as_image([[True, False]]).tolist() == [[1, 0]]
    assert as_image([[-0.5, 1.5]]).tolist() == [[-0.5, 1.5]]


@pytest.mark.parametrize("channels", [(), (1,), (2,), (3,), (4,)])
def test_shape_is_kept(channels):
    assert as_image(np.zeros((8, 9, *channels))).shape == (8, 9, *channels)


@pytest.mark.parametrize(
    ("image", "cause"),
    [
        (np.zeros((8, 8), np.int64), r"photo\.astype\(np\.uint8\)"),
        (np.full((8, 8), 200.0), "photo / 255"),
        (np.full((8, 8), 40_000.0), "photo / 65535"),
        (np.tile([np.nan, np.inf, 0, 0], (8, 1)), "16 NaN or infinite"),
        (np.zeros((3, 8, 8)), "axis 0"),
        (np.zeros((8, 8, 5)), "1 to 4 channels"),
        (np.zeros(8), "expected HxW"),
        (np.zeros((0, 8)), "0x8 pixels; the minimum is 4x4"),
        (np.zeros((8, 3)), "8x3 pixels; the minimum is 4x4"),
        (np.zeros((8, 8), complex), "array of pixels"),
        ("photo.png", "not str"),
        (np.broadcast_to(np.uint8(0), (10**5, 10**5)), "limit is 64 megapixels"),
    ],
)
def test_a_doubtful_picture_is_refused_with_the_cause(image, cause):
    with pytest.raises(ValueError, match=cause):
        as_image(image, "photo", min_size=4)


def test_rows_may_be_on_any_scale():
    rows = as_rows([[300, -2]], "atoms", width=2)
    assert rows.dtype == np.float32 and rows.tolist() == [[300, -2]]


@pytest.mark.parametrize(
    ("rows", "cause"),
    [([1, 2], "matrix"), ([[1, 2, 3]], "expected 2"), ([[1, np.nan]], "1 NaN"), ([[1, 1e300]], "infinite")],
)
def test_bad_rows_are_refused(rows, cause):
    with pytest.raises(ValueError, match=cause):
        as_rows(rows, "atoms", width=2)


@pytest.mark.parametrize(
    ("level", "cause"), [(25, "25/255"), (-1, "least 0"), (np.nan, "least 0"), ("1", "number")]
)
def test_bad_levels_are_refused(level, cause):
    with pytest.raises(ValueError, match=cause):
        as_level(level, "sigma")


@pytest.mark.parametrize("count", [0, 2.0, "2", None])
def test_bad_counts_are_refused(count):
    with pytest.raises(ValueError, match="size must be a whole number of at least 1"):
        as_count(count, "size")


def test_numpy_scalars_are_numbers():
    assert (as_level(np.float32(0.5), "sigma"), as_count(np.int64(3), "size")) == (0.5, 3)


@pytest.mark.parametrize("dtype", [np.uint8, np.uint16])
def test_every_level_survives_float32(dtype):
    levels = np.arange(np.iinfo(dtype).max + 1).astype(dtype).reshape(16, -1)
    np.testing.assert_array_equal(quantize(as_image(levels), dtype), levels, strict=True)
    assert depth_of(as_image(levels)) == dtype
    assert depth_of(as_image(levels) * np.float32(0.999)) == np.float32


@pytest.mark.parametrize("ends", [(0, 255), (0, 4095), (-1024, 3071), (-32768, 32767)])
def test_the_advice_for_signed_integers_keeps_every_level(ends):
    scan = np.linspace(*ends, 64).astype(np.int16).reshape(8, 8)
    with pytest.raises(ValueError, match="what white is") as refusal:
        as_image(scan, "scan")
    for advice in str(refusal.value).partition("so pass ")[2].split(" or "):
        pixels = as_image(eval(advice))
        assert (np.diff(pixels.ravel()) > 0).all() and 0 <= pixels.min() < pixels.max() <= 1
