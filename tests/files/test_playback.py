"""Clips are read as players show them, and a copy plays as its source did."""

import struct
from fractions import Fraction

import av
import numpy as np
import pytest
from PIL import Image

from epikit import psnr, read_video, write_video


def encode(path, frames, codec="libx264", layout="yuv420p", matrix=None, extras=None, **options):
    """With no colour tags. `extras` may add to the container, and returns packets."""
    with av.open(str(path), "w") as file:
        height, width, channels = frames[0].shape
        stream = file.add_stream(codec, 25, options, width=width, height=height, pix_fmt=layout)
        file.mux(extras(file) if extras else [])
        for index, pixels in enumerate(frames):
            frame = av.VideoFrame.from_ndarray(pixels.copy(), "rgb24" if channels == 3 else "rgba")
            frame = frame.reformat(format=layout, dst_colorspace=matrix)
            frame.pts = index
            file.mux(stream.encode(frame))
        file.mux(stream.encode())
    return path


@pytest.mark.parametrize(("shape", "matrix"), [((720, 64), 1), ((64, 1280), 1), ((576, 64), 5)])
@pytest.mark.parametrize("layout", ["yuv420p", "yuv420p10le"])
def test_an_untagged_clip_has_the_matrix_of_its_size(tmp_path, shape, matrix, layout):
    green = np.full((*shape, 3), (30, 200, 30), np.uint8)
    write_video(
        tmp_path / "b.mp4", read_video(encode(tmp_path / "a.mp4", [green], "libx264", layout, matrix))
    )
    assert min(psnr(green, *read_video(path)) for path in tmp_path.iterdir()) > 38


@pytest.mark.parametrize(("suffix", "dtype"), [(".mp4", "u1"), (".mp4", "u2"), (".webm", "u1")])
def test_colour_stays_in_place_through_four_copies(tmp_path, suffix, dtype):
    frame = np.full((64, 64, 3), 90, np.uint8)
    frame[24:40, 24:40] = 220, 35, 35
    for _ in range(4):
        write_video(path := tmp_path / f"a{suffix}", [frame], dtype=dtype)
        (frame,) = read_video(path)
    redness = (frame[..., 0].astype(float) - frame[..., 1]).clip(0)
    for axis in 0, 1:
        assert np.average(np.arange(64), weights=redness.sum(axis)) == pytest.approx(31.5, abs=0.2)


