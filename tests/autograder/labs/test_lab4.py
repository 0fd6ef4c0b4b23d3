import pytest

from autograder.labs.lab4 import LAB
from autograder.testing import grade_code, solution
from tests.autograder.labs.unboxed import Unboxed, changed

NAME = "lab4-echo"
SCENE_CHECKS = ("echo_removed", "false_stops", "time_to_yield")
PUSH = "class BargeIn:\n    def push(self, mic, playback):\n        return {}"
LAB_1 = """
import numpy as np
from voicekit.simple_echo import estimate_echo, remove_echo
from voicekit.turntaking import Audio, SpeechDetector

class BargeIn:
    def __init__(self):
        self.mic = self.playback = np.zeros(0)
        self.vad, self.echo, self.run = SpeechDetector(), None, 0

    def push(self, mic, playback):
        self.mic, self.playback = np.append(self.mic, mic), np.append(self.playback, playback)
        if len(self.mic) < 24000:
            return mic, False
        self.echo = self.echo or estimate_echo(self.mic, self.playback, max_delay_s=0.5)
        residual = remove_echo(self.mic, self.playback, *self.echo)[-512:]
        self.run = self.run + 1 if self.vad.push(Audio(residual))[0].probability >= 0.5 else 0
        return residual, self.run >= 8
"""


@pytest.mark.parametrize(
    ("code", "check", "kind"),
    [
        (PUSH.format("mic, False"), "false_stops", "never stops"),
        (PUSH.format("mic, True"), "time_to_yield", "always stops"),
        (PUSH.format("0 * mic, False"), "echo_removed", "removes the user"),
        (LAB_1, "false_stops", "stops for echo"),
        ("from voicekit.echo import BargeInDetector as BargeIn", "false_stops", "library answer"),
    ],
    ids=["never stopping", "always stopping", "muting", "lab 1's method", "the library's"],
)
def test_a_shortcut_earns_nothing_on_the_scenes(code, check, kind):
    report = grade_code(NAME, code, only=SCENE_CHECKS)
    assert report.score == 0 and report[check].kind == kind


@pytest.mark.parametrize(
    ("old", "new", "check", "kind"),
    [
        ("cross / (np.abs(cross) + 1e-9)", "cross", "find_delay", "no whitening"),
        ("/ (x @ x + self.caution(error))", "* 0.1", "nlms", "not normalised"),
        ("100 * len(self.weights)", "0", "guard", "no guard"),
        ("self.quiet >= 3", "self.quiet >= 1", "speech_timer", "resets in a dip"),
        ("return not ENGLISH.is_backchannel(text)", "return True", "should_stop", "no word check"),
    ],
)
def test_the_parts_name_their_mistakes(old, new, check, kind):
    assert grade_code(NAME, changed(NAME, old, new), only=[check])[check].kind == kind


def test_silero_alone_on_the_residual_stops_for_echo_and_the_place_is_drawn():
    outcome = Unboxed(changed(NAME, "speech and loud", "speech")).outcome(LAB, "false_stops")
    assert outcome.kind == "stops for echo" and outcome.chart.marks


@pytest.mark.parametrize("seed", [109, 125, 126])
def test_a_right_guard_passes_in_rooms_that_it_learns_slowly(seed):
    assert grade_code(NAME, solution(NAME), seed, ["guard"])["guard"].passed


def test_one_stray_stop_is_forgiven_and_a_habit_is_not():
    def share(every):
        code = (
            solution(NAME)
            + f"""
class BargeIn(BargeIn):
    made = 0
    def __init__(self):
        super().__init__()
        self.number, type(self).made = self.made, self.made + 1
    def push(self, mic, playback):
        residual, stop = super().push(mic, playback)
        return residual, stop or self.number % {every} == 0
"""
        )
        return Unboxed(code).outcome(LAB, "false_stops").share

    assert (share(100), share(4)) == (1, 0.5)
