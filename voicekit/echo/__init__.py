"""Hearing the user over the agent's own voice. docs/barge-in.md has the method and its figures."""

from voicekit.echo.barge_in import BargeInDetector, Heard
from voicekit.echo.canceller import EchoCanceller, cancel_echo
from voicekit.echo.gate import DurationGate
from voicekit.echo.strategy import BargeInStart
from voicekit.echo.whole_files import BargeIn, find_barge_in

__all__ = [
    "BargeIn",
    "BargeInDetector",
    "BargeInStart",
    "DurationGate",
    "EchoCanceller",
    "Heard",
    "cancel_echo",
    "find_barge_in",
]