@pytest.mark.parametrize(
    ("name", "codec", "options"),
    [("a.mp4", "libx264", {"x264-params": "tff=1:colormatrix=bt709"}), ("a.ts", "mpeg2video", {"b": "9M"})],
)
def test_interlaced_video_is_not_combed(tmp_path, name, codec, options):
    woven = np.full((6, 64, 96, 3), (30, 200, 30), np.uint8)
    for field in range(12):
        woven[field // 2, field % 2 :: 2, 6 * field : 6 * field + 16] = 230
    matrix = 1 if codec == "libx264" else 5
    clip = read_video(encode(tmp_path / name, woven, codec, matrix=matrix, flags="+ildct+ilme", **options))
    shown = np.float32(list(clip))
    assert (
        len(shown) == 6
        and abs(np.diff(shown[2], axis=0)).mean() < abs(np.diff(np.float32(woven[2]), axis=0)).mean() / 5
    )
    np.testing.assert_allclose(shown[2, 30, -2], (30, 200, 30), atol=4)


@pytest.mark.parametrize("codec", ["libvpx", "libvpx-vp9"])
def test_a_webm_keeps_its_alpha(tmp_path, frames, codec):
    clip = np.concatenate([frames[:3], frames[:3, ..., :1]], axis=3)
    source = encode(tmp_path / "a.webm", clip, codec, "yuva420p", b="2M", **{"auto-alt-ref": "0"})
    write_video(tmp_path / "b.webm", read_video(source))
    for path in tmp_path.iterdir():
        assert min(map(psnr, clip, read_video(path))) > 35


@pytest.mark.parametrize(
    ("name", "durations", "starts"),
    [(name, [40, 200, 60], [0, 0.04, 0.24]) for name in ("a.gif", "a.webp", "a.png", "a.avif")]
    + [("a.gif", 0, [0, 0.1, 0.2])],
)
def test_an_animation_keeps_its_frames_and_timing(tmp_path, frames, name, durations, starts):
    first, *rest = map(Image.fromarray, frames[:9:3])
    first.save(path := tmp_path / name, save_all=True, append_images=rest, duration=durations)
    assert np.shape(list(read_video(path))) == (3, 48, 64, 3)
    write_video(tmp_path / "a.mp4", read_video(path), like=read_video(path, max_frames=1))
    with av.open(str(tmp_path / "a.mp4")) as copy:
        assert [frame.time for frame in copy.decode(video=0)] == pytest.approx(starts)


def tones(layout):
    """A track with a titled tone in its third channel only."""

    def extras(file):
        track = file.add_stream("pcm_s16le", 48_000, layout=layout)
        track.metadata.update(title="Commentary", language="fra")
        file.metadata["title"] = "Holiday"
        tick = Fraction(1, 1000)
        file.set_chapters(
            [
                {
                    "id": n + 1,
                    "start": 240 * n,
                    "end": 240 * (n + 1),
                    "time_base": tick,
                    "metadata": {"title": f"Part {n}"},
                }
                for n in range(2)
            ]
        )
        samples = np.zeros((23_040, track.codec_context.channels), np.int16)
        samples[:, 2] = 9000 * np.sin(np.arange(len(samples)) / 20)
        frame = av.AudioFrame.from_ndarray(samples.reshape(1, -1), "s16", layout)
        frame.sample_rate, frame.pts = 48_000, 0
        return track.encode(frame) + track.encode()

    return extras


@pytest.mark.parametrize("suffix", [".webm", ".mp4"])
@pytest.mark.parametrize("layout", ["quad", "4.0", "3.0", "5.1(side)", "7.1"])
@pytest.mark.parametrize("name", ["a.mov", "a.mkv"])
def test_each_audio_channel_stays_its_own(tmp_path, frames, suffix, layout, name):
    write_video(
        path := tmp_path / f"b{suffix}", read_video(encode(tmp_path / name, frames, extras=tones(layout)))
    )
    with av.open(str(path)) as copy:
        levels = np.hstack([part.to_ndarray() for part in copy.decode(audio=0)]).std(axis=1)
    assert (len(levels), np.flatnonzero(levels > 0.02).tolist()) == (av.AudioLayout(layout).nb_channels, [2])


@pytest.mark.parametrize("suffix", [".mp4", ".mov", ".mkv", ".webm"])
@pytest.mark.parametrize(("max_frames", "ends"), [(None, [0.24, 0.48]), (4, [0.16])])
def test_like_keeps_chapters_and_titles(tmp_path, frames, suffix, max_frames, ends):
    source = encode(tmp_path / "a.mkv", frames, extras=tones("5.1"))
    write_video(path := tmp_path / f"b{suffix}", read_video(source, max_frames=max_frames))
    write_video(path, read_video(path))
    with av.open(str(path)) as copy:
        chapters, track = copy.chapters(), copy.streams.audio[0]
        assert [float(chapter["end"] * chapter["time_base"]) for chapter in chapters] == pytest.approx(ends)
        assert (chapters[0]["metadata"]["title"], copy.metadata["title"]) == ("Part 0", "Holiday")
        assert track.language == "fra" and "Commentary" in track.metadata.values()


@pytest.mark.parametrize("suffix", [".mp4", ".mov"])
def test_like_keeps_hdr10_data(tmp_path, frames, suffix):
    display = "G(13250,34500)B(7500,3000)R(34000,16000)WP(15635,16450)L(10000000,50)"
    options = {"x265-params": f"master-display={display}:max-cll=1000,400:log-level=none"}
    source = encode(tmp_path / "a.mkv", frames[:2], "libx265", "yuv420p10le", **options)
    write_video(path := tmp_path / f"b{suffix}", read_video(source))

    def light(file):
        with av.open(str(file)) as clip:
            data = next(clip.decode(video=0)).side_data
            return struct.unpack_from("20i", data["MASTERING_DISPLAY_METADATA"]), bytes(
                data["CONTENT_LIGHT_LEVEL"]
            )

    assert light(path) == light(source)
