"""How well a canceller did, given the parts that the microphone mixed."""

import numpy as np
from numpy.typing import ArrayLike

from voicekit.audio import as_samples, dbfs, to_samples

_LONGEST_LAG_S = 0.064


def echo_removed_db(mic: ArrayLike, residual: ArrayLike, after_s: float = 0.0) -> float:
    """How much quieter the residual is than a microphone that held only echo: the ERLE."""
    first = to_samples(after_s)
    return dbfs(as_samples(mic)[first:]) - dbfs(as_samples(residual)[first:])


def speech_kept(user: ArrayLike, residual: ArrayLike) -> float:
    """The share of the user's amplitude that is in the residual, which may trail by 64 ms."""
    voice, left = as_samples(user).astype(np.float64), as_samples(residual).astype(np.float64)
    lags = to_samples(_LONGEST_LAG_S) + 1
    size = 1 << (max(len(voice), len(left)) + lags).bit_length()
    products = np.fft.irfft(np.fft.rfft(left, size) * np.fft.rfft(voice, size).conj())[:lags]
    return float(products.max() / (voice @ voice)) if voice.any() else 0.0
