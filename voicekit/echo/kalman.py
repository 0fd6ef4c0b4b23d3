"""The adaptive filter: a Kalman filter at each frequency, over the last few playback frames."""

import numpy as np

from voicekit.echo.frames import BINS, TINY, Powers, Spectra, power

TAPS = 6  # frames, which overlap: together they span 144 ms

_PRIOR = np.array([0.3, 1, 0.6, 0.3, 0.2, 0.1], np.float32)  # tap 1 is the direct sound
_WANDER = 0.008  # the share of each tap's power that may change per frame: movement and drift
_FLOOR = 1e-5  # of the prior, per frame, so that a tap at zero can still come to life
_ERROR_MEMORY = 0.7


class EchoFilter:
    """Predicts the echo in a frame, and learns from its error.

    Overlapping frames are much alike, so the taps' full covariance is kept. That is what lets the
    filter learn a room from a syllable or two, where NLMS needs seconds. It also guards double
    talk: an error larger than the filter's own doubt is put down to the user, and teaches little.
    """

    def __init__(self, gain: float) -> None:
        """`gain` is a rough ratio of echo power to playback power."""
        self._weights = np.zeros((TAPS, BINS), np.complex64)
        self._covariance = np.zeros((TAPS, TAPS, BINS), np.complex64)
        self._scratch = np.empty_like(self._covariance)
        self._variances = self._covariance.reshape(TAPS * TAPS, BINS)[:: TAPS + 1].real
        self._prior = np.float32(gain) * _PRIOR[:, None]
        self._variances += self._prior
        self._error_power = np.zeros(BINS, np.float32)

    def step(self, mic: Spectra, played: Spectra) -> tuple[Spectra, Powers]:
        """The echo predicted from `played` [TAPS, BINS], and the power it may be wrong by."""
        echo = (self._weights * played).sum(axis=0)
        error = mic - echo
        self._error_power += (1 - _ERROR_MEMORY) * (power(error) + TINY - self._error_power)

        direction = np.multiply(self._covariance, played.conj(), out=self._scratch).sum(axis=1)
        doubt = np.abs((direction * played).sum(axis=0))
        scale = 1 / np.sqrt(doubt + self._error_power)
        direction *= scale
        self._weights += direction * (error * scale)
        self._covariance -= np.multiply(direction[:, None], direction.conj(), out=self._scratch)

        # Doubt stops growing at the prior, or a long pause would leave the filter open to anything.
        growth = _WANDER * power(self._weights) + _FLOOR * self._prior
        self._variances += growth * (self._variances < self._prior)
        return echo, doubt
