from .best import Best, Judgement
from .budgets import Budget, BudgetStop, TwoBudgets
from .endpointer import Endpointer
from .policies import Policy, controller_for
from .replay import Replay, score_policy
from .words import WordList, word_list

__all__ = [
    "Best",
    "Budget",
    "BudgetStop",
    "Endpointer",
    "Judgement",
    "Policy",
    "Replay",
    "TwoBudgets",
    "WordList",
    "controller_for",
    "score_policy",
    "word_list",
]
