"""A recorded call as lab 2's endpointers hear it, with no way to look ahead, and their scores."""

from collections.abc import Callable, Iterable

import numpy as np

from voicekit.audio import to_samples
from voicekit.call import Call
from voicekit.endpointing.transcripts import agent_context, timed_words
from voicekit.scoring.metrics import HANG_S, TurnScore, score_turns
from voicekit.turntaking import Chunk, Chunker, Listener, in_order

__all__ = ["Chunk", "ChunkedCall", "score_endpointer"]


class ChunkedCall:
    """A call cut into `chunks`, with its words as a commercial recogniser would write them."""

    def __init__(self, call: Call, punctuation: bool = True) -> None:
        self.call = call
        samples = np.pad(call.samples, (0, to_samples(HANG_S)))  # time for the last turn to end
        told = [*agent_context(call.truth), *timed_words(call.truth.words, punctuates=punctuation)]
        self.chunks: list[Chunk] = list(filter(None, map(Chunker().push, in_order(samples, told))))

    def decisions(self, endpointer: Listener) -> list[float]:
        """The moments at which a new endpointer says that a turn is over."""
        return [chunk.time_s for chunk in self.chunks if endpointer.push(chunk)]

    def scores(self, endpointer: Listener) -> list[TurnScore]:
        return score_turns(self.call.truth, self.decisions(endpointer), self.call.id)


def score_endpointer(calls: Iterable[ChunkedCall], make: Callable[[], Listener]) -> list[TurnScore]:
    """The scores of every turn, with a new endpointer from `make` for each call."""
    return [score for call in calls for score in call.scores(make())]
