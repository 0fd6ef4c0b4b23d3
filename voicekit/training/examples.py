"""Labelled calls as one long run of tokens, with what followed each stretch of speech."""

import math
from bisect import bisect_left
from collections import Counter
from collections.abc import Iterable, Iterator, Sequence
from dataclasses import dataclass, replace

import numpy as np
from numpy.typing import NDArray

from voicekit.call import Spoken, Truth
from voicekit.endpointing.dialogue import (
    SHORTEST_PAUSE_S,
    Pace,
    Token,
    line_tokens,
    pieces,
    prompt_tokens,
)
from voicekit.endpointing.features import UNKNOWN_WORD, WORD, token_rows, word_rows
from voicekit.errors import InputError
from voicekit.segments import Segment

_LONGEST_PAUSE_S = 5.0


@dataclass(frozen=True)
class Examples:
    """Each silence is one example. `pause_s` is how long it lasted, or infinite at a turn's end."""

    vocabulary: Sequence[str]
    rows: NDArray[np.int32]  # [tokens, 5]
    gaps_s: NDArray[np.float32]  # [tokens]
    call: NDArray[np.int32]  # [tokens], counted from 0
    after: NDArray[np.int64]  # [silences]: the last token before each
    pace: NDArray[np.float32]  # [silences, figures]
    pause_s: NDArray[np.float32]  # [silences]
    in_task: NDArray[np.bool_]  # [silences]: not free conversation

    def calls_by_word(self) -> Counter[str]:
        """How many calls each word is said in."""
        size = len(self.vocabulary) + 1
        pairs = np.unique(self.call.astype(np.int64) * size + self.rows[:, WORD] - UNKNOWN_WORD)
        counts = np.bincount(pairs % size, minlength=size)[1:]
        return Counter(dict(zip(self.vocabulary, counts.tolist(), strict=True)))

    def in_vocabulary(self, vocabulary: Sequence[str]) -> "Examples":
        known, rows = word_rows(vocabulary), self.rows.copy()
        moved = np.array([known.get(word, UNKNOWN_WORD) for word in ("", *self.vocabulary)])
        rows[:, WORD] = moved[rows[:, WORD] - UNKNOWN_WORD]
        return replace(self, vocabulary=vocabulary, rows=rows)


def examples_from(truths: Iterable[Truth], task: bool = False) -> Examples:
    """The examples in these calls, in a vocabulary of all their words."""
    known: dict[str, int] = {}
    parts = []
    for truth in (it for it in truths if it.turns):
        tokens, silences = _read(truth)
        for token in tokens:
            if token.word not in known:
                known[token.word] = UNKNOWN_WORD + 1 + len(known)
        after, pace, pause_s = zip(*silences, strict=True)
        gaps_s = np.array([token.gap_s for token in tokens], np.float32)
        call = np.zeros(len(tokens), np.int32)
        timing = np.array(after), np.array(pace, np.float32), np.array(pause_s, np.float32)
        rows, in_task = token_rows(tokens, known), np.full(len(after), task)
        parts.append(Examples((), rows, gaps_s, call, *timing, in_task))
    if not parts:
        raise InputError("the calls hold too few turns to train on and to hold out")
    return replace(joined(parts), vocabulary=list(known))


def joined(parts: Sequence[Examples]) -> Examples:
    """Examples that share a vocabulary, one after another."""
    first_tokens = np.cumsum([0] + [len(part.rows) for part in parts])
    first_calls = np.cumsum([0] + [part.call[-1] + 1 for part in parts], dtype=np.int32)
    return Examples(
        parts[0].vocabulary,
        np.concatenate([part.rows for part in parts]),
        np.concatenate([part.gaps_s for part in parts]),
        np.concatenate(
            [part.call + first for part, first in zip(parts, first_calls, strict=False)]
        ),
        np.concatenate([it.after + first for it, first in zip(parts, first_tokens, strict=False)]),
        np.concatenate([part.pace for part in parts]),
        np.concatenate([part.pause_s for part in parts]),
        np.concatenate([part.in_task for part in parts]),
    )


def _read(truth: Truth) -> tuple[list[Token], list[tuple[int, tuple[float, ...], float]]]:
    tokens: list[Token] = []
    silences = []
    lines, words = sorted(truth.agent), sorted(truth.words, key=lambda word: word.start)
    middles = sorted((word.start + word.end) / 2 for word in words)
    pace, told = Pace(), 0
    for turn, stretches in zip(truth.turns, _stretches(truth), strict=True):
        first, told = told, bisect_left(lines, (turn.start,))
        tokens += prompt_tokens(" ".join(line.text for line in lines[first:told]))
        pace = pace.in_next_turn()
        # Words and speech may have been timed apart, so a word belongs to the nearest stretch.
        margin_s = SHORTEST_PAUSE_S / 2
        edges_s = [turn.start - margin_s, *(end + margin_s for _, end in stretches)]
        edges = [bisect_left(middles, edge_s) for edge_s in edges_s]
        last = len(tokens) - 1
        tokens += line_tokens(_with_gaps(words[edges[0] : edges[-1]]))
        resumes_s = [*(start for start, _ in stretches[1:]), math.inf]
        for (start, end), begin, stop, resumed_s in zip(
            stretches, edges, edges[1:], resumes_s, strict=False
        ):
            last += sum(len(pieces(word.text)) for word in words[begin:stop])
            pace = pace.after_speech(start, end)
            pause_s = resumed_s - end if resumed_s - end < _LONGEST_PAUSE_S else math.inf
            silences.append((last, pace.figures(), pause_s))
    return tokens, silences


def _with_gaps(words: Sequence[Spoken]) -> Iterator[tuple[str, float]]:
    """A turn's first word has no word before it to be timed from."""
    for before, word in zip([None, *words], words, strict=False):
        yield word.text, max(word.end - before.end, 0) if before else 0.0


def _stretches(truth: Truth) -> Iterator[list[Segment]]:
    """Each turn's stretches of speech."""
    speech = sorted(truth.speech_segments)
    ends = [end for _, end in speech]
    for turn in truth.turns:
        stretches = [Segment(turn.start, turn.start)]
        for start, end in speech[bisect_left(ends, turn.start) : bisect_left(speech, (turn.end,))]:
            if start - stretches[-1].end < SHORTEST_PAUSE_S or stretches[-1].end == turn.start:
                start = stretches.pop().start
            stretches.append(Segment(start, min(end, turn.end)))
        yield [*stretches[:-1], Segment(stretches[-1].start, turn.end)]
