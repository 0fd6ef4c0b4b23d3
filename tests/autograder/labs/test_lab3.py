"""Lab 3's checks pass right answers on any seed, and name the usual mistakes."""

import pytest

from autograder.testing import grade_code, solution
from voicekit.turntaking import SpeechTimeoutStop, TurnController, scenes

LAB = "lab3-strategies"
LIBRARY_ONLY = """
from voicekit.turntaking import *

def classify(text, bot_text):
    asks = " ".join(plain_words(text)).endswith(("hold on", "one moment", "let me check"))
    return "long" if asks else "complete"

def build_controller():
    return TurnController(
        MinWordsStart(3), [SpeechTimeoutStop(0.5), ClassifierStop(classify)],
        mute=[mute.during_first_speech, mute.during_tool_calls],
        stt_wait_s=2, idle_s=6, hard_cap_s=8,
    )
"""
IDLE_ANSWERS = """
from voicekit.turntaking import *

class BreakIn(StartStrategy):
    def __init__(self, *_): pass
    def hear(self, event, state): pass

class PatientStop(StopStrategy):
    def __init__(self, *_): pass
    def hear(self, event, state): pass

def on_empty_turn(turn): pass

def build_controller():
    return TurnController(BreakIn(), PatientStop())
"""


@pytest.mark.parametrize("seed", [None, 1, 2])
def test_the_masters_answers_earn_every_point(seed):
    assert grade_code(LAB, solution(LAB), seed).score == 90


def test_the_brief_can_be_met_without_the_earlier_exercises():
    assert grade_code(LAB, LIBRARY_ONLY, only=["brief"]).score == 30


def test_doing_nothing_earns_nothing():
    assert grade_code(LAB, IDLE_ANSWERS).score == 0


def test_the_librarys_empty_turn_rule_is_not_the_answer():
    code = "from voicekit.turntaking import Recovery\ndef on_empty_turn(t): return Recovery()(t)"
    result = grade_code(LAB, code, only=["empty_turns"])["empty_turns"]
    assert (result.score, result.kind) == (0, "library answer")


MISTAKES = [
    ("break_in", 'Dismiss("too few words")', "None", "backchannels add up"),
    ("break_in", "transcribed and event.final", "transcribed", "misses an interruption"),
    ("break_in", "= plain_words(state.text)", "= state.text.split()", "misses a stop word"),
    ("break_in", "state.speaking and ", "", "old speech counts"),
    (
        "break_in",
        "STOP_WORDS.intersection(words)",
        "any(stop in state.text.lower() for stop in STOP_WORDS)",
        "matches part of a word",
    ),
    ("patient_stop", " or not state.text_ready", "", "decides before the words"),
    ("patient_stop", "self.longest_hold_s = hold_s", "pass", "hold ends wrongly"),
    ("patient_stop", ", REPROMPT)", ")", "hold ends wrongly"),
    ("patient_stop", ".endswith(", ".startswith(", "decides before the words"),
    ("empty_turns", "turn.realtime or ", "", "ignores realtime"),
    ("empty_turns", "not turn.interrupted or ", "", "answers noise"),
    ("empty_turns", "prompts[turn.recoveries]", "prompts[0]", "second recovery"),
    ("brief", "stt_wait_s=1.7,", "", "answers half the words"),
    ("brief", "hard_cap_s=9,", "", "cap too long"),
    ("brief", "idle_s=6,", "", "no idle check"),
    ("brief", ", mute.during_tool_calls", "", "payment interrupted"),
    ("brief", "mute.until_first_speech_ends", "mute.while_bot_speaks", "wrong barge-in"),
]


@pytest.mark.parametrize(("check", "right", "wrong", "kind"), MISTAKES)
def test_a_mistake_costs_points_and_shows_its_moment(check, right, wrong, kind):
    assert right in solution(LAB)
    result = grade_code(LAB, solution(LAB).replace(right, wrong), only=[check])[check]
    assert 0 < result.score < result.max_score
    assert result.kind == kind
    (mark,) = result.chart.marks
    assert result.chart.window[0] < mark.time_s <= result.chart.window[1]
    assert {"caller", "turn", "agent"} <= {lane.name for lane in result.chart.lanes}


def test_the_lessons_failures_really_happen():
    def played(scene, **options):
        return scene.rehearse(TurnController(stop=SpeechTimeoutStop(), **options))

    assert played(scenes.cough()).of("empty_turn")[0].reason == "interrupted"
    assert len(played(scenes.late_transcript()).of("answer")) == 2
    assert len(played(scenes.late_transcript(), stt_wait_s=2).of("answer")) == 1
    assert len(played(scenes.ordinary()).of("interruption")) == 2
    assert len(played(scenes.silent_caller(), idle_s=5).of("idle")) == 2
