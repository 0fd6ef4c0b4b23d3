"""A chart laid out in rows of pixels: what the browser and the still picture both draw."""

import math
from collections.abc import Iterable, Sequence
from dataclasses import dataclass, replace
from typing import Literal

import numpy as np

from voicekit.audio import SAMPLE_RATE, Samples, as_samples
from voicekit.chart import Chart, Curve, Envelope, Lane, Mark, Role, Track

# Okabe and Ito's colours. Errors are also hatched or dashed, so colour is never the only cue.
COLORS: dict[Role, str] = {
    "truth": "#009E73",
    "found": "#2B8CC4",
    "agent": "#E69F00",
    "error": "#D55E00",
    "neutral": "#7F8790",
}

AXIS_HEIGHT = 24
MARKS_HEIGHT = 18
_WAVE_HEIGHT, _CURVE_HEIGHT, _LANE_HEIGHT, _GAP = 60, 72, 22, 6
_OUTLINE_STEP_S = 0.002
_MAX_OVERHANG_S = 5  # a wrong answer far past the audio must not squeeze the call out of sight
_QUIETEST_PEAK = 0.02  # fainter audio is not blown up to full height or full volume


@dataclass(frozen=True)
class Row:
    """A band of the chart. Waves and curves have `values`, drawn between `low` and `high`."""

    kind: Literal["wave", "curve", "lane"]
    name: str
    role: Role
    height: int
    top: int = 0
    spans: Sequence[tuple[float, float, str]] = ()
    values: Samples | None = None
    step_s: float = 0
    low: float = 0
    high: float = 1
    unit: str = ""
    threshold: float | None = None
    mixed: bool = False
    playable: bool = False


@dataclass(frozen=True)
class Layout:
    title: str
    rows: list[Row]
    marks: list[Mark]
    duration: float
    window: tuple[float, float]
    height: int
    gain: float  # the one gain at which every track plays


def tracks_of(chart: Chart) -> list[Track]:
    """Every waveform of a chart, top to bottom."""
    first = [] if chart.samples is None else [Track("audio", chart.samples)]
    return [*first, *chart.tracks]


def outline_of(track: Track) -> Envelope:
    if isinstance(track.samples, Envelope):
        return track.samples
    return Envelope.of([as_samples(track.samples)], _OUTLINE_STEP_S)


def spans_of(lane: Lane) -> list[tuple[float, float, str]]:
    """The spans that can be drawn, in order. They may be a learner's wrong answer."""
    spans = [(float(a), float(b), str(rest[0]) if rest else "") for a, b, *rest in lane.spans]
    return sorted((min(a, b), max(a, b), text) for a, b, text in spans if math.isfinite(a + b))


def lay_out(chart: Chart, outlines: Sequence[Envelope] | None = None) -> Layout:
    """Rows for a chart. `outlines` are those of its tracks, when they are known already."""
    tracks = tracks_of(chart)
    outlines = outlines or [outline_of(track) for track in tracks]
    peaks = [float(outline.peaks.max(initial=0)) for outline in outlines]
    loudest = max([_QUIETEST_PEAK, *peaks])
    rows = [
        *(_wave(track, outline, loudest) for track, outline in zip(tracks, outlines, strict=True)),
        *map(_curve, chart.curves),
        *(
            Row("lane", lane.name, lane.role, _LANE_HEIGHT, spans=spans_of(lane))
            for lane in chart.lanes
        ),
    ]
    marks = [Mark(float(m.time_s), str(m.text), m.role) for m in chart.marks]
    marks = sorted((m for m in marks if math.isfinite(m.time_s)), key=lambda m: m.time_s)

    top = MARKS_HEIGHT if marks else _GAP
    for index, row in enumerate(rows):
        rows[index] = replace(row, top=top)
        top += row.height + _GAP
    duration = _duration(rows, marks)
    start, end = chart.window or (0, duration)
    start, end = max(float(start), 0), min(float(end), duration)
    window = (start, end) if start < end else (0, duration)
    together = sum(peak for i, peak in enumerate(peaks) if i == 0 or tracks[i].mixed)
    gain = 0.9 / max(loudest, together)
    return Layout(chart.title, rows, marks, duration, window, top + AXIS_HEIGHT, gain)


def _wave(track: Track, outline: Envelope, loudest: float) -> Row:
    return Row(
        "wave",
        track.name,
        track.role,
        _WAVE_HEIGHT,
        values=outline.peaks,
        step_s=outline.step_s,
        low=-loudest,
        high=loudest,
        mixed=track.mixed,
        playable=not isinstance(track.samples, Envelope),
    )


def _curve(curve: Curve) -> Row:
    values = np.asarray(curve.values, np.float32).reshape(-1)
    threshold = None if curve.threshold is None else float(curve.threshold)
    low, high = curve.limits or _limits(values, threshold)
    return Row(
        "curve",
        curve.name,
        "found",
        _CURVE_HEIGHT,
        values=np.where(np.isfinite(values), values, np.nan),
        step_s=float(curve.step_s),
        low=float(low),
        high=float(high),
        unit=curve.unit,
        threshold=threshold,
    )


def _limits(values: Samples, threshold: float | None) -> tuple[float, float]:
    shown = np.append(values[np.isfinite(values)], [] if threshold is None else [threshold])
    low, high = (float(shown.min()), float(shown.max())) if len(shown) else (0, 1)
    if low >= 0 and 0.1 < high <= 1:
        return 0, 1
    step = 10.0 ** math.floor(math.log10((high - low) / 2 or 1))
    low, high = math.floor(low / step) * step, math.ceil(high / step) * step
    return low, max(high, low + step)


def _duration(rows: Iterable[Row], marks: Iterable[Mark]) -> float:
    signals, ends = [], [mark.time_s * 1.01 for mark in marks]
    for row in rows:
        ends += [end for _, end, _ in row.spans]
        if row.values is not None:
            signals.append(len(row.values) * row.step_s)
    last = max([1 / SAMPLE_RATE, *signals]) if any(signals) else max([1.0, *ends])
    return max([last, *(end for end in ends if end <= last + _MAX_OVERHANG_S)])
