from . import mute
from .batch import push_batch
from .chunks import Chunk, Chunker, Listener, events_of
from .completion import (
    ClassifierStop,
    MarkerStop,
    chat_classifier,
    reply_events,
    without_marker,
)
from .controller import TurnController
from .decisions import Decision, Kind, times_of
from .empty import EmptyTurn, Recovery
from .events import (
    FRAME_S,
    WORD_LAG_S,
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
from .lanes import decision_lanes
from .log import DecisionLog, decision_record, read_log, replay
from .recorded import in_order, run
from .rehearsal import Actor, Rehearsal, ScriptedBot, rehearse, sketch
from .speech import SpeechRule
from .speech_detector import SpeechDetector, frames_of
from .starts import (
    ExternalStart,
    MinWordsStart,
    TranscriptStart,
    VadStart,
    WakePhraseStart,
)
from .state import CallState
from .stops import EagerStop, ExternalStop, SmartTurnStop, SpeechTimeoutStop
from .strategy import (
    Dismiss,
    Hold,
    Speculate,
    Start,
    StartStrategy,
    Stop,
    StopStrategy,
    Vote,
)
from .words import plain_words

__all__ = [
    "FRAME_S",
    "WORD_LAG_S",
    "Actor",
    "Audio",
    "BotFailed",
    "BotStarted",
    "BotStopped",
    "CallState",
    "Chunk",
    "Chunker",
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
    "Listener",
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
    "events_of",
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
