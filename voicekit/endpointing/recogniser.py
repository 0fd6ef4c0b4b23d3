"""Partial transcripts from a real recogniser: pocketsphinx, the `asr` extra. US English only."""

from collections.abc import Iterator

import numpy as np
from numpy.typing import ArrayLike

from voicekit.audio import SAMPLE_RATE, Samples, as_samples
from voicekit.errors import ModelError
from voicekit.models.silero import HOP
from voicekit.turntaking import Transcript
from voicekit.turntaking.recorded import Timed


class Recogniser:
    """One call's audio in, in chunks of any size; partial and final transcripts out."""

    def __init__(self) -> None:
        try:
            import pocketsphinx
        except ImportError as error:
            raise ModelError(
                "the recogniser is not installed: pip install 'voice-turn-taking[asr]'"
            ) from error
        self._decoder = pocketsphinx.Decoder(samprate=SAMPLE_RATE, loglevel="FATAL")
        self._gate = pocketsphinx.Endpointer(window=0.15, ratio=0.8, sample_rate=SAMPLE_RATE)
        self._waiting = b""
        self._in_phrase = False
        self._text = ""

    def push(self, samples: ArrayLike) -> list[Transcript]:
        """The transcripts that this 16 kHz audio brings about."""
        pcm = self._waiting + (as_samples(samples).clip(-1, 1) * 32767).astype(np.int16).tobytes()
        size = self._gate.frame_bytes
        whole = len(pcm) // size * size
        self._waiting = pcm[whole:]
        news = (self._hear(pcm[first : first + size]) for first in range(0, whole, size))
        return [transcript for transcript in news if transcript]

    def _hear(self, frame: bytes) -> Transcript | None:
        speech = self._gate.process(frame)
        if speech is None:
            return None
        if not self._in_phrase:
            self._decoder.start_utt()
            self._text = ""
        self._decoder.process_raw(speech)
        self._in_phrase = self._gate.in_speech
        if not self._in_phrase:
            self._decoder.end_utt()
        hypothesis, before = self._decoder.hyp(), self._text
        self._text = hypothesis.hypstr if hypothesis else ""
        if self._text != before or (self._text and not self._in_phrase):
            return Transcript(self._text, final=not self._in_phrase)
        return None


def recognised_words(samples: Samples) -> Iterator[Timed]:
    """A recording's transcripts, each at the moment when a live recogniser had heard enough."""
    recogniser = Recogniser()
    for first in range(0, len(samples), HOP):
        for transcript in recogniser.push(samples[first : first + HOP]):
            yield (first + HOP) / SAMPLE_RATE, transcript
