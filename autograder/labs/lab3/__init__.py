"""Lab 3: a start strategy, a stop strategy, the empty-turn rule, and a controller to a brief."""

from autograder.checks import Check, Lab, Question
from autograder.labs.lab3 import brief_checks, empty_checks, start_checks, stop_checks

_VARIED = "the same scenarios at other times"

CHECKS = (
    Check(
        "break_in",
        20,
        "A start strategy: BreakIn",
        start_checks.check_break_in,
        f"{_VARIED}, with other requests",
        (
            "About a dozen lines, and nothing to remember between events: `state` has it all.",
            "Deal with the silent agent first, and return. What is left is the agent speaking.",
            "`isinstance(event, Transcript) and event.final` is the only moment to `Dismiss`."
            " Do it last, after every reason to start.",
        ),
    ),
    Check(
        "patient_stop",
        25,
        "A stop strategy: PatientStop",
        stop_checks.check_patient_stop,
        f"{_VARIED}, with other requests",
        (
            "You never need to look at `event`. Return the same vote as often as you like: a hold"
            " counts from the first time.",
            '`" ".join(plain_words(state.text))` is the text in one spelling, and `endswith` takes'
            " a tuple of phrases.",
            "`Hold(self.hold_s, then=Stop(..., prompt=...))`. The default hard cap is 8 s unless"
            " `self.longest_hold_s` asks for more.",
        ),
    ),
    Check(
        "empty_turns",
        15,
        "The empty-turn rule",
        empty_checks.check_empty_turns,
        _VARIED,
        (
            "A few `if`s on `turn.realtime`, `turn.interrupted` and `turn.recoveries`.",
            "Rule out the cases that get None first. The wording of the prompts is up to you.",
        ),
    ),
    Check(
        "brief",
        30,
        "A controller to a brief",
        brief_checks.check_brief,
        _VARIED,
        (
            "One call to `TurnController`. A line of the brief is at most one argument.",
            "You need `start`, `stop`, `mute`, `idle_s` and `hard_cap_s`. Make the"
            " strategies inside the function: each call needs its own.",
            "Stuck on the strategies? `MinWordsStart(3)` can stand in for `BreakIn`, and"
            " `SpeechTimeoutStop` with a `ClassifierStop` for `PatientStop`. Import them from"
            " `voicekit.turntaking`.",
        ),
    ),
)

LAB = Lab(
    name="lab3-strategies",
    title="Lab 3: the full turn controller",
    module="strategies.py",
    exports=("BreakIn", "PatientStop", "on_empty_turn", "build_controller"),
    checks=CHECKS,
    questions=(
        Question("trust_smart_turn", 5, "Would you ship Smart Turn on this evidence?"),
        Question("eager_cost", 5, "What an eager answer gains and costs"),
    ),
)
