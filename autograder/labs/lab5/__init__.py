"""The capstone: one agent that answers and yields, on whole calls with a caller who reacts."""

from autograder.checks import Check, Lab, Question
from autograder.labs.lab5 import call_checks, part_checks

_CALLS = "new calls, with other callers, words and rooms"

CHECKS = (
    Check(
        "judge_stops",
        8,
        "False stops and the time to yield",
        part_checks.check_judge_stops,
        "other lists of stops",
        (
            "Three lines. First split the stops into those before `onset_s` and the rest.",
            "`min([...], default=2.0)` copes with an agent that never stopped. Cap the result too.",
        ),
    ),
    Check(
        "seconds_to_wait",
        12,
        "A silence budget for each kind of answer",
        part_checks.check_seconds_to_wait,
        "other questions and answers",
        (
            "Two `if` statements and a last `return`.",
            "`ENGLISH.dangles(text)` is the library's version of lab 2's word check.",
            '`"number" in agent_said.lower()` tells what was asked for. Do the same for "address".',
        ),
    ),
    Check(
        "cut_offs",
        14,
        "Callers get to finish",
        call_checks.check_cut_offs,
        _CALLS,
        (
            "Step 4 is three lines: test the silence, forget the words, return.",
            "Ask `seconds_to_wait(text, chunk.agent_said)` again on every chunk, since the words"
            " keep coming.",
            "Clear `self.words` when you answer, or the next turn begins with this one's words.",
        ),
    ),
    Check(
        "wait",
        14,
        "Callers are answered quickly",
        call_checks.check_wait,
        _CALLS,
        (
            "Print `[turn.wait_s for turn in simulate(Agent(), seed=1).turns]`. Which of the four"
            " turns is slow?",
            "The detector lets go of a voice a little late, and that adds to every budget.",
        ),
    ),
    Check(
        "false_stops",
        14,
        "No stop for echo, a cough or a backchannel",
        call_checks.check_false_stops,
        _CALLS,
        (
            "`chunk.speech` hears the echo. Only `heard.speech_s` is the caller's voice.",
            "A cough has a voice and no words. A stray word has words and no voice. A backchannel"
            " has both, so ask `ENGLISH.may_be_backchannel(text)`.",
        ),
    ),
    Check(
        "time_to_yield",
        14,
        "The agent yields to an interruption",
        call_checks.check_time_to_yield,
        _CALLS,
        (
            "One word that is no backchannel is enough. Don't wait for the sentence to end.",
            "Keep the words when you stop: they are the beginning of the caller's turn.",
        ),
    ),
    Check(
        "call_score",
        14,
        "The whole call",
        call_checks.check_call_score,
        f"{_CALLS}, and on the leaderboard's calls, which carry no points",
        ("Print `simulate(Agent(), seed=1).costs` for a few seeds, and mend the largest.",),
    ),
)

LAB = Lab(
    name="lab5-capstone",
    title="Lab 5: a whole agent",
    module="agent.py",
    exports=("seconds_to_wait", "Agent"),
    answers=("judge_stops",),
    checks=CHECKS,
    questions=(
        Question("worst_call", 5, "What went wrong in your worst call"),
        Question("real_callers", 5, "What the simulation leaves out"),
    ),
    # The parts that stand in for earlier labs stay open: the echo detector and the word lists.
    off_limits=(
        "voicekit.simulation.reference",
        "voicekit.echo.strategy",
        "voicekit.endpointing.best",
        "voicekit.endpointing.forecast",
    ),
)
