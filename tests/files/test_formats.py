"""Pictures as cameras, scanners and other programs save them, and the tags that `like` carries."""

import struct

import imagecodecs
import numpy as np
import pillow_heif
import pytest
import tifffile
from PIL import Image, PngImagePlugin

from epikit import psnr, read_image, read_video, write_image

pillow_heif.register_heif_opener()


def same(left, right):
    np.testing.assert_array_equal(left, right, strict=True)


@pytest.mark.parametrize("suffix", [".heic", ".avif"])
def test_a_phones_photo_comes_upright_with_its_date(tmp_path, frames, suffix):
    exif = Image.Exif()
    exif.update({274: 6, 306: "2020:01:02 03:04:05"})
    Image.fromarray(frames[0]).save(path := tmp_path / f"a{suffix}", exif=exif.tobytes(), quality=95)
    assert psnr(np.rot90(frames[0], -1), read_image(path)) > 35
    write_image(tmp_path / "a.jpg", read_image(path), like=path)
    assert dict(Image.open(tmp_path / "a.jpg").getexif()) == {306: exif[306]}
    path.write_bytes(path.read_bytes()[: path.stat().st_size * 2 // 3])
    with pytest.raises(ValueError, match=rf"a\{suffix} (is cut short|cannot be read)"):
        read_image(path)


def test_deep_photos_keep_their_depth(tmp_path):
    ramp = np.uint16(np.broadcast_to(np.arange(400, 464)[:, None], (64, 64, 3)))
    (tmp_path / "a.avif").write_bytes(imagecodecs.avif_encode(ramp, level=100, bitspersample=10))
    pillow_heif.from_bytes("RGB;16", (64, 64), (ramp << 6).tobytes()).save(tmp_path / "a.heic", quality=-1)
    for path in tmp_path.iterdir():
        assert psnr(ramp / 1023, read_image(path)) > 70


@pytest.mark.parametrize("options", [{"progressive": True}, {}])
@pytest.mark.parametrize("kept", [0.6, 0.8, 0.97])
@pytest.mark.parametrize("end", [b"", b"\xff\xd9"], ids=["open", "closed"])
def test_a_cut_jpeg_is_refused(tmp_path, frames, options, kept, end):
    Image.fromarray(np.tile(frames[0], (3, 3, 1))).save(path := tmp_path / "cut.jpg", **options)
    path.write_bytes(path.read_bytes()[: int(kept * path.stat().st_size)] + end)
    with pytest.raises(ValueError, match=r"cut\.jpg is cut short"):
        read_image(path)


def test_a_jpegs_further_pictures_are_previews(tmp_path, frames):
    first, second = map(Image.fromarray, frames[[0, 9]])
    first.save(path := tmp_path / "a.jpg", "MPO", save_all=True, append_images=[second])
    assert psnr(frames[0], read_image(path)) > 35


@pytest.mark.parametrize("compression", ["zstd", "lzma", "lzw", "packbits", "jpeg"])
@pytest.mark.parametrize("planar", [False, True])
def test_tiff_compressions(tmp_path, frames, compression, planar):
    stored = np.moveaxis(frames[0], 2, 0) if planar else frames[0]
    tifffile.imwrite(path := tmp_path / "a.tif", stored, photometric="rgb", compression=compression)
    assert psnr(frames[0], read_image(path)) > (35 if compression == "jpeg" else 200)


def test_a_fax_is_black_and_white(tmp_path, frames):
    Image.fromarray(ink := frames[0, ..., 0] > 90).save(path := tmp_path / "a.tif", compression="group4")
    same(read_image(path), np.uint8(ink * 255))


@pytest.mark.parametrize("dtype", [np.uint8, np.uint16])
def test_white_as_zero_keeps_its_look_and_its_counts(tmp_path, frames, dtype):
    look = frames[0, ..., 0].astype(dtype)
    tifffile.imwrite(path := tmp_path / "xray.tif", ~look, photometric="miniswhite")
    same(read_image(path), look)
    write_image(path, look, like=path)
    same(read_image(path), look)
    same(tifffile.imread(path), ~look)


@pytest.mark.parametrize("mode", ["LAB", "YCbCr"])
def test_lab_and_ycbcr_come_as_rgb(tmp_path, frames, mode):
    Image.fromarray(frames[0]).convert(mode).save(path := tmp_path / "a.tif")
    assert psnr(frames[0], read_image(path)) > 40


def test_deep_lab_comes_as_rgb(tmp_path):
    red = np.full((8, 8, 3), [54.29 * 655.35, 80.8 * 256, 69.89 * 256]).astype(np.uint16)
    tifffile.imwrite(path := tmp_path / "a.tif", red, photometric="cielab")
    np.testing.assert_allclose(read_image(path)[0, 0] / 65535, [1, 0, 0], atol=0.01)


def test_a_camera_raw_file_does_not_pass_for_its_preview(tmp_path, frames):
    tifffile.imwrite(path := tmp_path / "a.NEF", frames[0])
    with pytest.raises(ValueError, match="camera raw"):
        read_image(path)


def test_plain_pbm_and_rle_bmp(tmp_path):
    (tmp_path / "a.pbm").write_text("P1\n# ink is 1\n3 2\n010\n1 1 0\n")
    assert read_image(tmp_path / "a.pbm").tolist() == [[255, 0, 255], [0, 0, 255]]
    runs = bytes([3, 1, 0, 0, 1, 0, 2, 1, 0, 0, 0, 1])
    header = struct.pack("<2sI4xIIiiHHII8xI4x", b"BM", 74, 62, 40, 3, 2, 1, 8, 1, len(runs), 2)
    (tmp_path / "a.bmp").write_bytes(header + bytes([9, 0, 0, 0, 0, 0, 200, 0]) + runs)
    assert read_image(tmp_path / "a.bmp")[..., 0].tolist() == [[0, 200, 200], [200] * 3]


@pytest.mark.parametrize("read", [read_image, read_video])
@pytest.mark.parametrize("side", [9000, 10_000, 60_000])
def test_a_large_gif_is_called_large(tmp_path, read, side):
    Image.new("P", (8, 8)).save(path := tmp_path / "a.gif")
    path.write_bytes(b"GIF89a" + struct.pack("<HH", side, side) + path.read_bytes()[10:])
    with pytest.raises(ValueError, match="the limit is 64 megapixels") as refusal:
        read(path)
    assert "damaged" not in str(refusal.value)


def test_a_float_tiff_needs_no_rare_codec(tmp_path, frames):
    write_image(path := tmp_path / "a.tif", image := np.float32(frames[0, ..., 0] / 255))
    with tifffile.TiffFile(path) as tiff:
        assert tiff.pages.first.predictor == 1
    same(np.asarray(Image.open(path)), image)


@pytest.mark.parametrize("source", [".jpg", ".png", ".tif"])
@pytest.mark.parametrize("target", [".jpg", ".png", ".tif"])
def test_like_keeps_the_print_size_date_and_camera(tmp_path, frames, source, target):
    exif = Image.Exif()
    exif.update(texts := {271: "Maker", 272: "Model 1", 306: "2020:01:02 03:04:05"})
    exif[34665] = {36867: "2019:01:02 03:04:05"}
    Image.fromarray(frames[0]).save(like := tmp_path / f"a{source}", dpi=(300, 300), exif=exif.tobytes())
    for image, dpi in (frames[0], 300), (frames[0, ::2, ::2], 150), (frames[0, :20], 300):
        write_image(path := tmp_path / f"b{target}", image, like=like)
        with Image.open(path) as copy:
            found = copy.getexif()
            assert (round(copy.info["dpi"][0]), {code: found[code] for code in texts}) == (dpi, texts)
            assert {**found, **found.get_ifd(34665)}[36867] == "2019:01:02 03:04:05"


@pytest.mark.parametrize("chunk", [(b"gAMA", struct.pack(">I", 100_000)), (b"cICP", bytes([9, 16, 0, 1]))])
def test_a_linear_or_pq_png_stays_one(tmp_path, frames, chunk):
    (info := PngImagePlugin.PngInfo()).add(*chunk)
    Image.fromarray(frames[0]).save(path := tmp_path / "a.png", pnginfo=info)
    same(read_image(path), frames[0])
    write_image(path, frames[0], like=path, dtype=np.uint16)
    assert b"".join(chunk) in path.read_bytes() and b"sRGB" not in path.read_bytes()


def test_an_intact_file_is_not_called_damaged(tmp_path):
    (path := tmp_path / "a.jpg").write_bytes(
        imagecodecs.jpeg8_encode(np.ones((8, 8), "u2"), bitspersample=12)
    )
    with pytest.raises(ValueError, match=r"a\.jpg uses a feature that we cannot read.*12"):
        read_image(path)


def test_an_animated_png_keeps_16_bits(tmp_path, frames):
    (path := tmp_path / "a.png").write_bytes(imagecodecs.apng_encode(deep := np.uint16(frames[:2]) * 251))
    same(list(read_video(path)), deep)


def test_exif_that_is_too_long_for_jpeg_is_shortened(tmp_path, frames):
    exif = Image.Exif()
    exif.update({271: "Maker", 34665: {37510: bytes(70_000)}})
    Image.fromarray(frames[0]).save(like := tmp_path / "a.png", exif=exif)
    write_image(tmp_path / "a.jpg", frames[0], like=like)
    assert Image.open(tmp_path / "a.jpg").getexif()[271] == "Maker"


def test_a_harmless_flaw_does_not_hide_that_a_jpeg_is_cut(tmp_path, frames):
    Image.fromarray(np.tile(frames[0], (3, 3, 1))).save(path := tmp_path / "a.jpg")
    whole, padded = read_image(path), path.read_bytes().replace(b"\xff\xdb", b"\0\0\xff\xdb", 1)
    path.write_bytes(padded)
    same(read_image(path), whole)
    path.write_bytes(padded[:-200])
    with pytest.raises(ValueError, match="is cut short"):
        read_image(path)


def test_a_png_with_a_long_history_is_read(tmp_path, frames):
    (history := PngImagePlugin.PngInfo()).add_text("XML:com.adobe.xmp", " " * 3_000_000, zip=True)
    Image.fromarray(frames[0]).save(path := tmp_path / "a.png", pnginfo=history)
    same(read_image(path), frames[0])


def test_a_hole_in_a_png_raises_and_prints_nothing(tmp_path, frames, capfd):
    Image.fromarray(frames[0]).save(path := tmp_path / "a.png")
    path.write_bytes(path.read_bytes()[:100] + bytes(50) + path.read_bytes()[150:])
    with pytest.raises(ValueError, match="damaged"):
        read_image(path)
    assert not capfd.readouterr().err


def test_text_is_no_video(tmp_path):
    (path := tmp_path / "notes.txt").write_text("Take two, from the window.\n" * 500)
    with pytest.raises(ValueError, match="not a video"):
        read_video(path)


@pytest.mark.parametrize("suffix", [".tga", ".jp2"])
def test_a_folder_of_film_frames_is_a_clip(tmp_path, frames, suffix):
    for number in range(2):
        Image.fromarray(frames[number]).save(tmp_path / f"{number}{suffix}")
    same(list(read_video(tmp_path)), frames[:2])
