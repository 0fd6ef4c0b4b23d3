"""Barge-in from the sound alone: the echo canceller, then Silero, then the duration gate."""

from collections import deque
from dataclasses import dataclass, field

import numpy as np
from numpy.typing import ArrayLike

from voicekit.audio import Samples
from voicekit.echo.canceller import EchoCanceller, Hop
from voicekit.echo.gate import MIN_SPEECH_S, DurationGate
from voicekit.turntaking.events import FRAME_S, Audio
from voicekit.turntaking.speech_detector import SpeechDetector

# Silero takes a scrap of the agent's voice for speech, and holds on to it for a while. So over an
# echo, the user must also have stood out of it: by this much prominence over the latest 16 ms hops.
_NEEDED, _LATEST = 18, 20
_PLAIN = 5.0  # the most that one hop adds, so that a burst of distortion isn't enough
_FAINT = 0.5  # enough to add to the time of a stretch
# The early clock and Silero's slow release can stretch a blip to the gate, but not its evidence.
_TRACE, _BLIP_S, _KEPT = 0.3, 0.14, 24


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
        self._evidence = deque[float](maxlen=_KEPT)
        self._least_evidence_s = min(_BLIP_S, min_speech_s)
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
            # Silero is slow to trust a voice that the echo has frayed, so the clock starts early.
            sound = any(hop.prominence > _FAINT and hop.echoing for hop in pair)
            sustained = self._gate.push(frame.probability, sound)
            for hop in pair:
                self._weigh(hop)
            user = self._gate.speech and sum(list(self._evidence)[-_LATEST:]) >= _NEEDED
            self._frames += 1
            time_s, speech_s = self._frames * FRAME_S, self._gate.speech_s * user
            barge_in = sustained and user and self._evidence_s() >= self._least_evidence_s
            heard.append(Heard(time_s, frame.probability, speech_s, barge_in, frame.samples))
        return heard

    def _weigh(self, hop: Hop) -> None:
        if hop.found:  # what stood out of a guess at the echo proves nothing
            self._evidence.clear()
        # With no echo about, Silero's word is enough.
        prominence = hop.prominence if hop.echoing else _PLAIN * self._gate.speech
        self._evidence.append(min(prominence, _PLAIN))

    def _evidence_s(self) -> float:
        """From the first of the kept hops in which anything stood out to the last."""
        hops = [index for index, value in enumerate(self._evidence) if value > _TRACE]
        return (hops[-1] - hops[0] + 1) * FRAME_S / 2
