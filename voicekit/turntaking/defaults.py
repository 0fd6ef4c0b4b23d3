"""What a controller uses where it is given nothing."""

from voicekit.turntaking.starts import TranscriptStart, VadStart
from voicekit.turntaking.stops import SmartTurnStop
from voicekit.turntaking.strategy import StartStrategy, StopStrategy


def start() -> list[StartStrategy]:
    return [VadStart(), TranscriptStart()]


def stop() -> list[StopStrategy]:
    return [SmartTurnStop()]
