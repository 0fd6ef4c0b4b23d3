"""Barge-in as a start strategy: the detector, the word check, and resuming after a false stop."""

import math
from collections.abc import Callable

from voicekit.audio import SAMPLE_RATE, Samples
from voicekit.echo.barge_in import BargeInDetector
from voicekit.echo.gate import MIN_SPEECH_S, DurationGate
from voicekit.endpointing.words import word_list
from voicekit.errors import InputError
from voicekit.turntaking import (
    CallState,
    Dismiss,
    Event,
    Frame,
    Start,
    StartStrategy,
    Transcript,
    TurnEnded,
)

_TURN_S = 0.096  # speech that starts a turn when there is no agent to stop
_ECHO_LINGERS_S = 1.0  # words this soon after the agent's last may be its own
_STILL_SPEAKING_S = 0.2
_WORDS_DUE_S = 0.6


class BargeInStart(StartStrategy):
    """Starts a turn on the user's voice, never on the agent's echo, and guards a speaking agent.

    Over the agent, speech must last `min_speech_s` and be more than a backchannel. The agent talks
    on for up to `patience_s` while the words are awaited; with 0 it stops at the gate. If it was
    stopped by a backchannel, or no word has come after `resume_after_s` of quiet, it resumes.
    Without a recogniser, use `patience_s=0, resume_after_s=None`.

    Push `Audio(mic, playback)` to the controller. `on_cleaned` is given each 32 ms of the
    microphone without its echo, which is what the recogniser should hear.
    """

    def __init__(
        self,
        min_speech_s: float = MIN_SPEECH_S,
        patience_s: float = 0.9,
        resume_after_s: float | None = 1.0,
        language: str = "en",
        on_cleaned: Callable[[Samples], object] | None = None,
    ) -> None:
        if not (patience_s >= 0 and (resume_after_s is None or resume_after_s > 0)):
            raise InputError("patience_s must be 0 or more seconds, and resume_after_s above 0")
        self.detector = BargeInDetector(min_speech_s)
        self._gate = DurationGate(min_speech_s)  # for a call that has no playback
        self._patience_s, self._resume_after_s = patience_s, resume_after_s or math.inf
        self._lists, self._on_cleaned = word_list(language), on_cleaned
        self._speech_s = 0.0
        self._spoke_at_s = -math.inf
        self._over_bot = self._sustained = self._stopped_bot = False
        self._unexplained_since_s: float | None = None
        self._text = ""

    def hear(self, event: Event, state: CallState) -> Start | Dismiss | None:
        if isinstance(event, TurnEnded):
            self._forget()
            return None
        if isinstance(event, Frame):
            self._listen(event, state)
        elif isinstance(event, Transcript) and state.text != self._text:
            self._text, self._unexplained_since_s = state.text, None
        if state.in_turn:
            return self._resume(state) if self._stopped_bot else None
        if self._over_bot or state.bot_speaking:
            vote = self._judge(state)
        elif self._speech_s >= _TURN_S:
            vote = Start("speech")
        elif state.text and state.bot_spoke and _since_bot_s(state) < _ECHO_LINGERS_S:
            vote = None if self._quiet_s(state) < _WORDS_DUE_S else Dismiss("words with no voice")
        else:
            vote = Start("words") if state.text else None
        if isinstance(vote, Dismiss):
            self._forget()
        self._stopped_bot = isinstance(vote, Start) and state.bot_speaking
        return vote

    def _listen(self, frame: Frame, state: CallState) -> None:
        cleaned = frame.samples
        if frame.samples is None or frame.playback is None:
            sustained = self._gate.push(frame.probability)
            self._speech_s = self._gate.speech_s * self._gate.speech
        else:
            (heard,) = self.detector.push(frame.samples, frame.playback)
            sustained, self._speech_s, cleaned = heard.barge_in, heard.speech_s, heard.samples
        if self._on_cleaned and cleaned is not None:
            self._on_cleaned(cleaned)
        if self._speech_s:
            if self._quiet_s(state) > _STILL_SPEAKING_S or self._unexplained_since_s is None:
                fresh_s = 0 if self._text else self._speech_s
                self._unexplained_since_s = state.now_s - fresh_s
            self._spoke_at_s = state.now_s
            self._over_bot |= state.bot_speaking
            self._sustained |= sustained

    def _judge(self, state: CallState) -> Start | Dismiss | None:
        """For speech or words that began while the agent was speaking."""
        text, lists = state.text, self._lists
        if self._sustained or not state.bot_speaking:
            if text and not lists.may_be_backchannel(text):
                return Start("more than a backchannel")
            if self._speech_s and self._out_of_patience(state):
                return Start("sustained speech")
        if not state.bot_speaking and lists.is_question(state.bot_text):
            return Start("an answer")
        if self._quiet_s(state) < _WORDS_DUE_S or not (text or self._over_bot):
            return None
        if lists.is_backchannel(text):
            return Dismiss("backchannel")
        if text and self._sustained:
            return Start("more than a backchannel")
        if not text and self._quiet_s(state) < min(self._resume_after_s, 2 * _WORDS_DUE_S):
            return None  # a slow recogniser may yet find "stop" in it
        return Dismiss("too short for an interruption" if text else "a sound with no words")

    def _out_of_patience(self, state: CallState) -> bool:
        """Each new backchannel word explains the speech so far, and so buys more time."""
        since_s = state.now_s if self._unexplained_since_s is None else self._unexplained_since_s
        return state.realtime or state.now_s - since_s >= self._patience_s

    def _resume(self, state: CallState) -> Dismiss | None:
        quiet_s = self._quiet_s(state)
        if state.realtime or self._resume_after_s == math.inf or self._speech_s:
            return None
        if not state.text:
            return Dismiss("a sound with no words") if quiet_s >= self._resume_after_s else None
        # Before any stop strategy can have the agent answer "mm-hmm".
        settled = quiet_s >= _WORDS_DUE_S or (state.text_settled and not state.speaking)
        return (
            Dismiss("backchannel") if settled and self._lists.is_backchannel(state.text) else None
        )

    def _quiet_s(self, state: CallState) -> float:
        return state.now_s - self._spoke_at_s

    def _forget(self) -> None:
        self._over_bot = self._sustained = self._stopped_bot = False
        self._unexplained_since_s, self._text = None, ""


def _since_bot_s(state: CallState) -> float:
    return (state.now - state.bot_spoke) / SAMPLE_RATE
