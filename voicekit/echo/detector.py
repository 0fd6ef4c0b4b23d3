"""Barge-in from the sound alone: the echo canceller, then Silero, then the duration gate."""

from collections import deque
from dataclasses import dataclass, field

import numpy as np
from numpy.typing import ArrayLike

from voicekit.audio import Samples
from voicekit.echo.canceller import EchoCanceller, Hop
from voicekit.echo.gate import MIN_SPEECH_S, DurationGate
from voicekit.turntaking.detector import SpeechDetector
from voicekit.turntaking.events import FRAME_S, Audio

# Silero takes a scrap of the agent's voice for speech, and holds on to it for a while. So over an
# echo, the user must also have stood out of it: by this much prominence over the latest 16 ms hops.
_NEEDED, _LATEST = 25, 20
_PLAIN = 5.0  # the most that one hop adds, so that a burst of distortion isn't enough
_FAINT = 0.5  # enough to add to the time of a stretch


@dataclass(frozen=True, slots=True)
class Heard:
    """32 ms of a call, ending at `time_s`."""

    time_s: float
    probability: float  # Silero's, for the cleaned audio
    speech_s: float  # how long the user has been speaking; 0 if this frame isn't their speech
    barge_in: bool  # the speech has lasted long enough to stop the agent
    samples: Samples | None = field(default=None, repr=False, compare=False)  # cleaned, 48 ms late


class BargeInDetector:
    """Hears a user over the agent's echo, in chunks of any size."""

    def __init__(self, min_speech_s: float = MIN_SPEECH_S) -> None:
        self.canceller = EchoCanceller()
        self._vad = SpeechDetector()
        self._gate = DurationGate(min_speech_s)
        self._hops: deque[Hop] = deque()
        self._evidence = deque([_PLAIN] * _LATEST, _LATEST)
        self._frames = 0

    def push(self, mic: ArrayLike, playback: ArrayLike) -> list[Heard]:
        """The frames that these samples complete. `playback` was played during the same ones."""
        hops = self.canceller.hops(mic, playback)
        if not hops:
            return []
        self._hops += hops
        heard = []
        for frame in self._vad.push(Audio(np.concatenate([hop.samples for hop in hops]))):
            pair = self._hops.popleft(), self._hops.popleft()
            self._evidence += (
                min(hop.prominence, _PLAIN) if hop.echoing else _PLAIN for hop in pair
            )
            # Silero is slow to trust a voice that the echo has frayed, so the clock starts early.
            sound = any(hop.prominence > _FAINT and hop.echoing for hop in pair)
            sustained = self._gate.push(frame.probability, sound)
            user = self._gate.speech and sum(self._evidence) >= _NEEDED
            self._frames += 1
            time_s, speech_s = self._frames * FRAME_S, self._gate.speech_s * user
            heard.append(
                Heard(time_s, frame.probability, speech_s, sustained and user, frame.samples)
            )
        return heard
