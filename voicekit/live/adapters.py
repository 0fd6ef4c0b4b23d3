"""The labs' exports, which hear chunks, as strategies of the turn controller."""

from collections.abc import Callable, Iterable, Sequence
from typing import Any

from voicekit.audio import SAMPLE_RATE
from voicekit.simulation.agents import checked_action
from voicekit.text import written_words
from voicekit.turntaking import (
    CallState,
    Chunk,
    Chunker,
    Dismiss,
    Event,
    Listener,
    Start,
    StartStrategy,
    Stop,
    StopStrategy,
    Transcript,
    Vote,
)

FindTurns = Callable[..., Iterable[Sequence[float]]]

_CONTEXT_S = 3.0
_RETRY_S = 0.1
_ECHO_LINGERS_S = 0.6


class OnChunks(StartStrategy, StopStrategy):
    """Casts what `vote` makes of each chunk, as either kind of strategy.

    A chunk's words can't be taken back, so it gets them only once the recogniser is sure of them.
    But an interruption can't wait for that: over the agent, only the newest word is held back.
    """

    def __init__(self, vote: Callable[[Chunk, CallState], Vote | None]) -> None:
        self._vote, self._chunker = vote, Chunker()

    def hear(self, event: Event, state: CallState) -> Vote | None:
        if isinstance(event, Transcript) and not event.final:
            if not state.bot_speaking:
                return None
            event = Transcript(" ".join(written_words(event.text)[:-1]))
        chunk = self._chunker.push(event)
        return self._vote(chunk, state) if chunk else None


def turns_stop(detect: FindTurns, gap_s: float) -> OnChunks:
    """Lab 1's `detect_turns`, live: over once the last turn that it finds ended a gap ago."""
    due_s = 0.0

    def vote(chunk: Chunk, state: CallState) -> Stop | None:
        nonlocal due_s
        # It reads whole recordings, which is slow, so it is asked only when it could say yes.
        if not (state.in_turn and state.silence_s >= gap_s and chunk.time_s >= due_s):
            return None
        recent = state.recent_audio(strategy.keeps_audio_s)
        ends = [end for _, end in detect(recent, SAMPLE_RATE, gap_s=gap_s)]
        wait_s = max(ends) + gap_s - len(recent) / SAMPLE_RATE if ends else _RETRY_S
        due_s = chunk.time_s + min(wait_s, _RETRY_S)
        return Stop("the gap has passed", gap_s, despite_sound=True) if wait_s <= 0 else None

    strategy = OnChunks(vote)
    strategy.keeps_audio_s = gap_s + _CONTEXT_S
    return strategy


def endpointer_stop(endpointer: Listener) -> OnChunks:
    """Lab 2's `Endpointer`."""

    def vote(chunk: Chunk, _: CallState) -> Stop | None:
        reason = endpointer.push(chunk)
        return Stop(str(reason), despite_sound=True) if reason else None

    return OnChunks(vote)


def barge_in_start(detector: Any) -> OnChunks:
    """Lab 4's `BargeIn` decides for as long as there may be echo, and any speech does after."""

    def vote(chunk: Chunk, state: CallState) -> Start | None:
        _, stop = detector.push(chunk.samples, chunk.playback)
        since_s = (state.now - state.bot_spoke) / SAMPLE_RATE
        echoing = chunk.agent_speaking or (state.bot_spoke and since_s < _ECHO_LINGERS_S)
        return Start("speech") if stop or (state.speaking and not echoing) else None

    return OnChunks(vote)


def agent_strategies(agent: Listener) -> tuple[OnChunks, OnChunks]:
    """Lab 5's `Agent`, as a start and a stop strategy. A turn opens when it acts."""
    answers = False

    def start(chunk: Chunk, state: CallState) -> Start | Dismiss | None:
        nonlocal answers
        action = checked_action(agent.push(chunk))
        answers = action == "answer" and not chunk.agent_speaking
        if answers or (action == "stop" and chunk.agent_speaking):
            return Start(str(action))
        return Dismiss("resume") if action == "resume" and state.in_turn else None

    def stop(*_: object) -> Stop | None:
        return Stop("answer", despite_sound=True) if answers else None

    return OnChunks(start), OnChunks(stop)
