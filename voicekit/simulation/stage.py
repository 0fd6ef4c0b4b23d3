"""The sound of a call in progress: two voices that can be begun and broken off, and the echo."""

import numpy as np

from voicekit.audio import SAMPLE_RATE, Samples, convolve, to_samples
from voicekit.call import Call, Spoken
from voicekit.endpointing.transcripts import SimulatedRecogniser
from voicekit.models.silero import HOP
from voicekit.segments import Segment
from voicekit.turntaking import Audio, BotStarted, BotStopped, Chunk, Chunker, Event, SpeechDetector

LONGEST_CALL_S = 120
_ROOM = to_samples(LONGEST_CALL_S + 30)  # for whatever has begun by the end
_FADE = np.linspace(1, 0, 160, dtype=np.float32)  # a voice cut off without one clicks


class Stage:
    """Holds both sides, future included, and hands the agent the present 32 ms."""

    def __init__(self, echo_path: Samples, hiss: Samples) -> None:
        self.now = 0
        self.playback, self.echo, self.voice = np.zeros((3, _ROOM), np.float32)
        self.agent_said: list[Spoken] = []
        self.voice_ends_s = 0.0
        self._echo_path, self._hiss, self._vad = echo_path, hiss, SpeechDetector()
        self._recogniser, self._chunker = SimulatedRecogniser(), Chunker()
        self._words: list[Spoken] = []
        self._line, self._unsaid = "", np.zeros(0, np.float32)
        self._line_length = self._line_ends = 0

    @property
    def now_s(self) -> float:
        return self.now / SAMPLE_RATE

    @property
    def agent_speaking(self) -> bool:
        return self.now < self._line_ends

    @property
    def agent_paused(self) -> bool:
        """It was stopped, and could resume."""
        return len(self._unsaid) > 0

    @property
    def line_position_s(self) -> float:
        """How far a speaking agent has got in its line."""
        return (self._line_length - (self._line_ends - self.now)) / SAMPLE_RATE

    @property
    def agent_ends_s(self) -> float:
        return self._line_ends / SAMPLE_RATE

    @property
    def words(self) -> list[Spoken]:
        """Those that the recogniser has sent."""
        return [word for word in self._words if word not in self._recogniser.coming]

    def mic(self, start: int, end: int) -> Samples:
        hiss = self._hiss.take(np.arange(start, end), mode="wrap")
        return np.clip(self.voice[start:end] + self.echo[start:end] + hiss, -1, 1)

    def next_chunk(self) -> Chunk:
        agent: Event = BotStarted(self._line) if self.agent_speaking else BotStopped()
        start, self.now = self.now, self.now + HOP
        heard = Audio(self.mic(start, self.now), self.playback[start : self.now])
        transcripts = (transcript for _, transcript in self._recogniser.until(self.now_s))
        events = agent, *transcripts, *self._vad.push(heard)
        (chunk,) = filter(None, map(self._chunker.push, events))
        return chunk

    def agent_says(self, line: Call) -> None:
        self._line, self._line_length, self._unsaid = line.id, len(line.samples), line.samples
        self.agent_resumes()

    def agent_resumes(self) -> None:
        self._play(self._unsaid)
        self._line_ends, self._unsaid = self.now + len(self._unsaid), self._unsaid[:0]
        self.agent_said.append(Spoken(self.now_s, self.agent_ends_s, self._line))

    def agent_stops(self) -> None:
        self._unsaid = self.playback[self.now : self._line_ends].copy()
        self._play(_fading(self._unsaid) - self._unsaid)
        self._line_ends = self.now
        self.agent_said[-1] = self.agent_said[-1]._replace(end=self.now_s)

    def agent_drops_its_line(self) -> None:
        self._unsaid = self._unsaid[:0]

    def caller_says(self, sound: Call, after_s: float = 0.0) -> Segment:
        start = self.now + to_samples(after_s)
        self.voice[start : start + len(sound.samples)] += sound.samples
        at_s = start / SAMPLE_RATE
        words = [Spoken(at_s + w.start, at_s + w.end, w.text) for w in sound.words]
        self._words += words
        self._recogniser.hear(words)
        self.voice_ends_s = max(self.voice_ends_s, at_s + sound.duration)
        return Segment(at_s, at_s + sound.duration)

    def caller_breaks_off(self) -> None:
        """At the end of the present word."""
        self._recogniser.break_off(self.now_s)
        self._words = [word for word in self._words if word.start < self.now_s]
        end_s = max([self.now_s, *(word.end for word in self._words)])
        rest = self.voice[to_samples(end_s) : to_samples(self.voice_ends_s)]
        rest[:] = _fading(rest)
        self.voice_ends_s = min(self.voice_ends_s, end_s)

    def _play(self, samples: Samples) -> None:
        """Adds to the playback from now on. The room is linear, so a negative takes sound back."""
        self.playback[self.now : self.now + len(samples)] += samples
        if self._echo_path.any():
            echo = convolve(np.pad(samples, (0, len(self._echo_path))), self._echo_path)
            self.echo[self.now : self.now + len(echo)] += echo


def _fading(samples: Samples) -> Samples:
    faded = np.zeros_like(samples)
    faded[: len(_FADE)] = samples[: len(_FADE)] * _FADE[: len(samples)]
    return faded
