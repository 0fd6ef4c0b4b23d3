import numpy as np
import pytest
import sherpa_onnx
from hypothesis import given
from hypothesis import strategies as st

import voicekit
from voicekit.models import speech_segments, store, vad
from voicekit.paths import FIXTURES


def drain(detector, samples, chunk=512):
    for first in range(0, len(samples), chunk):
        detector.accept_waveform(samples[first : first + chunk])
    detector.flush()
    found = []
    while not detector.empty():
        found.append((detector.front.start, np.array(detector.front.samples, np.float32).tobytes()))
        detector.pop()
    return found


def sherpa(threshold, min_silence, min_speech):
    config = sherpa_onnx.VadModelConfig()
    config.silero_vad.model = str(store.fetch(store.SILERO))
    config.silero_vad.threshold = threshold
    config.silero_vad.min_silence_duration = min_silence
    config.silero_vad.min_speech_duration = min_speech
    return sherpa_onnx.VoiceActivityDetector(config, buffer_size_in_seconds=200)


def in_seconds(found):
    return [(start / 16000, (start + len(audio) // 4) / 16000) for start, audio in found]


@pytest.fixture(scope="module")
def call():
    return voicekit.load(FIXTURES / "vad/call_a.wav")


@pytest.mark.parametrize("settings", [(0.5, 0.1, 0.1), (0.3, 0.5, 0.25), (0.8, 0.07, 0.03)])
def test_real_calls_give_sherpas_segments_sample_for_sample(real_data, settings):
    paths = sorted(real_data.glob("harper-valley/audio/caller/*.wav"))
    assert len(paths) == 8
    for path, chunk in zip(paths, [160, 512, 577, 1000, 4096, 16001, 10**5, 10**7], strict=True):
        samples = voicekit.load(path)
        expected = drain(sherpa(*settings), samples)
        assert expected
        assert drain(vad(*settings), samples, chunk) == expected
        assert speech_segments(samples, 16000, *settings) == in_seconds(expected)


def test_speech_past_twenty_seconds_is_split_as_sherpa_splits_it(call):
    samples = np.tile(call, 4)
    expected = drain(sherpa(0.5, 3.0, 0.1), samples)
    assert len(expected) > 1
    assert drain(vad(0.5, 3.0, 0.1), samples, 3000) == expected


def test_a_call_that_ends_anywhere_is_flushed_as_sherpa_flushes_it(call):
    peer = sherpa(0.5, 0.1, 0.1)
    for end in range(16_000, 31_000, 331):
        peer.reset()
        assert drain(vad(), call[:end]) == drain(peer, call[:end])


@given(chunk=st.integers(50, 40_000))
def test_chunk_size_changes_nothing(call, chunk):
    assert in_seconds(drain(vad(), call[:80_000], chunk)) == speech_segments(call[:80_000])


@given(cut=st.integers(0, 200_000))
def test_later_audio_never_changes_a_closed_segment(call, cut):
    closed = speech_segments(call[:cut])[:-1]
    assert speech_segments(call)[: len(closed)] == closed


def test_interleaved_streams_share_no_state(call):
    first, second = vad(), vad()
    for start in range(0, len(call), 4000):
        first.accept_waveform(call[start : start + 4000])
        second.accept_waveform(call[::-1][start : start + 4000])
    assert drain(first, []) == drain(vad(), call)


def test_an_open_segment_comes_out_only_on_flush(call):
    start, end = speech_segments(call)[0]
    detector = vad()
    detector.accept_waveform(call[: round((start + end) / 2 * 16000)])
    assert detector.empty() and detector.is_speech_detected()
    detector.flush()
    assert detector.front.start == round(start * 16000)


@pytest.mark.parametrize("settings", [(1.5, 0.1, 0.1), (0.5, -1, 0.1), (0.5, 0.1, float("nan"))])
def test_impossible_settings_are_refused(settings):
    with pytest.raises(voicekit.InputError):
        vad(*settings)
