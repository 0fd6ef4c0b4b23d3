"""The adapters' core, which needs no framework. tests/frameworks has the rest."""

from types import ModuleType

import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st

from voicekit.adapters import controller_from
from voicekit.adapters.bridge import Bridge
from voicekit.adapters.pcm import Pcm, PcmQueue
from voicekit.errors import InputError
from voicekit.turntaking import (
    Kind,
    MarkerStop,
    SpeechTimeoutStop,
    Transcript,
    TurnController,
    run,
    sketch,
    times_of,
)

SOURCE = """
class {name}:
    def push(self, chunk):
        return "answer" if 2.98 < chunk.time_s < 3.02 else None
"""


def ends_s(policy):
    words = [(2.3, Transcript("my card", final=True))]
    decisions = run(controller_from(policy), sketch(12, speech=[(1, 2)]), words)
    return times_of(decisions, Kind.ANSWER)


@pytest.mark.parametrize("name", ["Endpointer", "Agent"])
def test_a_learners_export_is_taken_as_a_file_a_module_or_a_class(name, tmp_path):
    path, module = tmp_path / "mine.py", ModuleType("mine")
    path.write_text(SOURCE.format(name=name))
    exec(path.read_text(), vars(module))
    for policy in (path, str(path), module, getattr(module, name)):
        assert ends_s(policy) == pytest.approx([3], abs=0.02)


def test_a_detector_that_never_answers_cannot_hang_a_call():
    class Endpointer:
        def push(self, chunk):
            return None

    assert ends_s(Endpointer) == pytest.approx([7.3], abs=0.1)


def test_a_name_a_strategy_and_a_controller_are_policies():
    controller = TurnController(stop=SpeechTimeoutStop())
    for policy in ("fixed:0.8", SpeechTimeoutStop, controller):
        assert ends_s(policy) == pytest.approx([2.8], abs=0.06)


def test_what_cannot_run_is_refused_with_the_cause(tmp_path):
    (tmp_path / "empty.py").write_text("")
    used = controller_from("fixed:1")
    run(used, sketch(1))
    for policy, echo, cause in [
        (tmp_path / "empty.py", False, "defines none of"),
        ("missing.py", False, "no such file"),
        (0.7, False, "not float"),
        (used, False, "one for each call"),
        (controller_from("fixed:1"), True, "echo"),
        (TurnController(stop=[SpeechTimeoutStop(), MarkerStop()]), False, "MarkerStop"),
    ]:
        with pytest.raises(InputError, match=cause):
            Bridge(None, policy, "en", echo, None)


@given(st.sampled_from([8000, 16000, 24000, 48000]), st.integers(50, 3000), st.integers(1, 2))
def test_playback_keeps_its_place_in_time_at_any_rate_and_chunk_size(sr, size, channels):
    queue, tone = PcmQueue(), (8000 * np.sin(np.arange(12000) / 24000 * 2000)).astype(np.int16)
    for first in range(0, len(tone), size):
        queue.add(Pcm(tone[first : first + size].repeat(channels).tobytes(), 24000, channels))
    taken = np.concatenate([queue.take(sr // 50, sr) for _ in range(30)])
    expected = 8000 * np.sin(np.arange(len(taken)) / sr * 2000)
    assert np.abs(taken - expected)[100 : sr // 2 - 100].max() < 100 and not taken[sr // 2 :].any()
