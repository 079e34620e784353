from fractions import Fraction
from types import SimpleNamespace

import av
import numpy as np
import pytest
from PIL import Image

from epikit import psnr, read_video, write_image, write_video


def worst(expected, video):
    found = list(video)
    assert len(found) == len(expected)
    return min(map(psnr, expected, found))


@pytest.mark.parametrize(
    ("name", "codec"),
    [
        ("a 100%d.mp4", "libx264"),
        ("a.mov", "libx265"),
        ("a.mkv", "ffv1"),
        ("a.webm", "libvpx-vp9"),
        ("a.avi", "libx264"),
        ("a.ts", "libx264"),
        ("a.h264", "libx264"),
        ("a.y4m", "wrapped_avframe"),
    ],
)
def test_containers_give_their_frames_and_rate(record, frames, name, codec):
    video = read_video(record(name, codec, rate=Fraction(30_000, 1001)))
    assert video.fps == pytest.approx(29.97, abs=0.01)
    assert worst(frames, video) > 38
    assert next(iter(video)).dtype == np.uint8  # on a second pass


@pytest.mark.parametrize("layout", ["yuv444p", "yuv444p10le"])
@pytest.mark.parametrize("matrix", [1, 5, 9])
def test_the_colour_matrix_is_heeded(record, frames, layout, matrix):
    video = read_video(record("a.mp4", layout=layout, colorspace=matrix))
    assert worst(frames, video) > 45
    assert next(iter(video)).dtype == (np.uint16 if "10" in layout else np.uint8)


@pytest.mark.parametrize("quarters", [1, 2, 3])
def test_frames_come_upright(record, frames, quarters):
    assert worst(np.rot90(frames, quarters, (1, 2)), read_video(record("a.mov", turn=(90 * quarters,)))) > 38


def test_a_mirrored_clip_is_mirrored(record, frames):
    assert worst(frames[:, :, ::-1], read_video(record("a.mov", turn=(0, True)))) > 38


def test_an_edit_list_hides_frames(record, frames):
    assert worst(frames[3:], read_video(record("a.mp4", stamps=range(-3, 9)))) > 38


def test_max_frames_keeps_the_start(record, frames):
    assert worst(frames[:3], read_video(record("a.mp4"), max_frames=3)) > 38


@pytest.mark.parametrize("transparency", [{}, {"transparency": 0, "disposal": 2}])
def test_a_gif_has_alpha_only_if_it_uses_it(tmp_path, frames, transparency):
    first, *rest = (Image.fromarray(frame).quantize(8) for frame in frames[:3])
    first.save(path := tmp_path / "a.gif", save_all=True, append_images=rest, duration=100, **transparency)
    video = read_video(path)
    assert (video.fps, np.shape(list(video))) == (10, (3, 48, 64, 4 if transparency else 3))


def test_a_folder_sorts_by_number(tmp_path, frames):
    for index, frame in enumerate(frames):
        write_image(tmp_path / f"shot2_{index}.png", frame)
    for stray in "notes.txt", "preview.gif", "._shot2_1.png":
        (tmp_path / stray).write_text("not a frame")
    video = read_video(tmp_path, fps=12)
    assert video.fps == 12
    np.testing.assert_array_equal(list(video), frames, strict=True)


def test_a_folder_must_hold_frames_of_one_size(tmp_path, frames):
    with pytest.raises(ValueError, match="has no frames"):
        read_video(tmp_path)
    write_image(tmp_path / "0.png", frames[0])
    write_image(tmp_path / "1.png", frames[0, 1:])
    with pytest.raises(ValueError, match=r"frame 1 has shape \(47, 64, 3\)"):
        list(read_video(tmp_path))


