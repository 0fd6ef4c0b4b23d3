"""Every shipped pairing of strategies, under every habit of real recognisers."""

from dataclasses import replace
from itertools import product
from random import Random

import pytest

from voicekit import turntaking as tt
from voicekit.call import Spoken
from voicekit.echo import BargeInStart
from voicekit.endpointing import Best, TwoBudgets
from voicekit.endpointing.backchannels import BackchannelGuard
from voicekit.endpointing.transcripts import HABITS, timed_words
from voicekit.text import split_words

STARTS = {
    "default": lambda: {},
    "words": lambda: {"start": tt.TranscriptStart()},
    "min words": lambda: {"start": tt.MinWordsStart(3)},
    "vad and min words": lambda: {
        "start": [tt.VadStart(), tt.MinWordsStart(3)],
        "start_mode": "all",
    },
    "guard": lambda: {"start": BackchannelGuard()},
    "barge-in": lambda: {"start": BargeInStart()},
}
STOPS = {
    "timeout": tt.SpeechTimeoutStop,
    "smart turn": lambda: [tt.SpeechTimeoutStop(), tt.SmartTurnStop(lambda *_: 0.9)],
    "classifier": lambda: [tt.SpeechTimeoutStop(), tt.ClassifierStop(lambda *_: "complete")],
    "marker": lambda: [tt.SpeechTimeoutStop(), tt.MarkerStop()],
    "two budgets": TwoBudgets,
    "best": Best,
}
# A bar is a pause that is shorter than any strategy's wait.
REQUESTS = [
    "yes",
    "yes",
    "i would like to change my delivery address",
    "i want to return the | lamp",
    "my order number is | four four two one",
    "could you tell me when the | parcel from london is going to | arrive",
    "i think that i | i lost my card",
]
habits = pytest.mark.parametrize("habit", HABITS)
guards = pytest.mark.parametrize("start", ["guard", "barge-in"])


class Caller:
    """A sketched call, built phrase by phrase."""

    def __init__(self, habit, seed=0):
        self.random, self.speech, self.words = Random(seed), [], []
        self.habits = replace(HABITS[habit], seed=seed)

    def say(self, at_s, text):
        for phrase in text.split(" | "):
            start_s = at_s
            for word in phrase.split():
                length_s = (0.08 + 0.05 * len(word)) * self.random.uniform(0.9, 1.3)
                self.words.append(Spoken(at_s, at_s + length_s, word))
                at_s += length_s
            self.speech.append((start_s, at_s))
            at_s += self.random.uniform(0.32, 0.5)
        return self.speech[-1][1]

    def heard_by(self, start, stop, until_s, lines=(), noise=(), **options):
        controller = tt.TurnController(**STARTS[start](), stop=STOPS[stop](), **options)
        agent = tt.ScriptedBot(lines, speak_s=0.5, reply=lambda _: "● And then?")
        frames = tt.sketch(until_s, self.speech, noise)
        return tt.rehearse(controller, frames, timed_words(self.words, self.habits), agent)


def answered(call):
    """The words of each answer that was let through."""
    kept = call.of("answer_confirmed") + [it for it in call.of("answer") if not it.speculative]
    return [" ".join(split_words(it.text)) for it in sorted(kept, key=lambda it: it.sample)]


def check_requests(habit, start, stop, seed):
    caller, end_s = Caller(habit, seed), -3.5
    requests = caller.random.choices(REQUESTS, k=3)
    for request in requests:
        end_s = caller.say(end_s + 5, request)
    call = caller.heard_by(start, stop, end_s + 4.5)
    case = start, stop, seed
    assert answered(call) == [it.replace("| ", "") for it in requests], case
    assert len(call.of("turn_started")) == len(call.of("turn_stopped")) == 3, case


@habits
def test_one_request_is_one_turn_and_one_answer_with_all_its_words(habit):
    for seed, (start, stop) in enumerate(product(STARTS, STOPS)):
        check_requests(habit, start, stop, seed)


@pytest.mark.parametrize("stop", ["timeout", "two budgets"])
@pytest.mark.parametrize("finals_only", [False, True])
def test_lag_inside_the_budget_adds_no_wait(stop, finals_only):
    ends = []
    for lag_s in (0.1, 0.3, 0.5):
        caller = Caller("ideal")
        caller.habits = replace(caller.habits, lag_s=lag_s, finals_only=finals_only)
        end_s = caller.say(caller.say(1, REQUESTS[2]) + 4, REQUESTS[2])
        ends.append(tt.times_of(caller.heard_by("guard", stop, end_s + 2).decisions, "answer"))
    assert len(ends[0]) == 2 and ends[0] == ends[1] == ends[2]


