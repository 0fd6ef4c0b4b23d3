"""`BargeIn`, streamed whole scenes. It answers each chunk before the next is sent."""

from dataclasses import dataclass
from statistics import mean

import numpy as np

from autograder import results
from autograder.attempt import Attempt
from autograder.checks import Mistake, Outcome, each_case
from autograder.labs.lab4.gate_checks import flag
from voicekit.audio import SAMPLE_RATE, Samples
from voicekit.chart import Chart, Lane, Mark, Track
from voicekit.display import timeline
from voicekit.echo.measures import echo_removed_db, speech_kept
from voicekit.echo.scenes import Kind, Scene, build_scene

CHUNK = 512
LEARNING_S = 2.0  # nobody speaks, and no echo is counted, before this
NO_MARKS_DB, FULL_MARKS_DB = 8, 15
LEAST_KEPT = 0.7
PROMPT_S, LATE_S = 0.65, 1.1  # full marks for yielding by the first, none by the second

_PRACTICE: tuple[Kind, ...] = ("echo", "interruption", "blip", "interruption")
_HIDDEN: tuple[Kind, ...] = (*_PRACTICE, "echo", "interruption", "echo", "interruption")
_ONSETS_S = (2.2, 3.4)
_SECOND_CHANCES = 2


@dataclass(frozen=True)
class Run:
    """What the learner's `BargeIn` made of one scene."""

    scene: Scene
    residual: Samples
    stop_s: float | None

    @property
    def yield_s(self) -> float | None:
        """From the user's first sound to the stop. It is negative for a stop that came before."""
        onset_s = self.scene.onset_s
        return None if self.stop_s is None or onset_s is None else self.stop_s - onset_s

    def chart(self, title: str) -> Chart:
        parts: list[Lane | Mark | Track] = [Track("your residual", self.residual)]
        if self.scene.words:
            parts.append(Lane("user's words", self.scene.words, "truth"))
        if self.stop_s is not None:
            parts.append(Mark(self.stop_s, "you stop", "error"))
        return timeline(self.scene.mic, *parts, title=title)


def check_echo_removed(attempt: Attempt) -> Outcome:
    runs = attempt.once(_runs)
    kept = [(speech_kept(r.scene.user, r.residual), r) for r in _of(runs, "interruption")]
    removed = [(echo_removed_db(r.scene.mic, r.residual, LEARNING_S), r) for r in _of(runs, "echo")]
    mean_kept, mean_db = mean(share for share, _ in kept), mean(db for db, _ in removed)
    figures = {"echo_removed_db": mean_db, "speech_kept": mean_kept}
    told = f"{mean_db:.0f} dB of echo removed, and {mean_kept:.0%} of the user's voice kept."
    if mean_kept < LEAST_KEPT:
        chart = min(kept, key=lambda pair: pair[0])[1].chart("The user is missing")
        advice = f"Keep at least {LEAST_KEPT:.0%}: a recogniser has to understand the residual."
        return Outcome(0, f"{told} {advice}", "removes the user", chart, figures)
    if mean_db < FULL_MARKS_DB:
        chart = min(removed, key=lambda pair: pair[0])[1].chart("Echo is left")
        advice = f"Marks begin at {NO_MARKS_DB} dB and are full at {FULL_MARKS_DB}."
        share = _between(mean_db, NO_MARKS_DB, FULL_MARKS_DB)
        return Outcome(share, f"{told} {advice}", "echo is left", chart, figures)
    return Outcome(1, told, figures=figures)


def check_false_stops(attempt: Attempt) -> Outcome:
    runs = attempt.once(_runs)
    interruptions = _of(runs, "interruption")
    if missed := _most([run for run in interruptions if run.stop_s is None], interruptions):
        raise Mistake(
            "never stops",
            "The agent talked on through interruptions, so having no false stop earns nothing.",
            missed.chart("No stop"),
        )

    rng = np.random.default_rng(attempt.seed("second chance"))

    def judge(run: Run) -> None:
        # A right answer stops in about one scene of 200, so a stop counts only if it happens again.
        again = (_stream(attempt, _scene(rng, run.scene.kind)) for _ in range(_SECOND_CHANCES))
        if run.stop_s is None or all(other.stop_s is None for other in again):
            return
        if run.yield_s is not None and 0 <= run.yield_s < 1:
            message = "The agent stopped for a blip of 0.08 s. Speech must last about 0.24 s."
            raise Mistake("stops for a blip", message, run.chart("A stop for a blip"))
        advice = (
            "The filter is still learning then: wait until the canceller is ready."
            if run.stop_s < LEARNING_S
            else "Silero hears even a faint echo, so compare the residual's level with the"
            " microphone's."
        )
        message = f"The agent stopped for its own echo at {run.stop_s:.2f} s. {advice}"
        raise Mistake("stops for echo", message, run.chart("A stop for the agent's own echo"))

    quiet = _of(runs, "echo", "blip")
    return each_case(quiet, judge, "The agent talks on through echo and blips.")


