import numpy as np
import pytest

from voicekit.energy import count_errors, energy_vad


def frames(*amplitudes):
    return np.repeat(np.array(amplitudes, np.float32), 480)


def test_loud_frames_are_joined_and_the_last_stretch_is_closed():
    found = energy_vad(frames(0, 0.1, 0.1, 0, 0.1))
    assert np.allclose(found, [(0.03, 0.09), (0.12, 0.15)])


def test_the_leftover_is_dropped():
    assert energy_vad(frames(0, 0.1)[:-1]) == []
    assert energy_vad(np.empty(0)) == []


def test_the_threshold_is_in_dbfs():
    assert len(energy_vad(frames(0.01), -41)) == 1
    assert energy_vad(frames(0.01), -39) == []


@pytest.mark.parametrize(
    ("found", "false_alarms", "missed"),
    [
        # truth:  [1==2]   [3==4]
        ([(1.9, 3.1)], 0, 0),
        ([(2, 3)], 1, 2),
        ([(1, 1.2), (1.5, 2), (5, 6)], 1, 1),
        ([], 0, 2),
    ],
)
def test_any_overlap_counts_but_touching_does_not(found, false_alarms, missed):
    assert count_errors([(1, 2), (3, 4)], found) == {"false_alarms": false_alarms, "missed": missed}
