"""One assignment in nbgrader's gradebook.

nbgrader's own methods commit at every step and total the whole class at every look-up. These use
its tables by their keys: one transaction a submission, at a cost that doesn't grow with the class.
"""

import os
import shutil
import sysconfig
from collections.abc import Collection, Iterator
from contextlib import contextmanager
from dataclasses import dataclass, field
from datetime import datetime
from typing import Any

from nbgrader import api
from sqlalchemy import Connection, Table, insert, select, update
from sqlalchemy.exc import OperationalError

from autograder.classroom.course import Course
from voicekit import InputError

STUDENT, SUBMISSION, NOTEBOOK, GRADE, COMMENT, CELL = (
    model.__table__
    for model in (
        api.Student,
        api.SubmittedAssignment,
        api.SubmittedNotebook,
        api.Grade,
        api.Comment,
        api.BaseCell,
    )
)


@dataclass
class Mark:
    score: float
    by_hand: bool
    needs_marking: bool
    notebook_id: str


@dataclass
class Entry:
    """One learner's row: marks and comments by the cell's name, penalties by notebook."""

    timestamp: datetime | None
    seconds_late: float
    marks: dict[str, Mark] = field(default_factory=dict)
    comments: dict[str, str] = field(default_factory=dict)
    penalties: dict[str, float | None] = field(default_factory=dict)

    @property
    def raw_score(self) -> float:
        return round(sum(mark.score for mark in self.marks.values()), 2)

    @property
    def penalty(self) -> float:
        return round(sum(filter(None, self.penalties.values())), 2)

    @property
    def score(self) -> float:
        return round(max(self.raw_score - self.penalty, 0), 2)


class Book:
    def __init__(self, gradebook: api.Gradebook, name: str) -> None:
        try:
            assignment = gradebook.find_assignment(name)
        except api.MissingEntry:
            raise InputError(
                f"{name} is not in the gradebook: run `nbgrader generate_assignment {name}` first"
            ) from None
        self.name, self.duedate = name, assignment.duedate
        self._engine, self._id = gradebook.engine, assignment.id
        self._notebooks = {
            notebook.id: (
                {cell.name: cell.id for cell in notebook.grade_cells},
                [cell.id for cell in notebook.solution_cells],
            )
            for notebook in assignment.notebooks
        }
        self.points = {c.name: c.max_score for n in assignment.notebooks for c in n.grade_cells}
        gradebook.db.rollback()  # or the session would hold its read open while others write

    def roster(self) -> dict[str, Any]:
        with self._engine.connect() as connection:
            return {row.id: row for row in connection.execute(select(STUDENT))}

    def graded_students(self) -> set[str]:
        query = select(SUBMISSION.c.student_id).where(SUBMISSION.c.assignment_id == self._id)
        with self._engine.connect() as connection:
            return set(connection.scalars(query))

    def record(
        self,
        student: str,
        timestamp: datetime | None,
        scores: dict[str, float | None],
        changed: Collection[str],
    ) -> None:
        """Marks given by hand stay; those of `changed` cells are flagged for another look."""
        with self._engine.begin() as connection:
            _row(connection, STUDENT, id=student)
            submission = _row(connection, SUBMISSION, assignment_id=self._id, student_id=student)
            _set(connection, SUBMISSION, submission.id, timestamp=timestamp)
            for notebook_id, (graded, commented) in self._notebooks.items():
                notebook = _row(
                    connection, NOTEBOOK, notebook_id=notebook_id, assignment_id=submission.id
                )
                for cell_id in commented:
                    _row(connection, COMMENT, cell_id=cell_id, notebook_id=notebook.id)
                for name, cell_id in graded.items():
                    grade = _row(connection, GRADE, cell_id=cell_id, notebook_id=notebook.id)
                    needed = scores[name] is None
                    if grade.manual_score is not None:
                        needed = name in changed or grade.needs_manual_grade
                    _set(
                        connection,
                        GRADE,
                        grade.id,
                        auto_score=scores[name],
                        needs_manual_grade=needed,
                    )

    def set_penalties(self, penalties: dict[str, float | None]) -> None:
        with self._engine.begin() as connection:
            for notebook_id, penalty in penalties.items():
                _set(connection, NOTEBOOK, notebook_id, late_submission_penalty=penalty)

    def entries(self) -> dict[str, Entry]:
        ours = SUBMISSION.c.assignment_id == self._id
        notebooks = SUBMISSION.join(NOTEBOOK)
        student, penalty = SUBMISSION.c.student_id, NOTEBOOK.c.late_submission_penalty
        with self._engine.connect() as connection:
            entries = {
                row.student_id: Entry(row.timestamp, self._seconds_late(row))
                for row in connection.execute(select(SUBMISSION).where(ours))
            }
            grades = select(student, penalty, CELL.c.name, GRADE)
            for row in connection.execute(
                grades.select_from(notebooks.join(GRADE).join(CELL)).where(ours)
            ):
                by_hand = row.manual_score is not None
                score = (row.manual_score if by_hand else row.auto_score) or 0
                if entry := entries.get(row.student_id):
                    entry.penalties[row.notebook_id] = row.late_submission_penalty
                    entry.marks[row.name] = Mark(
                        score + (row.extra_credit or 0),
                        by_hand,
                        row.needs_manual_grade,
                        row.notebook_id,
                    )
            comments = select(student, CELL.c.name, COMMENT.c.manual_comment).select_from(
                notebooks.join(COMMENT).join(CELL)
            )
            for row in connection.execute(comments.where(ours, COMMENT.c.manual_comment != "")):
                entries[row.student_id].comments[row.name] = row.manual_comment
        return entries

    def _seconds_late(self, submission: Any) -> float:
        if not (self.duedate and submission.timestamp):
            return 0
        due = self.duedate + submission.extension if submission.extension else self.duedate
        return max((submission.timestamp - due).total_seconds(), 0)


@contextmanager
def open_gradebook(course: Course) -> Iterator[api.Gradebook]:
    """Makes it if it is new. For that nbgrader runs `alembic`, even from an inactive venv."""
    if not shutil.which("alembic"):
        os.environ["PATH"] = os.pathsep.join([*os.get_exec_path(), sysconfig.get_path("scripts")])
    try:
        with api.Gradebook(course.directory.db_url, course.directory.course_id) as gradebook:
            yield gradebook
    except OperationalError as error:
        raise InputError(f"the gradebook can't be used: {error.orig}") from error


@contextmanager
def open_book(course: Course, assignment: str) -> Iterator[Book]:
    with open_gradebook(course) as gradebook:
        yield Book(gradebook, assignment)


def _row(connection: Connection, table: Table, **key: str) -> Any:
    """The row with that key, made if it is new."""
    query = select(table).filter_by(**key)
    if row := connection.execute(query).first():
        return row
    connection.execute(insert(table), key)
    return connection.execute(query).one()


def _set(connection: Connection, table: Table, row_id: str, **values: object) -> None:
    connection.execute(update(table).where(table.c.id == row_id), values)
