"""Echo as one delay and one gain. Lab 1 has learners write this; a real room needs more."""

import numpy as np
from numpy.typing import ArrayLike, NDArray

from voicekit.audio import Samples, as_samples, convolve, to_samples


def delayed(playback: ArrayLike, delay: int, length: int) -> Samples:
    """The playback `delay` samples late, cut or padded to `length`."""
    return np.pad(as_samples(playback)[:length], (delay, length))[:length]


def cross_correlation(mic: ArrayLike, playback: ArrayLike, max_delay: int) -> NDArray[np.float64]:
    """The dot product of the microphone with the delayed playback, for delays 0 to `max_delay`."""
    heard = np.pad(as_samples(mic).astype(np.float64), (0, max_delay + 1))
    sent = delayed(playback, 0, len(heard) - max_delay).astype(np.float64)
    return convolve(heard, sent[::-1])[-max_delay - 1 :]


def estimate_echo(
    mic: ArrayLike, playback: ArrayLike, listen_s: float = 1.5, max_delay_s: float = 0.2
) -> tuple[int, float]:
    """The echo's delay in samples and its gain, from the first `listen_s` seconds."""
    heard = as_samples(mic)[: to_samples(listen_s)]
    delay = int(cross_correlation(heard, playback, to_samples(max_delay_s)).argmax())
    reference = delayed(playback, delay, len(heard)).astype(np.float64)
    energy = reference @ reference
    return delay, float(heard @ reference / energy) if energy else 0.0


def remove_echo(mic: ArrayLike, playback: ArrayLike, delay: int, gain: float) -> Samples:
    """What is left of the microphone once the delayed, scaled playback is taken out."""
    heard = as_samples(mic)
    return heard - np.float32(gain) * delayed(playback, delay, len(heard))
