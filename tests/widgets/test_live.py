import io

import numpy as np
import pytest
from PIL import Image

from epikit import plot, widgets


def middle_grey(widget):
    picture = Image.open(io.BytesIO(widget.picture.value))
    assert picture.format.lower() == widget.picture.format
    return picture.convert("L").getpixel((picture.width // 2, picture.height // 2))


def flat(level, divisor):
    return plot.images({"flat": np.full((8, 8), level / divisor)})


@pytest.fixture
def widget():
    divisors = {"whole": 255, "half": 510, "none": 0}
    return widgets.live(
        flat, level=widgets.slider("level", range(0, 201, 50), 100), divisor=widgets.choice("share", divisors)
    )


def test_the_figure_follows_each_control(widget):
    assert middle_grey(widget) == pytest.approx(100, abs=2)
    widget.controls["level"].value = 200
    assert middle_grey(widget) == pytest.approx(200, abs=2)
    widget.controls["divisor"].label = "half"
    assert middle_grey(widget) == pytest.approx(100, abs=2)
    assert repr(widget).endswith("level, divisor")


def test_a_failed_redraw_is_told_in_the_page_until_the_next_good_one(widget):
    with pytest.raises(ZeroDivisionError):
        widget.controls["divisor"].label = "none"
    assert "could not be redrawn: division by zero" in widget.message.value
    widget.controls["divisor"].label = "half"
    assert widget.message.value == ""


def test_a_control_starts_at_its_value_even_zero_or_else_at_the_first():
    assert widgets.slider("x", [-1, 0, 1], 0).value == 0
    assert widgets.slider("x", iter([3, 4])).value == 3
    assert widgets.choice("x", ("a", "b"), "b").value == "b"
