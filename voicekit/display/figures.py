"""Ordinary plots, with a title, units, colour-blind-safe colours and alt text."""

import io
from collections.abc import Sequence
from typing import Any, overload
from weakref import WeakKeyDictionary

import numpy as np
from matplotlib.axes import Axes
from matplotlib.axis import Axis
from matplotlib.backends.backend_agg import FigureCanvasAgg
from matplotlib.figure import Figure
from PIL import Image

from voicekit.display.layout import COLORS

_CYCLE = [COLORS["found"], COLORS["agent"], COLORS["truth"], COLORS["error"], "#CC79A7", "#333333"]
_DPI = 144
# For each figure that a slider replaces: its latest frame of ticks and labels, and what that shows.
_frames: WeakKeyDictionary[Figure, tuple[object, Any]] = WeakKeyDictionary()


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
        panel.locator_params("x", nbins=7)
        panel.locator_params("y", nbins=5)
    panels[0].set_title(title, loc="left", y=1, fontsize=11, fontweight="bold", parse_math=False)
    panels[-1].set_xlabel(x, parse_math=False)
    return panels[0] if isinstance(y, str) else panels


def render(figure: Figure) -> bytes:
    """A figure as a PNG file."""
    canvas = _canvas_of(figure)
    canvas.draw()
    return _encoded(canvas, "png", compress_level=2)


def render_again(figure: Figure, like: Figure) -> bytes:
    """A figure as a JPEG file, sooner, by taking what it can from the one that it replaces."""
    canvas = _canvas_of(figure)
    if _same_panels(like.axes, figure.axes) and all(panel.axison for panel in figure.axes):
        _take_margins(figure, like)
        _draw_on_frame(canvas, like)
    else:
        canvas.draw()
    return _encoded(canvas, "jpeg", quality=92, subsampling=0)


def _canvas_of(figure: Figure) -> FigureCanvasAgg:
    for panel in figure.axes:
        if panel.get_legend() is None and panel.get_legend_handles_labels()[0]:
            for text in panel.legend(fontsize=9, framealpha=0.85).get_texts():
                text.set_parse_math(False)
    return FigureCanvasAgg(figure)


def _encoded(canvas: FigureCanvasAgg, kind: str, **options: int) -> bytes:
    file = io.BytesIO()
    Image.fromarray(np.asarray(canvas.buffer_rgba())).convert("RGB").save(file, kind, **options)
    return file.getvalue()


def _take_margins(figure: Figure, like: Figure) -> None:
    """Finding margins is half of the drawing time, and new ones make a plot jump about."""
    figure.set_layout_engine("none")
    for panel, model in zip(figure.axes, like.axes, strict=True):
        panel.set_position(model.get_position(original=True))
        for axis, placed in ((panel.xaxis, model.xaxis), (panel.yaxis, model.yaxis)):
            axis.set_label_coords(*placed.label.get_position(), placed.label.get_transform())


def _draw_on_frame(canvas: FigureCanvasAgg, like: Figure) -> None:
    """Ticks are most of the other half, and seldom change from one move to the next."""
    figure, renderer = canvas.figure, canvas.get_renderer()
    axes = [axis for panel in figure.axes for axis in (panel.xaxis, panel.yaxis)]
    frame = [figure.patch, *(panel.patch for panel in figure.axes), *axes]
    for panel in figure.axes:
        panel.apply_aspect()
    shows = [_scale_of(axis) for axis in axes]
    shown, pixels = _frames.get(like, (None, None))
    if shows == shown:
        canvas.restore_region(pixels)
    else:
        for artist in frame:
            artist.draw(renderer)
        _frames[like] = shows, canvas.copy_from_bbox(figure.bbox)
    visible = [artist for artist in frame if artist.get_visible()]
    for artist in visible:
        artist.set_visible(False)
    figure.draw(renderer)
    for artist in visible:
        artist.set_visible(True)


def _scale_of(axis: Axis) -> tuple[object, ...]:
    places = axis.get_majorticklocs()
    ticks = list(places), axis.get_major_formatter().format_ticks(list(places))
    return axis.get_label_text(), axis.get_scale(), list(axis.get_view_interval()), ticks


def _same_panels(these: Sequence[Axes], those: Sequence[Axes]) -> bool:
    return [_look(panel) for panel in these] == [_look(panel) for panel in those]


def _look(panel: Axes) -> tuple[object, ...]:
    """What sets a panel's margins: its labels, and how many digits its ticks need."""
    low, high = panel.get_ylim()
    digits = len(f"{low:.0f}"), len(f"{high:.0f}"), f"{high - low:.0e}".partition("e")[2]
    return panel.get_ylabel(), panel.figure.bbox.height, digits
