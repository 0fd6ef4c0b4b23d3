import re

import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

from voicekit.audit.timing import caller_turns, cut_offs, dead_air, overlaps, replies


def lanes(sketch):
    """Two rows of text, the caller's first, in which a character is 0.1 s and # is speech."""
    rows = sketch.strip().splitlines()
    return [[(m.start() / 10, m.end() / 10) for m in re.finditer("#+", r.strip())] for r in rows]


def test_a_pause_that_the_agent_waits_through_is_inside_the_turn():
    caller, agent = lanes("""
        #####........#####....................
        ..........................#####...####""")
    turns = caller_turns(caller, agent)
    assert turns == ((0, 1.8),) and cut_offs(turns, agent) == []
    assert replies(turns, agent) == [(1.8, 2.6)]


def test_a_cut_in_is_a_cut_off_and_no_reply():
    caller, agent = lanes("""
        #####.........############............
        ...........######...............######""")
    turns = caller_turns(caller, agent)
    assert turns == ((0, 2.6),) and cut_offs(turns, agent) == [1.1]
    assert replies(turns, agent) == [(2.6, 3.2)]
    assert overlaps(caller, agent) == [(1.4, pytest.approx(0.3), 2.6, False)]


def test_a_caller_who_goes_on_in_short_pieces_was_cut_off():
    caller, agent = lanes("""
        #####.........####...####...####..........
        ...........###############################""")
    assert cut_offs(caller_turns(caller, agent), agent) == [1.1]


def test_two_who_start_together_have_only_collided():
    caller, agent = lanes("""
        ##########
        ..####....""")
    assert cut_offs(caller_turns(caller, agent), agent) == []


def test_a_backchannel_is_no_turn_and_a_breath_is_no_yield():
    caller, agent = lanes("""
        .....###......................
        #########....#################""")
    assert caller_turns(caller, agent) == ()
    assert overlaps(caller, agent) == [(0.5, None, 0.8, True)]


def test_a_slow_mm_hmm_is_no_missed_interruption_but_the_end_of_a_sentence_was_cut_off():
    caller, agent = lanes("""
        #####.........########...............########...............
        ...........#################################################""")
    turns = caller_turns(caller, agent)
    assert turns == ((0, 2.2),) and cut_offs(turns, agent) == [1.1]
    assert [it.backchannel for it in overlaps(caller, agent)] == [False, True]


def test_an_interruption_in_pieces_is_one_overlap_and_can_be_missed():
    caller, agent = lanes("""
        ..####...####...####.........................
        ############################################.""")
    assert overlaps(caller, agent) == [(0.2, None, 2.0, False)]


def test_the_end_of_the_recording_is_no_yield():
    caller, agent = [(1, 2)], [(0, 2)]
    assert overlaps(caller, agent)[0].yield_s == 1
    assert overlaps(caller, agent, duration_s=2)[0].yield_s is None


def test_dead_air_is_the_agents_silence_and_not_the_callers():
    caller, agent = [(5, 6), (10, 11)], [(0, 1), (11.5, 12), (20, 21)]
    assert dead_air(caller, agent) == [(6, 10)]
    assert dead_air(caller, agent, least_s=4.5) == []


def lane_of(ticks):
    edges = [tick / 4 for tick in sorted(ticks)]
    return list(zip(edges[::2], edges[1::2], strict=False))


LANES = st.sets(st.integers(0, 80), max_size=14).map(lane_of)


@settings(derandomize=True, deadline=None)
@given(LANES, LANES)
def test_no_start_of_the_agents_is_counted_twice(caller, agent):
    turns = caller_turns(caller, agent)
    counted = [start for _, start in replies(turns, agent)] + cut_offs(turns, agent)
    assert len(set(counted)) == len(counted) and set(counted) <= {start for start, _ in agent}
    assert all(it.yield_s is None or it.yield_s > 0 for it in overlaps(caller, agent))
