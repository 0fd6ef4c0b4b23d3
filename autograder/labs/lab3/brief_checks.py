"""`build_controller`: one scenario for each line of the brief, however it is met."""

from collections.abc import Iterator

import numpy as np
from numpy.random import Generator

from autograder.attempt import Attempt
from autograder.checks import Mistake, Outcome, each_case
from autograder.labs.lab3.scenario import REQUESTS, SLACK_S, Due, Scenario, at, pick
from autograder.labs.lab3.stop_checks import ASKS_FOR_TIME
from voicekit.call import Spoken
from voicekit.turntaking import Kind, ToolCalled, ToolReturned, TurnController

_NOTICE_S = 5


def check_brief(attempt: Attempt) -> Outcome:
    def judge(scenario: Scenario) -> None:
        controller = attempt.create("build_controller")
        if attempt.call(isinstance, controller, TurnController) is not True:
            raise Mistake("wrong shape", "`build_controller` should return a `TurnController`.")
        scenario.play(attempt, controller)

    rng = np.random.default_rng(attempt.seed("brief"))
    return each_case(scenarios(rng), judge, "Your controller meets every line of the brief.")


def scenarios(rng: Generator) -> Iterator[Scenario]:
    def opening(title: str, mistake: str, advice: str) -> tuple[Scenario, float]:
        call = Scenario(title, mistake, advice)
        return call, call.bot_talks(0, _NOTICE_S, "(the notice)") + rng.uniform(1, 2)

    def answered(call: Scenario, start: float, text: str = "", before: str = "") -> Scenario:
        text = text or pick(rng, REQUESTS)
        end = call.say(start, text)
        return call.expect(Kind.ANSWER, Due(end, end + 1 + SLACK_S, f"{before} {text}"))

    call, start = opening(
        "The caller talks over the notice",
        "notice interrupted",
        "Line 1: look in `mute` for a rule about the bot's first speech.",
    )
    call.say(rng.uniform(0.5, 2), pick(rng, REQUESTS))
    yield answered(call, start).expect(Kind.INTERRUPTION)

    call, start = opening(
        "The caller talks during a payment",
        "payment interrupted",
        "Line 2: a controller can have several mute rules.",
    )
    call.events += [(start, ToolCalled("pay")), (start + 4, ToolReturned("pay"))]
    call.say(start + 1, pick(rng, REQUESTS))
    yield answered(call, start + 5).expect(Kind.INTERRUPTION)

    call, start = opening(
        "A cough, a backchannel and then a sentence, all over the bot",
        "wrong barge-in",
        "Line 3: `VadStart` stops the bot for any sound, and muting stops it for none.",
    )
    call.bot_talks(start, start + 12)
    start = call.say(call.cough(start + 1) + rng.uniform(1, 2), "Mm-hmm.") + rng.uniform(1.5, 2.5)
    yield answered(call, start).expect(Kind.INTERRUPTION, Due(start, start + 1.5))

    call, start = opening(
        "A pause in mid-sentence, and later a one-word answer",
        "wrong wait",
        "Line 4: the wait must be over 0.6 s and under 1 s, and one word is a turn.",
    )
    first, rest = pick(rng, ("I would like", "It is about")), "my last order"
    end = call.say(call.say(start, first) + rng.uniform(0.45, 0.53), rest)
    due = Due(end, end + 1 + SLACK_S, f"{first} {rest}")
    answered(call, end + 5, pick(rng, ("Yes.", "No.", "Sure."))).due[Kind.ANSWER].insert(0, due)
    yield call

    call, start = opening(
        "The recogniser is slow",
        "answers half the words",
        "Line 5: `stt_wait_s` is how long the controller waits for a final transcript.",
    )
    first, rest, lag_s = pick(rng, REQUESTS), "and thank you", rng.uniform(1.35, 1.55)
    end = call.say(call.say(start, first) + 0.25, rest, final_lag_s=lag_s, interims=False)
    yield call.expect(Kind.ANSWER, Due(end + lag_s - SLACK_S, end + 2, f"{first} {rest}"))

    call, start = opening(
        "The caller asks for time",
        "no hold",
        "Line 6: `PatientStop` does this, and so can a `ClassifierStop`.",
    )
    asked = pick(rng, ASKS_FOR_TIME)
    yield answered(call, call.say(start, asked) + rng.uniform(5.2, 5.8), before=asked)

    call, _ = opening(
        "The caller says nothing",
        "no idle check",
        "Line 7: the idle timer is off until you give `idle_s`.",
    )
    yield call.expect(Kind.IDLE, at(_NOTICE_S + 6))

    call, start = opening(
        "Steady noise follows the caller's words",
        "cap too long",
        "Line 8: a long hold stretches the default cap. Give `hard_cap_s` yourself.",
    )
    text = pick(rng, REQUESTS)
    end = call.say(start, text)
    call.noise.append(Spoken(end, end + 30, "noise"))
    yield call.expect(Kind.ANSWER, Due(end, end + 10 + SLACK_S, text), then_s=0.5)
