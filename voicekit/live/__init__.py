"""A learner's detector on their own voice, recorded or live. See docs/display.md."""

from voicekit.live.conversation import Conversation
from voicekit.live.detector import Detector
from voicekit.live.own_voice import Recordings

__all__ = ["Conversation", "Detector", "Recordings"]
