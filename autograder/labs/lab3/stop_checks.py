"""`PatientStop`: quick after a finished turn, and patient after "hold on"."""

from collections.abc import Iterator

import numpy as np
from numpy.random import Generator

from autograder.attempt import Attempt
from autograder.checks import Outcome, each_case
from autograder.labs.lab3.scenario import REQUESTS, Scenario, at, pick
from voicekit.turntaking import Kind, TurnController, VadStart

ASKS_FOR_TIME = ("Oh. Hold on.", "Sorry! One moment!", "Um. Let me check...")


def check_patient_stop(attempt: Attempt) -> Outcome:
    rng = np.random.default_rng(attempt.seed("patient_stop"))
    quiet_s, hold_s = float(pick(rng, ("0.5", "0.6"))), int(rng.integers(9, 13))

    def judge(scenario: Scenario) -> None:
        scenario.title += f", with quiet_s={quiet_s} and hold_s={hold_s}"
        strategy = attempt.create("PatientStop", quiet_s, hold_s)
        controller = attempt.create(TurnController, VadStart(), strategy)
        scenario.play(attempt, controller)

    cases = scenarios(rng, quiet_s, hold_s)
    return each_case(cases, judge, "Quick when the caller is done, and patient when they ask.")


def scenarios(rng: Generator, quiet_s: float, hold_s: float) -> Iterator[Scenario]:
    def soon() -> float:
        return rng.uniform(1, 2)

    def request() -> str:
        return pick(rng, REQUESTS)

    call = Scenario(
        "Two sentences with a breath between them",
        "wrong wait",
        "Vote `Stop` once `state.silence_s` reaches `quiet_s`, and no sooner.",
    )
    end = call.say(call.say(soon(), request()) + quiet_s - 0.15, request())
    yield call.expect(Kind.TURN_STOPPED, at(end + quiet_s))

    call = Scenario(
        'The words "hold on" arrive late',
        "decides before the words",
        "Give no vote until `state.text_ready`, and only then look for the phrase.",
    )
    end = call.say(soon(), pick(rng, ASKS_FOR_TIME), final_lag_s=0.9, interims=False)
    end = call.say(end + 2 + soon(), request(), final_lag_s=0.9)
    yield call.expect(Kind.TURN_STOPPED, at(end + 0.9))

    call = Scenario(
        "The caller asks for time, and then goes on",
        "no hold",
        "Vote `Hold` when the text ends with a phrase. `plain_words` evens out the spelling.",
    )
    end = call.say(call.say(soon(), pick(rng, ASKS_FOR_TIME)) + 5 + soon(), request())
    yield call.expect(Kind.TURN_STOPPED, at(end + quiet_s))

    call = Scenario(
        "The caller asks for time, and never comes back",
        "hold ends wrongly",
        "The hold lasts `hold_s` and ends in a `Stop` with a `prompt`. If the hard cap got there"
        " first, set `self.longest_hold_s`.",
    )
    end = call.say(soon(), pick(rng, ASKS_FOR_TIME)) + quiet_s + hold_s
    yield call.expect(Kind.TURN_STOPPED, at(end)).expect(Kind.ANSWER, at(end, prompted=True))

    call = Scenario(
        "The phrase is inside a finished sentence",
        "holds a finished turn",
        "Only a phrase at the end of the text asks for time.",
    )
    end = call.say(soon(), f"{pick(rng, ASKS_FOR_TIME)} {request()}")
    yield call.expect(Kind.ANSWER, at(end + quiet_s, prompted=False))

    call = Scenario(
        "The caller asks for time twice in one turn, and again in the next",
        "holds only once",
        "Keep no flag of your own: the controller clears the hold when the caller speaks.",
    )
    end, due = 0.0, []
    for times_asked in (2, 1):
        for _ in range(times_asked):
            end = call.say(end + 3 + soon(), pick(rng, ASKS_FOR_TIME))
        end = call.say(end + 1 + soon(), request())
        due.append(at(end + quiet_s))
    yield call.expect(Kind.TURN_STOPPED, *due)
