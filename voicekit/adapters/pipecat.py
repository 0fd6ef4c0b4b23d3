"""A turn controller in charge of a Pipecat pipeline. See docs/pipecat.md."""

import asyncio
from collections.abc import Awaitable, Callable, Sequence
from contextlib import suppress
from typing import Any

from pipecat.audio.filters.base_audio_filter import BaseAudioFilter
from pipecat.frames import frames
from pipecat.frames.frames import Frame
from pipecat.processors.aggregators.llm_response_universal import (
    LLMUserAggregator,
    LLMUserAggregatorParams,
)
from pipecat.processors.frame_processor import FrameDirection, FrameProcessor
from pipecat.transports.base_input import BaseInputTransport
from pipecat.transports.base_output import BaseOutputTransport
from pipecat.turns.user_start import BaseUserTurnStartStrategy
from pipecat.turns.user_stop import BaseUserTurnStopStrategy
from pipecat.turns.user_turn_strategies import UserTurnStrategies
from pipecat.utils.time import time_now_iso8601

from voicekit.adapters.bridge import Bridge, OnDecision
from voicekit.adapters.pcm import Pcm
from voicekit.adapters.policies import AnyPolicy
from voicekit.errors import InputError
from voicekit.turntaking import (
    BotFailed,
    Decision,
    EagerStopped,
    ExternalStarted,
    ExternalStopped,
    Kind,
    ToolCalled,
    ToolReturned,
    Transcript,
)

_DOWN, _UP = FrameDirection.DOWNSTREAM, FrameDirection.UPSTREAM
_LONGEST_DISCARD_S = 1.0


class PipecatTurns:
    """Decides one call's turns and interruptions.

    Give `output_filter` to the transport as its `audio_out_filter` and `user_params` to the
    aggregators, and make the pipeline from `wire(processors)`. `policy` is anything that
    `controller_from` takes. With `echo`, the agent's playback is taken out of the microphone.
    """

    def __init__(
        self,
        policy: AnyPolicy = "best",
        language: str = "en",
        *,
        echo: bool = False,
        on_decision: OnDecision | None = None,
    ) -> None:
        self._bridge = Bridge(self, policy, language, echo, on_decision)
        self.output_filter = _Playback(self._bridge)
        self._start, self._stop = BaseUserTurnStartStrategy(enable_interruptions=False), _Stop()
        self.user_params = LLMUserAggregatorParams(
            user_turn_strategies=UserTurnStrategies(start=[self._start], stop=[self._stop]),
            empty_user_turn=None,  # the controller has its own rule
        )
        self._ear, self._words = _Tap("ear", self._on_audio), _Tap("words", self._on_words)
        self._voice, self._end = _Tap("voice", self._on_voice), _Tap("end", self._on_end)
        self._unspoken: list[Frame] = []
        self._discarded = asyncio.Event()

    def wire(self, processors: Sequence[FrameProcessor]) -> list[FrameProcessor]:
        """The pipeline's processors, with the taps that the controller listens through."""
        wired = list(processors)
        self._caller = wired[_place(wired, LLMUserAggregator, "the caller's aggregator")]
        wired.insert(_place(wired, BaseInputTransport, "transport.input()") + 1, self._ear)
        wired.insert(wired.index(self._caller), self._words)
        wired.insert(_place(wired, BaseOutputTransport, "transport.output()") + 1, self._voice)
        return [*wired, self._end]

    async def _on_audio(self, frame: Frame, _: FrameDirection) -> bool:
        if isinstance(frame, frames.InputAudioRawFrame):
            frame.audio = self._bridge.hear(Pcm(frame.audio, frame.sample_rate, frame.num_channels))
        return True

    async def _on_words(self, frame: Frame, direction: FrameDirection) -> bool:
        """The aggregator hears of the caller only from the controller, so the two can't differ."""
        if direction is _UP:
            self._hear_of_model(frame)
            return True
        push = self._bridge.push
        match frame:
            case frames.TranscriptionFrame() | frames.InterimTranscriptionFrame():
                push(Transcript(frame.text, final=isinstance(frame, frames.TranscriptionFrame)))
            case frames.EagerTranscriptionFrame():
                push(EagerStopped(frame.text))
            case frames.ProposedUserStartedSpeakingFrame() | frames.UserStartedSpeakingFrame():
                push(ExternalStarted())
            case frames.ProposedUserStoppedSpeakingFrame() | frames.UserStoppedSpeakingFrame():
                push(ExternalStopped())
            case frames.VADUserStartedSpeakingFrame() | frames.VADUserStoppedSpeakingFrame():
                pass
            case frames.EndFrame() | frames.CancelFrame():
                self.output_filter.open()
                await self._hand_over(self._bridge.end())
                return True
            case _:
                return True
        return False

    def _hear_of_model(self, frame: Frame) -> None:
        match frame:
            case frames.FunctionCallsStartedFrame():
                for call in frame.function_calls:
                    self._bridge.push(ToolCalled(call.tool_call_id))
            case frames.FunctionCallResultFrame() | frames.FunctionCallCancelFrame():
                self._bridge.push(ToolReturned(frame.tool_call_id))
            case frames.ErrorFrame() if not self._bridge.controller.state.bot_speaking:
                self._bridge.push(BotFailed(frame.error))

    async def _on_voice(self, frame: Frame, _: FrameDirection) -> bool:
        match frame:
            case frames.BotStartedSpeakingFrame() | frames.BotStoppedSpeakingFrame():
                self._bridge.agent_speaks(isinstance(frame, frames.BotStartedSpeakingFrame))
            case frames.InterruptionFrame():
                self._unspoken.clear()
                self.output_filter.drop_waiting()
                self._bridge.playback.clear()
            case Frame(pts=int()) if self.output_filter.closed and not isinstance(
                frame, frames.SystemFrame
            ):
                self._unspoken.append(frame)  # timed words come by the clock, which doesn't pause
                return False
            case frames.TTSTextFrame():
                pass
            case frames.AggregatedTextFrame(will_be_spoken=True):
                self._bridge.agent_says(f" {frame.text.strip()}")
        return True

    async def _on_end(self, frame: Frame, _: FrameDirection) -> bool:
        if isinstance(frame, frames.InterruptionFrame):
            self._discarded.set()
        elif isinstance(frame, frames.StartFrame):
            self._bridge.start()
            if not self.output_filter.sr:
                await self._refuse("give the transport audio_out_filter=turns.output_filter")
            elif not self._stop.in_use:
                await self._refuse("give the aggregators user_params=turns.user_params")
        return True

    async def _refuse(self, remedy: str) -> None:
        await self._end.push_error(f"PipecatTurns can't decide turns: {remedy}")
        await self._end.push_frame(frames.CancelWorkerFrame(reason=remedy), _UP)

    async def _hand_over(self, text: str) -> None:
        if text:
            words = frames.TranscriptionFrame(text, "", time_now_iso8601(), finalized=True)
            await self._caller.process_frame(words, _DOWN)

    async def hold(self) -> None:
        self.output_filter.close()

    async def release(self, discard: bool) -> None:
        if discard:
            self._discarded.clear()
            await self._caller.broadcast_interruption()
            # What the agent did say must enter the context before what the caller said to it.
            with suppress(TimeoutError):
                await asyncio.wait_for(self._discarded.wait(), _LONGEST_DISCARD_S)
        self.output_filter.open()
        while self._unspoken:
            await self._voice.process_frame(self._unspoken.pop(0), _DOWN)

    async def answer(self, text: str, prompt: str) -> None:
        if prompt:
            self._caller.add_messages([{"role": "developer", "content": prompt}])
        await self._start.report_user_turn_started()  # late words may have no turn open
        await self._hand_over(text)
        await self._stop.report_user_turn_stopped()
        if not text:
            await self._caller.push_context_frame()

    async def note(self, decision: Decision) -> None:
        match decision.kind:
            # Recognisers cut their segments, or make their words final, on these two.
            case Kind.SPEECH_STARTED:
                started = frames.VADUserStartedSpeakingFrame(start_secs=decision.span.duration)
                await self._ear.push_frame(started)
            case Kind.SPEECH_STOPPED:
                silence_s = self._bridge.controller.state.silence_s
                await self._ear.push_frame(frames.VADUserStoppedSpeakingFrame(stop_secs=silence_s))
            case Kind.TURN_STARTED:
                await self._start.report_user_turn_started()
            case Kind.TURN_DISMISSED | Kind.EMPTY_TURN | Kind.MUTED:
                await self._stop.report_user_turn_stopped()


