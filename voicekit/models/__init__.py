"""Pretrained models, fetched once from their makers and run on onnxruntime."""

from voicekit.models.segmenter import speech_segments, stream_segments, vad
from voicekit.models.silero import speech_probabilities
from voicekit.models.turn_model import smart_turn

__all__ = ["smart_turn", "speech_probabilities", "speech_segments", "stream_segments", "vad"]
