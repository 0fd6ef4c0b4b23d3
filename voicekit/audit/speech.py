"""Where one channel's own speaker talks. Silero says what is speech; the level says just when."""

from collections.abc import Iterator

import numpy as np
from numpy.typing import NDArray

from voicekit.audio import Samples
from voicekit.audit.bleed import STEP, TINY, Bands, noise_floor
from voicekit.models.silero import HOP
from voicekit.turntaking import Audio
from voicekit.turntaking.speech_detector import SpeechDetector

# Lengths are in frames of 16 ms.
_LIKELY, _POSSIBLE, _LEAST_LIKELY = 0.5, 0.25, 4
_EARLIER, _LATER, _GAP, _FADE = 12, 4, 3, 1
_LEAK_MARGIN, _OWN_SHARE = 5, 0.3
_NOISE_MARGIN = 3
_RANGE = 10 ** (-30 / 10)  # of a stretch's peak: fainter sound is breath, or the room
_SILERO_POWER = 0.002


def own_speech(samples: Samples, bands: Bands, leak: Bands) -> Iterator[tuple[int, int, float]]:
    """The first frame, the frame after the last, and the peak power of each stretch of speech."""
    own = np.maximum(bands - _LEAK_MARGIN * leak, 0)
    total, floor = bands.sum(axis=1), noise_floor(bands)
    clear = np.maximum(own - _NOISE_MARGIN * floor, 0).sum(axis=1)
    theirs = (clear < _OWN_SHARE * total) & (_LEAK_MARGIN * leak.sum(axis=1) > floor.sum() / 2)
    theirs = _smoothed(theirs, 5) > 0.7
    # What is the other side's is turned down to the noise, so that Silero never hears it.
    gains = np.where(theirs, np.sqrt(floor.sum() / (total + floor.sum())), 1)
    loud = np.quantile(total * gains**2, 0.995)
    gains *= np.clip(np.sqrt(_SILERO_POWER / (loud + TINY)), 1, 30)
    probability = _probabilities(samples, gains.astype(np.float32)) * ~theirs

    if (quiet := probability < _POSSIBLE).sum() > 30:
        floor = np.maximum(
            floor, np.median(bands[quiet & ~theirs | (total <= floor.sum())], axis=0)
        )
    clear = np.maximum(own - _NOISE_MARGIN * floor, 0).sum(axis=1) * ~theirs
    audible = _smoothed((own / floor).mean(axis=1), 1) > 2
    for start, end in _runs(probability > _POSSIBLE):
        if (probability[start:end] > _LIKELY).sum() < _LEAST_LIKELY:
            continue
        peak = float(clear[start:end].max())
        first, last = max(start - _EARLIER, 0), end + _LATER
        sounding = audible[first:last] & (clear[first:last] > peak * _RANGE)
        sounds = [(first + a, first + b) for a, b in _runs(sounding, _GAP) if b - a > 1]
        for begins, ends in sounds:
            if ends > start - _GAP and begins < end:
                yield begins, ends + _FADE, peak


def _probabilities(samples: Samples, gains: Samples) -> NDArray[np.float64]:
    scaled = (samples[: len(gains) * STEP].reshape(-1, STEP) * gains[:, None]).ravel()
    frames = SpeechDetector().push(Audio(np.pad(scaled, (0, HOP))))
    return np.repeat([frame.probability for frame in frames], HOP // STEP)[: len(gains)]


def _smoothed(values: np.ndarray, frames: int) -> np.ndarray:
    return np.convolve(values, np.ones(frames) / frames)[frames // 2 :][: len(values)]


def _runs(marked: NDArray[np.bool_], gap: int = 0) -> list[tuple[int, int]]:
    """The stretches that are marked, joined across up to `gap` frames that are not."""
    edges = np.flatnonzero(np.diff(marked, prepend=False, append=False))
    starts, ends = edges[::2], edges[1::2]
    joined = np.flatnonzero(starts[1:] - ends[:-1] <= gap)
    starts, ends = np.delete(starts, joined + 1), np.delete(ends, joined)
    return list(zip(starts.tolist(), ends.tolist(), strict=True))
