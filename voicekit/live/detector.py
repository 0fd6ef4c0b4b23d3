"""What each lab exports, as one kind of thing: a turn controller."""

import math
from collections.abc import Callable
from typing import Any

import numpy as np

from voicekit.audio import SAMPLE_RATE, Samples, to_samples
from voicekit.endpointing.backchannels import BackchannelGuard
from voicekit.endpointing.recogniser import recognised_words
from voicekit.live import adapters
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

_ROUGH_WORDS = "Its words come from a small English recogniser, which sometimes mishears."


def greeting() -> list[Event]:
    """The agent's opening words, as context. Some controllers are deaf until there are some."""
    return [BotStarted("How can I help you?"), BotStopped()]


class Detector:
    """A learner's answer from any lab. What is not given is the plain library version.

    `turns` is lab 1's `detect_turns`, run with `gap_s`. `endpointer` is lab 2's class, `bargein`
    lab 4's and `agent` lab 5's. `controller` is a function that builds one, as in lab 3. Whichever
    it is, `build` gives a controller for one call.
    """

    def __init__(
        self,
        turns: adapters.FindTurns = detect_turns,
        gap_s: float = 0.5,
        endpointer: Callable[[], Any] | None = None,
        bargein: Callable[[], Any] | None = None,
        controller: Callable[[], TurnController] | None = None,
        agent: Callable[[], Any] | None = None,
    ) -> None:
        def assemble() -> TurnController:
            if agent:
                return _unaided(*adapters.agent_strategies(agent()))
            start: StartStrategy = BackchannelGuard() if endpointer else VadStart()
            return _unaided(
                adapters.barge_in_start(bargein()) if bargein else start,
                adapters.endpointer_stop(endpointer())
                if endpointer
                else adapters.turns_stop(turns, gap_s),
            )

        self.build = controller or assemble
        self.reads_words = bool(endpointer or controller or agent)
        self.caveat = _ROUGH_WORDS if self.reads_words else ""
        self._turns, self._gap_s = turns, gap_s

    def on_recording(self, samples: Samples) -> tuple[list[Segment], list[float]]:
        """The turns that it finds in a recording, and when it declares each to be over."""
        if not self.reads_words:
            found = self._turns(samples, SAMPLE_RATE, gap_s=self._gap_s)
            turns = [Segment(float(start), float(end)) for start, end in found]
            return turns, [turn.end + self._gap_s for turn in turns]
        padded = np.pad(samples, (0, to_samples(HANG_S)))  # time for the last turn to end
        events = [*((0.0, event) for event in greeting()), *recognised_words(padded)]
        ends = [it for it in run(self.build(), padded, events) if it.kind is Kind.TURN_STOPPED]
        return [end.span for end in ends], [end.time_s for end in ends]


def _unaided(start: StartStrategy, stop: StopStrategy) -> TurnController:
    """With no limits of the controller's own, a detector that hangs is seen to hang."""
    return TurnController(
        start,
        stop,
        stop_timeout_s=math.inf,
        hard_cap_s=math.inf,
        on_empty=lambda _: "Answer.",  # the reply is canned, so it needs no words
    )
