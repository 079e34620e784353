import struct
import zlib

import numpy as np
import pytest
import tifffile
from PIL import Image, ImageCms, ImageOps

from epikit import psnr, read_image, write_image


def noise(*shape, dtype=np.uint8):
    values = np.random.default_rng(0).random(shape)
    return (values if np.dtype(dtype).kind == "f" else values * np.iinfo(dtype).max).astype(dtype)


def same(left, right):
    np.testing.assert_array_equal(left, right, strict=True)


@pytest.mark.parametrize(
    ("suffix", "dtype", "channels"),
    [(".png", dtype, channels) for dtype in ("uint8", "uint16") for channels in [(), (3,), (4,)]]
    + [(".tif", dtype, channels) for dtype in ("uint8", "uint16", "float32") for channels in [(), (3,), (4,)]]
    + [(".bmp", "uint8", ()), (".bmp", "uint8", (3,)), (".webp", "uint8", (3,)), (".PNG", "uint8", ())]
    + [(".pgm", "uint16", ()), (".ppm", "uint8", (3,)), (".exr", "float32", ()), (".exr", "float32", (3,))],
)
def test_lossless_formats_give_the_picture_back(tmp_path, suffix, dtype, channels):
    image = noise(17, 23, *channels, dtype=dtype)
    write_image(path := tmp_path / f"café 100%d{suffix}", image)
    same(read_image(path), image)


@pytest.mark.parametrize("suffix", [".png", ".tif", ".webp"])
def test_another_reader_sees_straight_alpha(tmp_path, suffix):
    image = noise(17, 23, 4) | 1
    write_image(path := tmp_path / f"a{suffix}", image)
    same(np.asarray(Image.open(path)), image)
    same(read_image(path), image)


def test_grey_with_alpha_becomes_rgba(tmp_path):
    image = noise(17, 23, 2)
    write_image(tmp_path / "ours.png", image)
    Image.fromarray(image).save(tmp_path / "theirs.png")
    for name in "ours.png", "theirs.png":
        same(read_image(tmp_path / name), image[..., [0, 0, 0, 1]])


def test_premultiplied_alpha_is_undone(tmp_path):
    stored = np.full((8, 8, 4), [10, 20, 40, 51], np.uint8)
    tifffile.imwrite(tmp_path / "a.tif", stored, photometric="rgb", extrasamples=["assocalpha"])
    assert read_image(tmp_path / "a.tif")[0, 0].tolist() == [50, 100, 200, 51]


@pytest.mark.parametrize("suffix", [".jpg", ".bmp", ".ppm", ".exr"])
def test_alpha_is_dropped_only_if_opaque(tmp_path, suffix):
    image, path = np.full((8, 8, 4), 255, np.uint8), tmp_path / f"a{suffix}"
    write_image(path, image)
    assert read_image(path).shape == (8, 8, 3)
    image[0, 0, 3] = 254
    with pytest.raises(ValueError, match="cannot hold alpha"):
        write_image(path, image)


def test_jpeg_is_close(tmp_path, frames):
    write_image(tmp_path / "a.jpg", frames[0])
    assert psnr(frames[0], np.asarray(Image.open(tmp_path / "a.jpg"))) > 45


@pytest.mark.parametrize("suffix", [".jpg", ".png", ".tif"])
@pytest.mark.parametrize("orientation", range(1, 9))
def test_pictures_come_upright(tmp_path, frames, suffix, orientation):
    exif = Image.Exif()
    exif[0x0112] = orientation
    stored = Image.fromarray(frames[0])
    stored.save(path := tmp_path / f"a{suffix}", exif=exif)
    stored.info["exif"] = exif.tobytes()
    assert psnr(np.asarray(ImageOps.exif_transpose(stored)), read_image(path)) > 35


@pytest.mark.parametrize("mode", ["1", "P", "CMYK"])
def test_other_colour_models_come_as_shown(tmp_path, frames, mode):
    stored = Image.fromarray(frames[0]).convert(mode)
    stored.save(tmp_path / "a.tif")
    assert (
        psnr(np.asarray(stored.convert("L" if mode == "1" else "RGB")), read_image(tmp_path / "a.tif")) > 45
    )


def test_a_still_gif_is_a_picture(tmp_path, frames):
    (stored := Image.fromarray(frames[0]).quantize(8)).save(tmp_path / "a.gif")
    same(read_image(tmp_path / "a.gif"), np.asarray(stored.convert("RGBA")))


def test_a_result_keeps_16_bits_by_default(tmp_path):
    image = noise(17, 23, dtype=np.uint16)
    write_image(tmp_path / "a.png", np.float32(image / 65535))
    same(read_image(tmp_path / "a.png"), image)