def raw(path, width, height, dtype="u1", scale=1):
    """A black and a white frame in limited-range 4:2:0."""
    area = width * height
    (np.repeat([16, 128, 235, 128], [area, area // 2] * 2) * scale).astype(dtype).tofile(path)
    return path


@pytest.mark.parametrize(
    ("name", "size", "options"),
    [
        ("a_64x48_30.yuv", (64, 48), {}),
        ("a_qcif.yuv", (176, 144), {}),
        ("a_8x8.yuv", (32, 16), {"size": (32, 16)}),
    ],
)
def test_raw_yuv_takes_its_size_from_the_name_or_an_argument(tmp_path, name, size, options):
    black, white = read_video(raw(tmp_path / name, *size), **options)
    assert (black.shape, black.max(), white.min()) == ((size[1], size[0], 3), 0, 255)


def test_ten_bit_white_is_white(tmp_path):
    path = raw(tmp_path / "a_64x48_10bit.yuv", 64, 48, "<u2", 4)
    black, white = read_video(path, pixel_format="yuv420p10le")
    assert black.max() < 8 and white.min() > 65535 - 8


@pytest.mark.parametrize(
    ("name", "options", "cause"),
    [
        ("a.yuv", {}, "pass size="),
        ("a_64x48_to_32x24.yuv", {}, "pass size="),
        ("a_64x48_10bit.yuv", {}, "pixel_format="),
        ("a_64x50.yuv", {}, "cut short"),
        ("a_20000x20000.yuv", {}, "the limit is 64 megapixels"),
        ("a.yuv", {"size": 64}, r"size must be \(width, height\)"),
        ("a_64x48.yuv", {"pixel_format": "yuv"}, "pixel format"),
        ("a_64x48.yuv", {"fps": 0}, "fps must be"),
        ("a_64x48.yuv", {"max_frames": 0}, "max_frames must be"),
        ("a.mp4", {"size": (64, 48)}, "describe raw"),
        ("a.mp4", {}, r"a\.mp4 has no video stream"),
    ],
)
def test_a_doubtful_description_is_refused(tmp_path, name, options, cause):
    with pytest.raises(ValueError, match=cause):
        read_video(raw(tmp_path / name, 64, 48), **options)


@pytest.mark.parametrize(
    ("name", "codec"),
    [
        ("cut.mp4", "libx264"),
        ("cut.mov", "libx264"),
        ("cut.mkv", "ffv1"),
        ("cut.avi", "ffv1"),
        ("cut.y4m", "wrapped_avframe"),
        ("cut.mxf", "mpeg2video"),
        ("cut.wmv", "wmv2"),
    ],
)
@pytest.mark.parametrize("kept", [0, 0.3, 0.7, 0.9])
def test_a_cut_clip_is_refused_before_its_first_frame(record, name, codec, kept):
    path = record(name, codec)
    path.write_bytes(path.read_bytes()[: int(kept * path.stat().st_size)])
    with pytest.raises(ValueError, match=f"{name} is (empty|cut short)"):
        read_video(path)


@pytest.mark.parametrize(("name", "codec"), [("a.mxf", "mpeg2video"), ("a.wmv", "wmv2")])
def test_a_cut_between_two_frames_is_noticed(record, frames, name, codec):
    path = record(name, codec)
    assert len(list(read_video(path))) == len(frames)
    with av.open(str(path)) as clip:
        end = max(packet.pos for packet in clip.demux() if packet.size)
    path.write_bytes(path.read_bytes()[:end])
    with pytest.raises(ValueError, match=f"{name} is cut short"):
        read_video(path)


@pytest.mark.parametrize(("form", "codec"), [("mxf", "mpeg2video"), ("asf", "wmv2")])
def test_a_clip_that_was_piped_states_no_length_and_is_read(tmp_path, frames, form, codec):
    path = tmp_path / f"a.{form}"
    with path.open("wb") as file, av.open(SimpleNamespace(write=file.write), "w", format=form) as output:
        stream = output.add_stream(codec, 25, width=64, height=48, pix_fmt="yuv420p")
        for frame in *(av.VideoFrame.from_ndarray(pixels, "rgb24") for pixels in frames), None:
            output.mux(stream.encode(frame))
    assert len(list(read_video(path))) == len(frames)


def test_damage_inside_a_clip_is_not_painted_over(record):
    path = record("a.ts")
    content = path.read_bytes()
    with av.open(str(path)) as clip:
        start = next(clip.demux()).pos + 6 * 188
    path.write_bytes(content[:start] + content[start + 188 :])
    with pytest.raises(ValueError, match=r"a\.ts is .*damaged"):
        list(read_video(path))


def test_an_oversized_clip_is_refused_from_its_header(tmp_path):
    (path := tmp_path / "huge.y4m").write_bytes(b"YUV4MPEG2 W10000 H10000 F25:1 C420\nFRAME\n" + bytes(99))
    with pytest.raises(ValueError, match=r"huge\.y4m is 10000x10000 pixels; the limit"):
        read_video(path)


def test_a_clip_with_timing_takes_no_rate(record):
    with pytest.raises(ValueError, match="its own timing"):
        read_video(record("a.mp4"), fps=10)


def test_a_title_that_is_not_utf8_is_no_obstacle(tmp_path):
    with av.open(str(file := tmp_path / "old.mkv"), "w") as container:
        container.metadata["title"] = "cafe au lait"
        stream = container.add_stream("ffv1", 25, width=16, height=16, pix_fmt="gray")
        for frame in av.VideoFrame.from_ndarray(np.full((16, 16), 7, np.uint8), "gray"), None:
            container.mux(stream.encode(frame))
    assert b"cafe au" in file.read_bytes()
    file.write_bytes(file.read_bytes().replace(b"cafe au", b"caf\xe9 au"))
    write_video(tmp_path / "copy.mkv", read_video(file))
    assert [frame.mean() for frame in read_video(tmp_path / "copy.mkv")] == [7]


@pytest.mark.parametrize("audio", ["aac", "ac3", "libopus", "libmp3lame", "flac"])
def test_a_whole_matroska_file_with_sound_is_not_taken_for_a_cut_one(record, frames, audio):
    assert len(list(read_video(record("a.mkv", audio=audio)))) == len(frames)


def test_a_pictures_name_is_no_pattern(tmp_path, frames):
    write_image(tmp_path / "a1.png", frames[1])
    write_image(tmp_path / "a%d.png", frames[0])
    np.testing.assert_array_equal(list(read_video(tmp_path / "a%d.png")), frames[:1])
