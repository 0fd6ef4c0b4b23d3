"""The echo that a linear filter leaves: how much to expect, and whether a voice stands above it.

A clipping loudspeaker, a moved device and a drifting clock all spoil the echo's waveform, but
leave its pattern: loud where and when the playback was loud. So the pattern is fitted afresh to
each frame's error. Echo raises the whole fit. A second voice has harmonics of its own, which the
fit leaves sticking out.
"""

import math
from collections import deque

import numpy as np

from voicekit.echo.frames import BINS, TINY, Powers

VOICE = slice(5, 256)  # 80 Hz to 4 kHz

_VOICE_BINS = VOICE.stop - VOICE.start
_GAIN_BAND = 19  # bins that share one playback-to-microphone gain; 27 bands make up the 513
_FIT_BAND = 64  # bins that share one fit: 1 kHz
_GAIN_MEMORY = 0.99
_SETTLING_FRAMES = 30  # until then, echo could be taken for the user and never be learnt
_EARLY_DECAY = 0.35  # per frame
_LATE_DECAY = 0.87  # per frame: a reverberation time of 1.6 s, and so of any ordinary room
_LATE_LEAST, _LATE_START, _LATE_MOST = 0.01, 0.15, 1.0
_LATE_EXCEEDED = 0.25  # the share of ringing bins that may lie over the estimate
_LATE_RATE = 0.006
_WHILE_USER_TALKS = 0.05  # of the usual rate of learning
_DISTORTION = 0.005  # of the echo's mean power, which a loudspeaker spreads over all frequencies
_MEDIAN_TO_MEAN = 2.2
_STANDS_OUT = 14.0  # 11 dB over what is expected

_NOISE_BLOCK, _NOISE_BLOCKS = 24, 4  # the quietest moment of the last 1.5 s or so
_NOISE_BIAS = np.float32(2)  # a minimum lies under the mean


class ResidualEcho:
    """Estimates the power of the echo that is left at each frequency."""

    def __init__(self) -> None:
        self._sums = np.zeros((2, BINS // _GAIN_BAND))
        self._early = np.zeros(BINS, np.float32)
        self._late = np.zeros(BINS, np.float32)
        self._late_share = _LATE_START
        self._frames = 0
        self._trust = 1.0

    def learn_gain(self, mic: Powers, played: Powers, user_talks: bool) -> None:
        """Regress the microphone's power on the playback's. It needs no phase, and no filter."""
        self._frames += 1
        self._trust = _WHILE_USER_TALKS if user_talks and self._frames > _SETTLING_FRAMES else 1.0
        bands = np.array([mic, played], np.float64).reshape(2, -1, _GAIN_BAND).sum(axis=2) + TINY
        self._sums += self._trust * (1 - _GAIN_MEMORY) * (bands * bands[1] - self._sums)

    def expect(self, error: Powers, echo: Powers, played: Powers, noise: Powers) -> Powers:
        """`echo` is what the filter predicted, and `played` the playback one delay ago."""
        gain = (self._sums[0] / self._sums[1]).astype(np.float32).repeat(_GAIN_BAND)
        now = np.maximum(echo, played * gain) + TINY
        self._early = np.maximum(self._early * _EARLY_DECAY, now)
        self._late += (1 - _LATE_DECAY) * (now - self._late)
        self._learn_late_share(error, noise)
        pattern = self._early + _DISTORTION * self._early[VOICE].sum() / _VOICE_BINS

        ratios = (error / (pattern + noise))[:-1].reshape(-1, _FIT_BAND)
        ratios.sort()
        # No more can be left than there was to begin with.
        shares = np.minimum(_MEDIAN_TO_MEAN * ratios[:, _FIT_BAND // 2], 1)
        pattern[:-1] *= shares.repeat(_FIT_BAND)
        return np.maximum(pattern, self._late_share * self._late)

    def _learn_late_share(self, error: Powers, noise: Powers) -> None:
        """Where the playback has just fallen quiet, the error is the room's reverberation."""
        late = self._late_share * self._late[VOICE]
        ringing = (self._late[VOICE] > 2 * self._early[VOICE]) & (late > noise[VOICE])
        exceeded = np.count_nonzero(ringing & (error[VOICE] > late + noise[VOICE]))
        surplus = exceeded - _LATE_EXCEEDED * np.count_nonzero(ringing)
        self._late_share *= math.exp(_LATE_RATE * min(surplus, self._trust * surplus))
        self._late_share = min(max(self._late_share, _LATE_LEAST), _LATE_MOST)


def prominence(error: Powers, expected: Powers) -> float:
    """The power that stands well out of what is expected, as a multiple of all that is expected."""
    error, expected = error[VOICE], expected[VOICE]
    weights = 1 / (expected + expected.sum() / _VOICE_BINS)  # or the loudest bins would decide
    return float((error * weights) @ (error > _STANDS_OUT * expected) / (expected @ weights))


class NoiseFloor:
    """The steady noise at each frequency."""

    def __init__(self) -> None:
        self._smooth: Powers = np.zeros(BINS, np.float32)
        self._blocks: deque[Powers] = deque(maxlen=_NOISE_BLOCKS)
        self._block = self._least = self._smooth
        self._frames = 0

    def push(self, heard: Powers) -> Powers:
        self._frames += 1
        change = max(0.2, 1 / self._frames) * (heard + TINY - self._smooth)
        self._smooth = (self._smooth + change).astype(np.float32, copy=False)
        if self._frames <= 8:  # the first frames are partly empty, and too few to average
            self._block = self._least = self._smooth
        self._block = np.minimum(self._block, self._smooth)
        if self._frames % _NOISE_BLOCK == 0:
            self._blocks.append(self._block)
            self._block, self._least = self._smooth, np.min(self._blocks, axis=0)
        return _NOISE_BIAS * np.minimum(self._least, self._block)
