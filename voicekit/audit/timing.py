"""What an agent did, from two lanes of speech. Times are in seconds, and lanes are in order.

These are pure functions of (start, end) pairs: where the speech came from doesn't matter.
"""

import math
from bisect import bisect_left, bisect_right
from collections.abc import Callable, Sequence
from itertools import groupby
from typing import NamedTuple

from voicekit.scoring.floor import stretches, true_turns
from voicekit.scoring.metrics import TOLERANCE_S
from voicekit.segments import Segment

Lane = Sequence[Segment]
IsBackchannel = Callable[[Segment], bool]

DEAD_AIR_S = 3.0

_BREATH_S = 0.7  # after a shorter silence, the same speaker is only carrying on
_BACKCHANNEL_S, _EARLY_BACKCHANNEL_S, _EARLY_S = 0.9, 0.6, 1.5
_TALKED_OVER_S, _REACTION_S = 0.2, 0.3
_YIELD_WITHIN_S, _YIELD_AFTER_S = 3.0, 1.0  # of the caller's start, and of their end


class Reply(NamedTuple):
    caller_end_s: float
    agent_start_s: float

    @property
    def delay_s(self) -> float:
        return self.agent_start_s - self.caller_end_s


class Overlap(NamedTuple):
    """The caller starts over the agent, which goes on for `yield_s`, or doesn't stop (None)."""

    start_s: float
    yield_s: float | None
    end_s: float
    backchannel: bool


def by_length(agent: Lane) -> IsBackchannel:
    """With no words to go by, a backchannel is known by its length.

    Just after the agent has begun, a sound is likelier to be the rest of the caller's sentence.
    """
    lines = utterances(agent)

    def is_backchannel(speech: Segment) -> bool:
        line = _around(lines, speech.start)
        early = line is None or speech.start < line.start + _EARLY_S
        return speech.duration < (_EARLY_BACKCHANNEL_S if early else _BACKCHANNEL_S)

    return is_backchannel


def utterances(lane: Lane) -> list[Segment]:
    """One speaker's speech, joined across the breaths between phrases."""
    return stretches(lane, _BREATH_S)


def caller_turns(
    caller: Lane, agent: Lane, is_backchannel: IsBackchannel | None = None
) -> tuple[Segment, ...]:
    """The caller's true turns. An agent's cut-in ends none, and a backchannel is none."""
    lines, is_backchannel = utterances(agent), is_backchannel or by_length(agent)
    starts = [line.start for line in lines]
    # Speech that the agent doesn't start in is judged as one, however it is broken by breaths.
    runs = groupby(caller, lambda speech: bisect_right(starts, speech[0]))
    spoken = [it for _, run in runs for it in utterances([*run])]

    def is_passed_over(speech: Segment) -> bool:
        line = _around(lines, speech.start)
        return line is not None and line.end > speech.end + _BREATH_S and is_backchannel(speech)

    return true_turns([it for it in spoken if not is_passed_over(it)], lines)


def replies(turns: Lane, agent: Lane) -> list[Reply]:
    """For each turn that was answered before the next began, its end and the answer's start."""
    starts = [*(line.start for line in utterances(agent)), math.inf]
    next_turns = [*(start for start, _ in turns[1:]), math.inf]
    found = []
    for (_, end), next_turn in zip(turns, next_turns, strict=False):
        start = starts[bisect_left(starts, end - TOLERANCE_S)]
        if start <= next_turn and start < math.inf:
            found.append(Reply(end, start))
    return found


def cut_offs(turns: Lane, agent: Lane) -> list[float]:
    """The moments at which the agent began to speak inside one of the caller's turns.

    Two who start together have only collided: the agent can't yet have heard the caller.
    """
    starts = [line.start for line in utterances(agent)]
    return [
        moment
        for start, end in turns
        for moment in starts[
            bisect_right(starts, start + _REACTION_S) : bisect_left(starts, end - TOLERANCE_S)
        ]
    ]


def overlaps(
    caller: Lane,
    agent: Lane,
    is_backchannel: IsBackchannel | None = None,
    duration_s: float = math.inf,
) -> list[Overlap]:
    """Each time that the caller started over the agent, and what the agent did about it."""
    lines, found = utterances(agent), []
    is_backchannel = is_backchannel or by_length(agent)
    covered_s = -math.inf
    for number, (start, end) in enumerate(caller):
        line = _around(lines, start)
        heard = _around(agent, start) or _around(agent, end - _TALKED_OVER_S)
        if line is None or heard is None or start < covered_s:
            continue
        for following in range(number + 1, len(caller)):
            if caller[following][0] - end >= _BREATH_S:
                break
            end = caller[following][1]
        covered_s = min(end, line.end)
        latest = min(start + _YIELD_WITHIN_S, end + _YIELD_AFTER_S, duration_s - _TALKED_OVER_S)
        yield_s = line.end - start if line.end <= latest else None
        found.append(Overlap(start, yield_s, end, is_backchannel(Segment(start, end))))
    return found


def dead_air(caller: Lane, agent: Lane, least_s: float = DEAD_AIR_S) -> list[Segment]:
    """The long silences that follow the caller's speech, until either side speaks again."""
    found, quiet_from, caller_end = [], 0.0, -math.inf
    speech = sorted([*((*it, True) for it in caller), *((*it, False) for it in agent)])
    for start, end, is_caller in speech:
        if start - quiet_from >= least_s and quiet_from - caller_end < _BREATH_S:
            found.append(Segment(quiet_from, start))
        quiet_from, caller_end = max(quiet_from, end), end if is_caller else caller_end
    return found


def _around(lane: Lane, time_s: float) -> Segment | None:
    before = bisect_right(lane, time_s, key=lambda segment: segment[0]) - 1
    return Segment(*lane[before]) if before >= 0 and time_s < lane[before][1] else None
