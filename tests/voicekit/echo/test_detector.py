import tracemalloc
from dataclasses import replace

import numpy as np
import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

from voicekit import InputError
from voicekit.echo import BargeInDetector, DurationGate, cancel_echo, find_barge_in
from voicekit.echo.measures import echo_removed_db, speech_kept
from voicekit.echo.rooms import Room, impulse_response
from voicekit.echo.scenes import build_scene

RNG = np.random.default_rng(0)
STILL = Room(impulse_response(RNG, 0.3, 0), delay_s=0.12)
ROOMS = {
    "still": STILL,
    "clipping": replace(STILL, clip=0.3),
    "moved": replace(STILL, moved_s=2, moved_response=impulse_response(RNG, 0.3, 0)),
    "drifting": replace(STILL, drift_ppm=150),
    "no delay": replace(STILL, delay_s=0),
    "half a second": replace(STILL, delay_s=0.5),
}
SHORT = build_scene(3, room=STILL, onset_s=1.2, seconds=2)


def heard_in(mic, playback, cuts=()):
    detector = BargeInDetector()
    pieces = zip(np.split(mic, cuts), np.split(playback, cuts), strict=True)
    return [heard for piece in pieces for heard in detector.push(*piece)]


@pytest.mark.parametrize("room", ROOMS.values(), ids=ROOMS)
def test_echo_alone_never_stops_the_agent_and_the_user_does(room):
    alone, both = (
        build_scene(5, kind, room=room, onset_s=3.5) for kind in ("echo", "interruption")
    )
    found = find_barge_in(alone.mic, alone.playback)
    assert found.barge_in_s is None
    assert found.echo_delay_s == pytest.approx(room.delay_s, abs=0.003)
    assert 3.5 + 0.2 < find_barge_in(both.mic, both.playback).barge_in_s <= 4.0


@pytest.mark.parametrize("seed", range(10, 16))
def test_a_blip_over_the_echo_is_too_short(seed):
    scene = build_scene(seed, "blip", onset_s=2, seconds=3, user_db=seed - 10)
    assert find_barge_in(scene.mic, scene.playback).barge_in_s is None


def test_the_echo_goes_and_the_users_voice_stays():
    scene = build_scene(5, room=STILL, onset_s=3.5)
    cleaned = cancel_echo(scene.mic, scene.playback)
    assert echo_removed_db(scene.mic[:56000], cleaned[:56000], after_s=1) > 25
    assert speech_kept(scene.user, cleaned) > 0.8


def test_a_user_who_talks_from_the_first_moment_hides_neither_the_delay_nor_themselves():
    scene = build_scene(5, room=STILL, onset_s=0, seconds=3, user_db=6)
    found = find_barge_in(scene.mic, scene.playback)
    assert found.echo_delay_s == pytest.approx(0.12, abs=0.003) and found.barge_in_s < 1


def test_a_delay_that_jumps_is_followed():
    before, after = (build_scene(5, "echo", room=replace(STILL, delay_s=s)) for s in (0.05, 0.3))
    mic = np.concatenate([before.mic[:48000], after.mic[48000:]])
    assert find_barge_in(mic, before.playback).echo_delay_s == pytest.approx(0.3, abs=0.003)


@pytest.mark.parametrize("played", [0, 1], ids=["silent playback", "headphones"])
def test_without_echo_it_is_a_vad_with_the_gate(played):
    talk, blip = (build_scene(5, kind) for kind in ("interruption", "blip"))
    found = find_barge_in(talk.mic - talk.echo, played * talk.playback)
    assert found.echo_delay_s is None and 3.24 <= found.barge_in_s < 3.45
    assert find_barge_in(blip.mic - blip.echo, played * blip.playback).barge_in_s is None


@settings(max_examples=8)
@given(st.lists(st.integers(0, len(SHORT.mic)), max_size=12).map(sorted))
def test_chunk_size_changes_nothing(cuts):
    assert heard_in(SHORT.mic, SHORT.playback, cuts) == heard_in(SHORT.mic, SHORT.playback)


@settings(max_examples=8)
@given(st.integers(0, len(SHORT.mic)))
def test_the_future_never_changes_the_past(length):
    past = heard_in(SHORT.mic[:length], SHORT.playback[:length])
    assert len(past) == length // 512 and past == heard_in(SHORT.mic, SHORT.playback)[: len(past)]


def test_memory_does_not_grow_with_the_call():
    detector, held = BargeInDetector(), []
    tracemalloc.start()
    for _ in range(6):
        detector.push(SHORT.mic, SHORT.playback)
        held.append(tracemalloc.get_traced_memory()[0])
    tracemalloc.stop()
    assert held[-1] - held[1] < 50_000  # two seconds of samples are 128,000 bytes


def test_the_gate_rides_over_a_consonant_and_starts_again_after_a_pause():
    def opens(pattern):
        gate = DurationGate()
        return any(gate.push(float(mark == "#")) for mark in pattern)

    assert opens("########") and opens("####..##")
    assert not opens("#######") and not opens("######....######")


def test_unequal_chunks_are_refused():
    with pytest.raises(InputError, match="playback: 100 samples"):
        BargeInDetector().push(np.zeros(512), np.zeros(100))
