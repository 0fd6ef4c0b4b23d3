import numpy as np
import pytest
from hypothesis import example, given
from hypothesis import strategies as st

from voicekit.simple_echo import cross_correlation, estimate_echo, remove_echo

PLAYBACK = np.random.default_rng(0).normal(0, 0.1, 32000).astype(np.float32)


@given(st.integers(0, 3200), st.floats(0.05, 1))
@example(0, 0.5)
@example(3200, 0.5)
def test_any_delay_and_gain_are_found_and_removed(delay, gain):
    person = np.zeros(32000)
    person[25000:] = 0.3
    mic = person + gain * np.pad(PLAYBACK, (delay, 0))[:32000]
    estimate = estimate_echo(mic, PLAYBACK)
    assert estimate == (delay, pytest.approx(gain, rel=1e-4))
    assert np.allclose(remove_echo(mic, PLAYBACK, *estimate), person, atol=1e-5)


def test_the_correlation_is_a_dot_product_at_each_delay():
    mic, playback = PLAYBACK[:100], PLAYBACK[100:200]
    dots = [mic[delay:] @ playback[: 100 - delay] for delay in range(21)]
    assert np.allclose(cross_correlation(mic, playback, 20), dots, atol=1e-6)


def test_silent_or_short_playback_leaves_the_microphone_as_it_is():
    assert estimate_echo(PLAYBACK, np.zeros(100)) == (0, 0)
    assert np.array_equal(remove_echo(PLAYBACK, PLAYBACK[:100], 5, 0.5)[105:], PLAYBACK[105:])
