import io

import matplotlib
import numpy as np
import pytest
from PIL import Image

from epikit import plot

AWKWARD = r"_$\nonsense{$ <b>.png"  # as a formula it would not parse


def shown(ax):
    return np.asarray(ax.images[0].get_array())


def test_a_window_finds_the_detail_and_stays_inside():
    picture = np.zeros((100, 1200))
    picture[70:90:2, 900:920] = 1
    assert picture[plot.window(picture, 24)].sum() == picture.sum()
    assert plot.window(picture, 20, (0, 0)) == np.s_[0:20, 0:20]
    assert plot.window(picture, 20, (1, 1)) == np.s_[80:100, 1180:1200]
    assert plot.window(picture, 500, (0.5, 0.5)) == np.s_[0:100, 550:650]


@pytest.mark.parametrize(
    ("most", "dtype", "factor"),
    [(4095, "u2", 16), (4096, "u2", 8), (40000, "u2", 1), (0, "u2", 256), (9, "u1", 1), (0.01, "f4", 1)],
)
def test_headroom_brightens_only_dim_16_bit_pixels(most, dtype, factor):
    assert plot.headroom(np.full((2, 2), most, dtype)) == factor


@pytest.mark.parametrize(
    ("pixel", "color"),
    [
        (np.uint8(51), [51] * 3),
        (np.uint16([65535, 0, 13107]), [255, 0, 51]),
        (np.float32([1.5, -0.5, 0.2]), [255, 0, 51]),
        (np.uint8([0, 0]), [255] * 3),
        (np.uint8([255, 0, 0, 51]), [255, 204, 204]),
    ],
)
def test_a_pixel_keeps_its_colour_and_alpha_lies_on_white(pixel, color):
    figure = plot.image(np.broadcast_to(pixel, (8, 8, *pixel.shape)))
    assert (shown(figure.axes[0]) == color).all()


def test_on_white_drops_hidden_colours_and_leaves_other_pictures():
    pixels = np.uint8([[[9, 99, 199, 0], [255, 0, 0, 51], [0, 51, 0, 255]]])
    assert np.allclose(plot.on_white(pixels), [[[1, 1, 1], [1, 0.8, 0.8], [0, 0.2, 0]]])
    assert np.allclose(plot.on_white(pixels[..., 2:]), [[1, 0.8, 0]])
    assert plot.on_white(opaque := pixels[..., :3]) is opaque


def test_panels_share_their_crop_and_grey_scale():
    ramp = np.linspace(0, 0.4, 100).reshape(10, 10)
    figure = plot.images(
        {"a": ramp, "b": ramp / 2, "c": ramp}, zoom=np.s_[5:, 6:], columns=2, limits=(0, 0.4)
    )
    assert [ax.get_title() for ax in figure.axes] == ["a", "b", "c"]
    assert [shown(ax).shape[:2] for ax in figure.axes] == [(5, 4)] * 3
    assert [shown(ax).max() for ax in figure.axes] == [255, 128, 255]
    a, b, c = (ax.get_position() for ax in figure.axes)
    assert a.x1 < b.x0 and c.y1 < a.y0


def test_a_comparison_shows_errors_in_grey_levels_on_one_scale():
    truth = np.full((40, 60, 3), 0.5)
    figure = plot.compare(
        truth, {"near": truth + 2 / 255, "far": truth - 9 / 255}, zoom=np.s_[4:20, 8:24], limit=12
    )
    place, near, far = figure.axes[3:6]
    assert np.allclose(shown(near), 2, atol=1e-3) and np.allclose(shown(far), 9, atol=1e-3)
    assert near.images[0].get_clim() == far.images[0].get_clim() == (0, 12)
    assert place.patches[0].get_bbox().bounds == (8, 4, 16, 16)
    assert np.allclose(shown(plot.error(truth, truth + 2 / 255).axes[0]), 2, atol=1e-3)
    with pytest.raises(ValueError, match="small has shape"):
        plot.compare(truth, {"small": truth[:30]})


def test_a_large_picture_is_averaged_down():
    stripes = np.tile(np.uint8([0, 255]), (1000, 2000))
    pixels = shown(plot.images({"stripes": stripes}).axes[0])
    assert pixels.shape[1] <= 1000 and abs(pixels - 127.5).max() < 30


