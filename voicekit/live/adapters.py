"""The labs' exports as strategies of the turn controller."""

from collections.abc import Callable, Iterable, Sequence

from voicekit.audio import SAMPLE_RATE
from voicekit.endpointing.chunks import Chunker, Listener
from voicekit.turntaking import CallState, Event, Frame, Stop, StopStrategy

_CONTEXT_S = 3.0
_RETRY_S = 0.1


class TurnsStop(StopStrategy):
    """Lab 1's `detect_turns`, live: over once the last turn that it finds ended a gap ago."""

    def __init__(self, detect: Callable[..., Iterable[Sequence[float]]], gap_s: float) -> None:
        self._detect, self._gap_s = detect, gap_s
        self.keeps_audio_s = gap_s + _CONTEXT_S
        self._due_s = 0.0

    def hear(self, event: Event, state: CallState) -> Stop | None:
        # It reads whole recordings, which is slow, so it is asked only when it could say yes.
        could_end = state.in_turn and state.silence_s >= self._gap_s
        if not (isinstance(event, Frame) and could_end and state.now_s >= self._due_s):
            return None
        recent = state.recent_audio(self.keeps_audio_s)
        ends = [end for _, end in self._detect(recent, SAMPLE_RATE, gap_s=self._gap_s)]
        wait_s = max(ends) + self._gap_s - len(recent) / SAMPLE_RATE if ends else _RETRY_S
        self._due_s = state.now_s + min(wait_s, _RETRY_S)
        return Stop("the gap has passed", self._gap_s) if wait_s <= 0 else None


class EndpointerStop(StopStrategy):
    """Lab 2's `Endpointer`, given every chunk of the call."""

    def __init__(self, endpointer: Listener) -> None:
        self._endpointer, self._chunker = endpointer, Chunker()

    def hear(self, event: Event, state: CallState) -> Stop | None:
        chunk = self._chunker.push(event)
        reason = chunk and self._endpointer.push(chunk)
        return Stop(str(reason), despite_sound=True) if reason else None
