"""A turn in which nothing was transcribed."""

from collections.abc import Callable
from dataclasses import dataclass


@dataclass(frozen=True)
class EmptyTurn:
    """What an empty-turn rule is told."""

    interrupted: bool  # it stopped a busy bot, or came before the bot first finished speaking
    recoveries: int = 0  # empty turns answered since the last turn with words
    realtime: bool = False  # the model hears the audio itself


EmptyRule = Callable[[EmptyTurn], str | None]
"""Gives the developer message to run the model on, or None to leave the turn unanswered."""