def test_curves_show_their_data_and_labels():
    lines = {"a": ([1, 2, 3], [4, 5, 7]), "b": ([1, 3], [0, 1])}
    (ax,) = plot.curves(lines, xlabel="frame", ylabel="dB", mark=2.5, dots=["b"], ylim=(0, 9)).axes
    assert [line.get_xydata().T.tolist() for line in ax.lines[:2]] == [list(xy) for xy in lines.values()]
    assert [line.get_linestyle() for line in ax.lines] == ["-", "None", ":"]
    assert (ax.get_xlabel(), ax.get_ylabel(), ax.get_ylim()) == ("frame", "dB", (0, 9))
    assert (ax.get_xticks() % 1 == 0).all()


def test_a_name_stays_text_in_titles_and_legends():
    figure, (left, right) = plot.subplots(1, 2)
    plot.image(np.eye(8), AWKWARD, ax=left)
    plot.curves({AWKWARD: ([0], [0]), "b": ([1], [1])}, xlabel="x", ylabel="y", ax=right)
    figure.encoded()
    texts = left.title, figure.legends[0].get_texts()[0]
    assert [text.get_text() for text in texts] == [AWKWARD] * 2


def drawn_boxes(figure, artists):
    figure.encoded()
    return [artist.get_window_extent() for artist in artists]


@pytest.mark.parametrize("charts", [1, 2])
def test_one_legend_lies_outside_the_charts_and_a_name_keeps_its_colour(charts):
    figure, axes = plot.subplots(1, charts, squeeze=False)
    for ax, names in zip(axes.flat, ["ab", "cb"]):
        plot.curves(dict.fromkeys(names, ([0, 1], [0, 1])), xlabel="x", ylabel="y", ax=ax)
    (legend,) = figure.legends
    box, *others = drawn_boxes(figure, [legend, *figure.axes])
    assert not box.count_overlaps(others)
    assert [text.get_text() for text in legend.get_texts()] == list("abc"[: charts + 1])
    looks = {(line.get_label(), line.get_color()) for ax in figure.axes for line in ax.lines}
    assert len(looks) == len({color for _, color in looks}) == charts + 1


def test_long_titles_and_labels_neither_overlap_nor_leave_the_figure():
    long = "a rather long name for a texture, IMG_20240101_123456"
    panels = plot.images({f"{long} {index}": np.eye(8) for index in range(6)})
    chart = plot.curves({"a": ([0], [0])}, xlabel="x", ylabel=long, ax=plot.subplots(height=2.4)[1])
    for figure, texts in (panels, [ax.title for ax in panels.axes]), (chart, [chart.axes[0].yaxis.label]):
        boxes = drawn_boxes(figure, texts)
        assert all(box.count_overlaps(boxes) == 1 for box in boxes)
        assert all(figure.bbox.contains(*corner) for box in boxes for corner in box.corners())


def test_pictures_become_jpeg_and_lines_png_with_no_global_change():
    before = dict(dict.items(matplotlib.rcParams))  # reading "backend" in the usual way would set it
    line = plot.curves({"a": ([0, 1], [1, 0])}, xlabel="x", ylabel="y")
    for figure, expected in (plot.image(np.eye(8)), "jpeg"), (line, "png"):
        data, kind = figure.encoded()
        assert kind == Image.open(io.BytesIO(data)).format.lower() == expected
    assert dict(dict.items(matplotlib.rcParams)) == before


def test_a_table_rounds_by_column_and_leaves_gaps():
    rows = {"one": {"dB": -0.01, "n": 3}, "two_b": {"dB": 31.26, "MB": 0.1234}}
    table = plot.table(rows, digits={"MB": 3}, corner="run")
    assert repr(table).splitlines() == [
        "| run   |   dB |   n |    MB |",
        "| :---- | ---: | --: | ----: |",
        "| one   |  0.0 |   3 |       |",
        "| two_b | 31.3 |     | 0.123 |",
    ]
    assert table._repr_markdown_() == repr(table)


def test_a_list_of_rows_needs_no_names():
    lines = repr(plot.table([{"clip": "city", "dB": 1.25}, {"clip": "a", "dB": None}], digits=2)).splitlines()
    assert lines == ["| clip |   dB |", "| :--- | ---: |", "| city | 1.25 |", "| a    |      |"]


def test_a_name_stays_text_in_a_table():
    from bs4 import BeautifulSoup
    from nbconvert.filters import markdown2html

    name = "<b>*a* _b_ `c` [d](e) $f$ &amp;"
    page = BeautifulSoup(markdown2html(plot.table({name: {"x": "1|2"}})._repr_markdown_()), "html.parser")
    assert [cell.text for cell in page("td")] == [name, "1¦2"]
    assert {tag.name for tag in page.td()} == {"span"}
