"""Silero's probability of speech for each 32 ms of a stream."""

import numpy as np
from numpy.lib.stride_tricks import sliding_window_view
from numpy.typing import ArrayLike

from voicekit.audio import SAMPLE_RATE, Samples, as_samples
from voicekit.models import store

HOP = 512
WINDOW = 576
STATE_SHAPE = (1, 1, 128)
_WINDOWS_PER_RUN = 256


def score_windows(windows: Samples, state: Samples) -> tuple[Samples, Samples]:
    """Probabilities of consecutive windows [n, 576], and the recurrent state after them."""
    feed = {"input": np.ascontiguousarray(windows), "h": state[0], "c": state[1]}
    probabilities, hidden, cell = store.session(store.SILERO_SEQUENCE).run(None, feed)
    return probabilities, np.stack([hidden, cell])


def fresh_state() -> Samples:
    """The recurrent state of a stream that has heard nothing."""
    return np.zeros((2, *STATE_SHAPE), np.float32)


class Scorer:
    """Scores a stream in chunks of any size. Window i covers 576 samples from 512 i."""

    def __init__(self) -> None:
        self._pending = np.empty(0, np.float32)
        self._state = fresh_state()

    def push(self, samples: Samples) -> Samples:
        """The probabilities of the windows that these samples complete."""
        pending = np.concatenate([self._pending, samples]) if len(self._pending) else samples
        scores = [np.empty(0, np.float32)]
        windows = (
            sliding_window_view(pending, WINDOW)[::HOP] if len(pending) >= WINDOW else scores[0]
        )
        for first in range(0, len(windows), _WINDOWS_PER_RUN):
            run, self._state = score_windows(windows[first : first + _WINDOWS_PER_RUN], self._state)
            scores.append(run)
        self._pending = pending[len(windows) * HOP :].copy()
        return np.concatenate(scores)


def speech_probabilities(samples: ArrayLike, sr: int = SAMPLE_RATE) -> Samples:
    """Silero's probability of speech for a whole recording: one value per 32 ms."""
    return Scorer().push(as_samples(samples, sr))
