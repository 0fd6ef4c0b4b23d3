import io

import numpy as np
import pytest
from PIL import Image

from voicekit import display
from voicekit.display import figures, picture


@pytest.mark.parametrize(
    ("bar", "free", "label", "where"),
    [
        ((100, 200), (0, 800), "0.52 s", "inside"),
        ((100, 120), (0, 800), "0.52 s", "after"),
        ((100, 120), (0, 125), "0.52 s", "before"),
        ((100, 130), (98, 132), "0.52", "inside"),
        ((100, 115), (98, 118), "", "inside"),
    ],
)
def test_a_label_keeps_its_number_whole_and_crosses_no_edge(bar, free, label, where):
    x, shown = picture._place("0.52 s", bar, free, "agent")
    low, high = {"inside": bar, "after": (bar[1], free[1]), "before": (free[0], bar[0])}[where]
    assert shown == label and low <= x <= x + picture._width(shown, 10) <= high


def test_a_redrawn_plot_is_the_same_whatever_was_drawn_before():
    def plot(height, top=5, label="line"):
        axes = display.axes("A plot", "x", "y", alt="")
        axes.plot([0, 1, 2], [0, height, 0], label=label)
        axes.set_ylim(0, top)
        return axes.figure

    first = plot(1)
    whole = np.asarray(Image.open(io.BytesIO(figures.render(first))), float)
    again = [figures.render_again(plot(*it), first) for it in [(1,), (2,), (1,), (1, 6), (1,)]]
    assert again[0] == again[2] == again[4] and len(set(again)) == 3
    assert figures.render_again(plot(1, label="other"), first) != again[0]
    assert np.abs(np.asarray(Image.open(io.BytesIO(again[2]))) - whole).mean() < 0.6
