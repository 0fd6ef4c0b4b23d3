"""How well a canceller did, given the parts that the microphone mixed."""

import numpy as np
from numpy.typing import ArrayLike

from voicekit.audio import as_samples, dbfs, to_samples
from voicekit.simple_echo import cross_correlation

_LONGEST_LAG_S = 0.064


def echo_removed_db(mic: ArrayLike, residual: ArrayLike, after_s: float = 0.0) -> float:
    """How much quieter the residual is than a microphone that held only echo: the ERLE."""
    first = to_samples(after_s)
    return dbfs(as_samples(mic)[first:]) - dbfs(as_samples(residual)[first:])


def speech_kept(user: ArrayLike, residual: ArrayLike) -> float:
    """The share of the caller's amplitude that is in the residual, which may trail by 64 ms."""
    voice = as_samples(user).astype(np.float64)
    products = cross_correlation(residual, voice, to_samples(_LONGEST_LAG_S))
    return float(products.max() / (voice @ voice)) if voice.any() else 0.0
