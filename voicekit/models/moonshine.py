"""Moonshine tiny: from a phrase of English speech to its words."""

import re
from collections.abc import Sequence
from functools import cache
from typing import NamedTuple

import numpy as np

from voicekit.audio import SAMPLE_RATE, Samples
from voicekit.models import store

_ENCODER, _DECODER, _TOKENS = store.MOONSHINE
_BEGIN, _END = 1, 2
_EMPTY_CACHE = np.zeros((1, 8, 0, 36), np.float32)
_PEAK = 0.5
_TOKENS_A_SECOND, _SPARE_TOKENS = 8, 4  # faster than anyone talks: past this it is in a loop


class Phrase(NamedTuple):
    """What was heard in some samples. `confidence` is the mean log probability of the tokens."""

    samples: Samples
    tokens: tuple[int, ...]
    confidence: float

    @property
    def text(self) -> str:
        spelt = b"".join(_vocabulary()[token] for token in self.tokens)
        return " ".join(spelt.decode(errors="ignore").replace("▁", " ").split())


def load() -> None:
    """Fetch and open the model now, so that the first phrase doesn't wait for it."""
    store.session(_ENCODER), store.session(_DECODER), _forbidden()


def decode(samples: Samples, before: Sequence[Phrase] = ()) -> Phrase:
    """The likeliest words of 16 kHz speech. There always are some, even for silence.

    Hearing the speaker's phrases `before` it makes a short phrase much easier to recognise.
    """
    heard = np.concatenate([*(phrase.samples for phrase in before), samples])[None]
    heard = heard * (_PEAK / max(np.abs(heard).max(), 1e-4))
    mask = np.ones(heard.shape, np.int64)
    encoder, decoder = store.session(_ENCODER), store.session(_DECODER)
    (encoded,) = encoder.run(None, {"input_values": heard, "attention_mask": mask})
    caches = [it.name for it in decoder.get_inputs() if it.name.startswith("past_key_values")]
    feed: dict[str, np.ndarray] = dict.fromkeys(caches, _EMPTY_CACHE)
    feed |= {"encoder_hidden_states": encoded, "encoder_attention_mask": mask}
    fresh = [_BEGIN, *(token for phrase in before for token in phrase.tokens)]
    tokens: list[int] = []
    scores = []
    for step in range(len(samples) * _TOKENS_A_SECOND // SAMPLE_RATE + _SPARE_TOKENS):
        feed |= {"input_ids": np.array([fresh]), "use_cache_branch": np.array([step > 0])}
        logits, *kept = decoder.run(None, feed)
        # The encoder's caches are made in the first step alone.
        feed |= {n: it for n, it in zip(caches, kept, strict=True) if not step or "decoder" in n}
        odds = logits[0, -1] - logits[0, -1].max()
        odds -= np.log(np.exp(odds).sum())
        odds[_forbidden()] = -np.inf
        if not step:
            odds[_END] = -np.inf
        fresh = [int(odds.argmax())]
        scores.append(odds.max())
        if fresh == [_END]:
            break
        tokens += fresh
    return Phrase(samples, tuple(tokens), float(np.mean(scores)))


@cache
def _vocabulary() -> list[bytes]:
    """The file holds each token's bytes after one byte that gives their number."""
    content, tokens, at = store.fetch(_TOKENS).read_bytes(), [], 0
    while at < len(content):
        tokens.append(content[at + 1 : at + 1 + content[at]])
        at += 1 + content[at]
    return tokens


@cache
def _forbidden() -> np.ndarray:
    """Markup, and digits: a number that is read out in pieces stays as the words that were said."""
    unwanted = re.compile(rb"\d|<(?!/s>)")
    return np.flatnonzero([bool(unwanted.search(token)) for token in _vocabulary()])
