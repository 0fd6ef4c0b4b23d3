"""Lab 4: an adaptive echo canceller, and barge-in that a room doesn't fool."""

from autograder.checks import Check, Lab, Question
from autograder.labs.lab4 import filter_checks, gate_checks, scene_checks

_SCENES = "scenes like these, in other rooms and with other delays"

CHECKS = (
    Check(
        "find_delay",
        8,
        "The delay, by GCC-PHAT",
        filter_checks.check_find_delay,
        "other rooms, with delays from 0 to 500 ms",
        (
            "Five lines. Start from the cell above that computes `cross`.",
            "Divide `cross` by `np.abs(cross) + 1e-9`, then take `np.fft.irfft`.",
            "Index `d` of the result is the score of delay `d`. Search only `[: max_delay + 1]`.",
        ),
    ),
    Check(
        "nlms",
        14,
        "NLMS learns a room",
        filter_checks.check_nlms,
        "other rooms and levels",
        (
            "Four lines inside the loop, one for each step comment.",
            "The prediction is `self.weights @ x`, and the playback's energy is `x @ x`.",
            "`self.weights += self.step * error / (x @ x + self.caution(error)) * x`",
        ),
    ),
    Check(
        "guard",
        10,
        "The filter survives double talk",
        filter_checks.check_guard,
        "another room",
        (
            "Two lines: update `self.error_power`, then return.",
            "A running mean moves a little toward each new value: `mean += 0.005 * (new - mean)`.",
            "`x @ x` adds up `len(self.weights)` squares, so the error's power is multiplied by"
            " that too, and by 100. Keep the small constant, or silence divides by zero.",
        ),
    ),
    Check(
        "speech_timer",
        8,
        "Timing a stretch of speech",
        gate_checks.check_speech_timer,
        "other runs of speech and quiet",
        (
            "Keep two counts: chunks of speech in this stretch, and quiet chunks in a row.",
            "Speech adds to the first and clears the second. The third quiet chunk in a row clears"
            " the first.",
        ),
    ),
    Check(
        "should_stop",
        8,
        "The duration gate and the word check",
        gate_checks.check_should_stop,
        "other words, durations and settings",
        (
            "Three `return` statements, in the order of the step comments.",
            "`ENGLISH.is_backchannel(text)` copes with capitals and punctuation.",
        ),
    ),
    Check(
        "echo_removed",
        14,
        "The echo goes and the caller stays",
        scene_checks.check_echo_removed,
        _SCENES,
        (
            "About eight lines. `self.canceller.process(mic, playback)` gives the residual.",
            "Return that residual as it is. If too little echo goes, look at your `NLMS` and"
            " `find_delay`; if the caller goes too, at your `GuardedNLMS`.",
        ),
    ),
    Check(
        "false_stops",
        14,
        "No stop for echo, a blip or a noise",
        scene_checks.check_false_stops,
        _SCENES,
        (
            "A chunk is the caller's only if all three hold: the canceller is ready, Silero hears"
            " speech in the residual, and the residual is loud enough.",
            "Append `np.mean(mic**2)` and `np.mean(residual**2)` to their queues, then compare"
            " `max(self.residual_powers)` with `0.03 * max(self.mic_powers)`.",
        ),
    ),
    Check(
        "time_to_yield",
        14,
        "The agent yields quickly",
        scene_checks.check_time_to_yield,
        _SCENES,
        (
            "Push the timer on every chunk, quiet ones too, and stop once it reaches 0.24 s.",
            "Silero needs every chunk, in order: call `self.vad.push` before any early `return`.",
        ),
    ),
)

LAB = Lab(
    name="lab4-echo",
    title="Lab 4: barge-in in a real room",
    module="bargein.py",
    exports=("find_delay", "NLMS", "GuardedNLMS", "SpeechTimer", "should_stop", "BargeIn"),
    checks=CHECKS,
    questions=(
        Question("one_tap", 3, "Why the right delay isn't enough"),
        Question("double_talk", 3, "What the caller's voice does to the filter"),
        Question("operating_point", 4, "False stops against time to yield"),
    ),
    off_limits=("voicekit.echo", "voicekit.endpointing.backchannels"),
)
