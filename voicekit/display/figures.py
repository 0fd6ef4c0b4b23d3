"""Ordinary plots, with a title, units, colour-blind-safe colours and alt text."""

import io
from collections.abc import Sequence
from typing import overload

import numpy as np
from matplotlib.axes import Axes
from matplotlib.backends.backend_agg import FigureCanvasAgg
from matplotlib.figure import Figure
from PIL import Image

from voicekit.display.layout import COLORS

_CYCLE = [COLORS["found"], COLORS["agent"], COLORS["truth"], COLORS["error"], "#CC79A7", "#333333"]
_CSS_DPI, _DPI = 96, 144


@overload
def axes(title: str, x: str, y: str, *, alt: str, height: float = ...) -> Axes: ...
@overload
def axes(title: str, x: str, y: list[str], *, alt: str, height: float = ...) -> list[Axes]: ...
def axes(
    title: str, x: str, y: str | list[str], *, alt: str, height: float = 0
) -> Axes | list[Axes]:
    """Matplotlib axes to plot on and hand to `show`. `x` and `y` are labels, with their units.

    A list of `y` labels gives stacked axes that share x. `height` is in inches.
    """
    labels = [y] if isinstance(y, str) else y
    figure = Figure((8, height or 1.8 + 1.3 * len(labels)), _DPI, layout="constrained", label=alt)
    panels = list(figure.subplots(len(labels), sharex=True, squeeze=False)[:, 0])
    for panel, label in zip(panels, labels, strict=True):
        panel.set_ylabel(label, parse_math=False)
        panel.set_prop_cycle(color=_CYCLE)
        panel.spines[["top", "right"]].set_visible(False)
        panel.grid(color="#E4E7EB", linewidth=0.8)
        panel.set_axisbelow(True)
    panels[0].set_title(title, loc="left", y=1, fontsize=11, fontweight="bold", parse_math=False)
    panels[-1].set_xlabel(x, parse_math=False)
    return panels[0] if isinstance(y, str) else panels


def render(figure: Figure, like: Figure | None = None) -> tuple[bytes, int]:
    """A figure's PNG, and its width in CSS pixels. It takes its margins from `like`."""
    for panel in figure.axes:
        if panel.get_legend() is None and panel.get_legend_handles_labels()[0]:
            for text in panel.legend(fontsize=9, framealpha=0.85).get_texts():
                text.set_parse_math(False)
    if like is not None and _same_panels(like.axes, figure.axes):
        # Finding margins is half of the drawing time, and new ones make a plot jump about.
        figure.set_layout_engine("none")
        for panel, model in zip(figure.axes, like.axes, strict=True):
            panel.set_position(model.get_position(original=True))
            for axis, placed in ((panel.xaxis, model.xaxis), (panel.yaxis, model.yaxis)):
                axis.set_label_coords(*placed.label.get_position(), placed.label.get_transform())
    canvas = FigureCanvasAgg(figure)
    canvas.draw()
    file = io.BytesIO()
    Image.fromarray(np.asarray(canvas.buffer_rgba())).convert("RGB").save(
        file, "png", compress_level=2
    )
    return file.getvalue(), round(figure.get_figwidth() * _CSS_DPI)


def _same_panels(these: Sequence[Axes], those: Sequence[Axes]) -> bool:
    return [_look(panel) for panel in these] == [_look(panel) for panel in those]


def _look(panel: Axes) -> tuple[object, ...]:
    """What sets a panel's margins: its labels, and how many digits its ticks need."""
    low, high = panel.get_ylim()
    digits = len(f"{low:.0f}"), len(f"{high:.0f}"), f"{high - low:.0e}".partition("e")[2]
    return panel.get_ylabel(), panel.figure.bbox.height, digits
