"""Where each learner stands on an assignment. Every report and export reads this."""

from collections.abc import Iterator
from dataclasses import dataclass
from datetime import datetime
from enum import StrEnum
from pathlib import Path
from typing import Any

from nbgrader.preprocessors import AssignLatePenalties
from nbgrader.utils import parse_utc

from autograder.classroom.course import Course
from autograder.classroom.gradebook import Book, Entry
from autograder.classroom.results_store import is_small_file, read_result
from autograder.report import Status


class State(StrEnum):
    GRADED = "graded"
    NEEDS_MARKING = "needs marking"
    UNGRADABLE = "could not be graded"
    NOT_GRADED = "not graded yet"
    NOT_SUBMITTED = "not submitted"


@dataclass(frozen=True)
class Standing:
    student: str
    state: State
    person: Any = None  # the gradebook's row: first_name, last_name, email, lms_user_id
    entry: Entry | None = None
    result: dict[str, Any] | None = None

    @property
    def score(self) -> float | None:
        """None, never 0, unless the submission was really scored."""
        scored = self.entry and self.state in (State.GRADED, State.NEEDS_MARKING)
        return self.entry.score if self.entry and scored else None

    @property
    def reason(self) -> str:
        if self.result and self.state is State.UNGRADABLE:
            return str(self.result["status"]).replace("_", " ")
        return ""


def standings(course: Course, book: Book) -> Iterator[Standing]:
    """Everyone who is on the roster or has submitted, in order, with late penalties up to date."""
    roster, entries = book.roster(), book.entries()
    _apply_late_rule(course, book, entries)
    submitted = set(course.students("submitted", book.name))
    for student in sorted(roster.keys() | submitted):
        entry = entries.get(student)
        result = read_result(course.folder("autograded", book.name, student))
        stamp = timestamp(course.folder("submitted", book.name, student))
        if not (entry and result) or (student in submitted and stamp != entry.timestamp):
            state = State.NOT_GRADED if student in submitted or entry else State.NOT_SUBMITTED
            yield Standing(student, state, roster.get(student))
            continue
        state = State.GRADED
        if any(mark.needs_marking for mark in entry.marks.values()):
            state = State.NEEDS_MARKING if result["status"] == Status.GRADED else State.UNGRADABLE
        yield Standing(student, state, roster.get(student), entry, result)


def timestamp(submission: Path) -> datetime | None:
    path = submission / "timestamp.txt"
    try:
        return parse_utc(path.read_text().strip()) if is_small_file(path) else None
    except (ValueError, OverflowError):
        return None


def _apply_late_rule(course: Course, book: Book, entries: dict[str, Entry]) -> None:
    """By nbgrader's plug-in, on today's marks, due date and extensions."""
    settings = AssignLatePenalties(config=course.config)
    rule = settings.plugin_class(parent=settings)
    changes: dict[str, float | None] = {}
    for student, entry in entries.items():
        for notebook_id, old in entry.penalties.items():
            score = sum(m.score for m in entry.marks.values() if m.notebook_id == notebook_id)
            late = entry.seconds_late
            new = rule.late_submission_penalty(student, score, late) if late else None
            new = None if new is None else min(max(new, 0), score)
            if new != old:
                changes[notebook_id] = entry.penalties[notebook_id] = new
    book.set_penalties(changes)
