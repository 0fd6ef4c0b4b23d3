"""What a cell shows where widgets can't run: pictures with alt text, and on the site, players."""

import io
import os
from base64 import b64encode
from dataclasses import dataclass
from html import escape
from typing import TYPE_CHECKING

import numpy as np
import soundfile

from voicekit.audio import SAMPLE_RATE, Samples, as_samples
from voicekit.chart import Chart, Envelope
from voicekit.display import picture
from voicekit.display.layout import lay_out, tracks_of

if TYPE_CHECKING:
    from matplotlib.figure import Figure

STATIC_VARIABLE = "VOICEKIT_STATIC"
_CSS_DPI = 96
# Light and dark change places and hues stay, so one saved picture suits both themes.
IN_THE_DARK = (
    "<style>:is([data-jp-theme-light=false],.vscode-dark) .vk-picture"
    "{filter:invert(.933) hue-rotate(180deg)}</style>"
)


def is_static() -> bool:
    """Whether cells are being run for a web page, which has no kernel to play audio from."""
    return bool(os.environ.get(STATIC_VARIABLE))


@dataclass(frozen=True)
class Still:
    html: str
    text: str
    png: bytes | None = None


def of_text(text: str) -> Still:
    style = "white-space:pre-wrap;margin:4px 0;font-family:var(--jp-ui-font-family,inherit)"
    return Still(f'<p style="{style}">{escape(text)}</p>', text)


def of_chart(chart: Chart) -> Still:
    png, alt = picture.png(chart), picture.describe(chart)
    html = _image(png, alt, f'width="{picture.WIDTH}"') + IN_THE_DARK
    return Still(html + (_players(chart) if is_static() else ""), alt, png)


def of_figure(figure: "Figure") -> Still:
    from voicekit.display.figures import render  # a lesson without plots never loads matplotlib

    png, alt = render(figure), str(figure.get_label())
    return Still(_image(png, alt, _size(figure)) + IN_THE_DARK, alt, png)


def redrawn(figure: "Figure", like: "Figure") -> str:
    """The HTML of a figure that a slider has drawn in place of `like`.

    It lacks `IN_THE_DARK`, since each new style sheet makes the browser restyle the whole page.
    """
    from voicekit.display.figures import render_again

    return _image(render_again(figure, like), str(figure.get_label()), _size(figure), "jpeg")


def _size(figure: "Figure") -> str:
    """With its height, so that the page holds still while it loads."""
    width, height = figure.get_size_inches() * _CSS_DPI
    return f'width="{width:.0f}" height="{height:.0f}"'


def _image(content: bytes, alt: str, size: str, kind: str = "png") -> str:
    return (
        f'<img class="vk-picture" alt="{escape(alt)}" {size}'
        ' style="display:block;max-width:100%;height:auto"'
        f' src="data:image/{kind};base64,{b64encode(content).decode()}">'
    )


def _players(chart: Chart) -> str:
    sounds: list[tuple[str, Samples]] = []
    for track in tracks_of(chart):
        if isinstance(track.samples, Envelope):
            continue
        samples = as_samples(track.samples)
        if track.mixed and sounds:
            name, first = sounds[0]
            both = np.zeros(max(len(first), len(samples)), np.float32)
            both[: len(first)] += first
            both[: len(samples)] += samples
            sounds[0] = f"{name} and {track.name}", both
        else:
            sounds.append((track.name, samples))
    scene = lay_out(chart)
    start, end = (round(time * SAMPLE_RATE) for time in scene.window)
    return "".join(_player(name, samples[start:end] * scene.gain) for name, samples in sounds)


def _player(name: str, samples: Samples) -> str:
    file = io.BytesIO()
    soundfile.write(file, samples, SAMPLE_RATE, format="MP3")
    return (
        f'<div class="vk-player"><audio controls preload="metadata" aria-label="{escape(name)}"'
        f' src="data:audio/mpeg;base64,{b64encode(file.getvalue()).decode()}"></audio>'
        f" <span>{escape(name)}</span></div>"
    )
