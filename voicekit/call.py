"""A call, recorded or built, with what is known to be true of it."""

from dataclasses import dataclass, field
from typing import NamedTuple

from voicekit.audio import SAMPLE_RATE, Samples
from voicekit.segments import Segment


class Spoken(NamedTuple):
    """A word or an utterance, and when it was said, in seconds."""

    start: float
    end: float
    text: str = ""


@dataclass(frozen=True)
class Truth:
    """Labels of a call. All but `agent` are about the caller."""

    speech_segments: tuple[Segment, ...]
    turns: tuple[Segment, ...]
    words: tuple[Spoken, ...] = ()
    agent: tuple[Spoken, ...] = ()
    backchannels: tuple[Spoken, ...] = ()  # "mm-hmm" over the agent: speech, but no turn
    noises: tuple[Spoken, ...] = ()  # a knock or a cough; the text names it
    speaker_kind: str | None = None


@dataclass(frozen=True)
class Call:
    """The caller's side of a call as 16 kHz samples, and its truth."""

    id: str
    samples: Samples = field(repr=False, compare=False)
    truth: Truth = field(repr=False)

    @property
    def duration(self) -> float:
        return len(self.samples) / SAMPLE_RATE
