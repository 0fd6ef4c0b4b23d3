"""The backchannel guard: "mm-hmm" over the agent is no turn, and doesn't stop the agent."""

from voicekit.endpointing.words import word_list
from voicekit.turntaking import (
    CallState,
    Dismiss,
    Event,
    SpeechStarted,
    Start,
    StartStrategy,
    TranscriptStart,
    VadStart,
)

_TOO_LONG_S = 1.0  # no backchannel lasts this long, whatever the recogniser makes of it
_OVER_AFTER_S = 0.55  # by now its words have come, and any "...but" has begun


class BackchannelGuard(StartStrategy):
    """Speech or a word starts a turn, but over the agent it must be more than a backchannel.

    The same "yeah" is a turn when the agent is silent, or overlaps only the end of a question.
    """

    def __init__(self, language: str = "en") -> None:
        self._lists = word_list(language)
        self._usual = VadStart(), TranscriptStart()
        self._doubted_at_s: float | None = None

    def hear(self, event: Event, state: CallState) -> Start | Dismiss | None:
        if state.in_turn:
            return None
        start = self._usual[0].hear(event, state) or self._usual[1].hear(event, state)
        if self._doubted_at_s is None and not (start and state.bot_speaking):
            return start
        if self._doubted_at_s is None or isinstance(event, SpeechStarted):
            self._doubted_at_s = state.now_s
        vote = self._judge(state, min(state.silence_s, state.now_s - self._doubted_at_s))
        if vote:
            self._doubted_at_s = None
        return vote

    def _judge(self, state: CallState, quiet_s: float) -> Start | Dismiss | None:
        if state.text and not self._lists.may_be_backchannel(state.text):
            return Start("more than a backchannel")
        if state.speaking and state.speech_s >= _TOO_LONG_S:
            return Start("too long for a backchannel")
        if not state.bot_speaking and self._lists.is_question(state.bot_text):
            return Start("an answer")
        if quiet_s < _OVER_AFTER_S:
            return None
        if state.text and not self._lists.is_backchannel(state.text):
            return Start("more than a backchannel")
        return Dismiss("backchannel" if state.text else "a sound with no words")
