"""Turns from speech segments, after the fact. Lab 1 has learners write this."""

import math
from collections.abc import Iterable, Sequence

from numpy.typing import ArrayLike

from voicekit.audio import SAMPLE_RATE
from voicekit.errors import InputError
from voicekit.models import speech_segments
from voicekit.segments import Segment


def group_segments(segments: Iterable[Sequence[float]], gap_s: float = 0.5) -> list[Segment]:
    """Join each segment to the turn before it when the pause between is shorter than `gap_s`."""
    if not 0 <= gap_s < math.inf:
        raise InputError(f"the gap must be 0 or more seconds, not {gap_s}")
    turns: list[Segment] = []
    for start, end in segments:
        if turns and start - turns[-1].end < gap_s:
            turns[-1] = Segment(turns[-1].start, max(end, turns[-1].end))
        else:
            turns.append(Segment(start, end))
    return turns


def detect_turns(samples: ArrayLike, sr: int = SAMPLE_RATE, gap_s: float = 0.5) -> list[Segment]:
    """The turns of one speaker's recording: Silero's segments, grouped."""
    return group_segments(speech_segments(samples, sr), gap_s)
