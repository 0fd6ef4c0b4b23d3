"""An agent with one thing to say, which answers and yields as a detector decides."""

import numpy as np

from voicekit.audio import SAMPLE_RATE, Samples
from voicekit.call import Spoken
from voicekit.calls import bank, spoken
from voicekit.endpointing.recogniser import Recogniser
from voicekit.live.detector import Detector, greeting
from voicekit.turntaking import Actor, Audio, ScriptedBot, SpeechDetector

_REPLY_PEAK = 0.7


class Conversation:
    """Give it the microphone as it comes, and play `reply` whenever `saying` changes."""

    def __init__(self, detector: Detector) -> None:
        line = bank.lines("explanation", "john", speaker="agent")[0]  # long enough to break into
        voice = spoken(line)
        self.reply = voice * (_REPLY_PEAK / np.abs(voice).max())
        self._reply_s = len(voice) / SAMPLE_RATE
        self._recogniser, self._speech = (
            Recogniser() if detector.reads_words else None,
            SpeechDetector(),
        )
        controller = detector.build()
        script = ScriptedBot(think_s=0, speak_s=self._reply_s, reply=lambda _: line.text)
        self._actor = Actor(controller, script)
        self.state, self.decisions = controller.state, self._actor.decisions
        for event in greeting():
            self._actor.push(event)

    @property
    def saying(self) -> Spoken | None:
        return self._actor.saying

    @property
    def speaking_from_s(self) -> float | None:
        """Where in `reply` the agent last began: past 0 when it resumed. None if it is silent."""
        saying = self.saying
        return None if saying is None else max(self._reply_s - (saying.end - saying.start), 0)

    def hear(self, microphone: Samples, playback: Samples) -> None:
        """The next 16 kHz samples from the microphone, and what was played during them."""
        for frame in self._speech.push(Audio(microphone, playback)):
            self._actor.push(frame)
            if self._recogniser and frame.samples is not None:
                for transcript in self._recogniser.push(frame.samples):
                    self._actor.push(transcript)
            self._actor.act()
