import operator

import numpy as np
import pytest
import tifffile

from epikit import downscale, read_image, read_video, samples, write_image, write_video

STACK = np.random.default_rng(0).integers(0, 4096, (6, 20, 30), np.uint16)
MICROSCOPES = {
    "imagej": {
        "imagej": True,
        "resolution": (4, 4),
        "metadata": {"unit": "um", "spacing": 1.5, "finterval": 2},
    },
    "ome": {"ome": True, "metadata": {"PhysicalSizeX": 0.25, "PhysicalSizeY": 0.25, "PhysicalSizeZ": 1.5}},
    "plain": {"ome": False, "resolution": (4, 4), "resolutionunit": 3, "metadata": {"spacing": 1.5}},
}


def same(left, right):
    np.testing.assert_array_equal(left, right, strict=True)


def acquire(path, kind, axes, shape):
    counts = np.random.default_rng(0).integers(0, 4096, shape, np.uint16)
    options = MICROSCOPES[kind] | {"metadata": MICROSCOPES[kind]["metadata"] | {"axes": axes}}
    tifffile.imwrite(path, counts, photometric="rgb" if "S" in axes else "minisblack", **options)
    return counts


def calibration(path):
    """The axes, a pixel's width and the distance between slices, as another program finds them."""
    with tifffile.TiffFile(path) as tiff:
        if tiff.is_ome:
            pixels = tifffile.xml2dict(tiff.ome_metadata)["OME"]["Image"]["Pixels"]
            return tiff.series[0].axes, pixels["PhysicalSizeX"], pixels["PhysicalSizeZ"]
        spacing = (tiff.imagej_metadata or tiff.shaped_metadata[0])["spacing"]
        return tiff.series[0].axes, 1 / tiff.pages.first.resolution[0], spacing


@pytest.mark.parametrize(
    "flavour",
    [{}, {"imagej": True, "byteorder": ">"}, {"ome": True}, {"bigtiff": True, "compression": "zlib"}],
)
def test_a_stack_reads_as_frames_or_by_page(tmp_path, flavour):
    tifffile.imwrite(path := tmp_path / "stack.tif", STACK, **flavour)
    np.testing.assert_array_equal(list(read_video(path)), STACK, strict=True)
    np.testing.assert_array_equal(read_image(path, page=4), STACK[4], strict=True)
    if flavour.keys() & {"imagej", "ome"}:  # told no axes, these call the pages channels
        same(read_image(path), np.dstack(STACK))
    else:
        with pytest.raises(ValueError, match="several pictures"):
            read_image(path)
    with pytest.raises(ValueError, match="no page 6"):
        read_image(path, page=6)


def test_a_preview_is_not_a_second_picture(tmp_path):
    with tifffile.TiffWriter(path := tmp_path / "a.tif") as tiff:
        tiff.write(STACK[0])
        tiff.write(STACK[0, ::4, ::4], subfiletype=1)
    np.testing.assert_array_equal(read_image(path), STACK[0])


@pytest.mark.parametrize("read", [read_image, read_video])
@pytest.mark.parametrize("flavour", [{}, {"imagej": True}, {"compression": "zlib"}])
@pytest.mark.parametrize("kept", [0.0005, 0.01, 0.3, 0.6])
def test_a_cut_stack_does_not_pass_for_a_shorter_one(tmp_path, read, flavour, kept):
    tifffile.imwrite(path := tmp_path / "cut.tif", STACK, **flavour)
    path.write_bytes(path.read_bytes()[: int(kept * path.stat().st_size)])
    with pytest.raises(ValueError, match=r"cut\.tif (is cut short|cannot be read)"):
        read(path)


@pytest.mark.parametrize("flavour", [{}, {"imagej": True, "byteorder": ">"}])
def test_a_stack_with_one_index_gives_all_its_frames(tmp_path, flavour):
    tifffile.imwrite(path := tmp_path / "a.tif", STACK, truncate=True, **flavour)
    same(list(read_video(path)), STACK)
    same(read_image(path, page=5), STACK[5])
    path.write_bytes(path.read_bytes()[:-2000])
    with pytest.raises(ValueError, match="cut short"):
        read_video(path)


