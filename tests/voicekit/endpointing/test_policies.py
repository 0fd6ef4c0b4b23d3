"""What every policy must get right, on audio and on sketched frames."""

import json
from dataclasses import replace

import numpy as np
import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

from voicekit import SAMPLE_RATE, InputError
from voicekit.call import Call, Spoken, Truth
from voicekit.calls import Tape, bank, build_call, sounds
from voicekit.endpointing import Endpointer, Replay, controller_for, hard_calls, score_policy
from voicekit.endpointing.transcripts import agent_context, timed_words
from voicekit.scoring import summarise
from voicekit.segments import Segment
from voicekit.turntaking import (
    BotStarted,
    BotStopped,
    DecisionLog,
    Kind,
    run,
    sketch,
    times_of,
)

with_words = pytest.mark.parametrize("policy", ["two-budget", "best"])
YES = min((line.pieces[0] for line in bank.lines("confirm")), key=lambda piece: piece.duration)


def decide(policy, *said, noise=(), events=()):
    """The decisions on 20 s in which each of `said` is (start, end, text)."""
    frames = sketch(20, speech=[phrase[:2] for phrase in said], noise=noise)
    words = timed_words([Spoken(*phrase) for phrase in said if phrase[2]])
    return run(controller_for(policy), frames, [*words, *events])


@pytest.mark.parametrize(
    ("policy", "text", "wait_s"),
    [
        ("fixed:0.1", "the", 0.1),
        ("Fixed:0,7", "the", 0.7),
        ("fixed:5", "done", 5),
        ("two-budget", "My number is 4021.", 0.55),
        ("two-budget", "My number IS.", 1.3),
        ("two-budget", "", 1.3),
    ],
)
def test_the_wait_is_the_budget(policy, text, wait_s):
    assert times_of(decide(policy, (1, 2, text))) == [pytest.approx(2 + wait_s, abs=0.06)]


@pytest.mark.parametrize(
    "name", ["fixed", "fixed:0", "fixed:nan", "fixed:700", "two-budget:1", "good"]
)
def test_a_wrong_policy_is_refused(name):
    with pytest.raises(InputError, match="fixed:"):
        controller_for(name)


@pytest.mark.parametrize("policy", ["fixed:0.7", "two-budget", "best"])
@pytest.mark.parametrize("words", [True, False])
def test_a_yes_of_a_fifth_of_a_second_is_a_turn(policy, words):
    tape = Tape()
    tape.agent_says(bank.lines("confirm", speaker="agent")[0], 0)
    tape.say([YES], 3)
    call = tape.call("yes", 4)
    if not words:
        call = replace(call, truth=replace(call.truth, words=()))
    [score] = Replay(call).scores(policy)
    assert YES.duration < 0.25 and score.wait_s < 1.5


@pytest.mark.parametrize("policy", ["fixed:0.7", "two-budget", "best"])
def test_a_cough_closes_as_an_empty_turn_in_bounded_time(policy):
    # Most coughs never trip the VAD. This one does.
    cough = np.pad(sounds.cough(np.random.default_rng(9)), (SAMPLE_RATE, 4 * SAMPLE_RATE))
    decisions = run(controller_for(policy), cough)
    [ended] = times_of(decisions)
    assert ended < 3 and len(times_of(decisions, Kind.EMPTY_TURN)) == 1


@with_words
def test_steady_noise_does_not_hang_a_turn(policy):
    replay = Replay(hard_calls.steady_noise(1))
    assert replay.turn_ends(policy)[0].reason == "hard cap"
    assert replay.scores(policy)[0].wait_s < 4
    assert replay.scores("fixed:0.7")[0].hang


def test_a_flickering_line_hangs_only_the_long_timeout():
    replays = [Replay(build_call(seed, turns=2, line="noisy")) for seed in range(2)]
    assert summarise(score_policy(replays, "fixed:1.5")).hangs == 4
    for policy in ("two-budget", "best"):
        summary = summarise(score_policy(replays, policy))
        assert (summary.hangs, summary.truncated) == (0, 0)


@with_words
def test_the_cap_on_a_turn_of_noise_spares_a_caller_who_has_just_begun(policy):
    flickers = [(3 + 0.5 * n, 3.15 + 0.5 * n) for n in range(6)]
    said = (0.2, 0.6, "bye"), (5.9, 6.6, "I need"), (6.6, 7.2, "a lamp")
    assert not [t for t in times_of(decide(policy, *said, noise=flickers)) if 5.9 < t < 7.2]


@with_words
@pytest.mark.parametrize("words", [True, False])
def test_a_long_honest_turn_is_not_cut(policy, words):
    call = hard_calls.long_turn(1)
    [score] = Replay(call if words else replace(call, truth=replace(call.truth, words=()))).scores(
        policy
    )
    assert score.turn.duration > 11 and not score.truncated and not score.hang


@with_words
@pytest.mark.parametrize(
    ("agent", "agent_ends_s", "text", "is_turn"),
    [
        ("It ships on Monday.", 9, "Mm-hmm.", False),
        ("It ships on Monday.", 9, "", False),
        ("It ships on Monday.", 9, "Wait, no.", True),
        ("It ships on Monday.", 3.2, "Yeah.", False),
        ("It ships on Monday.", 2, "Okay.", True),
        ("Shall I send it?", 2, "Yeah.", True),
        ("Shall I send it?", 3.2, "Yeah.", True),
    ],
)
def test_only_a_listeners_noise_over_the_agent_is_no_turn(
    policy, agent, agent_ends_s, text, is_turn
):
    events = [(0, BotStarted(agent)), (agent_ends_s, BotStopped())]
    decisions = decide(policy, (3, 3.4, text), events=events)
    assert len(times_of(decisions)) == is_turn
    if not is_turn:
        assert times_of(decisions, Kind.IGNORED) and not times_of(decisions, Kind.INTERRUPTION)