def check_time_to_yield(attempt: Attempt) -> Outcome:
    runs = attempt.once(_runs)
    echoes = _of(runs, "echo")
    if needless := _most([run for run in echoes if run.stop_s is not None], echoes):
        raise Mistake(
            "always stops",
            "The agent stops even when nobody speaks, so a quick stop earns nothing.",
            needless.chart("A stop with nobody there"),
        )
    marked = [(_promptness(run.yield_s), run) for run in _of(runs, "interruption")]
    marked.sort(key=lambda pair: pair[0])
    del marked[0]  # now and then a first word is too short or too soft for any gate
    share, (least, worst) = mean(mark for mark, _ in marked), marked[0]
    times = [run.yield_s for _, run in marked if run.yield_s is not None and run.yield_s >= 0]
    figures = {"time_to_yield_s": mean(times)} if times else {}
    if least == 1:
        return Outcome(
            1, f"The agent yields after {mean(times):.2f} s on average.", figures=figures
        )
    if worst.yield_s is None:
        kind, message = "misses the user", "The agent talked on through an interruption."
    elif worst.yield_s < 0:
        kind, message = "stops for echo", "The agent stopped before the user had begun."
    else:
        kind = "slow to yield"
        message = f"The agent took {worst.yield_s:.2f} s to yield; full marks need {PROMPT_S} s."
    return Outcome(share, message, kind, worst.chart(message), figures)


def _runs(attempt: Attempt) -> list[Run]:
    rng = np.random.default_rng(attempt.seed("scenes"))
    kinds = _HIDDEN if attempt.hidden else _PRACTICE
    return [_stream(attempt, _scene(rng, kind)) for kind in kinds]


def _scene(rng: np.random.Generator, kind: Kind) -> Scene:
    """Every kind is cut alike, and the code is never told how long a scene will be."""
    onset_s, user_db = rng.uniform(*_ONSETS_S), rng.uniform(4, 10)
    seconds = round((onset_s + LATE_S) * SAMPLE_RATE / CHUNK) * CHUNK / SAMPLE_RATE
    seed = int(rng.integers(2**32))
    return build_scene(seed, kind, onset_s=onset_s, seconds=seconds, user_db=user_db)


def _stream(attempt: Attempt, scene: Scene) -> Run:
    attempt.renew_time()
    detector, pieces, stop_s = attempt.create("BargeIn"), [], None
    for end in range(CHUNK, len(scene.mic) + 1, CHUNK):
        chunk = slice(end - CHUNK, end)
        answer = detector.call("push", scene.mic[chunk], scene.playback[chunk])
        if not (isinstance(answer, list) and len(answer) == 2):
            raise Mistake("wrong shape", "`push` should return two things: `residual, stop`.")
        pieces.append(results.signal(answer[0], "the residual", CHUNK))
        if flag(answer[1], "`stop`") and stop_s is None:
            stop_s = end / SAMPLE_RATE
    return Run(scene, np.clip(np.concatenate(pieces), -1, 1).astype(np.float32), stop_s)


def _of(runs: list[Run], *kinds: Kind) -> list[Run]:
    return [run for run in runs if run.scene.kind in kinds]


def _most(some: list[Run], of: list[Run]) -> Run | None:
    """One of `some`, if they are more than half."""
    return some[0] if 2 * len(some) > len(of) else None


def _promptness(yield_s: float | None) -> float:
    return 0 if yield_s is None or yield_s < 0 else _between(yield_s, LATE_S, PROMPT_S)


def _between(value: float, none: float, full: float) -> float:
    return min(max((value - none) / (full - none), 0), 1)