@pytest.mark.parametrize("width", [29, 15])
def test_a_smaller_page_is_no_preview(tmp_path, width):
    with tifffile.TiffWriter(path := tmp_path / "a.tif") as tiff:
        tiff.write(STACK[0], metadata=None)
        tiff.write(second := STACK[1, : width * 2 // 3, :width], metadata=None)
    with pytest.raises(ValueError, match="several pictures"):
        read_image(path)
    same(read_image(path, page=1), second)
    with pytest.raises(ValueError, match="frame 1 has shape"):
        list(read_video(path))


@pytest.mark.parametrize(
    ("kind", "axes", "shape"),
    [(kind, "ZYX", (3, 12, 14)) for kind in MICROSCOPES]
    + [(kind, "TZCYX", (2, 3, channels, 12, 14)) for kind in MICROSCOPES for channels in (2, 3, 5)]
    + [("ome", "CTYX", (4, 3, 12, 14)), ("ome", "TYXS", (2, 12, 14, 3)), ("plain", "TYXC", (3, 12, 14, 2))],
)
def test_a_hyperstack_keeps_its_axes_counts_and_pixel_size(tmp_path, kind, axes, shape):
    counts, copy = acquire(path := tmp_path / "a.ome.btf", kind, axes, shape), tmp_path / "b.tif"
    clip = read_video(path)
    frames = np.moveaxis(counts, axes.index("C"), -1) if "C" in axes else counts
    frames = frames.reshape(-1, *frames.shape[frames.shape.index(12) :])
    same(list(clip), frames)
    assert (clip.channel_axis, operator.length_hint(clip)) == (-1 if "C" in axes else None, len(frames))
    write_video(copy, (frame / 65535 for frame in clip), like=clip)
    same(tifffile.imread(copy), counts)
    assert calibration(copy) == (axes, 0.25, 1.5)
    for count in {1, 2, min(3, len(frames))}:
        write_video(copy, frames[:count].repeat(2, 1).repeat(2, 2), like=clip)
        same(
            read_image(copy) if count == 1 else list(read_video(copy))[-1],
            frames[count - 1].repeat(2, 0).repeat(2, 1),
        )
        assert calibration(copy)[1] == 0.125


@pytest.mark.parametrize("kind", MICROSCOPES)
@pytest.mark.parametrize("channels", [2, 3, 4, 7])
def test_a_picture_keeps_its_measured_channels(tmp_path, kind, channels):
    counts, copy = acquire(path := tmp_path / "a.tif", kind, "CYX", (channels, 12, 14)), tmp_path / "b.tif"
    same(read_image(path), np.dstack(counts))
    write_image(copy, read_image(path) / 65535, like=path)
    same(tifffile.imread(copy), counts)
    assert calibration(copy) == ("CYX", 0.25, 1.5)
    write_video(copy, read_video(path))
    same(tifffile.imread(copy), counts)
    write_image(copy, counts[0], like=path)
    assert calibration(copy) == ("YX", 0.25, 1.5)


def test_measured_channels_do_not_become_alpha(tmp_path):
    acquire(path := tmp_path / "a.tif", "imagej", "TCYX", (3, 2, 12, 14))
    with pytest.raises(ValueError, match=r"for alpha; write \.tif"):
        write_video(tmp_path / "a.mkv", read_video(path))


@pytest.mark.parametrize("channels", [2, 6])
def test_many_channels_need_no_model(tmp_path, channels):
    image = np.dstack(STACK[:channels])
    tifffile.imwrite(path := tmp_path / "a.tif", image, photometric="minisblack", metadata={})
    assert read_image(path).shape[:2] == (20, 30)
    write_video(path, [image] * 3)
    same(tifffile.imread(path), np.stack([image] * 3))


def test_each_position_of_an_ome_file_stays_one(tmp_path):
    with tifffile.TiffWriter(path := tmp_path / "a.ome.tif") as tiff:
        for name, part in zip("é2", STACK.reshape(2, 3, 20, 30)):
            tiff.write(part, photometric="minisblack", metadata={"axes": "ZYX", "Name": name})
    write_video(path, read_video(path))
    with tifffile.TiffFile(path) as tiff:
        assert [(part.name, part.axes) for part in tiff.series] == [("é", "ZYX"), ("2", "ZYX")]
        same(tiff.series[1].asarray(), STACK[3:])


def test_imagej_keeps_its_labels_and_colour_table(tmp_path):
    table, counts = np.uint16(np.outer([0, 256, 0], range(256))), np.uint8(STACK)
    metadata = {"axes": "TYX", "Labels": list("abcdef")}
    tifffile.imwrite(path := tmp_path / "a.tif", counts, imagej=True, colormap=table, metadata=metadata)
    same(list(read_video(path)), counts)
    write_video(path, read_video(path))
    with tifffile.TiffFile(path) as tiff:
        assert tiff.imagej_metadata["Labels"] == list("abcdef")
        same(tiff.pages.first.colormap, table)


@pytest.mark.parametrize("shape", [(6, 20, 30), (3, 20, 60), (2, 20, 30, 3), (2, 15, 30, 4)])
def test_a_stack_can_be_replaced_by_its_result_at_its_own_depth(tmp_path, shape):
    stack, path = STACK.reshape(shape), tmp_path / "a.tif"
    write_video(path, stack)
    write_video(path, (1 - frame / 65535 for frame in read_video(path)), like=path)
    np.testing.assert_array_equal(tifffile.imread(path), 65535 - stack, strict=True)
    np.testing.assert_array_equal(list(read_video(path)), 65535 - stack, strict=True)


def test_a_page_that_kept_its_stacks_description_is_whole(tmp_path):
    description = "ImageJ=1.53t\nimages=5\nslices=5\nunit=µm\n".encode("latin-1")
    tifffile.imwrite(path := tmp_path / "a.tif", STACK[0], description=description, metadata=None)
    for _ in range(2):
        write_image(path, read_image(path), like=path)
    same(read_image(path), STACK[0])
    assert tifffile.tiffcomment(path).count("unit=\\u00B5m") == 1


@pytest.mark.parametrize("kind", MICROSCOPES)
def test_a_reduction_changes_the_pixel_size_and_a_crop_does_not(tmp_path, kind):
    tifffile.imwrite(
        path := tmp_path / "a.tif", scene := samples.image("camera")[:511, :511], **MICROSCOPES[kind]
    )
    for image, width in (downscale(scene), 0.5), (scene[:256, :256], 0.25), (scene[128:384, 128:384], 0.25):
        write_image(copy := tmp_path / "b.tif", image, like=path)
        assert calibration(copy)[1] == width


def test_an_ome_result_may_have_other_channels(tmp_path, frames):
    acquire(path := tmp_path / "a.tif", "ome", "YX", (48, 64))
    write_image(path, frames[0], like=path)
    with tifffile.TiffFile(path) as tiff:
        assert (tiff.series[0].kind, tiff.series[0].axes) == ("ome", "YXS")
