"""A microphone that hears the agent's playback once, late and weaker, and then a person."""

from dataclasses import dataclass, field

import numpy as np
from numpy.random import Generator

from voicekit.audio import Samples
from voicekit.calls import sounds
from voicekit.calls.bank import Line
from voicekit.calls.tape import Tape
from voicekit.segments import Segment

_FLOOR_DBFS = -66


@dataclass(frozen=True)
class EchoPair:
    """`mic` is the person, plus `gain` times `playback` delayed by `delay` samples, plus hiss."""

    mic: Samples = field(repr=False)
    playback: Samples = field(repr=False)
    delay: int
    gain: float
    person: Segment


def echo_pair(
    rng: Generator, agent: Line, caller: Line, delay: int, gain: float, barge_in_s: float
) -> EchoPair:
    """The caller breaks into the agent's line. The recording ends just after they do."""
    sent, room = Tape(), Tape()
    sent.say(agent.pieces, 0.1)
    person = room.say(caller.pieces, barge_in_s, level_dbfs=-21)
    playback, mic = sent.mix(person.end + 0.6), room.mix(person.end + 0.6)
    mic[delay:] += np.float32(gain) * playback[: len(mic) - delay]
    mic += sounds.hiss(rng, len(mic), _FLOOR_DBFS)
    return EchoPair(np.clip(mic, -1, 1), playback, delay, gain, person)
