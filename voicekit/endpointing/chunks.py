"""A call as endpointers and agents hear it: one `Chunk` every 32 ms, with no way to look ahead."""

from collections.abc import Callable, Iterable, Iterator, Sequence
from dataclasses import dataclass, field, replace
from typing import Protocol

import numpy as np

from voicekit.audio import Samples
from voicekit.call import Call, Spoken
from voicekit.endpointing.replay import Replay
from voicekit.endpointing.transcripts import WORD_LAG_S
from voicekit.models.silero import HOP
from voicekit.scoring.metrics import TurnScore, score_turns
from voicekit.turntaking import FRAME_S, BotStarted, BotStopped, Event, Frame, Transcript, in_order

_SILENCE = np.zeros(HOP, np.float32)
_SILENCE.flags.writeable = False


@dataclass(frozen=True)
class Chunk:
    """32 ms of a call, and what else the agent knows by the end of them."""

    time_s: float  # when the chunk ends
    samples: Samples = field(repr=False, compare=False)
    speech: float  # Silero's probability
    words: tuple[str, ...] = ()  # those that the recogniser sent during this chunk
    agent_speaking: bool = False
    agent_said: str = ""
    # What the agent played during the same samples.
    playback: Samples = field(default_factory=lambda: _SILENCE, repr=False, compare=False)


class Listener(Protocol):
    def push(self, chunk: Chunk) -> object:
        """None to go on listening, or the reason why the turn is over."""


class Chunker:
    """Turns a controller's events into chunks: one for each frame."""

    def __init__(self) -> None:
        self._frames = 0
        self._words: list[str] = []
        self._sent = 0  # words of the recogniser's present phrase
        self._agent_speaking, self._agent_said = False, ""

    def push(self, event: Event) -> Chunk | None:
        match event:
            case Transcript(text, final):
                phrase = text.split()
                self._words += phrase[self._sent :]
                self._sent = 0 if final else max(self._sent, len(phrase))
            case BotStarted(text):
                self._agent_speaking, self._agent_said = True, text
            case BotStopped():
                self._agent_speaking = False
            case Frame(probability, _, samples, playback):
                self._frames += 1
                words, self._words = tuple(self._words), []
                audio, played = (_SILENCE if it is None else it for it in (samples, playback))
                agent = self._agent_speaking, self._agent_said, played
                return Chunk(round(self._frames * FRAME_S, 3), audio, probability, words, *agent)
        return None


class ChunkedCall:
    """A call cut into `chunks`, with its words as a commercial recogniser would write them."""

    def __init__(self, call: Call, punctuation: bool = True) -> None:
        self.call = call
        words = tuple(_punctuated(call.truth.words)) if punctuation else call.truth.words
        written = replace(call.truth, words=words)
        replay, chunker = Replay(replace(call, truth=written)), Chunker()
        self.chunks = list(filter(None, map(chunker.push, in_order(replay.frames, replay.events))))

    def decisions(self, endpointer: Listener) -> list[float]:
        """The moments at which a new endpointer says that a turn is over."""
        return [chunk.time_s for chunk in self.chunks if endpointer.push(chunk)]

    def scores(self, endpointer: Listener) -> list[TurnScore]:
        return score_turns(self.call.truth, self.decisions(endpointer), self.call.id)


def score_endpointer(calls: Iterable[ChunkedCall], make: Callable[[], Listener]) -> list[TurnScore]:
    """The scores of every turn, with a new endpointer from `make` for each call."""
    return [score for call in calls for score in call.scores(make())]


def _punctuated(words: Sequence[Spoken]) -> Iterator[Spoken]:
    """A full stop at every pause, finished or not, and a capital after it."""
    stopped = True
    for word, following in zip(words, [*words[1:], None], strict=False):
        text = word.text.capitalize() if stopped or word.text == "i" else word.text
        stopped = following is None or following.start >= word.end + WORD_LAG_S
        yield word._replace(text=text + "." * stopped)
