"""From examples to a model file. Needs the `train` extra."""

from collections import Counter
from collections.abc import Sequence

import numpy as np
import torch

from voicekit.endpointing.forecast import WAITS_S, Dial, Model
from voicekit.training.examples import Examples, joined
from voicekit.training.fitting import fit, mean_waits
from voicekit.training.network import Network

EPOCHS = 6

_MOST_WORDS = 8000
_FEWEST_CALLS_A_WORD = 3  # or sides of calls; so one caller's name stays out of the file
_FRESH_RATE, _ADAPTING_RATE = 4e-3, 1.5e-3


def learn(
    training: Sequence[Examples],
    development: Sequence[Examples],
    start: Model | None = None,
    epochs: int = EPOCHS,
    seed: int = 0,
    task_excess: float = 1.0,
) -> bytes:
    """An ONNX model, made afresh or by adapting `start`. The same seed gives the same one.

    `development` picks the epoch to keep and sets the dial. It is one set of examples, or one of
    free conversation and one of task calls. `task_excess` is how many times as far beyond the
    shortest budget other task calls are known to wait as those.
    """
    torch.set_num_threads(1)  # more gain little on so small a network, and change the result
    torch.set_flush_denormal(True)
    torch.manual_seed(seed)
    vocabulary = _vocabulary(training, start)
    network = Network(vocabulary)
    if start:
        network.start_from(start)
    held_out = [part.in_vocabulary(vocabulary) for part in development]
    examples = joined([part.in_vocabulary(vocabulary) for part in training])
    rate = _ADAPTING_RATE if start else _FRESH_RATE
    fit(network, examples, joined(held_out), epochs, rate, np.random.default_rng(seed))
    network.half().float()  # as it will be stored
    waits_s = [mean_waits(network, part) for part in held_out]
    task_s = WAITS_S[0] + task_excess * (np.array(waits_s[-1]) - WAITS_S[0])
    return network.as_onnx(Dial(waits_s[0], task_s.tolist()))


def _vocabulary(training: Sequence[Examples], start: Model | None) -> list[str]:
    """The commonest words first, and then any others that `start` knows."""
    calls = sum((part.calls_by_word() for part in training), Counter[str]())
    common = [word for word, n in calls.most_common(_MOST_WORDS) if n >= _FEWEST_CALLS_A_WORD]
    has_words = any(not word.startswith("<") for word in calls)
    return list(dict.fromkeys(common + (start.vocabulary if start and has_words else [])))
