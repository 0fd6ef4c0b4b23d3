"""The streaming turn controller and its strategies. See docs/controller.md."""

from voicekit.turntaking import mute
from voicekit.turntaking.batch import push_batch
from voicekit.turntaking.completion import (
    ClassifierStop,
    MarkerStop,
    chat_classifier,
    reply_events,
    without_marker,
)
from voicekit.turntaking.controller import TurnController
from voicekit.turntaking.decisions import Decision, Kind, times_of
from voicekit.turntaking.detector import SpeechDetector, frames_of
from voicekit.turntaking.empty import EmptyTurn, Recovery
from voicekit.turntaking.events import (
    FRAME_S,
    Audio,
    BotFailed,
    BotStarted,
    BotStopped,
    EagerStopped,
    Event,
    ExternalStarted,
    ExternalStopped,
    Frame,
    Reply,
    SpeechStarted,
    SpeechStopped,
    ToolCalled,
    ToolReturned,
    Transcript,
    TurnEnded,
    Verdict,
)
from voicekit.turntaking.lanes import decision_lanes
from voicekit.turntaking.log import DecisionLog, decision_record, read_log, replay
from voicekit.turntaking.recorded import in_order, run
from voicekit.turntaking.rehearsal import Actor, Rehearsal, ScriptedBot, rehearse, sketch
from voicekit.turntaking.speech import SpeechRule
from voicekit.turntaking.starts import (
    ExternalStart,
    MinWordsStart,
    TranscriptStart,
    VadStart,
    WakePhraseStart,
)
from voicekit.turntaking.state import CallState
from voicekit.turntaking.stops import EagerStop, ExternalStop, SmartTurnStop, SpeechTimeoutStop
from voicekit.turntaking.strategy import (
    Dismiss,
    Hold,
    Speculate,
    Start,
    StartStrategy,
    Stop,
    StopStrategy,
    Vote,
)
from voicekit.turntaking.words import plain_words

__all__ = [
    "FRAME_S",
    "Actor",
    "Audio",
    "BotFailed",
    "BotStarted",
    "BotStopped",
    "CallState",
    "ClassifierStop",
    "Decision",
    "DecisionLog",
    "Dismiss",
    "EagerStop",
    "EagerStopped",
    "EmptyTurn",
    "Event",
    "ExternalStart",
    "ExternalStarted",
    "ExternalStop",
    "ExternalStopped",
    "Frame",
    "Hold",
    "Kind",
    "MarkerStop",
    "MinWordsStart",
    "Recovery",
    "Rehearsal",
    "Reply",
    "ScriptedBot",
    "SmartTurnStop",
    "Speculate",
    "SpeechDetector",
    "SpeechRule",
    "SpeechStarted",
    "SpeechStopped",
    "SpeechTimeoutStop",
    "Start",
    "StartStrategy",
    "Stop",
    "StopStrategy",
    "ToolCalled",
    "ToolReturned",
    "Transcript",
    "TranscriptStart",
    "TurnController",
    "TurnEnded",
    "VadStart",
    "Verdict",
    "Vote",
    "WakePhraseStart",
    "chat_classifier",
    "decision_lanes",
    "decision_record",
    "frames_of",
    "in_order",
    "mute",
    "plain_words",
    "push_batch",
    "read_log",
    "rehearse",
    "replay",
    "reply_events",
    "run",
    "sketch",
    "times_of",
    "without_marker",
]
