"""Gradient descent on examples, and the price for each mean wait. Needs the `train` extra."""

import math
import sys
from collections.abc import Iterator
from copy import deepcopy

import numpy as np
import torch
from numpy.random import Generator
from torch import Tensor, nn
from torch.nn.functional import binary_cross_entropy_with_logits, cross_entropy
from tqdm import tqdm

from voicekit.endpointing.dialogue import TURN_PAUSES_FIGURE
from voicekit.endpointing.features import UNKNOWN_WORD, WORD
from voicekit.endpointing.forecast import LOG_PRICES, Forecast, outcomes
from voicekit.training.examples import Examples
from voicekit.training.network import MEMORY, Network
from voicekit.training.noise import roughened

_RUN = 128  # tokens read in one go
_RUNS_A_STEP = 32
_GUESSED_WORDS = 128
_GUESSING_WEIGHT = 0.3
_SORTING_WEIGHT = 0.2


def fit(
    network: Network,
    examples: Examples,
    development: Examples,
    epochs: int,
    rate: float,
    rng: Generator,
) -> None:
    """Leaves the network as it was after the epoch that best foretold `development`."""
    guesser = nn.Linear(MEMORY, _GUESSED_WORDS)
    runs_a_step = int(np.clip(len(examples.rows) // (50 * _RUN), 2, _RUNS_A_STEP))
    weights = [*network.parameters(), *guesser.parameters()]
    optimiser = torch.optim.AdamW(weights, rate, (0.9, 0.98), weight_decay=0.1, fused=True)
    least_loss, kept = math.inf, network.state_dict()
    shape = "{l_bar}{bar}| {elapsed}<{remaining}{postfix}"
    every_s = 0.5 if sys.stderr.isatty() else 20
    with tqdm(desc="Training", total=epochs, bar_format=shape, mininterval=every_s) as progress:
        for epoch in range(epochs):
            network.train()
            rough = roughened(examples, rng)
            starts = rng.permutation(np.arange(-rng.integers(_RUN), len(rough.rows), _RUN))
            steps = np.array_split(starts, math.ceil(len(starts) / runs_a_step))
            for step, (rows, places, silences) in enumerate(_batches(rough, steps)):
                done = (epoch + (step + 0.5) / len(steps)) / epochs
                optimiser.param_groups[0]["lr"] = rate * min(done / 0.02, 1, (1 - done) / 0.7)
                states = network.read(rows)
                loss = _loss_at_silences(network, states[places], rough, silences)
                optimiser.zero_grad()
                (loss + _GUESSING_WEIGHT * _loss_at_words(guesser(states), rows)).backward()
                nn.utils.clip_grad_norm_(weights, 1)
                optimiser.step()
                progress.update(epochs * done - progress.n)
            held_out_loss = _surprise(predict(network, development), development)
            progress.set_postfix_str(f"loss on held-out calls {held_out_loss:.3f}", refresh=False)
            if held_out_loss < least_loss:
                least_loss, kept = held_out_loss, deepcopy(network.state_dict())
        progress.update(epochs - progress.n)
    network.load_state_dict(kept)


@torch.no_grad()
def predict(network: Network, examples: Examples) -> Forecast:
    """The forecast for each silence. Runs overlap by half, so that every token has a past."""
    network.eval()
    starts = np.arange(-_RUN // 2, len(examples.rows), _RUN // 2)
    steps = np.array_split(starts, math.ceil(len(starts) / _RUNS_A_STEP))
    outputs = []
    for rows, places, silences in _batches(examples, steps):
        late = places % _RUN >= _RUN // 2
        pace = torch.from_numpy(examples.pace[silences[late]])
        outputs.append(network(network.read(rows)[places[late]], pace))
    scores, task = map(torch.cat, zip(*outputs, strict=True))
    turn_pauses = examples.pace[:, TURN_PAUSES_FIGURE]
    return Forecast(scores.softmax(1).numpy(), task.sigmoid().numpy(), turn_pauses)


def mean_waits(network: Network, examples: Examples) -> list[float]:
    """The mean wait at the ends of these turns, at each of `LOG_PRICES`."""
    at_ends = Forecast(*(part[np.isinf(examples.pause_s)] for part in predict(network, examples)))
    return [float(at_ends.cheapest_wait_s(log_price).mean()) for log_price in LOG_PRICES]


def _loss_at_silences(
    network: Network, states: Tensor, examples: Examples, silences: np.ndarray
) -> Tensor:
    scores, task = network(states, torch.from_numpy(examples.pace[silences]))
    outcome = torch.from_numpy(outcomes(examples.pause_s[silences]))
    in_task = torch.from_numpy(examples.in_task[silences]).float()
    sorting = binary_cross_entropy_with_logits(task, in_task, reduction="sum")
    total = cross_entropy(scores, outcome, reduction="sum") + _SORTING_WEIGHT * sorting
    return total / max(len(silences), 1)


def _loss_at_words(guesses: Tensor, rows: Tensor) -> Tensor:
    """Guessing every next word teaches syntax from far more examples than there are silences."""
    following = (rows[..., WORD].flatten()[1:] - UNKNOWN_WORD).long()
    return cross_entropy(guesses[:-1], following * (following < _GUESSED_WORDS))  # else unknown


def _surprise(forecast: Forecast, examples: Examples) -> float:
    given = np.take_along_axis(forecast.chances, outcomes(examples.pause_s)[:, None], axis=1)
    return float(-np.log(given).mean())


def _batches(
    examples: Examples, steps: list[np.ndarray]
) -> Iterator[tuple[Tensor, np.ndarray, np.ndarray]]:
    """For runs that start at these tokens: their rows, and the places and numbers of silences."""
    for starts in steps:
        rows = examples.rows.take(starts[:, None] + np.arange(_RUN), axis=0, mode="wrap")
        firsts, lasts = (examples.after.searchsorted(edge) for edge in (starts, starts + _RUN))
        silences = np.concatenate([*map(np.arange, firsts, lasts)])
        shifts = np.repeat(_RUN * np.arange(len(starts)) - starts, lasts - firsts)
        yield torch.from_numpy(rows), examples.after[silences] + shifts, silences
