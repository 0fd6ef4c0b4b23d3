"""A microphone that hears the agent's playback once, late and weaker, and then the caller."""

import numpy as np
from numpy.random import Generator

from voicekit.audio import Samples
from voicekit.call import Call
from voicekit.calls.bank import Line
from voicekit.calls.tape import Tape
from voicekit.simple_echo import delayed


def echo_pair(
    rng: Generator, agent: Line, caller: Line, delay: int, gain: float, barge_in_s: float
) -> Call:
    """The caller breaks into the agent's line. The recording ends just after they do."""

    def echo(playback: Samples) -> Samples:
        return np.float32(gain) * delayed(playback, delay, len(playback))

    tape = Tape()
    tape.agent_says(agent, 0.1)
    end = tape.say(caller.pieces, barge_in_s, level_dbfs=-21).end
    return tape.call("barge-in", end + 0.6, rng=rng, echo=echo)
