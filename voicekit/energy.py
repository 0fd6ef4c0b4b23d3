"""The energy VAD, and how a VAD's segments are scored. Lab 1 has learners write both."""

from collections.abc import Iterable, Sequence

import numpy as np
from numpy.typing import ArrayLike, NDArray

from voicekit.audio import FLOOR_DBFS, SAMPLE_RATE, as_samples
from voicekit.segments import Segment

FRAME = 480  # 30 ms


def frame_levels(samples: ArrayLike, frame: int = FRAME) -> NDArray[np.float64]:
    """The dBFS of each whole frame."""
    audio = as_samples(samples).astype(np.float64)
    frames = audio[: len(audio) // frame * frame].reshape(-1, frame)
    return 10 * np.log10(np.maximum((frames**2).mean(axis=1), 10 ** (FLOOR_DBFS / 10)))


def runs(flags: ArrayLike, step_s: float) -> list[Segment]:
    """The stretches in which consecutive flags, one every `step_s` seconds, are true."""
    edges = np.flatnonzero(np.diff(np.asarray(flags, int), prepend=0, append=0)) * step_s
    return [Segment(start, end) for start, end in edges.reshape(-1, 2).tolist()]


def energy_vad(samples: ArrayLike, threshold_db: float = -35) -> list[Segment]:
    """The stretches of 30 ms frames that are louder than the threshold."""
    return runs(frame_levels(samples) > threshold_db, FRAME / SAMPLE_RATE)


def unmatched(
    segments: Iterable[Sequence[float]], others: Sequence[Sequence[float]]
) -> list[Segment]:
    """The segments that overlap none of the others."""
    every = map(Segment._make, segments)
    return [segment for segment in every if not any(map(segment.overlaps, others))]


def count_errors(
    truth: Sequence[Sequence[float]], found: Sequence[Sequence[float]]
) -> dict[str, int]:
    """Found segments that overlap no true one, and true segments that overlap no found one."""
    return {"false_alarms": len(unmatched(found, truth)), "missed": len(unmatched(truth, found))}
