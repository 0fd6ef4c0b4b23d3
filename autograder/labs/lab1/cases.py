"""The recordings that lab 1's checks use: the lab's own, and those built for each submission."""

from functools import cache, lru_cache
from typing import NamedTuple

import numpy as np

import voicekit
from autograder.attempt import Attempt
from voicekit.audio import Samples, to_samples
from voicekit.call import Call
from voicekit.calls import bank
from voicekit.calls.builder import Range, pick
from voicekit.calls.echo_pair import echo_pair
from voicekit.calls.turn_calls import RECIPES, turn_call
from voicekit.energy import FRAME, frame_levels
from voicekit.models import speech_segments
from voicekit.paths import FIXTURES
from voicekit.scoring import read_truth
from voicekit.segments import Segment

GAIN_TOLERANCE = 0.01  # relative
BARGE_IN_S = 1.7
_DELAYS_S = ((0.03, 0.045), (0.11, 0.14), (0.18, 0.195))
_SHORTEST_PAIR = to_samples(2.4)


class EchoCase(NamedTuple):
    """`mic` is a caller, plus `gain` times `playback` delayed by `delay` samples, plus hiss."""

    mic: Samples
    playback: Samples
    delay: int
    gain: float


@cache
def call_a() -> Call:
    samples = voicekit.load(FIXTURES / "vad/call_a.wav")
    return Call("call_a", samples, read_truth(FIXTURES / "vad/call_a.truth.json"))


@cache
def mic_and_playback() -> tuple[Samples, Samples]:
    folder = FIXTURES / "bargein"
    return voicekit.load(folder / "mic.wav"), voicekit.load(folder / "playback.wav")


@lru_cache(maxsize=2 * len(RECIPES))
def seen(call: Call) -> list[Segment]:
    """Silero's segments of a call."""
    return speech_segments(call.samples)


def unheard_calls(attempt: Attempt) -> dict[str, Call]:
    """One call of each recipe, with every voice among them. Use through `attempt.once`."""
    first = attempt.seed("voices")
    return {
        recipe: turn_call(attempt.seed(recipe), recipe, bank.VOICES[(first + n) % len(bank.VOICES)])
        for n, recipe in enumerate(RECIPES)
    }


def unheard_pairs(attempt: Attempt) -> list[EchoCase]:
    """A short, a middling and a long delay. Use through `attempt.once`."""
    rng = np.random.default_rng(attempt.seed("echo"))
    return [_pair(rng, delays) for delays in _DELAYS_S]


def _pair(rng: np.random.Generator, delays_s: Range) -> EchoCase:
    voice = pick(rng, bank.VOICES)
    agent = pick(rng, bank.lines("explanation", bank.agent_voice(voice), speaker="agent"))
    caller = pick(rng, bank.lines("interruption", voice))
    # Odd, so that a search in coarser steps misses it.
    delay, gain = to_samples(rng.uniform(*delays_s)) | 1, rng.uniform(0.15, 0.55)
    call = echo_pair(rng, agent, caller, delay, gain, BARGE_IN_S)
    # It ends at a loud moment, so that a playback that wraps round is heard.
    end = _SHORTEST_PAIR + FRAME * (int(frame_levels(call.playback[_SHORTEST_PAIR:]).argmax()) + 1)
    return EchoCase(call.mic[:end], call.playback[:end], delay, gain)
