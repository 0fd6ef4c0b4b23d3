"""Short calls for testing rules that group speech into turns, each built with room to spare."""

from collections.abc import Sequence
from dataclasses import dataclass

import numpy as np
from numpy.random import Generator

from voicekit.audio import SAMPLE_RATE
from voicekit.call import Call
from voicekit.calls import bank, sounds
from voicekit.calls.builder import Range, pick
from voicekit.calls.tape import Tape, spoken_duration
from voicekit.energy import runs
from voicekit.models import speech_probabilities, speech_segments
from voicekit.models.silero import HOP
from voicekit.segments import Segment
from voicekit.turns import group_segments

GAPS_S = (0.15, 0.5, 1.1)  # every pause is clearly shorter or longer than each of these
TOLERANCE_S = 0.25  # between a true boundary and that of a right answer
GAP_MARGIN_S = 0.08
BOUNDARY_MARGIN_S = 0.07
NARROW_SEEN_S = (0.66, 0.8)

# Silero sees each pause about 0.1 s shorter than it is.
_INNER_S, _NARROW_S, _WIDE_S = (0.38, 0.44), 0.83, (1.45, 1.7)
_TAIL_S = 1.4  # so that a method which waits out the longest gap sees the last turn end
_QUIET_DBFS = -46
_LONGEST_TURN_S = 3.0
_TOPICS = ("request", "detail", "name", "date")
_THRESHOLDS = (0.35, 0.5)  # where Silero's own rule ends speech, and where it starts it
_TRIES = 200


@dataclass(frozen=True)
class Recipe:
    """Every call has a knock at its first turn change, and a pause inside its first turn."""

    turns: tuple[int, ...]
    level_dbfs: Range
    floor_dbfs: Range
    narrow: bool = False  # the last turn change is about 0.73 s as Silero sees it
    quiet: bool = False  # the last phrase is too quiet for an energy VAD
    unfinished: bool = False  # the recording stops in mid-speech


RECIPES = {
    "narrow": Recipe((3, 4), (-30, -22), (-66, -58), narrow=True),
    "quiet": Recipe((2, 3), (-29, -25), (-72, -66), quiet=True),
    "noisy": Recipe((3,), (-24, -21), (-48, -42), narrow=True),
    "unfinished": Recipe((2,), (-28, -21), (-62, -54), unfinished=True),
}


@dataclass(frozen=True)
class HeardCall:
    """A call, and the segments that Silero finds in it."""

    call: Call
    seen: list[Segment]


def turn_call(seed: int, recipe: str, voice: str | None = None) -> HeardCall:
    """A call of one of the `RECIPES` on which Silero agrees with the truth at all of `GAPS_S`."""
    rng = np.random.default_rng(seed)
    voice = voice or pick(rng, bank.VOICES)
    for _ in range(_TRIES):
        call = _draft(rng, f"{recipe}-{seed}", RECIPES[recipe], voice)
        heard = HeardCall(call, speech_segments(call.samples))
        if _has_margin(heard, RECIPES[recipe]):
            return heard
    raise RuntimeError(f"no {recipe} call with margin came of seed {seed}")


def agree(found: Sequence[Segment], expected: Sequence[Segment], tolerance_s: float) -> bool:
    """Whether there are as many of each, and every boundary is within the tolerance."""
    return len(found) == len(expected) and np.allclose(found, expected, rtol=0, atol=tolerance_s)


def _draft(rng: Generator, name: str, recipe: Recipe, voice: str) -> Call:
    tape, setting, count = Tape(), pick(rng, bank.SETTINGS), pick(rng, recipe.turns)
    level, now = rng.uniform(*recipe.level_dbfs), rng.uniform(0.3, 0.9)
    for number, topic in enumerate(_TOPICS[:count], 1):
        options = [
            line.pieces
            for line in bank.lines(topic, voice, setting)
            if spoken_duration(line) < _LONGEST_TURN_S
            and (number > 1 or len(line.pieces) > 1)
            and (number < count or line.pieces[-1].duration > 0.9)
        ]
        pieces = pick(rng, options)
        levels = [level] * len(pieces)
        if recipe.quiet and number == count:
            levels[-1] = _QUIET_DBFS
        end = tape.say(pieces, now, rng.uniform(*_INNER_S, len(pieces) - 1).tolist(), levels).end
        now = end + (_NARROW_S if recipe.narrow and number == count - 1 else rng.uniform(*_WIDE_S))
        if number == 1:
            tape.noise("knock", sounds.knock(rng, level + 3), (end + now) / 2 - 0.1)
    duration = end - 0.3 * tape.segments[-1].duration if recipe.unfinished else end + _TAIL_S
    return tape.call(name, duration, rng.uniform(*recipe.floor_dbfs))


def _has_margin(heard: HeardCall, recipe: Recipe) -> bool:
    truth, seen = heard.call.truth, heard.seen

    def gives_true_turns(segments: list[Segment], gap_error_s: float = 0) -> bool:
        return all(
            agree(
                group_segments(segments, gap + gap_error_s),
                group_segments(truth.speech_segments, gap),
                TOLERANCE_S - BOUNDARY_MARGIN_S,
            )
            for gap in GAPS_S
        )

    if not (gives_true_turns(seen, -GAP_MARGIN_S) and gives_true_turns(seen, GAP_MARGIN_S)):
        return False
    # Other ways of cutting Silero's curve into segments must pass too, down to a bare threshold.
    probabilities = speech_probabilities(heard.call.samples)
    if not all(gives_true_turns(runs(probabilities > p, HOP / SAMPLE_RATE)) for p in _THRESHOLDS):
        return False
    *_, before, last = group_segments(seen)
    if recipe.narrow and not NARROW_SEEN_S[0] < last.start - before.end < NARROW_SEEN_S[1]:
        return False
    # Only a flush closes a segment this near the end, and it must be long enough to be missed.
    left_open = heard.call.duration - last.end < 0.05 and seen[-1].duration > 2 * TOLERANCE_S
    return left_open == recipe.unfinished
