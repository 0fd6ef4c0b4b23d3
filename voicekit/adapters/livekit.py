"""A turn controller in charge of a LiveKit `AgentSession`. See docs/livekit.md."""

from contextlib import suppress
from typing import Any

from livekit import rtc
from livekit.agents import NOT_GIVEN, AgentSession, StopResponse, llm
from livekit.agents.voice import io

from voicekit.adapters.bridge import Bridge, OnDecision
from voicekit.adapters.pcm import Pcm
from voicekit.adapters.policies import AnyPolicy
from voicekit.turntaking import BotFailed, Decision, ToolCalled, ToolReturned, Transcript

# A room drops what it has queued when it pauses. The echo canceller can follow playback that comes
# early, but not late.
_DROPPED_S = 0.2
_GO_ON = "You were stopped by mistake. Go on from where you left off."


class LiveKitTurns:
    """Decides one session's turns and interruptions. Make it before `session.start`.

    `policy` is anything that `controller_from` takes. With `echo`, the agent's playback is taken
    out of the microphone.
    """

    def __init__(
        self,
        session: AgentSession,
        policy: AnyPolicy = "best",
        language: str = "en",
        *,
        echo: bool = False,
        on_decision: OnDecision | None = None,
    ) -> None:
        self._session, self._bridge = session, Bridge(self, policy, language, echo, on_decision)
        self._microphone: _Microphone | None = None
        self._playback: _Playback | None = None
        self._captions: _Captions | None = None
        self._cut_short = False
        session.update_options(turn_detection="manual")
        session.on("speech_created", self._tap)  # a greeting can begin before `start` returns
        session.on("agent_state_changed", self._on_agent_state)
        session.on("user_input_transcribed", self._on_transcript)
        session.on("tool_execution_updated", self._on_tool)
        session.on("error", self._on_error)
        session.on("close", self._on_close)
        if session.agent_state != "initializing":
            self._on_agent_state()

    def _tap(self, _: object = None) -> None:
        """Not before the session starts: a room leaves alone any input or output that is set."""
        session, bridge = self._session, self._bridge
        bridge.start()
        if session.input.audio and not self._microphone:
            session.input.audio = self._microphone = _Microphone(session.input.audio, bridge)
        if session.output.audio and not self._playback:
            session.output.audio = self._playback = _Playback(session.output.audio, bridge)
        if not self._captions:
            session.output.transcription = self._captions = _Captions(session, bridge)

    def _on_agent_state(self, _: object = None) -> None:
        self._tap()
        self._bridge.agent_speaks(self._session.agent_state == "speaking")

    def _on_transcript(self, event: Any) -> None:
        self._bridge.push(Transcript(event.transcript, event.is_final))

    def _on_tool(self, event: Any) -> None:
        if event.update.type == "tool_call_started":
            self._bridge.push(ToolCalled(event.update.function_call.call_id))
        elif event.update.type == "tool_call_ended":
            self._bridge.push(ToolReturned(event.update.call_id))

    def _on_error(self, event: Any) -> None:
        if not (
            getattr(event.error, "recoverable", False) or self._bridge.controller.state.bot_speaking
        ):
            self._bridge.push(BotFailed(type(event.error).__name__))

    def _on_close(self, _: object) -> None:
        history = self._session.history
        # In place of the empty turn that a closing session stores.
        history.items[:] = [it for it in history.items if getattr(it, "content", None) != [""]]
        if words := self._bridge.end():
            history.add_message(role="user", content=words)

    async def hold(self) -> None:
        speech = self._session.current_speech
        if speech and not speech.allow_interruptions:
            return
        if self._playback and self._playback.can_pause:
            self._playback.hold(True)
        elif speech:
            self._cut_short = True
            self._session.interrupt()

    async def release(self, discard: bool) -> None:
        speech = self._session.current_speech
        if discard and (not speech or speech.allow_interruptions):
            await self._session.interrupt()
        if self._playback:
            self._playback.hold(False)
        if self._session.agent_state == "speaking":
            self._bridge.skip_playback(_DROPPED_S)
        if self._cut_short and not discard:
            self._session.generate_reply(instructions=_GO_ON)
        self._cut_short = False

    async def answer(self, text: str, prompt: str) -> None:
        """`commit_user_turn` would answer all that was transcribed: echo and backchannels too."""
        session, agent = self._session, self._session.current_agent
        context, message = agent.chat_ctx.copy(), llm.ChatMessage(role="user", content=[text])
        try:
            if text:
                await agent.on_user_turn_completed(context, new_message=message)
        except StopResponse:
            return
        try:
            session.generate_reply(
                user_input=message if text else NOT_GIVEN,
                instructions=prompt or NOT_GIVEN,
                chat_ctx=context,
                input_modality="audio",
            )
        except RuntimeError:  # the session is closing, or has no model
            session.history.insert(message)

    async def note(self, decision: Decision) -> None:
        pass


class _Microphone(io.AudioInput):
    def __init__(self, source: io.AudioInput, bridge: Bridge) -> None:
        super().__init__(label="voicekit", source=source)
        self._bridge = bridge

    async def __anext__(self) -> rtc.AudioFrame:
        frame = await super().__anext__()
        audio = _pcm(frame)
        if (heard := self._bridge.hear(audio)) is audio.data:
            return frame
        return rtc.AudioFrame(heard, audio.sr, audio.channels, frame.samples_per_channel)


class _Playback(io.AudioOutput):
    def __init__(self, sink: io.AudioOutput, bridge: Bridge) -> None:
        super().__init__(
            label="voicekit",
            capabilities=io.AudioOutputCapabilities(pause=True),
            next_in_chain=sink,
            sample_rate=sink.sample_rate,
        )
        self._bridge, self._held = bridge, False

    def hold(self, held: bool) -> None:
        if held != self._held:
            self._held = held
            self.pause() if held else self.resume()

    def resume(self) -> None:
        if not self._held:  # the session resumes its output as each speech begins
            super().resume()

    async def capture_frame(self, frame: rtc.AudioFrame) -> None:
        await super().capture_frame(frame)
        await self.next_in_chain.capture_frame(frame)
        self._bridge.playback.add(_pcm(frame))

    def flush(self) -> None:
        super().flush()
        self.next_in_chain.flush()

    def clear_buffer(self) -> None:
        self._bridge.playback.clear()
        self.next_in_chain.clear_buffer()


class _Captions(io.TextOutput):
    def __init__(self, session: AgentSession, bridge: Bridge) -> None:
        super().__init__(label="voicekit", next_in_chain=session.output.transcription)
        self._session, self._bridge = session, bridge

    async def capture_text(self, text: str) -> None:
        self._bridge.agent_says(text)
        if self.next_in_chain:
            await self.next_in_chain.capture_text(text)

    def flush(self) -> None:
        if self.next_in_chain:
            self.next_in_chain.flush()

    def on_detached(self) -> None:
        # A closing session does this, then would store the whole call's words as one more turn.
        super().on_detached()
        with suppress(RuntimeError):  # it has closed already
            self._session.clear_user_turn()


def _pcm(frame: rtc.AudioFrame) -> Pcm:
    return Pcm(bytes(frame.data), frame.sample_rate, frame.num_channels)
