"""Streams of samples as overlapping spectra, and back."""

import numpy as np
from numpy.typing import NDArray

from voicekit.audio import Samples

Spectra = NDArray[np.complex64]
Powers = NDArray[np.float32]

HOP = 256
FRAME = 4 * HOP  # 64 ms: long enough to tell one voice's harmonics from another's
BINS = FRAME // 2 + 1
LAG = FRAME - HOP  # how far the samples that come out trail those that go in
TINY = 1e-9  # a power under that of 16-bit rounding, to divide by in silence

_WINDOW = np.hanning(FRAME + 1)[:-1].astype(np.float32)
_SYNTHESIS_WINDOW = _WINDOW / np.float32(1.5)  # four overlapping squared windows add up to 1.5


def power(spectra: Spectra) -> Powers:
    return np.square(np.abs(spectra))


def fit(samples: Samples, length: int) -> Samples:
    """`samples` cut, or padded with silence, to `length`."""
    return np.pad(samples[:length], (0, max(length - len(samples), 0)))


class Analyser:
    """Gives the spectrum of the last `FRAME` samples after every `HOP`."""

    def __init__(self) -> None:
        self._pending = np.zeros(LAG, np.float32)

    def push(self, samples: Samples) -> Spectra:
        pending = np.concatenate([self._pending, samples])
        starts = range(0, len(pending) - FRAME + 1, HOP)
        self._pending = pending[len(starts) * HOP :].copy()
        if not starts:
            return np.empty((0, BINS), np.complex64)
        frames = np.array([pending[i : i + FRAME] for i in starts])
        return np.fft.rfft(frames * _WINDOW).astype(np.complex64, copy=False)


class Synthesiser:
    """The reverse of `Analyser`: `HOP` samples for each spectrum, `LAG` samples late."""

    def __init__(self) -> None:
        self._sum = np.zeros(FRAME, np.float32)

    def push(self, spectrum: Spectra) -> Samples:
        total = self._sum + np.fft.irfft(spectrum) * _SYNTHESIS_WINDOW
        self._sum[:LAG] = total[HOP:]
        return total[:HOP]


class History:
    """The last few rows of something, newest first, without moving them all at each step."""

    def __init__(self, length: int, width: int, dtype: type = np.complex64) -> None:
        self._store: NDArray = np.zeros((2 * length, width), dtype)
        self._length = self._newest = length

    def push(self, row: NDArray) -> None:
        self._newest = (self._newest - 1) % self._length
        self._store[self._newest] = self._store[self._newest + self._length] = row

    @property
    def rows(self) -> NDArray:
        return self._store[self._newest : self._newest + self._length]
