"""Audio that comes at one rate and pace, and is wanted at another."""

from collections import deque
from typing import NamedTuple

import av
import numpy as np
from numpy.typing import NDArray


class Pcm(NamedTuple):
    """16-bit samples, as both frameworks carry them."""

    data: bytes
    sr: int
    channels: int = 1

    def columns(self) -> NDArray[np.int16]:
        return np.frombuffer(self.data, np.int16).reshape(-1, self.channels)

    def mono(self) -> NDArray[np.int16]:
        return self.columns().mean(axis=1).astype(np.int16)


class PcmQueue:
    """First in, first out, with silence when it runs dry."""

    def __init__(self) -> None:
        self._waiting: deque[Pcm] = deque()
        self.clear()

    def clear(self) -> None:
        self._waiting.clear()
        self._ready = np.zeros(0, np.int16)
        self._resampler: av.AudioResampler | None = None
        self._rates = 0, 0

    def add(self, audio: Pcm) -> None:
        if audio.data:
            self._waiting.append(audio)

    def take(self, count: int, sr: int) -> NDArray[np.int16]:
        while len(self._ready) < count and self._waiting:
            pieces = self._resampled(self._waiting.popleft(), sr)
            self._ready = np.concatenate([self._ready, *pieces])
        taken, self._ready = self._ready[:count], self._ready[count:]
        return taken if len(taken) == count else np.pad(taken, (0, count - len(taken)))

    def _resampled(self, audio: Pcm, sr: int) -> list[NDArray[np.int16]]:
        if audio.sr == sr:
            return [audio.mono()]
        # soxr holds back tens of milliseconds, after which playback could come later than its echo.
        if self._resampler is None or self._rates != (audio.sr, sr):
            self._resampler, self._rates = av.AudioResampler("s16", "mono", sr), (audio.sr, sr)
        frame = av.AudioFrame.from_ndarray(audio.mono()[None], "s16", "mono")
        frame.sample_rate = audio.sr
        return [
            np.ravel(it.to_ndarray()).astype(np.int16) for it in self._resampler.resample(frame)
        ]
