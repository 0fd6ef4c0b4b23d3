from itertools import pairwise, product

import numpy as np
import pytest

import voicekit
from fixtures import make_calls
from voicekit.calls import bank
from voicekit.calls.turn_calls import RECIPES, TOLERANCE_S, agree, turn_call
from voicekit.energy import energy_vad, unmatched
from voicekit.models import speech_segments
from voicekit.paths import FIXTURES
from voicekit.scoring import read_truth
from voicekit.simple_echo import estimate_echo, remove_echo
from voicekit.turns import detect_turns, group_segments


@pytest.fixture(scope="module")
def samples():
    return voicekit.load(FIXTURES / "vad/call_a.wav")


@pytest.fixture(scope="module")
def truth():
    return read_truth(FIXTURES / "vad/call_a.truth.json")


def pauses(segments):
    return [after.start - before.end for before, after in pairwise(segments)]


def test_the_committed_recordings_are_what_the_script_makes(tmp_path):
    make_calls.write_all(tmp_path)
    for name in ("vad/call_a.wav", "bargein/mic.wav", "bargein/playback.wav"):
        assert np.allclose(
            voicekit.load(tmp_path / name), voicekit.load(FIXTURES / name), atol=1e-4
        )
    name = "vad/call_a.truth.json"
    assert read_truth(tmp_path / name) == read_truth(FIXTURES / name)


def test_call_a_has_three_turns_in_17_s_over_a_faint_floor(samples, truth):
    assert len(samples) / 16000 == pytest.approx(17, abs=0.5)
    assert len(truth.turns) == 3
    assert -75 < voicekit.dbfs(samples[:8000]) < -60


def test_the_knock_and_the_quiet_phrase_fool_the_energy_vad_only(samples, truth):
    energy, silero = energy_vad(samples), speech_segments(samples)
    (alarm,) = unmatched(energy, truth.speech_segments)
    assert alarm.start == pytest.approx(6, abs=0.03) and truth.noises[0].start == 6
    assert len(unmatched(truth.speech_segments, energy)) == 1
    assert agree(silero, truth.speech_segments, 0.15)


def test_call_a_s_pauses_as_silero_sees_them(samples):
    *inner, first_change, second_change = sorted(pauses(speech_segments(samples)))
    assert all(0.24 < pause < 0.3 for pause in inner)
    assert [first_change, second_change] == pytest.approx([1.06, 1.06], abs=0.025)


def test_a_gap_of_0_2_cuts_and_1_2_joins(samples, truth):
    assert len(detect_turns(samples, gap_s=0.2)) > 3 > len(detect_turns(samples, gap_s=1.2))
    for gap in (0.3, 0.5, 0.8):
        assert agree(detect_turns(samples, gap_s=gap), truth.turns, 0.15)


def test_the_barge_in_is_found_only_when_the_estimate_leaves_the_person_out():
    mic, playback = (voicekit.load(FIXTURES / f"bargein/{n}.wav") for n in ("mic", "playback"))

    def first_speech(estimate):
        return speech_segments(remove_echo(mic, playback, *estimate))[0].start

    assert estimate_echo(mic, playback) == (1360, pytest.approx(0.45, abs=0.001))
    assert speech_segments(mic)[0].start < 0.3
    assert first_speech(estimate_echo(mic, playback)) == pytest.approx(2.4, abs=0.1)
    assert first_speech(estimate_echo(mic[38400:], playback[38400:])) < 0.5


@pytest.fixture(scope="module")
def built():
    voices = [*bank.VOICES] * 3
    return {it: [turn_call(seed, it, voice) for seed, voice in enumerate(voices)] for it in RECIPES}


@pytest.mark.parametrize("recipe", RECIPES)
def test_a_right_answer_passes_every_built_call_with_room_to_spare(built, recipe):
    for call in built[recipe]:
        seen = speech_segments(call.samples)
        for gap, margin in product(RECIPES[recipe].gaps_s, (-0.04, 0.04)):
            expected = group_segments(call.truth.speech_segments, gap)
            assert agree(group_segments(seen, gap + margin), expected, TOLERANCE_S - 0.05)


def test_loudness_fails_every_built_call_at_every_gap(built):
    for recipe, calls in built.items():
        for call, gap in product(calls, RECIPES[recipe].gaps_s):
            expected = group_segments(call.truth.speech_segments, gap)
            found = group_segments(energy_vad(call.samples), gap)
            assert not agree(found, expected, TOLERANCE_S)


def test_built_calls_differ_in_words_level_and_noise(built):
    calls = [call for calls in built.values() for call in calls]
    assert len({tuple(word.text for word in call.words) for call in calls}) > 24
    assert np.ptp([voicekit.dbfs(call.samples) for call in calls]) > 6
    assert np.ptp([voicekit.dbfs(call.samples[:3000]) for call in calls]) > 20


def test_each_recipe_has_its_difficulty(built):
    for call in built["quiet"]:
        assert not any(map(call.truth.speech_segments[-1].overlaps, energy_vad(call.samples)))
    for call in built["unfinished"]:
        assert speech_segments(call.samples)[-1].end == pytest.approx(call.duration, abs=0.04)


def test_the_lesson_s_quick_caller_changes_turn_sooner_than_the_hesitant_one_goes_on():
    quick = turn_call(seed=2, recipe="narrow").call  # as notebooks saved by 0.1.0 ask for it
    assert len(quick.truth.turns) == 2
    assert pauses(speech_segments(quick.samples)) == [pytest.approx(0.75, abs=0.04)]
