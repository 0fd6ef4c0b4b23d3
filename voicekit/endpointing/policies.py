"""Policies by name, each a turn controller set up to end turns."""

from collections.abc import Callable

from voicekit.endpointing.backchannels import BackchannelGuard
from voicekit.endpointing.best import Best
from voicekit.endpointing.budgets import TwoBudgets
from voicekit.errors import InputError
from voicekit.turntaking import (
    FRAME_S,
    Decision,
    Event,
    SmartTurnStop,
    SpeechRule,
    SpeechTimeoutStop,
    StopStrategy,
    TurnController,
)

Policy = str | Callable[[], StopStrategy]
"""A name, or a function that makes a new stop strategy for each call."""

Log = Callable[[Event | Decision], None]

LONGEST_FIXED_S = 5.0
READS_WORDS = ("two-budget", "best")


def controller_for(policy: Policy, language: str = "en", log: Log | None = None) -> TurnController:
    """One call's controller: "fixed:SECONDS", "two-budget", "smart-turn", "best" or your own."""
    if callable(policy):
        return _guarded(policy(), language, log)
    match policy.strip().lower().partition(":"):
        case ("fixed", ":", seconds):
            return _fixed(seconds, log)
        case ("two-budget", "", ""):
            return _guarded(TwoBudgets(language=language), language, log)
        case ("best", "", ""):
            return _guarded(Best(language=language), language, log)
        case ("smart-turn", "", ""):
            return TurnController(stop=[SmartTurnStop(needs_text=False)], log=log)
    raise InputError(
        f'there is no policy "{policy}"; use best, two-budget, smart-turn or fixed:SECONDS'
    )


def _guarded(stop: StopStrategy, language: str, log: Log | None) -> TurnController:
    return TurnController([BackchannelGuard(language)], [stop], log=log)


def _fixed(text: str, log: Log | None) -> TurnController:
    """The baseline: no guard, and only the controller's own cap, which comes too late to help."""
    try:
        seconds = float(text.replace(",", "."))
    except ValueError:
        seconds = 0
    if not 0 < seconds <= LONGEST_FIXED_S:
        raise InputError(f"fixed:{text}: give seconds up to {LONGEST_FIXED_S:g}, as in fixed:0.7")
    rule = SpeechRule(stop_s=min(SpeechRule.stop_s, max(seconds // FRAME_S, 1) * FRAME_S))
    stop = SpeechTimeoutStop(max(seconds - rule.stop_s, 0), needs_text=False)
    return TurnController(stop=[stop], speech=rule, log=log)
