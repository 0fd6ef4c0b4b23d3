"""What an agent is, a naive one, and one made of any turn controller."""

from typing import Protocol

from voicekit.errors import InputError
from voicekit.turntaking import Chunk, Kind, TurnController, Unchunker

ACTIONS = ("answer", "stop", "resume")

_ACTION_OF = {
    Kind.ANSWER: "answer",
    Kind.ANSWER_CONFIRMED: "answer",
    Kind.INTERRUPTION: "stop",
    Kind.RESUME: "resume",
}


class Agent(Protocol):
    def push(self, chunk: Chunk) -> str | None:
        """One of `ACTIONS`, or None to carry on. An action that doesn't apply is ignored."""


def checked_action(action: object) -> str | None:
    if action is None or (isinstance(action, str) and action in ACTIONS):
        return action
    raise InputError(
        f'`push` should return "answer", "stop", "resume" or None, not {action!r:.40}.'
    )


class NaiveAgent:
    """The baseline: stops for whatever Silero hears, and answers after a fixed silence."""

    def __init__(self, timeout_s: float = 0.7) -> None:
        self._timeout_s = timeout_s
        self._speech_s: float | None = None

    def push(self, chunk: Chunk) -> str | None:
        if chunk.speech >= 0.5:
            self._speech_s = chunk.time_s
            return "stop" if chunk.agent_speaking else None
        if self._speech_s is None or chunk.time_s - self._speech_s < self._timeout_s:
            return None
        self._speech_s = None
        return "answer"


class ControllerAgent:
    """Tells a `TurnController` what each chunk holds, and acts on its decisions."""

    def __init__(self, controller: TurnController) -> None:
        self.controller, self._unchunker = controller, Unchunker()

    def push(self, chunk: Chunk) -> str | None:
        events = self._unchunker.push(chunk)
        decisions = [it for event in events for it in self.controller.push(event)]
        actions = [_ACTION_OF.get(it.kind) for it in decisions if not it.speculative]
        return next(filter(None, reversed(actions)), None)
