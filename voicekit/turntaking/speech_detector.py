"""Live audio to frames that carry Silero's probability of speech."""

import math

import numpy as np
from numpy.lib.stride_tricks import sliding_window_view
from numpy.typing import ArrayLike

from voicekit.audio import FLOOR_DBFS, Samples, as_samples
from voicekit.errors import InputError
from voicekit.models import silero
from voicekit.models.silero import HOP, WINDOW
from voicekit.turntaking.events import Audio, Frame

_CONTEXT = WINDOW - HOP
_RESET_AFTER = 64  # frames: about 2 s
_RESET_RETRY = 8  # frames between tries; known in advance, so those between are scored in one run
_FLOOR_POWER = 10 ** (FLOOR_DBFS / 10)
_CLEAR_FRAMES, _CLEAR_BELOW = 8, 0.1


class SpeechDetector:
    """Scores one stream in chunks of any size, with no look-ahead.

    Long silence, noise or music shifts Silero's state until it misses speech, so the state is
    reset every two seconds of audio, or as soon after as there is clearly no speech.
    """

    def __init__(self) -> None:
        self.state = silero.fresh_state()
        self._waiting = np.zeros(_CONTEXT, np.float32)
        self._playback: Samples | None = None
        self._until_reset = _RESET_AFTER
        self._clear_frames = 0

    def push(self, audio: Audio) -> list[Frame]:
        """The frames that this audio completes."""
        windows, playback = self.cut(*checked(audio))
        probabilities: list[float] = []
        while (done := len(probabilities)) < len(windows):
            run = windows[done : done + self._until_reset]
            scores, state = silero.score_windows(run, self.state)
            probabilities += scores.tolist()
            self.advance(probabilities[done:], state)
        return frames_from(windows, probabilities, playback)

    def cut(self, fresh: Samples, played: Samples | None) -> tuple[Samples, list[Samples | None]]:
        """The model's input for each frame that this audio completes, and the frame's playback."""
        playback = self._line_up(played, len(fresh))
        waiting = np.concatenate([self._waiting, fresh])
        count = (len(waiting) - _CONTEXT) // HOP
        self._waiting = waiting[count * HOP :].copy()
        if count > 1:
            windows = sliding_window_view(waiting, WINDOW)[::HOP]
        else:  # the usual live case, and much quicker
            windows = waiting[: count * WINDOW].reshape(count, WINDOW)
        if playback is None:
            return windows, [None] * count
        self._playback = playback[count * HOP :].copy()
        return windows, list(playback[: count * HOP].reshape(count, HOP))

    def advance(self, probabilities: list[float], state: Samples) -> None:
        """Take the model's state after some frames, and reset it if that is due and safe."""
        for probability in probabilities:
            self._clear_frames = self._clear_frames + 1 if probability < _CLEAR_BELOW else 0
        self.state = state
        self._until_reset -= len(probabilities)
        if self._until_reset:
            return
        if self._clear_frames >= _CLEAR_FRAMES:
            self.state, self._until_reset = silero.fresh_state(), _RESET_AFTER
        else:
            self._until_reset = _RESET_RETRY

    def _line_up(self, playback: Samples | None, length: int) -> Samples | None:
        if playback is None and self._playback is None:
            return None
        fresh = np.zeros(length, np.float32) if playback is None else playback
        if self._playback is None:
            self._playback = np.zeros(len(self._waiting) - _CONTEXT, np.float32)
        return np.concatenate([self._playback, fresh])


def checked(audio: Audio) -> tuple[Samples, Samples | None]:
    samples = as_samples(audio.samples)
    if audio.playback is None:
        return samples, None
    playback = as_samples(audio.playback)
    if len(playback) != len(samples):
        raise InputError(
            f"playback: {len(playback)} samples beside the microphone's {len(samples)}"
        )
    return samples, playback


def frames_from(
    windows: Samples, probabilities: list[float], playback: list[Samples | None]
) -> list[Frame]:
    samples = windows[:, _CONTEXT:]
    energies = np.einsum("ij,ij->i", samples, samples, dtype=np.float64).tolist()
    # Rounded here, so that a log holds exactly what the strategies heard.
    levels = [round(10 * math.log10(max(energy / HOP, _FLOOR_POWER)), 1) for energy in energies]
    rounded = [round(probability, 3) for probability in probabilities]
    return list(map(Frame, rounded, levels, samples, playback))


def frames_of(samples: ArrayLike, playback: ArrayLike | None = None) -> list[Frame]:
    """A whole recording as frames: score it once, and run any number of controllers on it."""
    return SpeechDetector().push(Audio(samples, playback))
