"""The trained model: will this silence end the turn and, if not, how long will it last?"""

import json
from collections.abc import Sequence
from functools import lru_cache
from pathlib import Path
from typing import NamedTuple

import numpy as np
from numpy.typing import ArrayLike, NDArray

from voicekit.audio import AnyPath
from voicekit.endpointing.dialogue import CALLER_BEGINS, Pace, Token
from voicekit.endpointing.features import token_rows, word_rows
from voicekit.errors import InputError
from voicekit.models.store import open_session

SHIPPED = Path(__file__).with_name("best.onnx")
FORMAT = "voicekit turn model 1"
TOKENS_READ = 64

WAITS_S = np.arange(7, 61) / 20
"""The budgets to choose from. Under 0.35 s, the last word would not have arrived."""

LOG_PRICES = np.linspace(4, -7, 45)
"""A price is what a second's needless wait costs, if a cut-off costs 1."""

# The more pauses a turn has had, the likelier it is cut already, and the less another cut costs.
_RAMBLING = 0.25


class Forecast(NamedTuple):
    """What the model expects of one silence or, along a first axis, of several.

    `chances` are that the caller goes on before each of `WAITS_S` (and after the one before it),
    that they go on later still, and that the turn is over.
    """

    chances: NDArray[np.float32]
    task: NDArray[np.float32]  # the chance that this is a task call and not free conversation
    turn_pauses: NDArray[np.float32]  # so far

    def cheapest_wait_s(self, log_price: ArrayLike) -> NDArray[np.float64]:
        """The wait with the least expected cost, in cut-offs and in needless waiting."""
        over = self.chances[..., -1:]
        cut_off = 1 - over - self.chances[..., : len(WAITS_S)].cumsum(axis=-1)
        price = np.exp(log_price) * (1 + self.turn_pauses) ** _RAMBLING
        return WAITS_S[(cut_off + price[..., None] * over * WAITS_S).argmin(axis=-1)]


class Dial(NamedTuple):
    """The mean wait that each of `LOG_PRICES` gave on calls kept out of training.

    Task calls have far fewer pauses than free conversation, so the same wait needs a lower price.
    """

    conversation_s: list[float]
    task_s: list[float]

    def log_price(self, wait_s: float, task: NDArray[np.float32]) -> NDArray[np.float64]:
        in_conversation, in_task = (np.interp(wait_s, waits_s, LOG_PRICES) for waits_s in self)
        return in_conversation + task * (in_task - in_conversation)


def outcomes(pauses_s: NDArray[np.float32]) -> NDArray[np.intp]:
    """The place in `chances` of silences that lasted this long. A turn's end is infinite."""
    return WAITS_S.searchsorted(pauses_s, "right") + np.isinf(pauses_s)


class Model:
    """A file from `voicekit train`. It holds no state, so calls share it."""

    def __init__(self, path: Path) -> None:
        self.path = path
        try:
            self._session = open_session(path)
            notes = self._session.get_modelmeta().custom_metadata_map
            readable = notes["format"] == FORMAT
            self.vocabulary: list[str] = json.loads(notes["vocabulary"])
            self.dial = Dial(*json.loads(notes["dial"]))
        except Exception:  # onnxruntime's errors share no narrower class
            readable = False
        if not readable:
            raise InputError(f"{path}: not a model from this version of `voicekit train`")
        self.reads_words = len(self.vocabulary) > 2  # more than the marks of who begins to speak
        self._known = word_rows(self.vocabulary)

    def forecast(self, tokens: Sequence[Token], pace: Pace) -> Forecast:
        if not self.reads_words:
            tokens = [token for token in tokens if token.word in self._known] or [CALLER_BEGINS]
        inputs = {
            "rows": token_rows(tokens[-TOKENS_READ:], self._known),
            "pace": np.array([pace.figures()], np.float32),
        }
        chances, task = self._session.run(None, inputs)
        return Forecast(chances[0], task[0, 0], np.array(pace.turn_pauses, np.float32))


def load_model(path: AnyPath | None = None) -> Model:
    """The model in this file, or else the one that comes with the library."""
    path = Path(path or SHIPPED)
    if not path.is_file():
        raise InputError(f"{path}: no such model file")
    return _loaded(path.absolute(), path.stat().st_mtime_ns)


@lru_cache(maxsize=4)
def _loaded(path: Path, changed: int) -> Model:
    return Model(path)
