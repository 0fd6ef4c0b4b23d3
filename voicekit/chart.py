"""What a timeline shows, as plain data. `voicekit.display` draws it."""

from collections.abc import Sequence
from dataclasses import dataclass, field
from typing import Any, Literal

from numpy.typing import ArrayLike

from voicekit.audio import Samples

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
class Chart:
    """A waveform, curves, lanes and marks on one time axis. `alt` says in words what it shows."""

    title: str
    samples: Samples | None = field(default=None, repr=False)
    lanes: Sequence[Lane] = ()
    curves: Sequence[Curve] = ()
    marks: Sequence[Mark] = ()
    window: tuple[float, float] | None = None
    alt: str = ""