@with_words
def test_speech_over_the_agent_is_a_turn_even_with_no_transcript(policy):
    assert len(times_of(decide(policy, (3, 5, ""), events=[(0, BotStarted("Well."))]))) == 1


CALL = build_call(3, ["thinking", "digits"], turns=2, between_s=2)


def stream(call, sizes, policy="best"):
    """The call through an `Endpointer`, in chunks of these sizes but with words on time."""
    endpointer, ended, done, turn = Endpointer(policy), [], 0, 0
    for time_s, transcript in [*timed_words(call.truth.words), (call.duration, None)]:
        while done < (due := min(round(time_s * SAMPLE_RATE), len(call.samples))):
            size, turn = min(sizes[turn % len(sizes)], due - done), turn + 1
            ended += endpointer.push(call.samples[done : done + size])
            done += size
        if transcript and time_s < call.duration:
            ended += endpointer.transcript(transcript.text, transcript.final)
    return ended


@settings(max_examples=6)
@given(st.lists(st.integers(100, 20_000), min_size=1, max_size=4))
def test_chunk_size_changes_nothing(sizes):
    whole = stream(CALL, [len(CALL.samples)])
    assert len(whole) == 2 and stream(CALL, sizes) == whole


@settings(max_examples=6)
@given(st.integers(1, len(CALL.samples)))
def test_later_audio_never_changes_an_earlier_decision(length):
    earlier = [end for end in stream(CALL, [8000]) if end.sample <= length]
    assert stream(replace(CALL, samples=CALL.samples[:length]), [8000]) == earlier


@with_words
def test_one_call_never_affects_the_next(policy):
    before = stream(CALL, [8000], policy)
    slow = build_call(4, "slow", turns=2, line="noisy")
    stream(
        replace(slow, samples=slow.samples[: int(slow.truth.turns[1].end * 15_000)]), [8000], policy
    )
    assert stream(CALL, [8000], policy) == before


@with_words
@given(
    st.lists(
        st.tuples(
            st.floats(0, 9), st.floats(0.1, 1), st.sampled_from(["", "hi", "the", "one", "bye"])
        )
    )
)
def test_every_turn_ends_within_five_seconds_of_the_last_sound(policy, phrases):
    decisions = decide(policy, *[(start, start + length, text) for start, length, text in phrases])
    ends = times_of(decisions)
    assert len(ends) == len(times_of(decisions, Kind.TURN_STARTED))
    assert max(ends, default=0) < 15


def test_the_live_front_ignores_a_backchannel_while_the_agent_speaks():
    endpointer, noise = Endpointer(), np.pad(YES.samples, (8000, 4800))
    endpointer.agent_started("It ships on Monday.")
    ended = endpointer.push(noise) + endpointer.transcript("Yeah.", True)
    assert ended + endpointer.push(np.zeros(48_000, np.float32)) + endpointer.agent_stopped() == []
    ended = endpointer.push(noise) + endpointer.transcript("Yeah.", True)
    assert [end.text for end in ended + endpointer.push(np.zeros(48_000, np.float32))] == ["Yeah."]


def test_the_log_has_when_why_the_budget_the_words_and_the_audio(tmp_path):
    with DecisionLog(tmp_path / "log.jsonl", audio="call.wav") as log:
        first, *_ = Replay(CALL).turn_ends("two-budget", log=log)
    records = map(json.loads, (tmp_path / "log.jsonl").read_text().splitlines())
    record = next(it for it in records if it.get("decision") == "turn_stopped")
    turn = CALL.truth.turns[0]
    assert (record["time_s"], record["reason"], record["budget_s"]) == (
        first.time_s,
        "finished",
        0.55,
    )
    assert record["text"].split() == [w.text for w in CALL.truth.words if w.start < turn.end]
    assert record["audio"]["file"] == "call.wav"
    assert record["audio"]["start_s"] == pytest.approx(turn.start, abs=0.15)


def test_words_arrive_late_and_never_tell_of_the_future():
    words = [Spoken(0, 1, "a"), Spoken(1.1, 2, "b"), Spoken(3, 4, "c")]
    sent = [(time, it.text, it.final) for time, it in timed_words(words)]
    assert sent[:4] == [
        (1.3, "a", False),
        (2.3, "a b", False),
        (2.3, "a b", True),
        (4.3, "c", False),
    ]


@given(st.floats(2.0, 7.9), st.sampled_from(["Okay.", "What is your phone number?"]))
def test_a_policy_never_learns_that_the_reply_has_begun(reply_s, reply):
    turns = (Segment(1, 2), Segment(8, 9))
    truth = Truth(turns, turns, agent=(Spoken(0, 0.9, "Hello."), Spoken(reply_s, 8.5, reply)))
    told = [(1, BotStarted("Hello.")), (1, BotStopped()), (8, BotStarted(reply)), (8, BotStopped())]
    assert list(agent_context(truth)) == told


def test_the_real_recogniser_streams_words_that_end_a_turn():
    tape = Tape()
    tape.say(bank.find("I have a question about my bill", "john").pieces, 0.5)
    call = tape.call("asked", 3)
    replay = Replay(Call(call.id, call.samples, replace(call.truth, words=())), recognise=True)
    assert "question" in replay.turn_ends("two-budget")[0].text
    assert replay.events[0][0] < call.truth.turns[0].end
