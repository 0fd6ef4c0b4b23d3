"""The library's own agent, for learners to compare theirs with."""

from voicekit.echo import BargeInStart
from voicekit.endpointing import Best
from voicekit.simulation.agents import ControllerAgent
from voicekit.turntaking import TurnController


def reference_agent() -> ControllerAgent:
    """Lab 4's barge-in, stopping first and asking later, and lab 2's `best`, in a controller."""
    return ControllerAgent(TurnController(BargeInStart(patience_s=0, resume_after_s=0.35), Best()))
