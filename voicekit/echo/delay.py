"""How late the echo is: GCC-PHAT, kept up to date frame by frame."""

import numpy as np

from voicekit.echo.frames import FRAME, HOP, LAG, History, Spectra, power

LAGS = 35  # frames searched: 0 to 500 ms, and a little over

_BINS = 256  # up to 4 kHz, which every loudspeaker and phone line carries
_QUIET = np.float32(1e-3)  # a magnitude near that of 16-bit rounding, which gets no full vote
_EVERY = 3  # frames between looks at the sums
_SLOW, _FAST = 0, 1
_MEMORY = np.array([0.99, 0.92], np.float32)  # 1.6 s finds a faint echo, 0.2 s a delay that jumps
_CLEAR = 0.8
_RIVAL = 2.0  # how many times clearer than the old lag a new one must be


class DelayTracker:
    """Follows the delay, in samples. It is None until the playback is clearly heard.

    At the right lag the phase between microphone and playback holds still from frame to frame, so
    its sum grows. Every frequency has one vote however loud it is: a person who talks over the
    echo takes some votes away, and moves no peak.
    """

    def __init__(self) -> None:
        self.delay: int | None = None
        self.clarity = 0.0  # the most that any lag has stood out so far
        self._played = History(LAGS, _BINS)
        self._played_votes = History(LAGS, _BINS, np.float32)
        self._batch = np.zeros((LAGS, _BINS), np.complex64)
        self._batch_votes = np.zeros(LAGS, np.float32)
        self._cross = np.zeros((2, LAGS, _BINS), np.complex64)
        self._votes = np.zeros((2, LAGS), np.float32)
        self._frames = 0

    def push(self, mic: Spectra, playback: Spectra) -> bool:
        """Take one frame of each. True when the echo was just found, or found somewhere new."""
        self._frames += 1
        if self._frames * HOP <= LAG:  # both streams begin with the same step, out of nothing
            return False
        heard, played = _phases(mic), _phases(playback)
        self._played.push(played.conj())
        self._played_votes.push(power(played))
        self._batch += self._played.rows * heard
        self._batch_votes += self._played_votes.rows @ power(heard)
        if self._frames % _EVERY:
            return False
        self._cross *= _MEMORY[:, None, None] ** _EVERY
        self._cross += self._batch
        self._votes = self._votes * _MEMORY[:, None] ** (2 * _EVERY) + self._batch_votes
        # Not 0: sums that decay to subnormal numbers are slow to work with.
        self._batch[:] = self._batch_votes[:] = 1e-12
        return self._look()

    def _look(self) -> bool:
        parts = self._cross.view(np.float32)
        agreement = np.vecdot(parts, parts) / (self._votes + _BINS / 8)
        # Unrelated sounds agree a little at every lag, and so does a hum that both share.
        clarity = agreement - np.maximum(np.sort(agreement)[:, LAGS // 2, None], 2)
        self.clarity = max(self.clarity, float(clarity.max()))
        for memory in (_FAST, _SLOW):
            lag = int(clarity[memory].argmax())
            if clarity[memory, lag] < _CLEAR:
                continue
            if self.delay is None:
                self.delay = self._peak(memory, lag)
                return True
            known = min(round(self.delay / HOP), LAGS - 1)
            if abs(lag - known) > 1 and clarity[memory, lag] > _RIVAL * clarity[memory, known]:
                self._cross[:], self._votes[:] = self._cross[memory], self._votes[memory]
                self.delay = self._peak(memory, lag)
                return True
            if memory == _SLOW and abs(lag - known) <= 1 and self._frames % (8 * _EVERY) == 0:
                self.delay = self._peak(memory, lag)
        return False

    def _peak(self, memory: int, lag: int) -> int:
        """The delay to the sample, from the correlation around a lag in frames."""
        offsets = np.arange(max(-FRAME // 2, -lag * HOP), FRAME // 2)
        correlation = np.fft.irfft(self._cross[memory, lag], FRAME)[offsets]
        return lag * HOP + int(offsets[np.abs(correlation).argmax()])


def _phases(spectrum: Spectra) -> Spectra:
    band = spectrum[:_BINS]
    return band * (1 / (np.abs(band) + _QUIET))
