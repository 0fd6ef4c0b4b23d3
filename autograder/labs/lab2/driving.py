"""Feeds a learner's endpointer one chunk at a time. It answers each before the next is sent."""

from collections.abc import Iterable
from dataclasses import dataclass
from typing import Any

from autograder.attempt import Attempt
from autograder.checks import Mistake
from voicekit.call import Call
from voicekit.chart import Chart, Curve, Mark
from voicekit.display import timeline
from voicekit.endpointing.chunks import Chunk, ChunkedCall
from voicekit.scoring import TurnScore, score_turns
from voicekit.segments import Segment
from voicekit.turntaking import FRAME_S

_MOST_MARKS = 40


@dataclass(frozen=True)
class Run:
    """What the learner's `Endpointer` did on one call."""

    heard: ChunkedCall
    decisions_s: list[float]
    scores: list[TurnScore]

    def text_at(self, turn: Segment, time_s: float) -> str:
        """The words of a turn that had arrived by then."""
        chunks = (chunk for chunk in self.heard.chunks if turn.start < chunk.time_s <= time_s)
        return " ".join(word for chunk in chunks for word in chunk.words)

    def chart(self, title: str, turn: Segment | None = None) -> Chart:
        speech = [chunk.speech for chunk in self.heard.chunks]
        window = (max(turn.start - 1, 0), turn.end + 3) if turn else None
        shown = [time for time in self.decisions_s if not window or time >= window[0]]
        return timeline(
            self.heard.call,
            Curve("speech", speech, FRAME_S, threshold=0.5, limits=(0, 1)),
            *(Mark(time, "turn over") for time in shown[:_MOST_MARKS]),
            title=title,
            window=window,
        )


def decisions(attempt: Attempt, name: str, chunks: Iterable[Chunk], *args: Any) -> list[float]:
    """When a new object of the learner's class ends a turn."""
    endpointer, times = attempt.create(name, *args), []
    for chunk in chunks:
        answer = endpointer.call("push", chunk)
        if not (answer is None or isinstance(answer, str | bool)):
            raise Mistake(
                "wrong shape",
                f'`push` should return None or a reason such as "silence", not {answer!r:.40}.',
            )
        if answer:
            times.append(chunk.time_s)
    return times


def run(attempt: Attempt, call: Call) -> Run:
    heard = ChunkedCall(call)
    times = decisions(attempt, "Endpointer", heard.chunks)
    return Run(heard, times, score_turns(call.truth, times, call.id))