@pytest.mark.parametrize("dtype", ["uint8", "uint16", "float32"])
def test_a_result_can_take_the_depth_of_its_source(tmp_path, dtype):
    write_image(source := tmp_path / "source.tif", image := noise(17, 23, dtype=dtype))
    result = image if dtype == "float32" else np.float32(image / np.iinfo(dtype).max)
    for option in {"like": source}, {"dtype": image.dtype}:
        write_image(tmp_path / "a.tif", result, **option)
        same(read_image(tmp_path / "a.tif"), image)


def test_a_shallow_source_does_not_cut_a_deep_picture(tmp_path):
    write_image(source := tmp_path / "source.png", noise(8, 8))
    write_image(tmp_path / "a.png", image := noise(8, 8, dtype=np.uint16), like=source)
    same(read_image(tmp_path / "a.png"), image)


@pytest.mark.parametrize("suffix", [".jpg", ".png", ".tif", ".webp"])
def test_like_carries_the_colour_profile(tmp_path, frames, suffix):
    profile = ImageCms.ImageCmsProfile(ImageCms.createProfile("sRGB")).tobytes()
    Image.fromarray(frames[0]).save(source := tmp_path / "source.jpg", icc_profile=profile)
    write_image(path := tmp_path / f"a{suffix}", frames[0] / 255, like=source)
    assert Image.open(path).info["icc_profile"] == profile
    assert "srgb" not in Image.open(path).info


def test_floats_are_clipped_and_rounded_only_for_integers(tmp_path):
    image = np.float32([[-0.2, 0.6 / 255, 1.3]])
    write_image(tmp_path / "a.png", image, dtype=np.uint8)
    write_image(tmp_path / "a.tif", image)
    assert read_image(tmp_path / "a.png").tolist() == [[0, 1, 255]]
    same(read_image(tmp_path / "a.tif"), image)


@pytest.mark.parametrize(
    ("name", "image", "options", "cause"),
    [
        ("a.xyz", noise(8, 8), {}, r"must end in one of \.png"),
        ("a.png", np.full((8, 8), np.nan), {}, "64 NaN"),
        ("a.png", np.full((8, 8), 200.0), {}, "/ 255"),
        ("a.png", noise(8, 8), {"dtype": int}, "unsigned or a float"),
    ],
)
def test_a_refused_write_leaves_the_old_file(tmp_path, name, image, options, cause):
    (path := tmp_path / name).write_bytes(b"old")
    with pytest.raises(ValueError, match=cause):
        write_image(path, image, **options)
    assert [file.read_bytes() for file in tmp_path.iterdir()] == [b"old"]


@pytest.mark.parametrize("suffix", [".png", ".jpg", ".tif", ".bmp", ".ppm", ".webp", ".exr"])
@pytest.mark.parametrize("kept", [0, 0.01, 0.5, 0.9])
def test_a_cut_file_is_refused_by_name(tmp_path, capfd, suffix, kept):
    write_image(path := tmp_path / f"cut{suffix}", noise(64, 64, 3))
    path.write_bytes(path.read_bytes()[: int(kept * path.stat().st_size)])
    with pytest.raises(ValueError, match=rf"cut\{suffix} (is empty|is cut short|cannot be read)"):
        read_image(path)
    assert "libpng" not in capfd.readouterr().err


def test_what_is_no_picture_is_refused_by_name(tmp_path):
    (tmp_path / "page.png").write_text("<html>404</html>")
    with pytest.raises(ValueError, match=r"page\.png cannot be read as a picture"):
        read_image(tmp_path / "page.png")
    with pytest.raises(FileNotFoundError, match=r"gone\.png"):
        read_image(tmp_path / "gone.png")
    with pytest.raises(ValueError, match="is a folder"):
        read_image(tmp_path)


def test_only_tiff_holds_many_channels(tmp_path):
    write_image(tmp_path / "a.tif", image := noise(8, 8, 6))
    same(read_image(tmp_path / "a.tif"), image)
    with pytest.raises(ValueError, match="1 to 4 channels"):
        write_image(tmp_path / "a.png", image)


def test_an_oversized_file_is_refused_from_its_header(tmp_path):
    write_image(path := tmp_path / "huge.png", noise(8, 8))
    png = path.read_bytes()
    header = b"IHDR" + struct.pack(">II", 30_000, 20_000) + png[24:29]
    path.write_bytes(png[:12] + header + struct.pack(">I", zlib.crc32(header)) + png[33:])
    with pytest.raises(ValueError, match=r"huge\.png is too large; the limit is 64"):
        read_image(path)
