"""Grades a class. Only this process writes, so a worker can't touch the gradebook."""

import logging
from collections import Counter
from collections.abc import Iterator, Sequence
from dataclasses import dataclass, replace
from datetime import datetime
from functools import partial
from typing import Any

from tqdm import tqdm

from autograder.classroom import results_store
from autograder.classroom.course import Course
from autograder.classroom.gradebook import Book, open_book
from autograder.classroom.marking import Marked, mark, to_store
from autograder.classroom.rubric import Graded
from autograder.classroom.standing import standings, timestamp
from autograder.classroom.workers import Job, Workers
from autograder.grading import ungraded
from autograder.report import Status
from autograder.sandbox.backends import Backend
from autograder.sandbox.child import SandboxError
from autograder.sandbox.promises import isolating_backend
from autograder.submission.files import EXCHANGE_FILES, Unreadable, digest, read_files
from voicekit.errors import InputError, ModelError

log = logging.getLogger(__name__)


@dataclass(frozen=True)
class _Submission:
    student: str
    timestamp: datetime | None
    digest: str = ""


def grade_class(
    course: Course,
    assignment: str,
    students: Sequence[str] | None = None,
    force: bool = False,
    workers: Workers | None = None,
    backend: Backend | None = None,
) -> Counter[str]:
    """Grade what is new or changed. Gives the count of each status, and of "unchanged"."""
    workers = workers or Workers()
    if students is None:
        students = course.students("submitted", assignment)
    if not workers.scheduler:
        backend = backend or isolating_backend()
        workers = replace(workers, count=min(workers.count, len(students)))
    with course.lock(), open_book(course, assignment) as book:
        with tqdm(total=len(students), desc=assignment, unit="submission", disable=None) as bar:
            batch = _Batch(course, book, bar)
            for submission, future in workers.run(batch.jobs(students, force, backend)):
                try:
                    marked = future.result()
                except (SandboxError, ModelError, InputError) as error:  # of the machine
                    raise InputError(f"grading stopped; what is done is kept: {error}") from error
                except Exception as error:
                    log.error("Grading %r failed", submission.student, exc_info=error)
                    reason = f"The grader failed ({type(error).__name__}). Grade it again."
                    marked = batch.ungraded(Status.GRADER_ERROR, reason)
                batch.store(submission, marked)
        next(standings(course, book), None)  # applies the late rule
    return batch.tally


class _Batch:
    def __init__(self, course: Course, book: Book, bar: Any) -> None:
        self.tally: Counter[str] = Counter()
        self._course, self._book, self._bar = course, book, bar
        self._rubric = course.rubric(book.name)
        self._rubric_fingerprint = self._rubric.fingerprint()
        if {cell.id: cell.points for cell in self._rubric.lab.graded_cells} != book.points:
            raise InputError(
                f"the checks of {book.name} differ from the gradebook's: run"
                f" `nbgrader generate_assignment {book.name} --force` first"
            )

    def jobs(
        self, students: Sequence[str], force: bool, backend: Backend | None
    ) -> Iterator[tuple[_Submission, Job]]:
        recorded = self._book.graded_students()
        for student in students:
            folder = self._course.folder("submitted", self._book.name, student)
            submission = _Submission(student, timestamp(folder))
            try:
                files = read_files(folder)
            except Unreadable as problem:
                self.store(submission, self.ungraded(problem.status, str(problem)))
                continue
            except OSError as error:
                reason = f"The submission can't be read: {error.strerror}."
                self.store(submission, self.ungraded(Status.GRADER_ERROR, reason))
                continue
            work = {name: files[name] for name in files if name not in EXCHANGE_FILES}
            submission = replace(submission, digest=digest(work))
            if not force and student in recorded and self._is_current(submission):
                self._count("unchanged")
            else:
                yield submission, partial(mark, self._rubric, files, backend)

    def ungraded(self, status: Status, reason: str) -> Marked:
        return to_store(self._rubric, Graded(ungraded(self._rubric.lab, status, reason)))

    def store(self, submission: _Submission, marked: Marked) -> None:
        """The gradebook first: if the run is killed in between, this one is just graded again."""
        result, student = marked.result, submission.student
        result["inputs"] = self._inputs(submission)
        folder = self._course.folder("autograded", self._book.name, student)
        changed = _changed_cells(results_store.read_result(folder), result)
        scores = {
            cell["id"]: None if cell["pending"] else cell["score"]
            for cell in result["checks"] + result["questions"]
        }
        self._book.record(student, submission.timestamp, scores, changed)
        submitted = self._course.folder("submitted", self._book.name, student)
        results_store.copy_exchange_files(submitted, folder)
        results_store.write_result(folder, marked)
        self._count(result["status"])

    def _inputs(self, submission: _Submission) -> dict[str, str]:
        return {
            "work": submission.digest,
            "timestamp": str(submission.timestamp),
            "rubric": self._rubric_fingerprint,
        }

    def _is_current(self, submission: _Submission) -> bool:
        folder = self._course.folder("autograded", self._book.name, submission.student)
        result = results_store.read_result(folder)
        if result is None or result["status"] == Status.GRADER_ERROR:
            return False
        return result["inputs"] == self._inputs(submission)

    def _count(self, outcome: str) -> None:
        self.tally[outcome] += 1
        self._bar.update()


def _changed_cells(old: dict[str, Any] | None, new: dict[str, Any]) -> set[str]:
    """The cells for which a mark given by hand was given to other work."""
    if old is None or old["inputs"]["work"] == new["inputs"]["work"]:
        return set()
    questions = {question["id"] for question in new["questions"]}
    rewritten = {name for name in questions if old["written"].get(name) != new["written"].get(name)}
    return rewritten | {check["id"] for check in new["checks"]}
