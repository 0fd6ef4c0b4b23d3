"""Whole calls between an agent and a simulated caller who reacts. See docs/simulation.md."""

from voicekit.simulation.agents import Agent, ControllerAgent, NaiveAgent
from voicekit.simulation.outcome import FalseStop, SimulatedCall
from voicekit.simulation.reference import reference_agent
from voicekit.simulation.running import simulate, simulate_many

__all__ = [
    "Agent",
    "ControllerAgent",
    "FalseStop",
    "NaiveAgent",
    "SimulatedCall",
    "reference_agent",
    "simulate",
    "simulate_many",
]
