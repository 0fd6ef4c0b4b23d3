"""Audio files and arrays as 16 kHz mono float32 samples."""

from collections.abc import Iterator
from contextlib import contextmanager
from os import PathLike
from pathlib import Path

import numpy as np
import soundfile
import soxr
from numpy.typing import ArrayLike, NDArray

from voicekit.errors import InputError

Samples = NDArray[np.float32]
AnyPath = str | PathLike[str]

SAMPLE_RATE = 16_000
FLOOR_DBFS = -120.0
MIN_RATE, MAX_RATE = 1_000, 768_000
MAX_HOURS = 24

_BLOCK_SECONDS = 8
_SILENT_SIDE_DB = 40  # this far below the loudest side, a side holds nobody
_STEADY_SIDE_DB = 6  # a side that never rises this far above its median is only hiss or hum
_SAME_SOUND = 0.95  # cosine between the loudness curves of two sides


def load(path: AnyPath, channel: int | None = None) -> Samples:
    """Read WAV, FLAC, OGG or MP3 at any rate as 16 kHz mono float32 samples.

    `channel` counts from 0. It is needed only when the channels hold different sounds.
    """
    return np.concatenate([np.empty(0, np.float32), *read_blocks(path, channel)])


def read_blocks(path: AnyPath, channel: int | None = None) -> Iterator[Samples]:
    """What `load` gives, a few seconds at a time, so that memory doesn't grow with the file."""
    if channel is None:
        channel = _only_sound(path)
    with _open(path) as file:
        if not 0 <= channel < file.channels:
            raise InputError(
                f"{path}: there is no channel {channel}; the file has {file.channels},"
                " counted from 0"
            )
        resampler = soxr.ResampleStream(file.samplerate, SAMPLE_RATE, 1)
        for block in _finite_blocks(file, path):
            side = np.ascontiguousarray(block[:, channel])
            yield side if file.samplerate == SAMPLE_RATE else resampler.resample_chunk(side)
        yield resampler.resample_chunk(np.empty(0, np.float32), last=True)


def duration(path: AnyPath) -> float:
    """The length of an audio file in seconds, from its header."""
    with _open(path) as file:
        return file.frames / file.samplerate


def save(path: AnyPath, samples: ArrayLike) -> None:
    """Write 16 kHz samples in the format that the file's ending names. WAV is 16-bit."""
    clipped = np.clip(as_samples(samples), -1, 1)
    try:
        soundfile.write(path, clipped, SAMPLE_RATE)
    except (soundfile.SoundFileError, TypeError) as error:
        raise InputError(
            f"{path}: can't write audio there; check the folder and end the name in .wav"
        ) from error


def as_samples(samples: ArrayLike, sr: int = SAMPLE_RATE) -> Samples:
    """A mono float or PCM integer array at `sr` Hz as 16 kHz float32 samples."""
    array = np.asarray(samples)
    if array.ndim == 2 and 1 in array.shape:
        array = array.reshape(-1)
    if array.ndim != 1:
        raise InputError(f"samples: expected one channel, got an array of shape {array.shape}")
    if array.dtype in (np.int16, np.int32):
        array = array.astype(np.float32) / -float(np.iinfo(array.dtype).min)
    elif array.dtype.kind != "f":
        raise InputError(f"samples: expected floats, int16 or int32, got {array.dtype}")
    elif not np.isfinite(array).all():
        raise InputError("samples: the array holds NaN or infinite values")
    array = array.astype(np.float32, copy=False)
    if sr == SAMPLE_RATE:
        return array
    _check_rate(sr, "samples")
    return soxr.resample(array, sr, SAMPLE_RATE)


def dbfs(samples: ArrayLike) -> float:
    """RMS level in decibels below full scale. Silence reads -120."""
    array = as_samples(samples).astype(np.float64)
    power = array @ array / max(len(array), 1)
    return float(10 * np.log10(np.maximum(power, 10 ** (FLOOR_DBFS / 10))))


def to_samples(seconds: float) -> int:
    """A time in seconds as a count of 16 kHz samples."""
    return round(seconds * SAMPLE_RATE)


def _check_rate(rate: float, name: AnyPath) -> None:
    if not MIN_RATE <= rate <= MAX_RATE:
        raise InputError(f"{name}: a sample rate of {rate} Hz is outside {MIN_RATE}-{MAX_RATE} Hz")


class _ReadOnce(soundfile.SoundFile):
    def seekable(self) -> bool:
        """Or soundfile seeks after each block, and an MP3 decoder that seeks drops a frame."""
        return False


@contextmanager
def _open(path: AnyPath) -> Iterator[soundfile.SoundFile]:
    if not Path(path).is_file():
        cause = "this is a folder, not an audio file" if Path(path).is_dir() else "no such file"
        raise InputError(f"{path}: {cause}")
    if Path(path).stat().st_size == 0:
        raise InputError(f"{path}: the file is empty")
    try:
        # From a file object the format is told by content, never by the name's ending.
        with Path(path).open("rb") as raw, _ReadOnce(raw.fileno(), closefd=False) as file:
            _check_rate(file.samplerate, path)
            if file.frames > MAX_HOURS * 3600 * file.samplerate:
                raise InputError(f"{path}: longer than the limit of {MAX_HOURS} hours, or damaged")
            yield file
    except soundfile.LibsndfileError as error:
        raise InputError(
            f"{path}: not readable as WAV, FLAC, OGG or MP3 audio ({error.error_string})"
        ) from error
    except OSError as error:
        raise InputError(f"{path}: {error.strerror}") from error


def _finite_blocks(file: soundfile.SoundFile, path: AnyPath) -> Iterator[Samples]:
    frames = _BLOCK_SECONDS * file.samplerate
    while len(block := file.read(frames, dtype="float32", always_2d=True)):
        if not np.isfinite(block).all():
            raise InputError(f"{path}: the audio holds NaN or infinite samples")
        yield block


def _only_sound(path: AnyPath) -> int:
    """The channel to use when all that hold any sound hold the same one."""
    with _open(path) as file:
        if file.channels == 1:
            return 0
        # Loudness curves, unlike waveforms, still match when one side is late or inverted.
        curves = [np.empty((0, file.channels), np.float32)]
        frame = file.samplerate // 20
        for block in _finite_blocks(file, path):
            frames = block[: len(block) // frame * frame].reshape(-1, frame, file.channels)
            curves.append(frames.std(axis=1))
    loudness = np.concatenate(curves).astype(np.float64)
    if not loudness.any():
        return 0
    peaks = loudness.max(axis=0)
    varying = peaks > np.median(loudness, axis=0) * 10 ** (_STEADY_SIDE_DB / 20)
    candidates = np.flatnonzero(varying if varying.any() else peaks > 0)
    loudest = int(candidates[peaks[candidates].argmax()])
    sounding = candidates[peaks[candidates] > peaks[loudest] * 10 ** (-_SILENT_SIDE_DB / 20)]
    shapes = loudness[:, sounding] / np.linalg.norm(loudness[:, sounding], axis=0)
    if (shapes.T @ shapes).min() < _SAME_SOUND:
        raise InputError(
            f"{path}: channels {' and '.join(map(str, sounding))} hold different sounds;"
            " say which channel to use (--channel N, or channel=N in Python)"
        )
    return loudest
