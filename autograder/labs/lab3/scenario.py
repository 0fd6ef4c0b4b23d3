"""A scripted call, what should happen in it, and the chart of where something else did.

Scenarios are sketched frames, with no audio, so no mark depends on what a model hears.
"""

from collections.abc import Sequence
from dataclasses import dataclass, field
from itertools import zip_longest
from typing import Any, NamedTuple

from numpy.random import Generator

from autograder import results
from autograder.attempt import Attempt, Remote
from autograder.checks import Mistake
from voicekit.call import Spoken
from voicekit.chart import Chart, Lane, Mark
from voicekit.turntaking import (
    Decision,
    Frame,
    Kind,
    Rehearsal,
    ScriptedBot,
    Transcript,
    plain_words,
    rehearse,
    sketch,
)
from voicekit.turntaking.lanes import finals_lane
from voicekit.turntaking.recorded import Timed

WORD_S, LAG_S = 0.2, 0.3
SLACK_S = 0.13  # frames are 32 ms, and speech is believed after three
REQUESTS = (
    "I need a refill today",
    "Is my order ready yet?",
    "Please change my home address.",
    "What time do you close?",
    "Send it to my office",
    "Can I pay by card?",
)
_MOST_DECISIONS = 5000
_HAPPENING = {
    Kind.TURN_STARTED: "a turn start",
    Kind.TURN_STOPPED: "the end of the turn",
    Kind.INTERRUPTION: "an interruption of the bot",
    Kind.ANSWER: "an answer",
    Kind.IDLE: "a check on the silent caller",
}


class Due(NamedTuple):
    """A decision that should fall between two times, maybe with these words or a prompt."""

    earliest_s: float
    latest_s: float
    text: str | None = None
    prompted: bool | None = None


def at(seconds: float, text: str | None = None, prompted: bool | None = None) -> Due:
    return Due(seconds - SLACK_S, seconds + SLACK_S, text, prompted)


def pick(rng: Generator, options: Sequence[str]) -> str:
    return str(rng.choice(options))


@dataclass
class Scenario:
    """`mistake` names a failure for the class report, and `advice` explains it to the learner."""

    title: str
    mistake: str
    advice: str
    speech: list[Spoken] = field(default_factory=list)
    noise: list[Spoken] = field(default_factory=list)
    events: list[Timed] = field(default_factory=list)
    lines: list[Spoken] = field(default_factory=list)
    due: dict[Kind, list[Due]] = field(default_factory=dict)
    duration_s: float = 0

    def say(
        self, start: float, text: str, final_lag_s: float = LAG_S, interims: bool = True
    ) -> float:
        """The caller speaks, and the words follow. Gives the end of the speech."""
        words = text.split()
        end = start + WORD_S * len(words)
        self.speech.append(Spoken(start, end, text))
        for count in range(1, len(words) + (final_lag_s > LAG_S)) if interims else ():
            self.events.append(
                (start + WORD_S * count + LAG_S, Transcript(" ".join(words[:count])))
            )
        self.events.append((end + final_lag_s, Transcript(text, final=True)))
        return end

    def cough(self, start: float) -> float:
        self.noise.append(Spoken(start, start + 0.35, "cough"))
        return start + 0.35

    def bot_talks(self, start: float, end: float, text: str = "(talks)") -> float:
        self.lines.append(Spoken(start, end, text))
        return end

    def expect(self, kind: Kind, *due: Due, then_s: float = 1.5) -> "Scenario":
        """These are all the decisions of this kind, until `then_s` after the last."""
        self.due[kind] = list(due)
        self.duration_s = max([self.duration_s, *(it.latest_s + then_s for it in due)])
        return self

    def script(self) -> tuple[list[Frame], list[Timed], ScriptedBot]:
        frames = sketch(self.duration_s, self.speech, self.noise)
        return frames, self.events, ScriptedBot(self.lines)

    def play(self, attempt: Attempt, controller: Remote) -> None:
        """Run a controller in the sandbox, and judge what it did."""
        self.judge(_read(attempt.call(rehearse, controller, *self.script()), self.duration_s))

    def judge(self, call: Rehearsal) -> None:
        faults = [
            fault
            for kind, wanted in self.due.items()
            for due, found in zip_longest(wanted, call.of(kind))
            if (fault := _fault(_HAPPENING[kind], due, found))
        ]
        if faults:
            self.fail(call, *min(faults, key=lambda fault: fault[0]))

    def fail(self, call: Rehearsal, time_s: float, what: str) -> None:
        caller = Lane("caller", sorted(self.speech + self.noise), "truth")
        lanes = [caller, finals_lane(self.events), *call.lanes()]
        window = max(time_s - 12, 0), min(time_s + 4, self.duration_s)
        marks = [Mark(time_s, "went wrong", "error")]
        chart = Chart(
            self.title, None, lanes, marks=marks, window=window, alt=f"{self.title}. {what}"
        )
        raise Mistake(self.mistake, f"{self.title}. {what} {self.advice}", chart)


def _fault(happening: str, due: Due | None, found: Decision | None) -> tuple[float, str] | None:
    if found and (due is None or found.time_s < due.earliest_s):
        why = f" ({found.reason})" if found.reason else ""
        return found.time_s, f"At {found.time_s:.1f} s came {happening}{why}, when none was due."
    assert due
    if found is None or found.time_s > due.latest_s:
        came = f"it came at {found.time_s:.1f} s" if found else "it never came"
        return due.latest_s, f"By {due.latest_s:.1f} s {happening} was due, but {came}."
    if due.text is not None and plain_words(found.text) != plain_words(due.text):
        return found.time_s, f"The words answered were {found.text!r}, not {due.text!r}."
    if due.prompted not in (None, bool(found.prompt)):
        has = "has a prompt that it should not" if found.prompt else "has no prompt"
        return found.time_s, f"The answer at {found.time_s:.1f} s {has}."
    return None


def _read(reply: Any, duration_s: float) -> Rehearsal:
    """What came back from the sandbox, which could be anything."""

    def short(value: object) -> str:
        return str(value)[:120]

    try:
        decisions = [
            Decision(
                Kind(it["kind"]),
                round(results.number(it["sample"], "a decision's time")),
                short(it["reason"]),
                short(it["strategy"]),
                text=short(it["text"]),
                speculative=bool(it["speculative"]),
                prompt=short(it["prompt"] or ""),
            )
            for it in reply["decisions"][:_MOST_DECISIONS]
        ]
        bot = [
            Spoken(results.number(start, "a time"), results.number(end, "a time"), short(text))
            for start, end, text in reply["bot"][:_MOST_DECISIONS]
        ]
        return Rehearsal(decisions, bot, list(map(short, reply["strategies"][:12])), duration_s)
    except (KeyError, TypeError, ValueError, IndexError) as error:
        raise Mistake("wrong shape", "Your controller's decisions can't be read.") from error
