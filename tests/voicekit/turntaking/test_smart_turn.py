import numpy as np
import pytest
import scipy.signal
import soxr

from voicekit import models
from voicekit.calls import bank, spoken
from voicekit.errors import ModelError
from voicekit.models import store
from voicekit.models.turn_model import log_mel
from voicekit.turntaking import SpeechTimeoutStop, TurnController


def reference(samples):
    """The published recipe, step by step, on SciPy's STFT."""
    audio = np.concatenate([np.zeros(128_000), samples])[-128_000:]
    audio = (audio - audio.mean()) / np.sqrt(audio.var() + 1e-7)
    stft = scipy.signal.ShortTimeFFT(scipy.signal.get_window("hann", 400), 160, 16_000)
    power = stft.spectrogram(audio, p0=0, p1=800, padding="even")
    mels = np.linspace(0, 15 + 27 * np.log(8) / np.log(6.4), 82)
    hz = [200 * mel / 3 if mel < 15 else 1000 * 6.4 ** ((mel - 15) / 27) for mel in mels]
    filters = [
        np.minimum((stft.f - low) / (peak - low), (high - stft.f) / (high - peak)).clip(0)
        * (2 / (high - low))
        for low, peak, high in zip(hz, hz[1:], hz[2:], strict=False)
    ]
    bands = np.log10(np.maximum(filters @ power, 1e-10))
    return (np.maximum(bands, bands.max() - 8) + 4) / 4


@pytest.mark.parametrize("length", [0, 1, 20_001, 127_700, 128_000, 150_000])
def test_features_match_the_reference(length):
    speech = np.resize(spoken(bank.lines("request", "john")[0]), length) + np.float32(0.01)
    assert np.abs(log_mel(speech) - reference(speech)).max() < 1e-3


def test_features_of_a_tone_match_pipecats():
    features = log_mel(0.5 * np.sin(2 * np.pi * 440 * np.arange(16_000) / 16_000))
    assert (features.shape, features.dtype) == ((80, 800), np.float32)
    figures = [features.min(), features.max(), features.mean()]
    assert figures == pytest.approx([-0.11025, 1.88975, -0.09605], abs=1e-4)


def test_telephone_audio_is_resampled_first():
    narrow = soxr.resample(spoken(bank.lines("request", "john")[0]), 16_000, 8000)
    analyzer = models.smart_turn()
    assert analyzer(narrow, 8000) == analyzer(soxr.resample(narrow, 8000, 16_000), 16_000)


def test_the_output_is_already_a_probability():
    assert 0.95 < models.smart_turn()(np.zeros(16_000), 16_000) <= 1


def test_a_model_that_cannot_load_fails_at_the_start_with_a_way_out(monkeypatch):
    monkeypatch.setattr(store, "session", lambda model: store.open_session(b"not a model"))
    with pytest.raises(ModelError, match=r"(?s)can't be loaded: .*protobuf.*SpeechTimeoutStop"):
        TurnController()
    TurnController(stop=SpeechTimeoutStop())
