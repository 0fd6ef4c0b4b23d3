"""What each lab exports, as one kind of thing: a turn controller."""

import math
from collections.abc import Callable, Iterable, Sequence
from dataclasses import dataclass
from importlib.util import find_spec
from typing import Any

import numpy as np

from voicekit.audio import SAMPLE_RATE, Samples, to_samples
from voicekit.endpointing.backchannels import BackchannelGuard
from voicekit.endpointing.recogniser import Recogniser, recognised_words
from voicekit.live.adapters import AgentStart, AgentStop, EndpointerStop, OwnBargeInStart, TurnsStop
from voicekit.scoring.metrics import HANG_S
from voicekit.segments import Segment
from voicekit.turns import detect_turns
from voicekit.turntaking import (
    BotStarted,
    BotStopped,
    Event,
    Kind,
    StartStrategy,
    StopStrategy,
    TurnController,
    VadStart,
    run,
)

_NO_RECOGNISER = "Your detector hears no words: to give it some, run `pip install pocketsphinx`."
_ROUGH_WORDS = "Its words come from a small English recogniser, which often mishears."


def greeting() -> list[Event]:
    """The agent's opening words, as context. Some controllers are deaf until there are some."""
    return [BotStarted("How can I help you?"), BotStopped()]


@dataclass(frozen=True)
class Detector:
    """A learner's answer from any lab. What is not given is the plain library version.

    `turns` is lab 1's `detect_turns`, run with `gap_s`. `endpointer` is lab 2's class, `bargein`
    lab 4's and `agent` lab 5's. `controller` is a function that builds one, as in lab 3.
    """

    turns: Callable[..., Iterable[Sequence[float]]] = detect_turns
    gap_s: float = 0.5
    endpointer: Callable[[], Any] | None = None
    bargein: Callable[[], Any] | None = None
    controller: Callable[[], TurnController] | None = None
    agent: Callable[[], Any] | None = None

    @property
    def caveat(self) -> str:
        """What the learner should know of the words that this detector gets."""
        if not self._reads_words:
            return ""
        return _ROUGH_WORDS if self._hears_words else _NO_RECOGNISER

    @property
    def _reads_words(self) -> bool:
        return bool(self.endpointer or self.controller or self.agent)

    @property
    def _hears_words(self) -> bool:
        return self._reads_words and find_spec("pocketsphinx") is not None

    def recogniser(self) -> Recogniser | None:
        return Recogniser() if self._hears_words else None

    def build(self) -> TurnController:
        """A controller for one call."""
        if self.controller:
            return self.controller()
        return TurnController(
            *self._strategies(),
            # With no limits of the controller's own, a detector that hangs is seen to hang.
            stop_timeout_s=math.inf,
            hard_cap_s=math.inf,
            # The reply is canned, so a turn is answered at once, with or without its words.
            realtime=True,
            on_empty=lambda _: "Answer.",
        )

    def _strategies(self) -> tuple[StartStrategy, StopStrategy]:
        if self.agent:
            return (acting := AgentStart(self.agent())), AgentStop(acting)
        start: StartStrategy = BackchannelGuard() if self._hears_words else VadStart()
        if self.bargein:
            start = OwnBargeInStart(self.bargein())
        if self.endpointer:
            return start, EndpointerStop(self.endpointer())
        return start, TurnsStop(self.turns, self.gap_s)

    def on_recording(self, samples: Samples) -> tuple[list[Segment], list[float]]:
        """The turns that it finds in a recording, and when it declares each to be over."""
        if not self._reads_words:
            found = self.turns(samples, SAMPLE_RATE, gap_s=self.gap_s)
            turns = [Segment(float(start), float(end)) for start, end in found]
            return turns, [turn.end + self.gap_s for turn in turns]
        padded = np.pad(samples, (0, to_samples(HANG_S)))  # time for the last turn to end
        events = [(0.0, event) for event in greeting()]
        events += recognised_words(padded) if self._hears_words else []
        ends = [it for it in run(self.build(), padded, events) if it.kind is Kind.TURN_STOPPED]
        return [end.span for end in ends], [end.time_s for end in ends]
