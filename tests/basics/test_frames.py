import itertools

import numpy as np
import pytest

from epikit.basics.frames import as_frames

WHITE = np.full((4, 5), 255, np.uint8)


def test_frames_are_converted_as_they_pass():
    first = next(as_frames(itertools.repeat(WHITE)))
    np.testing.assert_array_equal(first, np.ones((4, 5), np.float32), strict=True)


@pytest.mark.parametrize(
    ("frames", "cause"),
    [
        ([], "no frames"),
        ([WHITE, WHITE, WHITE.T], r"frame 2 has shape \(5, 4\)"),
        ([WHITE, WHITE * np.nan], "frame 1 has 20 NaN"),
        ([WHITE[1:]], "frame 0 is 3x5 pixels; the minimum is 4x4"),
    ],
)
def test_a_bad_frame_is_named(frames, cause):
    with pytest.raises(ValueError, match=cause):
        list(as_frames(frames, min_size=4))


def test_a_reader_may_refill_one_buffer():
    buffer = np.empty((4, 5), np.float32)
    frames = list(as_frames(buffer[::1] for buffer[:] in (0.25, 0.5)))
    assert [frame.mean() for frame in frames] == [0.25, 0.5]


def test_measured_channels_may_be_many():
    assert next(as_frames([np.zeros((8, 8, 7))], any_channels=True)).shape == (8, 8, 7)