@habits
@pytest.mark.parametrize("start", ["vad and min words", "guard", "barge-in"])
def test_a_backchannel_is_never_answered_and_the_interruption_after_it_is(habit, start):
    for gap_s in (0.4, 1, 4):
        caller = Caller(habit)
        end_s = caller.say(caller.say(1, "mhmm") + gap_s, "that is not what i asked for")
        call = caller.heard_by(start, "timeout", end_s + 4, [Spoken(0, 15, "These are the terms.")])
        [answer] = answered(call)
        assert answer.removeprefix("mhmm " * (gap_s < 4)) == "that is not what i asked for"
        assert call.of("interruption", "resume")[-1].kind == "interruption"


@habits
@guards
@pytest.mark.parametrize(
    ("agent", "at_s", "word", "is_turn"),
    [
        ("I will charge the card now.", 1, "no", True),
        ("I will charge the card now.", 1, "stop", True),
        ("I will charge the card now.", 4.6, "gotcha", False),
        ("I have found a table for two at eight, by the window. Shall I book it?", 4, "yes", True),
        ("I can book a table for two at eight o'clock. Please say yes or no.", 4.8, "yes", True),
        ("Would you like the table for two that I have found at eight tonight?", 1, "yeah", False),
    ],
)
def test_one_word_over_the_agent(habit, start, agent, at_s, word, is_turn):
    caller = Caller(habit)
    caller.say(at_s, word)
    call = caller.heard_by(start, "timeout", 9, [Spoken(0, 5, agent)])
    if habit == "revised words" and not is_turn:  # a wrong guess may stop the agent for a moment
        assert len(call.of("resume")) == len(call.of("interruption"))
    assert answered(call) == [word] * is_turn


@habits
@pytest.mark.parametrize("start", ["default", "guard", "barge-in"])
def test_an_answer_that_the_vad_missed(habit, start):
    caller = Caller(habit)
    caller.say(1.3, "sure")
    caller.speech.clear()
    call = caller.heard_by(start, "two budgets", 8, [Spoken(0, 1.2, "Shall I go ahead?")])
    assert answered(call) == ["sure"]


@habits
@pytest.mark.parametrize("start", ["default", "guard", "barge-in"])
def test_coughs_never_leave_dead_air(habit, start):
    for seed, stop in enumerate(["timeout", "two budgets", "best"]):
        caller = Caller(habit, seed)
        end_s = caller.say(1, REQUESTS[2])
        times = [end_s + 0.9 + gap * caller.random.uniform(1.5, 2.5) for gap in range(4)]
        call = caller.heard_by(start, stop, 20, noise=[(it, it + 0.4) for it in times])
        assert answered(call)[0] == REQUESTS[2]
        assert call.of("answer", "interruption", "resume")[-1].kind != "interruption"


@habits
def test_muted_words_are_dropped_however_late_they_come(habit):
    caller = Caller(habit)
    notice = Spoken(0, caller.say(3, REQUESTS[2]) + 0.1, "This call is recorded.")
    end_s = caller.say(notice.end + 3, "i lost my card")
    call = caller.heard_by(
        "default", "timeout", end_s + 4, [notice], mute=[tt.mute.during_first_speech]
    )
    assert answered(call) == ["i lost my card"]


@pytest.mark.parametrize("stop", STOPS)
def test_a_stalled_recogniser_does_not_cut_clear_speech(stop):
    caller, story = Caller("stall"), " ".join([REQUESTS[2]] * 4)
    end_s = caller.say(1, story)
    caller.habits = replace(caller.habits, stall=(2, end_s + 2.5))
    assert answered(caller.heard_by("guard", stop, end_s + 5)) == [story]


def test_an_echoed_word_soon_after_an_answered_turn_stops_nothing():
    class Deaf(BargeInStart):  # the detector's part is played by the sketch
        def listen(self, frame, state):
            self._played_at_s = state.now_s if state.bot_speaking else self._played_at_s
            return super().listen(frame, state)

    words = timed_words([Spoken(1, 1.5, "hello"), Spoken(3, 3.3, "answers")])
    call = tt.rehearse(
        tt.TurnController(Deaf(), tt.SpeechTimeoutStop()), tt.sketch(6, [(1, 1.5)]), words
    )
    assert call.of("ignored") and not call.of("interruption")


def test_a_recogniser_that_is_not_there_holds_up_only_the_first_turn():
    controller = tt.TurnController(stop=TwoBudgets(0.5, 0.5))
    decisions = tt.run(controller, tt.sketch(12, [(1, 2), (5, 6), (9, 10)]))
    assert tt.times_of(decisions) == pytest.approx([3.3, 6.5, 10.5], abs=0.07)
