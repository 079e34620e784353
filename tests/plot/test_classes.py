import numpy as np
import pytest
from scipy.spatial.distance import pdist

from epikit import plot
from epikit.plot.classes import add_key, palette


@pytest.mark.parametrize("count", [2, 6, 7, 9, 20])
def test_every_class_has_a_colour_of_its_own(count):
    assert len(palette(count)) == count and pdist(palette(count)).min() > 0.15


def test_the_key_lies_below_the_pictures_and_inside_the_figure():
    names = [f"{k}: a_long_name_with_$^$_in_it_for_a_texture.png" for k in range(11)]
    figure = add_key(plot.images({"left": np.eye(8), "right": np.eye(8)}), names)
    figure.encoded()
    key = figure.legends[0].get_window_extent()
    assert 0 <= key.x0 < key.x1 <= figure.bbox.x1
    assert 0 <= key.y0 < key.y1 <= figure.axes[0].get_window_extent().y0
