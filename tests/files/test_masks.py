import numpy as np
import pytest
from PIL import Image, ImageDraw
from scipy import ndimage

from epikit import read_mask, samples

PHOTO = samples.image("coffee")[100:220, 150:330]
SHEET = Image.new("L", (180, 120))
ImageDraw.Draw(SHEET).ellipse((100, 20, 150, 60), fill=255)
ImageDraw.Draw(SHEET).line((0, 110, 120, 80), fill=255, width=3)
MARKS = np.array(SHEET) > 0
WHITE, BLACK = np.full_like(PHOTO, 255), np.zeros_like(PHOTO)


def painted(base, color, where=MARKS):
    return np.where(where[..., None], color, base).astype(np.uint8)


def with_alpha(colors, opaque):
    return np.dstack([colors, opaque * np.uint8(255)])


def assert_finds_the_marks(missing):
    """A few pixels at the edge of a stroke had its colour already, so cannot be told."""
    assert (missing != MARKS).sum() < 20


@pytest.fixture
def read(tmp_path):
    def read(sheet, suffix=".png", picture=PHOTO, **options):
        Image.fromarray(sheet).save(file := tmp_path / f"mask{suffix}", quality=75)
        return read_mask(file, picture, **options)

    return read


OPAQUE = {
    "white on black": painted(BLACK, 255),
    "black on white": painted(WHITE, 0),
    "red on white": painted(WHITE, (255, 0, 0)),
    "blue on black": painted(BLACK, (0, 0, 255)),
    "white on the photo": painted(PHOTO, 255),
    "black on the photo": painted(PHOTO, 0),
    "grey on the photo": painted(PHOTO, 128),
    "red on the photo": painted(PHOTO, (255, 0, 0)),
    "two paints": painted(painted(PHOTO, (0, 255, 0)), (0, 0, 255), MARKS & (np.arange(180) > 110)),
    "highlighter": painted(PHOTO, PHOTO // 2 + (0, 127, 0)),
}
OTHERS = {
    "one bit": MARKS,
    "zeros and ones": MARKS.astype(np.uint8),
    "erased photo": with_alpha(PHOTO, ~MARKS),
    "erased to black": with_alpha(painted(PHOTO, 0), ~MARKS),
    "erased sheet": with_alpha(BLACK, ~MARKS),
    "black on a clear layer": with_alpha(BLACK, MARKS),
    "red on a clear layer": with_alpha(painted(WHITE, (255, 0, 0)), MARKS),
    "needless alpha": with_alpha(painted(WHITE, 0), np.ones_like(MARKS)),
}


@pytest.mark.parametrize("kind", OPAQUE | OTHERS)
def test_every_kind_of_mask_gives_the_marks(read, kind):
    assert_finds_the_marks(read((OPAQUE | OTHERS)[kind]))


@pytest.mark.parametrize("kind", OPAQUE)
def test_jpeg_only_widens_the_marks_a_little(read, kind):
    missing = read(OPAQUE[kind], ".jpg")
    assert missing[MARKS].mean() > 0.96
    assert missing[~ndimage.maximum_filter(MARKS, 7)].mean() < 0.003


def test_pictures_that_look_like_masks(read):
    page = painted(WHITE, 0, np.indices(MARKS.shape).sum(axis=0) % 17 == 0)
    assert_finds_the_marks(read(painted(page, (255, 0, 0)), picture=page))
    np.testing.assert_array_equal(read(painted(BLACK, 255), picture=255 - page), MARKS)


def test_the_pictures_own_transparency_is_no_mark(read):
    shown = np.ones_like(MARKS)
    shown[:15] = False
    sheet, picture = with_alpha(painted(PHOTO, (0, 255, 0)), shown), with_alpha(PHOTO, shown)
    np.testing.assert_array_equal(read(sheet, picture=picture), MARKS)


def test_a_large_white_hole_is_not_inverted(read):
    hole = np.pad(np.ones((110, 170), bool), 5)
    np.testing.assert_array_equal(read(hole), hole)


def test_an_ambiguous_mask_needs_its_tone_named(read):
    for light in np.random.default_rng(0).random(MARKS.shape) < 0.8, np.indices(MARKS.shape)[0] < 72:
        with pytest.raises(ValueError, match="not clear which tone"):
            read(light)
        np.testing.assert_array_equal(read(light, marked="light"), light)
        np.testing.assert_array_equal(read(light, marked="dark"), ~light)


@pytest.mark.parametrize(
    ("sheet", "suffix", "cause"),
    [
        (MARKS.T, ".png", "120 pixels wide and 180 high, but the picture is 180 pixels wide"),
        (BLACK, ".png", "marks nothing"),
        (WHITE, ".jpg", "marks nothing"),
        (PHOTO, ".png", "marks nothing"),
        (PHOTO, ".jpg", "marks nothing"),
        (np.array(Image.fromarray(PHOTO).convert("L")), ".png", "marks nothing"),
        (samples.image("chelsea")[:120, :180], ".png", "neither"),
        (samples.image("rocket")[:120, :180], ".png", "neither"),
        (painted(PHOTO // 2, 255), ".png", "neither"),
        (painted(np.roll(PHOTO, 3, axis=0), 255), ".png", "neither"),
    ],
)
def test_other_files_are_refused_with_the_cause(read, sheet, suffix, cause):
    with pytest.raises(ValueError, match=cause):
        read(sheet, suffix)
