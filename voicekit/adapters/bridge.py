"""What both adapters share: a live call in, and orders to a framework out."""

import asyncio
import logging
from collections.abc import Callable
from typing import Protocol

import numpy as np

from voicekit.adapters.pcm import Pcm, PcmQueue
from voicekit.adapters.policies import AnyPolicy, controller_from
from voicekit.audio import SAMPLE_RATE, Samples
from voicekit.echo import BargeInStart
from voicekit.errors import InputError
from voicekit.turntaking import (
    Audio,
    BotStarted,
    BotStopped,
    Decision,
    Event,
    Kind,
    SpeechDetector,
    StreamEnded,
    StreamPaused,
    Transcript,
    TurnController,
)

OnDecision = Callable[[Decision], object]

_GAP_S = 0.5  # a shorter gap in the audio may be only the network's jitter
_TICK_S = 0.064
_FALLBACK = "fixed:1"  # works in any language, with any recogniser
_log = logging.getLogger("voicekit")


class Framework(Protocol):
    """The orders that a framework takes, one at a time."""

    async def hold(self) -> None:
        """Silence the agent, and keep the rest of its reply."""

    async def release(self, discard: bool) -> None:
        """Let the held reply go on, or throw it away."""

    async def answer(self, text: str, prompt: str) -> None:
        """Run the model on the caller's words, a developer message, or both."""

    async def note(self, decision: Decision) -> None:
        """Any decision, after the orders that follow from it."""


class Bridge:
    """One call. Its inputs never wait; `start` begins the task that gives the orders."""

    def __init__(
        self,
        framework: Framework,
        policy: AnyPolicy,
        language: str,
        echo: bool,
        on_decision: OnDecision | None,
    ) -> None:
        self._language, self._cleaned = language, PcmQueue() if echo else None
        self.controller = self._controller_from(policy)
        if self.controller.state.now:
            raise InputError("this controller has heard a call already; make one for each call")
        if self.controller.instructions or self.controller.state.realtime:
            raise InputError("an adapter can't run MarkerStop, or a controller with realtime=True")
        self.playback = PcmQueue()
        self.held = False
        self._framework, self._on_decision = framework, on_decision
        self._decisions: asyncio.Queue[tuple[Decision, bool]] = asyncio.Queue()
        self._unanswered: dict[int | None, str] = {}
        self._worker: asyncio.Task[None] | None = None
        self._gap: asyncio.TimerHandle | None = None
        self._speaking = self._ended = self._failed = False
        self._said = self._told = ""

    def start(self) -> None:
        if self._worker is None:
            self._worker = asyncio.create_task(self._give_orders())
            self._await_audio(_GAP_S)

    def end(self) -> str:
        """The call is over. Gives the caller's last words, if they have had no answer."""
        for job in (self._gap, self._worker):
            if job:
                job.cancel()
        self.push(StreamEnded())
        self._ended = True
        words = " ".join(self._unanswered.values()).strip()
        self._unanswered.clear()
        return words

    def hear(self, microphone: Pcm) -> bytes:
        """Take the caller's next audio, and give what the recogniser should hear in its place."""
        if self._ended:
            return microphone.data
        self._await_audio(_GAP_S)
        if microphone.sr != self.controller.detector.intake.sr:
            self.controller.detector = SpeechDetector(microphone.sr)
        samples = microphone.mono()
        self.push(Audio(samples, self._played(len(samples))))
        if self._cleaned is None:
            return microphone.data
        return self._cleaned.take(len(samples), microphone.sr).repeat(microphone.channels).tobytes()

    def agent_says(self, text: str) -> None:
        """The next piece of the reply, which may come before the voice or after it has begun."""
        self._said += text

    def agent_speaks(self, speaking: bool) -> None:
        if self._speaking and not speaking:
            self._said = ""
        self._speaking = speaking
        self._tell_of_agent()

    def push(self, event: Event) -> None:
        if self._ended:
            return
        for decision in self._decide(event):
            was_held = self.held
            if decision.kind is Kind.INTERRUPTION:
                self.held = True
            elif decision.kind in (Kind.RESUME, Kind.TURN_DISMISSED):
                self.held = False
            elif self.held and _is_answer(decision):
                self.held, self._speaking, self._said = False, False, ""
                self.playback.clear()
            if _is_answer(decision):
                self._unanswered[decision.answer] = decision.text
            self._decisions.put_nowait((decision, self.held != was_held))
        self._tell_of_agent()

    def _controller_from(self, policy: AnyPolicy) -> TurnController:
        start = None
        if self._cleaned:
            start = BargeInStart(language=self._language, on_cleaned=self._keep_cleaned)
        return controller_from(policy, self._language, start)

    def _decide(self, event: Event) -> list[Decision]:
        try:
            return self.controller.push(event)
        except Exception:
            if self._failed:
                raise
            _log.exception("the policy failed, so %s decides the rest of this call", _FALLBACK)
        failed, self._failed = self.controller, True
        self.controller = self._controller_from(_FALLBACK)
        self.controller.detector = failed.detector
        dismissed = Decision(Kind.TURN_DISMISSED, failed.state.now, "the policy failed")
        return [dismissed, *self.controller.push(Transcript(failed.state.text, final=True))]

    def _tell_of_agent(self) -> None:
        """To the controller, an agent that is held has stopped."""
        audible, text = self._speaking and not self.held, self._said.strip()
        if not audible and self.controller.state.bot_speaking:
            self.push(BotStopped())
        elif audible and not (self.controller.state.bot_speaking and text == self._told):
            self._told = text
            self.push(BotStarted(text))

    def skip_playback(self, seconds: float) -> None:
        self._played(round(seconds * self.controller.detector.intake.sr))

    def _played(self, count: int) -> np.ndarray:
        if self.held:
            return np.zeros(count, np.int16)
        return self.playback.take(count, self.controller.detector.intake.sr)

    def _keep_cleaned(self, samples: Samples) -> None:
        assert self._cleaned
        pcm = (np.clip(samples, -1, 1) * np.iinfo(np.int16).max).astype(np.int16)
        self._cleaned.add(Pcm(pcm.tobytes(), SAMPLE_RATE))

    def _await_audio(self, seconds: float) -> None:
        if self._gap:
            self._gap.cancel()
        self._gap = asyncio.get_running_loop().call_later(seconds, self._hear_nothing, seconds)

    def _hear_nothing(self, seconds: float) -> None:
        """A muted or silent line may send no audio, and its turn must end all the same."""
        self._await_audio(_TICK_S)
        self.skip_playback(seconds)
        self.push(StreamPaused(seconds))
        if self._cleaned:
            self._cleaned.clear()  # or the recogniser would fall behind by the whole gap

    async def _give_orders(self) -> None:
        while True:
            decision, changes_hold = await self._decisions.get()
            try:
                await self._order(decision, changes_hold)
            except Exception:  # the rest of the call still needs its turns
                _log.exception("could not act on: %s", decision.kind)

    async def _order(self, decision: Decision, changes_hold: bool) -> None:
        framework = self._framework
        if changes_hold and decision.kind is Kind.INTERRUPTION:
            await framework.hold()
        elif changes_hold:
            await framework.release(discard=_is_answer(decision))
        if _is_answer(decision):
            await framework.answer(self._unanswered.pop(decision.answer), decision.prompt)
        await framework.note(decision)
        if self._on_decision:
            self._on_decision(decision)


def _is_answer(decision: Decision) -> bool:
    """A speculative answer is run only once it is confirmed."""
    sure = decision.kind is Kind.ANSWER and not decision.speculative
    return sure or decision.kind is Kind.ANSWER_CONFIRMED
