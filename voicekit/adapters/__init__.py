"""A turn controller in charge of another framework's call. See docs/pipecat.md and livekit.md."""

from voicekit.adapters.policies import controller_from

__all__ = ["controller_from"]
