"""Each policy across its settings, and the setting to choose for a given wait."""

from collections.abc import Iterable, Iterator, Sequence
from contextlib import suppress
from dataclasses import dataclass
from functools import partial
from pathlib import Path

from voicekit import models
from voicekit.audio import Samples
from voicekit.endpointing.budgets import TwoBudgets
from voicekit.endpointing.replay import Replay
from voicekit.endpointing.words import word_list
from voicekit.errors import InputError
from voicekit.turn_score import TurnScore
from voicekit.turntaking import SmartTurnStop

_FIXED_S = (*(tenths / 10 for tenths in range(2, 21)), 2.5, 3.0)
_BEST_S = (0.4, 0.5, 0.6, 0.7, 0.8, 0.9, 1.0, 1.2, 1.5, 2.0)
_BUDGET_SCALES = (0.6, 1.0, 1.5, 2.2, 3.0)
_SMART_TURN_THRESHOLDS = (0.02, 0.1, 0.5, 0.9, 0.98)


@dataclass(frozen=True)
class Point:
    """One setting of a policy, over some turns. `setting` is what `--policy` takes, if anything."""

    policy: str
    setting: str
    turns: int
    truncated: int
    pauses: int
    pauses_cut: int
    mean_wait_s: float

    @classmethod
    def of(cls, policy: str, setting: str, scores: Sequence[TurnScore]) -> "Point":
        rows = [(1, it.truncated, it.pauses, it.pauses_cut) for it in scores]
        counts = (sum(row[column] for row in rows) for column in range(4))
        turns, truncated, pauses, cut = counts
        mean_wait_s = sum(it.wait_s for it in scores) / turns
        return cls(policy, setting, turns, truncated, pauses, cut, mean_wait_s)

    @property
    def truncation_rate(self) -> float:
        return self.truncated / self.turns

    @property
    def pause_cut_rate(self) -> float:
        return self.pauses_cut / max(self.pauses, 1)


def families(asked: Sequence[str], language: str) -> list[str]:
    """The policies to sweep. Smart Turn is slow, and two budgets need the language's word list."""
    policies = ["best"]
    with suppress(InputError):
        word_list(language)
        policies.append("two-budget")
    return policies + ["smart-turn"] * ("smart-turn" in asked)


def sweep(
    replay: Replay, policies: list[str], language: str, model: Path | None
) -> Iterator[Point]:
    """One call's points, in the same order for every call."""
    for seconds in _FIXED_S:
        yield Point.of("fixed", f"fixed:{seconds:g}", replay.silences.scores(seconds))
    for setting in (f"best:{seconds:g}" for seconds in _BEST_S):
        yield Point.of("best", setting, replay.scores(setting, language, model))
    for scale in _BUDGET_SCALES if "two-budget" in policies else ():
        usual = TwoBudgets(language=language)
        scaled = partial(TwoBudgets, usual.finished_s * scale, usual.dangling_s * scale, language)
        yield Point.of("two-budget", "two-budget" * (scale == 1), replay.scores(scaled, language))
    verdicts: dict[int, float] = {}

    def remembered(audio: Samples, rate: int) -> float:
        if (key := hash(audio.tobytes())) not in verdicts:
            verdicts[key] = models.smart_turn()(audio, rate)
        return verdicts[key]

    for threshold in _SMART_TURN_THRESHOLDS if "smart-turn" in policies else ():
        stop = partial(SmartTurnStop, remembered, threshold, needs_text=False)
        yield Point.of(
            "smart-turn", "smart-turn" * (threshold == 0.5), replay.scores(stop, language)
        )


def pooled_points(calls: Iterable[Sequence[Point]]) -> list[Point]:
    points = []
    for same in zip(*calls, strict=True):
        turns = sum(it.turns for it in same)
        points.append(
            Point(
                same[0].policy,
                same[0].setting,
                turns,
                sum(it.truncated for it in same),
                sum(it.pauses for it in same),
                sum(it.pauses_cut for it in same),
                sum(it.mean_wait_s * it.turns for it in same) / turns,
            )
        )
    return points


def recommend(points: Iterable[Point], wait_s: float) -> Point | None:
    """The setting that cuts off fewest turns without a longer mean wait than this."""
    affordable = [it for it in points if it.setting and round(it.mean_wait_s, 2) <= wait_s]
    return min(
        affordable, key=lambda it: (it.truncated, it.pauses_cut, it.mean_wait_s), default=None
    )
