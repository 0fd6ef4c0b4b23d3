"""How much of one channel's sound is the other's, as bleed or as echo.

Only the power in bands is compared, never waveforms, so codecs and loudspeakers that distort
change little.
"""

from typing import NamedTuple

import numpy as np
from numpy.lib.stride_tricks import sliding_window_view
from numpy.typing import NDArray

from voicekit.audio import Samples

Bands = NDArray[np.float32]  # [frames, bands] of power

STEP = 256  # samples from one frame to the next: 16 ms
TINY = 1e-11

_WINDOW = (np.hanning(2 * STEP) / STEP).astype(np.float32)
_EDGES = np.rint(np.geomspace(16, 252, 25) - 12).astype(int)  # in bins: 125 Hz to 7.5 kHz
_FRAMES_A_RUN = 512
_DELAYS = range(-1, 50)  # frames: up to 0.8 s
_LEAST_LIKENESS, _LEAST_STANDING_OUT = 0.04, 5.0
_DECAY, _TAIL = 0.7, 20  # a room's ringing: the power left after each frame, and for how many
_SAME_SOUND = 10 ** (-9 / 10)


class Leak(NamedTuple):
    """What one channel holds of the other: its power, its gain and its delay in frames."""

    power: Bands
    gain: float = 0.0
    delay: int = 0


def band_power(samples: Samples) -> Bands:
    """Frame i is centred on samples 256 i to 256 (i + 1)."""
    frames = sliding_window_view(np.pad(samples, (STEP // 2, 2 * STEP)), 2 * STEP)[::STEP]
    frames, runs = frames[: len(samples) // STEP], [np.empty((0, len(_EDGES) - 1), np.float32)]
    for first in range(0, len(frames), _FRAMES_A_RUN):
        spectra = np.fft.rfft(frames[first : first + _FRAMES_A_RUN] * _WINDOW)
        runs.append(np.add.reduceat(spectra.real**2 + spectra.imag**2, _EDGES, axis=1)[:, :-1])
    return np.concatenate(runs)


def noise_floor(bands: Bands) -> Bands:
    total = bands.sum(axis=1)
    return bands[total <= np.quantile(total, 0.15)].mean(axis=0) + TINY


def leaks(first: Bands, second: Bands) -> tuple[Leak, Leak, bool]:
    """What each channel holds of the other, and whether the two are one and the same sound."""
    changes = _changes(first), _changes(second)
    into_first = _leak(first, second, _delay(*changes))
    into_second = _leak(second, first, _delay(*changes[::-1]))
    if into_first.gain * into_second.gain < _SAME_SOUND:
        return into_first, into_second, False
    # One leak, seen from both ends. The fainter copy is the leak, unless neither is much fainter.
    nothing, same = Leak(np.zeros_like(first)), min(into_first.gain, into_second.gain) > _SAME_SOUND
    if into_first.gain < into_second.gain:
        return into_first, nothing, same
    return nothing, into_second, same


def _changes(bands: Bands) -> Bands:
    """The fine movement of each band's level, which two different voices don't share."""
    levels = np.log(bands + noise_floor(bands) + 1e-6 * bands.max(axis=0))
    changes = levels[2:] - levels[:-2]
    changes -= 0.8 * changes.mean(axis=1, keepdims=True)
    return np.tanh(changes)


def _delay(heard: Bands, source: Bands) -> int | None:
    """The lag at which `heard` follows `source`, if any does far better than chance."""
    if len(heard) <= 2 * _DELAYS.stop:
        return None
    reach, length = _DELAYS.stop, len(heard)
    padded = np.pad(source, ((reach, reach), (0, 0)))
    likeness = np.array([np.vdot(heard, padded[reach - lag :][:length]) for lag in _DELAYS])
    likeness /= np.linalg.norm(heard) * np.linalg.norm(source) + TINY
    chance = 1.5 * np.median(np.abs(likeness))
    best = int(likeness.argmax())
    return (
        _DELAYS[best]
        if likeness[best] > max(_LEAST_LIKENESS, _LEAST_STANDING_OUT * chance)
        else None
    )


def _leak(heard: Bands, source: Bands, delay: int | None) -> Leak:
    if delay is None:
        return Leak(np.zeros_like(heard))
    late = np.pad(np.maximum(source - 2 * noise_floor(source), 0), ((delay + 1, 2), (0, 0)))
    ringing = late[2:].copy()  # a frame early, since the delay is no whole number of them
    ringing[:] = np.maximum(ringing, late[1:-1])
    for lag in range(_TAIL):
        np.maximum(ringing[lag:], late[: len(late) - 2 - lag] * _DECAY**lag, out=ringing[lag:])
    ringing = ringing[: len(heard)]
    above, gains = np.maximum(heard - noise_floor(heard), 0), np.zeros(heard.shape[1], np.float32)
    for band, (power, cause) in enumerate(zip(above.T, ringing.T, strict=True)):
        loud = cause > max(np.quantile(cause, 0.99) / 30, TINY)
        if loud.any():  # a low quantile passes over the moments when both speak
            gains[band] = np.quantile(power[loud] / cause[loud], 0.4)
    power = ringing * gains
    return Leak(power, float(power.sum() / (ringing.sum() + TINY)), max(delay, 0))
