"""Lab 2: a streaming endpointer with two silence budgets, a cap and a backchannel guard."""

from autograder.checks import Check, Lab, Question
from autograder.labs.lab2 import endpointer_checks, part_checks

# The parts, the written answers, `no_hangs` and `backchannels` come to 48 points. A fixed timeout
# earns nothing in `truncation` or `wait`, so it can't reach half even with a cap and a guard.
CHECKS = (
    Check(
        "fixed_timeout",
        4,
        "A fixed timeout, one chunk at a time",
        part_checks.check_fixed_timeout,
        "other runs of speech and silence",
        (
            "Six lines. All that you need to remember is `self.last_speech_s`.",
            "A chunk with `chunk.speech >= 0.5` sets it to `chunk.time_s`. While it is `None`,"
            " nobody has spoken, so there is no turn to end.",
            "After you end a turn, set it back to `None`, or you will end the same turn again on"
            " every chunk.",
        ),
    ),
    Check(
        "split_words",
        2,
        "Words without capitals or punctuation",
        part_checks.check_split_words,
        hints=(
            "One line, with `text.lower()` and `re.findall`.",
            "`[\\w']+` matches a run of letters, digits and apostrophes.",
        ),
    ),
    Check(
        "looks_finished",
        4,
        "Whether the text looks finished",
        part_checks.check_looks_finished,
        "other sentences, which stop on the same kinds of word",
        (
            "A set of about forty words, and one test of the last of `split_words(text)`.",
            "Go through the kinds in the table above, and add the commonest words of each.",
            "`words[-1]` fails on an empty list, so test `words` first.",
        ),
    ),
    Check(
        "turn",
        4,
        "The state of one turn",
        part_checks.check_turn,
        "other runs of speech, silence and words",
        (
            "Two `if` statements, one for speech and one for words.",
            "A chunk can hold words and no speech: the words come 0.3 s late.",
            "Add words with `self.words.extend(chunk.words)`.",
        ),
    ),
    Check(
        "truncation",
        27,
        "Thinking callers are not cut off",
        endpointer_checks.check_truncation,
        "new calls, whose callers stop after the same kinds of word",
        (
            "Do steps 1 and 2 only: about eight lines.",
            "The budget is `self.finished_s` if `looks_finished(turn.text)`, and otherwise"
            " `self.dangling_s`. Choose it again on every chunk, since words keep coming.",
            "When `turn.silence_s` reaches the budget, set `self.turn = None` and return a reason.",
        ),
    ),
    Check(
        "wait",
        25,
        "Finished callers are answered quickly",
        endpointer_checks.check_wait,
        "new calls",
        (
            "If every turn gets the long budget, try `looks_finished` on its exact text, full stop"
            " and all.",
            'A list can be too long. Many sentences end on "it", "that", "you" or "me".',
        ),
    ),
    Check(
        "no_hangs",
        10,
        "Every turn ends, and no honest turn is cut",
        endpointer_checks.check_no_hangs,
        "new noises and new long turns",
        (
            "Step 3 is one more condition. It must be tested on every chunk, speech or not.",
            "Noise brings no words, and a long honest turn keeps bringing them: `turn.stalled_s`.",
        ),
    ),
    Check(
        "backchannels",
        10,
        "A backchannel is no turn, and an answer is",
        endpointer_checks.check_backchannels,
        "new backchannels, answers and interruptions",
        (
            "Step 4 comes last: once the turn is over, decide whether it was a turn at all.",
            "It takes both: `turn.over_agent`, and nothing but backchannel words.",
            '`split_words("Mm-hmm.")` is two words. `set(words) <= BACKCHANNELS` tests them all.',
        ),
    ),
    Check(
        "cut_offs",
        4,
        "The cut-offs in a boundary log",
        part_checks.check_cut_offs,
        "another log",
        (
            "One list comprehension, with an `any(...)` over the turns in its condition.",
            'Keep a record only if its `"decision"` is `"turn_stopped"` and'
            ' `start < record["time_s"] < end - 0.1`.',
        ),
    ),
)

LAB = Lab(
    name="lab2-endpointing",
    title="Lab 2: a streaming endpointer",
    module="endpointer.py",
    exports=("split_words", "looks_finished", "Turn", "Endpointer"),
    answers=("FixedTimeout", "cut_offs"),
    checks=CHECKS,
    questions=(
        Question("faults", 5, "The faults in the first fix"),
        Question("who_pays", 5, "Who pays for the policy"),
    ),
    # Every policy of the library's is built on one of these.
    off_limits=(
        "voicekit.endpointing.budgets",
        "voicekit.endpointing.forecast",
        "voicekit.endpointing.policies",
        "voicekit.endpointing.words",
    ),
)
