"""The detector over a recorded microphone and playback, in memory that doesn't grow with them."""

from collections.abc import Callable, Iterable, Iterator
from dataclasses import dataclass

import numpy as np
from numpy.typing import ArrayLike

from voicekit.audio import SAMPLE_RATE, Samples, as_samples
from voicekit.echo.barge_in import BargeInDetector
from voicekit.echo.delay import DelayTracker
from voicekit.echo.frames import FRAME, LAG, Analyser, fit
from voicekit.echo.gate import MIN_SPEECH_S

_BLOCK = SAMPLE_RATE
_LEAST_LEAD = SAMPLE_RATE // 200  # recordings can be out of step by a few milliseconds
_UNMISTAKABLE = 3.0  # `DelayTracker.clarity`; unrelated sounds stay under 0.5
_SWAP_SEARCH_S = 30


@dataclass(frozen=True)
class BargeIn:
    """What a pair of recordings holds. Each time is None if there is no such thing."""

    echo_delay_s: float | None
    barge_in_s: float | None  # the moment the agent would stop
    speech_start_s: float | None  # when the speech that stopped it was first heard


def find_barge_in(
    mic: ArrayLike, playback: ArrayLike, min_speech_s: float = MIN_SPEECH_S
) -> BargeIn:
    """The first barge-in in 16 kHz recordings that begin together. Their lengths may differ."""
    return stream_barge_in([as_samples(mic)], [as_samples(playback)], min_speech_s)


def stream_barge_in(
    mic: Iterable[Samples],
    playback: Iterable[Samples],
    min_speech_s: float = MIN_SPEECH_S,
    on_cleaned: Callable[[Samples], object] | None = None,
) -> BargeIn:
    """`find_barge_in` for audio in blocks. `on_cleaned` gets the microphone without its echo."""
    detector = BargeInDetector(min_speech_s)
    barge_in_s = speech_start_s = None
    length = 0
    position = -LAG  # in the microphone, of the next cleaned sample

    def hear(heard_now: Samples, played: Samples) -> None:
        nonlocal barge_in_s, speech_start_s, position
        for heard in detector.push(heard_now, played):
            if heard.barge_in and barge_in_s is None:
                barge_in_s = min(heard.time_s, length / SAMPLE_RATE)
                speech_start_s = max(heard.time_s - heard.speech_s - LAG / SAMPLE_RATE, 0)
            if heard.samples is not None and on_cleaned:
                on_cleaned(heard.samples[max(-position, 0) : max(length - position, 0)])
                position += len(heard.samples)

    for heard_now, played in _side_by_side(mic, playback):
        length += len(heard_now)
        hear(heard_now, played)
    delay_s = detector.canceller.delay_s
    hear(*np.zeros((2, LAG + FRAME // 2), np.float32))  # brings out what is still inside
    return BargeIn(delay_s, barge_in_s, speech_start_s)


def swapped_by_s(mic: Iterable[Samples], playback: Iterable[Samples]) -> float | None:
    """If the playback is plainly an echo of the microphone, and not the reverse, how late it is."""
    analysers = Analyser(), Analyser()
    forward, backward = DelayTracker(), DelayTracker()
    sounding_s = 0.0
    for heard, played in _side_by_side(mic, playback):
        if not (heard.any() and played.any()):
            continue
        for pair in zip(analysers[0].push(heard), analysers[1].push(played), strict=True):
            forward.push(*pair)
            backward.push(*reversed(pair))
        sounding_s += len(heard) / SAMPLE_RATE
        if sounding_s >= _SWAP_SEARCH_S:
            break
    lead = backward.delay or 0
    # Two headsets in one room each hear the other, so both ways can be clear.
    if lead > _LEAST_LEAD and backward.clarity > max(_UNMISTAKABLE, forward.clarity):
        return lead / SAMPLE_RATE
    return None


def _side_by_side(
    mic: Iterable[Samples], playback: Iterable[Samples]
) -> Iterator[tuple[Samples, Samples]]:
    """Equal blocks of both, until the microphone ends. A playback that has ended is silence."""
    played_blocks = iter(playback)
    waiting = np.empty(0, np.float32)
    for block in mic:
        for start in range(0, len(block), _BLOCK):
            heard = block[start : start + _BLOCK]
            while len(waiting) < len(heard) and (more := next(played_blocks, None)) is not None:
                waiting = np.concatenate([waiting, more])
            yield heard, fit(waiting, len(heard))
            waiting = waiting[len(heard) :]