class _Tap(FrameProcessor):
    """Shows each frame to `on_frame`, and passes on those for which that is true.

    It has no queue, so that nothing overtakes and no interruption loses words.
    """

    def __init__(
        self, name: str, on_frame: Callable[[Frame, FrameDirection], Awaitable[bool]]
    ) -> None:
        super().__init__(name=f"voicekit {name}", enable_direct_mode=True)
        self._on_frame = on_frame

    async def process_frame(self, frame: Frame, direction: FrameDirection) -> None:
        await super().process_frame(frame, direction)
        if await self._on_frame(frame, direction):
            await self.push_frame(frame, direction)


class _Stop(BaseUserTurnStopStrategy):
    decision_scheduled = True  # turns Pipecat's stop timeout off: the controller has its own
    in_use = False

    async def setup(self, setup: Any) -> None:
        await super().setup(setup)
        self.in_use = True


class _Playback(BaseAudioFilter):
    """Sees each piece of the agent's voice just before it is played, and can keep it waiting."""

    def __init__(self, bridge: Bridge) -> None:
        self.sr = 0
        self._bridge, self._open, self._dropped = bridge, asyncio.Event(), 0
        self._open.set()

    def close(self) -> None:
        self._open.clear()

    def open(self) -> None:
        self._open.set()

    @property
    def closed(self) -> bool:
        return not self._open.is_set()

    def drop_waiting(self) -> None:
        self._dropped += 1

    async def filter(self, audio: bytes) -> bytes:
        dropped = self._dropped
        await self._open.wait()
        if dropped != self._dropped:
            return b""
        self._bridge.playback.add(Pcm(audio, self.sr))
        return audio

    async def start(self, sample_rate: int) -> None:
        self.sr = sample_rate

    async def stop(self) -> None:
        pass

    async def process_frame(self, frame: Frame) -> None:
        pass


def _place(processors: list[FrameProcessor], kind: type, name: str) -> int:
    places = [place for place, it in enumerate(processors) if isinstance(it, kind)]
    if len(places) != 1:
        raise InputError(f"wire needs {name} once among the processors, not {len(places)} times")
    return places[0]
