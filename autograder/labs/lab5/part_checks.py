"""The two small functions: judging an agent's stops, and choosing how long to wait."""

import numpy as np

from autograder import results
from autograder.attempt import Attempt
from autograder.checks import Mistake, Outcome, each_case
from voicekit.calls import bank
from voicekit.calls.bank import Ending, Line
from voicekit.calls.builder import pick
from voicekit.simulation.outcome import MISSED_S

Case = tuple[str, Ending, str, str]
SHORT_S, LONG_S = 0.7, 1.0  # finished answers wait no longer, and unfinished ones no less


def check_judge_stops(attempt: Attempt) -> Outcome:
    rng = np.random.default_rng(attempt.seed("stops"))
    onset, early, quick = (round(rng.uniform(*s), 2) for s in ((12, 18), (2, 6), (0.3, 0.9)))
    before, prompt = [early, early + 3], round(onset + quick, 2)
    cases = [
        ([*before, prompt], (2, quick), "wrong count", "Only stops before the onset are false."),
        ([prompt, onset + 1.5], (0, quick), "wrong stop", "The first stop after the onset counts."),
        (before, (2, MISSED_S), "no stop", f"An agent that never yields takes {MISSED_S:g} s."),
        ([onset + 3], (0, MISSED_S), "no cap", f"The time is at most {MISSED_S:g} s."),
    ]

    def judge(case: tuple[list[float], tuple[int, float], str, str]) -> None:
        stops, right, kind, advice = case
        answer = attempt.call("judge_stops", stops, onset)
        found = results.signal(answer, "the pair (false stops, time to yield)", 2)
        if not np.allclose(found, right, atol=0.005):
            raise Mistake(
                kind,
                f"`judge_stops({np.round(stops, 2).tolist()}, {onset})` should be {right}, not"
                f" ({found[0]:g}, {found[1]:.2f}). {advice}",
            )

    return each_case(cases, judge, "Both measures are right, even for an agent that never stops.")


def check_seconds_to_wait(attempt: Attempt) -> Outcome:
    rng = np.random.default_rng(attempt.seed("budgets"))

    def budget(topic: str, line: Line, pieces: int) -> tuple[float, str]:
        asked = pick(rng, bank.lines(topic, speaker="agent")).text
        text = " ".join(word.text for piece in line.pieces[:pieces] for word in piece.words)
        seconds = results.number(attempt.call("seconds_to_wait", text, asked), "the wait")
        return seconds, f"`seconds_to_wait({text!r}, {asked!r})` gave {seconds:g} s."

    def judge(case: Case) -> None:
        """An unfinished answer beside a finished one, so that one fixed number earns nothing."""
        topic, ending, kind, advice = case
        lines = [it for it in bank.lines(topic) if any(p.ending == ending for p in it.pieces)]
        line = pick(rng, lines)
        seconds, told = budget(topic, line, [p.ending for p in line.pieces].index(ending) + 1)
        if seconds < LONG_S:
            raise Mistake(kind, f"{told} {advice} Wait at least {LONG_S:g} s.")
        seconds, told = budget("confirm", pick(rng, bank.lines("confirm")), 1)
        if not 0 < seconds <= SHORT_S:
            raise Mistake("too slow", f"{told} That is finished: wait at most {SHORT_S} s.")

    cases: list[Case] = [
        ("request", "dangling", "dangling taken as finished", "No sentence ends there."),
        ("number", "group", "cuts a number", "People read numbers in groups."),
        ("address", "group", "cuts an address", "People pause between an address's parts."),
    ]
    return each_case(cases, judge, "Unfinished answers get time, and finished ones don't wait.")
