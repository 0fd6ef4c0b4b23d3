"""Hearing the caller over the agent's own voice. docs/barge-in.md has the method and figures."""

from voicekit.echo.barge_in import BargeInDetector, Heard, push_detectors
from voicekit.echo.canceller import EchoCanceller
from voicekit.echo.gate import DurationGate
from voicekit.echo.strategy import BargeInStart
from voicekit.echo.whole_files import BargeIn, cancel_echo, find_barge_in

__all__ = [
    "BargeIn",
    "BargeInDetector",
    "BargeInStart",
    "DurationGate",
    "EchoCanceller",
    "Heard",
    "cancel_echo",
    "find_barge_in",
    "push_detectors",
]
