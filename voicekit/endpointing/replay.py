"""Trying policies on a call that has already happened."""

import math
from collections.abc import Iterable
from functools import cached_property

import numpy as np

from voicekit.audio import to_samples
from voicekit.call import Call, Truth
from voicekit.endpointing.policies import Log, Policy, controller_for
from voicekit.endpointing.recogniser import recognised_words
from voicekit.endpointing.transcripts import WORD_LAG_S, agent_context, timed_words
from voicekit.scoring.baseline import Silences
from voicekit.scoring.floor import labelled_speech
from voicekit.scoring.metrics import HANG_S, TurnScore, score_turns
from voicekit.turntaking import FRAME_S, Decision, Frame, Kind, in_order, times_of
from voicekit.turntaking import run as run_controller

_QUIET = Frame(0.0)
_VOICE = Frame(1.0, -20.0), Frame(1.0, -35.0)  # a level that never moved would be taken for noise


class Replay:
    """A call, heard once by the VAD, on which any number of policies can then run quickly.

    Words come from the labels, 0.3 s after each ends, or with `recognise` from a real recogniser.
    Five seconds of silence follow the recording, so that its last turn has time to end.
    In a call with no audio, speech is where the words are.
    """

    def __init__(
        self,
        call: Call,
        recognise: bool = False,
        lag_s: float = WORD_LAG_S,
        finals_only: bool = False,
    ) -> None:
        self.call = call
        samples = np.pad(call.samples, (0, to_samples(HANG_S)))
        heard = in_order(samples) if call.has_audio else _frames_from_labels(call.truth)
        self.frames = [frame for frame in heard if isinstance(frame, Frame)]
        words = (
            recognised_words(samples)
            if recognise
            else timed_words(call.truth.words, lag_s, finals_only=finals_only)
        )
        self.events = [*agent_context(call.truth), *words]

    @cached_property
    def silences(self) -> Silences:
        """For `against_fixed`."""
        return Silences(self.call, self.frames)

    def turn_ends(
        self, policy: Policy, language: str = "en", log: Log | None = None
    ) -> list[Decision]:
        """Each decision that the caller's turn is over, with its reason, budget and words."""
        decisions = run_controller(controller_for(policy, language, log), self.frames, self.events)
        return [decision for decision in decisions if decision.kind is Kind.TURN_STOPPED]

    def scores(self, policy: Policy, language: str = "en") -> list[TurnScore]:
        """What the policy does to each true turn."""
        decisions_s = times_of(self.turn_ends(policy, language))
        return score_turns(self.call.truth, decisions_s, self.call.id)


def _frames_from_labels(truth: Truth) -> list[Frame]:
    speech = labelled_speech(truth)
    last_s = max((span.end for span in (*speech, *truth.turns)), default=0)
    frames = [_QUIET] * math.ceil((last_s + HANG_S) / FRAME_S)
    for start, end in speech:
        first = int(start / FRAME_S)
        for index in range(first, max(round(end / FRAME_S), first + 1)):
            frames[index] = _VOICE[index % 2]
    return frames


def score_policy(
    replays: Iterable[Replay], policy: Policy, language: str = "en"
) -> list[TurnScore]:
    """The scores of every turn of several calls, for `summarise` or `intervals`."""
    return [score for replay in replays for score in replay.scores(policy, language)]
