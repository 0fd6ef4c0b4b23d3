"""Timed task calls made from the model-written templates in `task_calls.toml`."""

import math
import random
import re
import tomllib
from collections.abc import Iterator, Mapping, Sequence
from functools import cache
from pathlib import Path

from voicekit.call import Spoken, Truth
from voicekit.endpointing.words import word_list
from voicekit.segments import Segment

Templates = Mapping[str, Sequence[str]]

# For each mark: the chance of a pause there, and its median length in seconds.
_PAUSES = {
    "": (0.012, 0.4),
    "|": (0.11, 0.5),  # after a word that dangles
    "/": (0.3, 0.5),
    ";": (0.5, 0.65),
    ">": (0.5, 0.7),
    "+": (0.8, 0.6),
}
_AFTERTHOUGHTS = 0.08  # real callers sometimes go on, however whole their answer was
_SPREAD = 0.6  # of the logarithm of a pause's length
_SHORTEST_PAUSE_S = 0.21
_dangles = cache(word_list().dangles)
_SLOT = re.compile(r"\{(\w+)\}")


def task_calls(count: int, heard: Templates, seed: int = 0) -> Iterator[Truth]:
    """`heard` holds real words, for each of the templates' names that begin with `heard_`."""
    written = tomllib.loads(Path(__file__).with_suffix(".toml").read_text(encoding="utf-8"))
    templates, rng = {**written, **heard}, random.Random(seed)

    def fill(text: str) -> str:
        return _SLOT.sub(lambda slot: fill(rng.choice(templates[slot[1]])), text)

    for _ in range(count):
        lines = fill("{call}").split(" = ")
        for answer in range(1, len(lines), 2):
            if rng.random() < _AFTERTHOUGHTS:
                lines[answer] += fill(" + {afterthought}")
        yield _timed(lines, rng)


def _timed(lines: list[str], rng: random.Random) -> Truth:
    hesitancy, slowness, tempo = (rng.lognormvariate(0, spread) for spread in (0.4, 0.25, 0.15))
    words: list[Spoken] = []
    agent, turns, speech, now = [], [], [], 0.0
    for asked, answer in zip(lines[::2], lines[1::2], strict=True):
        agent.append(Spoken(now + 1, now + 2, " ".join(asked.replace(";", "").split())))
        now = start = turn_start = now + 3
        for mark, word in _with_marks(answer, rng):
            chance, median_s = _PAUSES[mark]
            if now > start and rng.random() < chance * hesitancy:
                speech.append(Segment(start, now))
                pause_s = rng.lognormvariate(math.log(median_s * slowness), _SPREAD)
                now = start = now + max(pause_s, _SHORTEST_PAUSE_S)
            length = len(word) + 4 * sum(map(str.isdigit, word))
            end = now + (0.08 + 0.05 * length) * tempo * rng.lognormvariate(0, 0.4)
            words.append(Spoken(now, end, word))
            now = end
        speech.append(Segment(start, now))
        turns.append(Segment(turn_start, now))
    return Truth(tuple(speech), tuple(turns), tuple(words), tuple(agent))


def _with_marks(answer: str, rng: random.Random) -> Iterator[tuple[str, str]]:
    """Each word with the mark before it, and now and then a filler."""
    mark = ""
    for word in answer.split():
        if word in _PAUSES:
            mark = word
            continue
        if rng.random() < (0.04 if mark else 0.005):
            yield mark, rng.choice(("uh,", "um,"))
            mark = "/"
        yield mark, word
        mark = "|" if _dangles(word) else ""
