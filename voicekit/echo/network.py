"""A small recurrent network: is the caller in this frame, and which bands hold only echo?"""

from functools import cache
from pathlib import Path
from typing import NamedTuple

import numpy as np

from voicekit.echo.frames import Floats

WEIGHTS = Path(__file__).with_name("network.npz")


class Network(NamedTuple):
    """A dense layer, a gated recurrent one, and a dense one that sees both."""

    first: Floats
    first_bias: Floats
    gates: Floats
    gates_bias: Floats
    second: Floats
    second_bias: Floats
    last: Floats
    last_bias: Floats

    def fresh_state(self) -> Floats:
        return np.zeros(len(self.gates_bias) // 2, np.float32)

    def step(self, features: Floats, state: Floats) -> tuple[Floats, Floats]:
        """For each call: log odds of the caller and of each band's gain, and the next state."""
        seen = np.maximum(features @ self.first + self.first_bias, 0)
        gates = np.tanh(np.concatenate([seen, state], axis=1) @ self.gates + self.gates_bias)
        size = state.shape[1]
        state = state + (0.5 + 0.5 * gates[:, :size]) * (gates[:, size:] - state)
        both = np.concatenate([seen, state], axis=1)
        judged = np.maximum(both @ self.second + self.second_bias, 0)
        return judged @ self.last + self.last_bias, state


@cache
def shipped() -> Network:
    with np.load(WEIGHTS) as weights:
        return Network(**weights)
