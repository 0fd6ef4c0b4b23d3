"""Pretrained models, fetched once from their makers and run on onnxruntime."""

import os

# Or onnxruntime, once imported, stores an id for this device and reports its use to its makers.
os.environ.setdefault("ORT_DISABLE_TELEMETRY", "1")

from voicekit.models.segmenter import speech_segments, stream_segments, vad
from voicekit.models.silero import speech_probabilities
from voicekit.models.turn_model import smart_turn

__all__ = ["smart_turn", "speech_probabilities", "speech_segments", "stream_segments", "vad"]
