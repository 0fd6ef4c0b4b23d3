"""Runs a lab's checks on one learner's work. Scores are made here, outside the sandbox."""

import logging
import math
from collections.abc import Collection, Mapping
from dataclasses import replace

from autograder.attempt import Attempt, OnLoad, Shared
from autograder.checks import Check, Lab, Mistake, Outcome
from autograder.report import CheckResult, Report, Status
from autograder.sandbox.box import Box, Sandbox
from autograder.sandbox.launch import SandboxError
from autograder.submission.work import Work
from voicekit.errors import ModelError
from voicekit.models import silero

log = logging.getLogger(__name__)


def grade(
    work: Work,
    sandbox: Sandbox,
    secret: bytes | None,
    written: Mapping[str, str] | None = None,
    only: Collection[str] | None = None,
    shared: Shared | None = None,
    on_load: OnLoad | None = None,
) -> Report:
    """On hidden calls given a `secret`, else on practice calls. `written` is by question."""
    lab = work.lab
    silero.session()  # fetches the model: the sandbox can't, and the learner would be blamed
    with Box(sandbox, work.sandbox_files, lab.off_limits) as box:
        attempt = Attempt(work, box, secret, shared, on_load)
        checks = [_run(check, attempt) for check in lab.checks if only is None or check.id in only]
    questions = [
        CheckResult(q.id, q.title, 0, q.points, "The instructor marks this answer.", pending=True)
        if (written or {}).get(q.id)
        else CheckResult(q.id, q.title, 0, q.points, "No answer was found.", "not written")
        for q in lab.questions
    ]
    status, notes = Status.GRADED, work.origins() if only is None else []
    has_failed = any(check.pending for check in checks)
    if damaged := work.damaged_notebooks + work.damaged_archives:
        status = Status.CORRUPT_NOTEBOOK if work.damaged_notebooks else Status.CORRUPT_ARCHIVE
        notes.insert(0, f"Damaged, and could not be read: {', '.join(damaged)}.")
        checks, questions = _doubting_absence(checks), _doubting_absence(questions)
    elif work.is_empty:
        return ungraded(lab, Status.EMPTY, "The submission holds no files.")
    elif not work.has_code:  # the work may be in a PDF or a .rar
        status = Status.EMPTY
        notes.insert(0, "The submission holds no .ipynb or .py file, loose or in a zip.")
        checks, questions = _doubting_absence(checks), _doubting_absence(questions)
    if has_failed:  # whatever else is wrong, it must be tried again
        status = Status.GRADER_ERROR
    return Report(status, tuple(checks), tuple(questions), tuple(notes))


def ungraded(lab: Lab, status: Status, reason: str) -> Report:
    """The report of a submission of which nothing could be checked."""
    checks, questions = (
        tuple(CheckResult(i.id, i.title, 0, i.points, "Not graded.", pending=True) for i in items)
        for items in (lab.checks, lab.questions)
    )
    return Report(status, checks, questions, (reason,))


def _run(check: Check, attempt: Attempt) -> CheckResult:
    attempt.begin_check()
    try:
        outcome = check.run(attempt)
    except Mistake as mistake:
        outcome = Outcome(0, mistake.message, mistake.kind, mistake.chart)
    except ModelError:
        raise
    except SandboxError as error:
        message = (
            f"This could not be run, through no fault of the answer. The sandbox failed: {error}"
        )
        return CheckResult(check.id, check.title, 0, check.points, message, "grader error", True)
    except Exception as error:
        log.exception("The check %s failed to run", check.id)
        message = f"The check itself failed ({type(error).__name__}); the instructor must mark it."
        return CheckResult(check.id, check.title, 0, check.points, message, "grader error", True)
    share = min(max(float(outcome.share), 0), 1) if math.isfinite(outcome.share) else 0
    return CheckResult(
        check.id,
        check.title,
        round(share * check.points, 2),
        check.points,
        outcome.message.encode(errors="replace").decode(),
        "" if share == 1 else outcome.kind or "below target",
        figures={name: float(x) for name, x in outcome.figures.items() if math.isfinite(x)},
        output=attempt.output,
        chart=outcome.chart,
    )


def _doubting_absence(results: list[CheckResult]) -> list[CheckResult]:
    """What seems unwritten may be in a file that wasn't read, so it isn't scored 0."""
    return [
        replace(result, pending=True) if result.kind == "not written" else result
        for result in results
    ]
