"""When has the caller finished? Policies for the turn controller. See docs/endpointing.md."""

from voicekit.endpointing.best import Best, Budgets
from voicekit.endpointing.budgets import Budget, BudgetStop, TwoBudgets
from voicekit.endpointing.endpointer import Endpointer
from voicekit.endpointing.policies import Policy, controller_for
from voicekit.endpointing.replay import Replay, score_policy
from voicekit.endpointing.words import WordList, word_list

__all__ = [
    "Best",
    "Budget",
    "BudgetStop",
    "Budgets",
    "Endpointer",
    "Policy",
    "Replay",
    "TwoBudgets",
    "WordList",
    "controller_for",
    "score_policy",
    "word_list",
]
