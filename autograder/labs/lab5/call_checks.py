"""The learner's `Agent` on whole calls. It acts on each chunk before the next one exists."""

from collections.abc import Callable
from contextlib import suppress
from dataclasses import replace
from statistics import mean

import numpy as np

from autograder.attempt import Attempt
from autograder.checks import Mistake, Outcome
from voicekit.endpointing.chunks import Chunk
from voicekit.errors import InputError
from voicekit.simulation import SimulatedCall, simulate
from voicekit.simulation.agents import checked_action
from voicekit.simulation.outcome import MISSED_S
from voicekit.simulation.running import line_of

CALLS = 4
FREE_HICCUPS = 2  # a call: stopping first and asking later is a sound design
# Each measure earns full marks at the first figure, and none at the second.
CUT_OFFS = (1, 6)
WAIT_S = (0.9, 1.25)
FALSE_STOPS = (1, 4)
YIELD_S = (1.0, 1.5)
SCORE = (62, 35)


class _Boxed:
    """The learner's agent, in the sandbox."""

    def __init__(self, attempt: Attempt) -> None:
        attempt.renew_time()
        self._agent = attempt.create("Agent")

    def push(self, chunk: Chunk) -> str | None:
        try:
            return checked_action(self._agent.call("push", chunk))
        except InputError as error:
            raise Mistake("wrong shape", str(error)) from None


def check_cut_offs(attempt: Attempt) -> Outcome:
    calls = attempt.once(_calls)
    count, turns = sum(call.cut_offs for call in calls), sum(len(call.turns) for call in calls)
    told = f"{count} of {turns} turns were cut off."
    advice = f"Full marks allow {CUT_OFFS[0]}. What had been recognised when the agent cut in?"
    return _marked(calls, _share(count, CUT_OFFS), told, advice, "cuts off", lambda it: it.cut_offs)


def check_wait(attempt: Attempt) -> Outcome:
    calls = attempt.once(_calls)
    wait_s = mean(call.mean_wait_s for call in _completed(calls))
    told = f"The mean wait is {wait_s:.2f} s."
    advice = f"Full marks need {WAIT_S[0]:g} s or less, and from {WAIT_S[1]} s there are none."
    share = _share(wait_s, WAIT_S)
    return _marked(calls, share, told, advice, "too slow", lambda it: it.mean_wait_s)


def check_false_stops(attempt: Attempt) -> Outcome:
    calls = attempt.once(_calls)
    if 2 * sum(call.time_to_yield_s >= MISSED_S for call in _completed(calls)) > len(calls):
        message = "The agent talked on through interruptions, so no false stop earns nothing."
        raise Mistake("never stops", message, _completed(calls)[0].chart())
    count = sum(map(_false_stops, calls))
    told = f"False stops: {count}, not counting {FREE_HICCUPS} a call that were soon resumed."
    advice = f"Full marks allow {FALSE_STOPS[0]}. What is in the “no turn” lane just before each?"
    return _marked(calls, _share(count, FALSE_STOPS), told, advice, "false stops", _false_stops)


def check_time_to_yield(attempt: Attempt) -> Outcome:
    calls = attempt.once(_calls)
    yield_s = mean(call.time_to_yield_s for call in _completed(calls))
    told = f"The agent yields after {yield_s:.2f} s on average."
    advice = f"Full marks need {YIELD_S[0]:g} s or less, and from {YIELD_S[1]} s there are none."
    share = _share(yield_s, YIELD_S)
    return _marked(calls, share, told, advice, "slow to yield", lambda it: it.time_to_yield_s)


def check_call_score(attempt: Attempt) -> Outcome:
    calls = attempt.once(_calls)
    score, worst = mean(call.score for call in calls), min(calls, key=lambda call: call.score)
    message, share = f"The mean score is {score:.1f}.", _share(score, SCORE)
    outcome = Outcome(1, message, figures={"call_score": score})
    if share < 1:
        message += f" Full marks need {SCORE[0]}, and up to {SCORE[1]} there are none."
        outcome = replace(
            outcome, share=share, message=message, kind="low score", chart=worst.chart()
        )
    if attempt.hidden:
        # A failure here costs the place on the leaderboard, and no points.
        with suppress(Mistake), attempt.unseen():
            common = _simulated(attempt, attempt.class_seed("leaderboard"))
            outcome.figures["leaderboard"] = mean(call.score for call in common)
    return outcome


def _calls(attempt: Attempt) -> list[SimulatedCall]:
    return _simulated(attempt, attempt.seed("calls"))


def _simulated(attempt: Attempt, seed: int) -> list[SimulatedCall]:
    calls = [simulate(_Boxed(attempt), seed + n, line_of(n)) for n in range(CALLS)]
    return [replace(call, id=f"Call {n + 1}, {line_of(n)}") for n, call in enumerate(calls)]


def _false_stops(call: SimulatedCall) -> int:
    return len(call.false_stops) - min(sum(it.brief for it in call.false_stops), FREE_HICCUPS)


def _completed(calls: list[SimulatedCall]) -> list[SimulatedCall]:
    if completed := [call for call in calls if not call.hung_up]:
        return completed
    raise Mistake("callers hang up", f"Every caller hung up. {_why(calls[0])}", calls[0].chart())


def _marked(
    calls: list[SimulatedCall],
    share: float,
    told: str,
    advice: str,
    kind: str,
    fault: Callable[[SimulatedCall], float],
) -> Outcome:
    """A caller who hangs up takes that call's part of every mark along."""
    kept = len(_completed(calls)) / len(calls)
    if kept < 1:
        lost = next(call for call in calls if call.hung_up)
        message = f"{told} But only {kept:.0%} of the callers stayed to the end. {_why(lost)}"
        return Outcome(share * kept, message, "callers hang up", lost.chart())
    if share < 1:
        return Outcome(share, f"{told} {advice}", kind, max(calls, key=fault).chart())
    return Outcome(1, told)


def _why(call: SimulatedCall) -> str:
    return f"In the call shown, {call.hung_up}."


def _share(value: float, limits: tuple[float, float]) -> float:
    full, none = limits
    return float(np.clip((value - none) / (full - none), 0, 1))
