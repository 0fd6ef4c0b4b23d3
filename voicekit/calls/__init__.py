"""Calls built from synthesized speech, whose truth is known exactly."""

from voicekit.calls import bank, sounds
from voicekit.calls.builder import KINDS, LINES, build_call
from voicekit.calls.tape import Tape, agent_audio, spoken

__all__ = ["KINDS", "LINES", "Tape", "agent_audio", "bank", "build_call", "sounds", "spoken"]
