"""The policy `best`: a silence budget for each degree of how finished the answer is."""

from dataclasses import astuple, dataclass

from voicekit.endpointing.budgets import Budget, BudgetStop
from voicekit.endpointing.dialogue import Dialogue
from voicekit.endpointing.words import word_list
from voicekit.turntaking import BotStarted, CallState, Event, Stop, TurnEnded

_RECENT_PAUSES = 5
_LONGEST_HABIT_S = 1.3  # longer pauses come from looking something up, not from a way of talking
_HABIT_MARGIN_S = 0.15


@dataclass(frozen=True)
class Budgets:
    """Seconds of silence that end a turn, from surely finished to surely not."""

    closed: float = 0.4
    answered: float = 0.6
    plausible: float = 0.85
    unsure: float = 1.2
    open: float = 1.8
    owed: float = 2.7


class Best(BudgetStop):
    """Weighs what the agent asked for, what the caller has said, and this caller's own pauses."""

    def __init__(self, budgets: Budgets | None = None, language: str = "en") -> None:
        super().__init__()
        self.budgets = budgets or Budgets()
        self.longest_hold_s = max(astuple(self.budgets))
        self._dialogue = Dialogue(word_list(language))

    def hear(self, event: Event, state: CallState) -> Stop | None:
        if isinstance(event, BotStarted):
            self._dialogue.agent_said(event.text)
        elif isinstance(event, TurnEnded):
            self._dialogue.caller_said(state.text)
        return super().hear(event, state)

    def budget(self, state: CallState) -> Budget:
        level, reason = self._dialogue.read(state.text)
        budget = Budget(getattr(self.budgets, level), reason)
        habit_s = self.habit_s(state)
        if level in ("plausible", "unsure") and habit_s > budget.seconds:
            return Budget(habit_s, f"{reason}, from a caller who pauses")
        return budget

    def habit_s(self, state: CallState) -> float:
        """A little more than the longest of this caller's recent pauses."""
        pauses = [pause for pause in state.pauses_s if pause <= _LONGEST_HABIT_S]
        return round(max(pauses[-_RECENT_PAUSES:], default=0) + _HABIT_MARGIN_S, 3)
