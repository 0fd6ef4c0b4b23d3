"""The labs' exports as strategies of the turn controller."""

from collections.abc import Callable, Iterable, Sequence
from typing import Protocol

from voicekit.audio import SAMPLE_RATE, Samples
from voicekit.simulation.agents import Agent, checked_action
from voicekit.turntaking import (
    CallState,
    Dismiss,
    Event,
    Frame,
    Start,
    StartStrategy,
    Stop,
    StopStrategy,
)
from voicekit.turntaking.chunks import Chunker, Listener

_CONTEXT_S = 3.0
_RETRY_S = 0.1
_ECHO_LINGERS_S = 0.6


class BargeInLike(Protocol):
    def push(self, mic: Samples, playback: Samples) -> tuple[Samples, object]:
        """The residual, and whether to stop the agent."""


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


class OwnBargeInStart(StartStrategy):
    """Lab 4's `BargeIn` decides for as long as there may be echo, and any speech does after."""

    def __init__(self, detector: BargeInLike) -> None:
        self._detector, self._chunker = detector, Chunker()
        self._played_s = -_ECHO_LINGERS_S

    def hear(self, event: Event, state: CallState) -> Start | None:
        if not (chunk := self._chunker.push(event)):
            return None
        _, stop = self._detector.push(chunk.samples, chunk.playback)
        if state.bot_speaking:
            self._played_s = state.now_s
        echo_is_over = state.now_s - self._played_s >= _ECHO_LINGERS_S
        return Start("speech") if stop or (echo_is_over and state.speaking) else None


class AgentStart(StartStrategy):
    """Lab 5's `Agent`. A turn opens when it acts, so pair this with its `AgentStop`."""

    def __init__(self, agent: Agent) -> None:
        self._agent, self._chunker = agent, Chunker()
        self.answers = False  # on the present event

    def hear(self, event: Event, state: CallState) -> Start | Dismiss | None:
        chunk = self._chunker.push(event)
        action = checked_action(self._agent.push(chunk)) if chunk else None
        self.answers = action == "answer" and not state.bot_speaking
        if self.answers or (action == "stop" and state.bot_speaking):
            return Start(str(action))
        return Dismiss("resume") if action == "resume" and state.in_turn else None


class AgentStop(StopStrategy):
    def __init__(self, start: AgentStart) -> None:
        self._start = start

    def hear(self, event: Event, state: CallState) -> Stop | None:
        return Stop("answer", despite_sound=True) if self._start.answers else None
