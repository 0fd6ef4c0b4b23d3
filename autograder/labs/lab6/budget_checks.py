"""Budgets fitted to seeded tables of silences.

Pauses come in clusters, each just under a wait on the grid, so one wait is cheapest by a margin.
"""

from collections.abc import Sequence
from typing import NamedTuple

import numpy as np
from numpy.random import Generator

from autograder import results
from autograder.attempt import Attempt
from autograder.checks import Mistake, Outcome, each_case

Silences = list[float | None]
Table = list[tuple[str, float | None]]

_SHORTEST_S, _LONGEST_S = 0.2, 3.0
_WORDS = ("the", "and", "my", "is", "please", "today", "seven", "it", "friday", "thanks", "to")


class WaitCase(NamedTuple):
    mistake: str
    advice: str
    pauses: dict[float, int]  # how many are just under each wait
    ends: int
    price: float
    wait_s: float


class FitCase(NamedTuple):
    """Each of `words` has that word's pauses and ends, and the budget that it should get."""

    mistake: str
    advice: str
    price: float
    words: Sequence[tuple[dict[float, int], int, float | None]]
    other_s: float


def check_cheapest_wait(attempt: Attempt) -> Outcome:
    rng = np.random.default_rng(attempt.seed("cheapest_wait"))
    short, long = _two_waits(rng)
    mixed = {short: 30, long: 10, _LONGEST_S: 1}
    cases = [
        WaitCase(
            "wrong cost",
            "Count the pauses that are longer than the wait, and add what the waiting costs.",
            *(mixed, 10, 0.5, long),
        ),
        WaitCase("ignores the price", "A higher price buys less.", mixed, 10, 2.5, short),
        WaitCase(
            "ignores the ends",
            "Every turn that was over pays for the wait, so count them.",
            *(mixed, 50, 0.5, short),
        ),
        WaitCase(
            "pauses pay for the wait",
            "Use counts, not shares, and charge the wait only to turns that were over.",
            *({short: 100, long: 6}, 4, 1, long),
        ),
        WaitCase("wrong tie", "Of waits that tie, take the shortest.", {long: 9}, 0, 0.5, long),
        WaitCase("no pauses", "With nobody to cut off, don't wait.", {}, 9, 1, _SHORTEST_S),
    ]

    def judge(case: WaitCase) -> None:
        silences = _silences(rng, case.pauses, case.ends)
        found = results.number(attempt.call("cheapest_wait", silences, case.price), "the wait")
        if abs(found - case.wait_s) > 0.01:
            pauses = [f"{count} just under {it:g} s" for it, count in case.pauses.items()]
            raise Mistake(
                case.mistake,
                f"Pauses: {', '.join(pauses) or 'none'}. Ends: {case.ends}. At a price of"
                f" {case.price:g} the cheapest wait is {case.wait_s:g} s, not {found:g} s."
                f" {case.advice}",
            )

    return each_case(cases, judge, "The wait follows the pauses, the ends and the price.")


def check_fit_budgets(attempt: Attempt) -> Outcome:
    rng = np.random.default_rng(attempt.seed("fit_budgets"))
    short, long = _two_waits(rng)
    mixed = {short: 30, long: 10}
    rare = ({long: 3}, 1, None)
    cases = [
        FitCase(
            "wrong budgets",
            "Give each word with 8 rows or more to `cheapest_wait`, once that passes its check.",
            *(0.5, [(mixed, 10, long), ({short: 9}, 9, short), ({long: 2}, 0, None)], long),
        ),
        FitCase(
            "ignores the price",
            "Pass the price on to `cheapest_wait`.",
            *(2.5, [(mixed, 10, short), ({short: 2}, 0, None)], short),
        ),
        FitCase(
            "wrong limit",
            "A word with 8 rows, ends included, has its own budget. One with 7 has not.",
            *(0.2, [({short: 6}, 2, short), ({long: 6}, 1, None)], long),
        ),
        FitCase(
            "common words in the default",
            'Fit "*" to the rows of all the rare words together, and to no others.',
            *(1, [({}, 60, _SHORTEST_S), ({}, 1, None), rare, rare, ({short: 2}, 0, None)], long),
        ),
        FitCase(
            "no rare words",
            'When no word is rare, fit "*" to the whole table.',
            *(0.5, [({long: 20}, 0, long), ({}, 10, _SHORTEST_S)], long),
        ),
    ]

    def judge(case: FitCase) -> None:
        named = dict(zip(rng.permutation(_WORDS).tolist(), case.words, strict=False))
        rows = [(word, it) for word, row in named.items() for it in _silences(rng, *row[:2])]
        expected = {word: row[2] for word, row in named.items() if row[2]} | {"*": case.other_s}
        table = [rows[index] for index in rng.permutation(len(rows))]
        answer = attempt.call("fit_budgets", table, case.price)
        if not isinstance(answer, dict):
            raise Mistake("wrong shape", "`fit_budgets` should return a dict of word: seconds.")
        found = {word: round(results.number(it, "a budget"), 2) for word, it in answer.items()}
        if found != expected:
            counts = ", ".join(
                f'"{word}" {sum(row[0].values()) + row[1]}' for word, row in named.items()
            )
            raise Mistake(
                case.mistake,
                f"Rows for each word: {counts}. At a price of {case.price:g} the budgets should be"
                f" `{expected}`, not `{found!r:.120}`. {case.advice}",
            )

    return each_case(cases, judge, "Common words have their own budgets, and rare ones share one.")


def check_trade_off(attempt: Attempt) -> Outcome:
    rng = np.random.default_rng(attempt.seed("trade_off"))

    def judge(unlisted: bool) -> None:
        short, long = _two_waits(rng)
        patient, quick = rng.permutation(_WORDS)[:2].tolist()
        budgets = {patient: long, "*": short} if unlisted else {patient: long, quick: short, "*": 3}
        table: Table = [(patient, it) for it in _silences(rng, {long: 11, _LONGEST_S: 1}, 2)]
        table += [(quick, it) for it in _silences(rng, {short: 4, long: 4}, 8)]
        found = results.signal(attempt.call("trade_off", table, budgets), "the result", 2)
        cut, wait_s = 5 / 20, (2 * long + 8 * short) / 10
        default = ' A word that is not in the budgets gets that of "*".' * unlisted
        if abs(found[0] - cut) > 0.005:
            raise Mistake(
                "wrong share",
                f"Of 30 rows 20 are pauses, and 5 of those outlast their budget, so the share cut"
                f" is {cut}, not {found[0]:.2f}.{default}",
            )
        if abs(found[1] - wait_s) > 0.005:
            raise Mistake(
                "wrong wait",
                f"Two turns end with a budget of {long} s and eight with {short} s, so the mean"
                f" wait is {wait_s:.2f} s, not {found[1]:.2f} s. Pauses don't count.{default}",
            )

    return each_case((False, True), judge, "Both the cuts and the wait are right.")


def _two_waits(rng: Generator) -> tuple[float, float]:
    tenths = int(rng.integers(5, 8))
    return tenths / 10, (tenths + 6) / 10


def _silences(rng: Generator, pauses: dict[float, int], ends: int) -> Silences:
    found: Silences = [None] * ends
    for wait_s, count in pauses.items():
        found += (wait_s - rng.uniform(0.02, 0.08, count)).round(3).tolist()
    return [found[index] for index in rng.permutation(len(found))]
