"""A call, recorded or built, with what is known to be true of it."""

import json
from dataclasses import dataclass, field
from pathlib import Path
from typing import Any, NamedTuple

from voicekit.audio import SAMPLE_RATE, AnyPath, Samples
from voicekit.segments import Segment, to_records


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


def truth_document(truth: Truth) -> dict[str, Any]:
    """Truth as it is stored in a `.truth.json` file."""

    def with_text(spans: tuple[Spoken, ...]) -> list[dict[str, Any]]:
        records = to_records(span[:2] for span in spans)
        return [{**times, "text": span.text} for times, span in zip(records, spans, strict=True)]

    return {
        "version": 1,
        "speaker_kind": truth.speaker_kind,
        "speech_segments": to_records(truth.speech_segments),
        "turns": to_records(truth.turns),
        "words": with_text(truth.words),
        "agent": with_text(truth.agent),
        "backchannels": with_text(truth.backchannels),
        "noises": with_text(truth.noises),
    }


def write_truth(path: AnyPath, truth: Truth) -> None:
    """Save labels as JSON. Beside `NAME.wav`, name the file `NAME.truth.json`."""
    text = json.dumps(truth_document(truth), indent=1, ensure_ascii=False)
    Path(path).write_text(text + "\n", encoding="utf-8")
