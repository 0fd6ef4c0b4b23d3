"""Puts the course's own steps behind nbgrader's commands and Formgrader's buttons.

nbgrader's converters take one notebook at a time and pass over a submission that has none, and no
setting replaces a converter. So a course names `CourseExporter` in its settings; nbgrader imports
this module for it, and converters that are set to that class start here instead. Converters of
other courses, in the same process, are left as they are.
"""

import fnmatch
import tempfile
from collections.abc import Callable
from pathlib import Path
from typing import Any

from nbconvert.exporters import NotebookExporter
from nbgrader.converters import Autograde, GenerateAssignment, GenerateFeedback, NbGraderException
from nbgrader.converters.base import BaseConverter
from nbgrader.utils import temp_attrs

from autograder import masters
from autograder.classroom.batch import grade_class
from autograder.classroom.class_report import write_class_report
from autograder.classroom.course import Course
from autograder.classroom.feedback import write_feedback
from autograder.classroom.gradebook import open_book, open_gradebook
from autograder.classroom.sources import refresh_sources
from autograder.submission.written import ANSWER_PROMPT
from voicekit.errors import InputError, ModelError

Start = Callable[[Any], None]


class CourseExporter(NotebookExporter):
    """Marks a converter as this course's."""


def _generate_assignment(converter: Any, course: Course, assignment: str, stock: Start) -> None:
    """From a folder that holds only the masters' notebooks, whatever else lies in source/."""
    converter.config.ClearSolutions.setdefault("text_stub", ANSWER_PROMPT)
    notebooks = refresh_sources(course, assignment)
    with open_gradebook(course):
        pass
    with tempfile.TemporaryDirectory(dir=course.root, prefix=".source-") as clean:
        settings = {"source_directory": Path(clean).name, "assignment_id": assignment}
        with temp_attrs(course.directory, **settings):
            course.folder("source", assignment).mkdir()
            for name, notebook in notebooks.items():
                path = course.folder("source", assignment) / f"{name}.ipynb"
                path.write_text(masters.as_file(notebook), "utf-8")
            stock(converter)


def _autograde(converter: Any, course: Course, assignment: str, stock: Start) -> None:
    students = _chosen(course, "submitted", assignment)
    if not converter.create_student:
        with open_book(course, assignment) as book:
            roster = book.roster()
        for student in set(students) - roster.keys():
            converter.log.warning("Skipping %r, who is not in the gradebook", student)
        students = [student for student in students if student in roster]
    tally = grade_class(course, assignment, students, converter.force)
    converter.log.info("%s: %s", assignment, ", ".join(f"{n} {what}" for what, n in tally.items()))
    if course.directory.student_id == "*":
        converter.log.info("Class report: %s", write_class_report(course, assignment)[0])


def _generate_feedback(converter: Any, course: Course, assignment: str, stock: Start) -> None:
    count = write_feedback(course, assignment, set(_chosen(course, "autograded", assignment)))
    converter.log.info("%s: wrote feedback for %d learners", assignment, count)


def _chosen(course: Course, step: str, assignment: str) -> list[str]:
    wanted, excluded = course.directory.student_id, course.directory.student_id_exclude.split(",")
    students = [
        student
        for student in course.students(step, assignment)
        if (student == wanted or fnmatch.fnmatchcase(student, wanted)) and student not in excluded
    ]
    if not students:
        raise InputError(f"nothing of {assignment} is in {step}/ for student {wanted!r}")
    return students


def _take_over(kind: type[BaseConverter], step: Callable[[Any, Course, str, Start], None]) -> None:
    stock = kind.start

    def start(converter: Any) -> None:
        if converter.exporter_class is not CourseExporter:
            stock(converter)
            return
        course, pattern = (
            Course(converter.coursedir, converter.config),
            converter.coursedir.assignment_id,
        )
        labs = sorted(path.name for path in course.lessons.glob("*") if path.is_dir())
        try:
            for assignment in fnmatch.filter(labs, pattern) or [pattern]:
                step(converter, course, assignment, stock)
        except (InputError, ModelError) as error:
            converter.log.error("%s", error)
            raise NbGraderException(str(error)) from None

    kind.start = start


_take_over(GenerateAssignment, _generate_assignment)
_take_over(Autograde, _autograde)
_take_over(GenerateFeedback, _generate_feedback)
