"""The recordings that lab 1's checks use: the lab's own, and those built for each submission."""

from functools import cache
from typing import NamedTuple

import numpy as np

import voicekit
from autograder.attempt import Attempt
from voicekit.audio import Samples, to_samples
from voicekit.call import Call
from voicekit.calls import bank
from voicekit.calls.builder import pick
from voicekit.calls.echo_pair import echo_pair
from voicekit.calls.turn_calls import RECIPES, HeardCall, turn_call
from voicekit.models import speech_segments
from voicekit.paths import FIXTURES
from voicekit.scoring import read_truth
from voicekit.simple_echo import estimate_echo

GAIN_TOLERANCE = 0.01  # relative
_DELAYS_S = ((0.005, 0.06), (0.06, 0.15), (0.15, 0.195))


class EchoCase(NamedTuple):
    call: Call
    delay: int
    gain: float


@cache
def call_a() -> HeardCall:
    samples = voicekit.load(FIXTURES / "vad/call_a.wav")
    call = Call("call_a", samples, read_truth(FIXTURES / "vad/call_a.truth.json"))
    return HeardCall(call, speech_segments(samples))


@cache
def mic_and_playback() -> tuple[Samples, Samples]:
    folder = FIXTURES / "bargein"
    return voicekit.load(folder / "mic.wav"), voicekit.load(folder / "playback.wav")


def unheard_calls(attempt: Attempt) -> dict[str, HeardCall]:
    """One call of each recipe, with every voice among them. Use through `attempt.once`."""
    first = attempt.seed("voices")
    return {
        recipe: turn_call(attempt.seed(recipe), recipe, bank.VOICES[(first + n) % len(bank.VOICES)])
        for n, recipe in enumerate(RECIPES)
    }


def unheard_pairs(attempt: Attempt) -> list[EchoCase]:
    """A short, a middling and a long delay. Use through `attempt.once`."""
    rng = np.random.default_rng(attempt.seed("echo"))
    return [_telling_pair(rng, delays) for delays in _DELAYS_S]


def _telling_pair(rng: np.random.Generator, delays_s: tuple[float, float]) -> EchoCase:
    """A pair whose first 1.5 s give the right estimate, and whose whole length clearly doesn't."""
    while True:
        voice = pick(rng, bank.VOICES)
        agent = pick(rng, bank.lines("explanation", bank.agent_voice(voice), speaker="agent"))
        caller = pick(rng, bank.lines("interruption", voice))
        delay, gain = to_samples(rng.uniform(*delays_s)), rng.uniform(0.15, 0.55)
        pair = echo_pair(rng, agent, caller, delay, gain, rng.uniform(1.7, 2.2))
        early_delay, early_gain = estimate_echo(pair.mic, pair.playback)
        if early_delay == delay and abs(early_gain / gain - 1) < GAIN_TOLERANCE / 3:
            _, blurred_gain = estimate_echo(pair.mic, pair.playback, listen_s=10)
            if abs(blurred_gain / gain - 1) > 1.5 * GAIN_TOLERANCE:
                return EchoCase(pair, delay, gain)
