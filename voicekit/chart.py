"""What a timeline shows, as plain data. `voicekit.display` draws it."""

from collections.abc import Iterable, Sequence
from dataclasses import dataclass, field
from typing import Any, Literal

import numpy as np
from numpy.typing import ArrayLike

from voicekit.audio import SAMPLE_RATE, Samples, to_samples

Role = Literal["truth", "found", "agent", "error", "neutral"]


@dataclass(frozen=True)
class Lane:
    """A row of (start, end) or (start, end, text) spans in seconds. The role sets their look."""

    name: str
    spans: Sequence[Sequence[Any]]
    role: Role = "found"


@dataclass(frozen=True)
class Curve:
    """One value every `step_s` seconds, in a panel of its own."""

    name: str
    values: ArrayLike
    step_s: float
    unit: str = ""
    threshold: float | None = None
    limits: tuple[float, float] | None = None


@dataclass(frozen=True)
class Mark:
    """A moment, such as a decision, drawn across every row."""

    time_s: float
    text: str = ""
    role: Role = "agent"


@dataclass(frozen=True)
class Envelope:
    """A waveform's outline, its peak in each `step_s` seconds: enough to draw, not to play."""

    peaks: Samples = field(repr=False)
    step_s: float

    @classmethod
    def of(cls, blocks: Iterable[Samples], step_s: float = 0.01) -> "Envelope":
        """The outline of audio that comes in blocks, as from `voicekit.audio.read_blocks`."""
        step = to_samples(step_s)
        peaks, rest = [], np.empty(0, np.float32)
        for block in blocks:
            levels = np.concatenate([rest, np.abs(block)])
            whole = len(levels) // step * step
            peaks.append(levels[:whole].reshape(-1, step).max(axis=1))
            rest = levels[whole:]
        if len(rest):
            peaks.append(rest.max(keepdims=True))
        return cls(np.concatenate([np.empty(0, np.float32), *peaks]), step / SAMPLE_RATE)


@dataclass(frozen=True)
class Track:
    """A named waveform. A chart's waveforms share one scale and play at one gain.

    Each plays alone, except that `mixed` ones play together with the chart's first.
    """

    name: str
    samples: Samples | Envelope = field(repr=False)
    role: Role = "neutral"
    mixed: bool = False


@dataclass(frozen=True)
class Chart:
    """A waveform, curves, lanes and marks on one time axis. `alt` says in words what it shows."""

    title: str
    samples: Samples | Envelope | None = field(default=None, repr=False)
    lanes: Sequence[Lane] = ()
    curves: Sequence[Curve] = ()
    marks: Sequence[Mark] = ()
    window: tuple[float, float] | None = None
    alt: str = ""
    tracks: Sequence[Track] = ()
