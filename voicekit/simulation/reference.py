"""The library's own agent, for learners to compare theirs with."""

from voicekit.echo import BargeInStart
from voicekit.endpointing import Best, Budgets
from voicekit.endpointing.budgets import WORDS_OVERDUE_S
from voicekit.simulation.agents import ControllerAgent
from voicekit.turntaking import CallState, TurnController

# Fitted to the simulated caller, whose pauses are shorter and more regular than real people's.
_BUDGETS = Budgets(closed=0.35, answered=0.35, plausible=0.38, unsure=1.05, open=1.15, owed=1.15)


class _SameForEveryCaller(Best):
    def habit_s(self, state: CallState) -> float:
        return 0


def reference_agent() -> ControllerAgent:
    """Lab 4's barge-in, stopping first and asking later, and lab 2's `best`, in a controller."""
    start = BargeInStart(patience_s=0, resume_after_s=WORDS_OVERDUE_S)
    stop = _SameForEveryCaller(_BUDGETS)
    return ControllerAgent(TurnController(start, stop, stt_wait_s=WORDS_OVERDUE_S))
