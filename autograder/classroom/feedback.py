"""One page for each learner: points, diagnosis and picture by check, and marks given by hand."""

import secrets
from collections.abc import Collection
from typing import Any

from autograder import pages
from autograder.classroom.course import Course
from autograder.classroom.gradebook import open_book
from autograder.classroom.results_store import copy_exchange_files
from autograder.classroom.standing import Standing, standings

_MAX_COPIES = 20


def write_feedback(course: Course, assignment: str, students: Collection[str]) -> int:
    """Returns how many learners got a page."""
    title, count = course.rubric(assignment).lab.title, 0
    with open_book(course, assignment) as book:
        for standing in standings(course, book):
            if standing.result and standing.student in students:
                page = feedback_page(title, standing, course.alias(standing.student))
                _write(course, assignment, standing.student, page)
                count += 1
    return count


def feedback_page(title: str, standing: Standing, alias: str) -> str:
    entry, result = standing.entry, standing.result
    assert entry and result

    def as_marked(cell: dict[str, Any]) -> dict[str, Any]:
        mark = entry.marks[cell["id"]]
        note = "The instructor gave this mark." if mark.by_hand else ""
        pending = cell["pending"] and not mark.by_hand
        return {**cell, "score": mark.score, "pending": pending, "note": note}

    ranked = any("leaderboard" in check["figures"] for check in result["checks"])
    return pages.render(
        "feedback.html",
        title=title,
        standing=standing,
        checks=[as_marked(check) for check in result["checks"]],
        questions=[as_marked(question) for question in result["questions"]],
        alias=alias if ranked else "",
    )


def _write(course: Course, assignment: str, student: str, page: str) -> None:
    folder = course.folder("feedback", assignment, student)
    copy_exchange_files(course.folder("autograded", assignment, student), folder)
    # release_feedback stops at a folder without these, as of work that came by another route.
    for name, stand_in in {
        "timestamp.txt": "",
        "submission_secret.txt": secrets.token_hex(),
    }.items():
        if not (folder / name).exists():
            (folder / name).write_text(stand_in)
    for old in folder.glob("*.html"):
        old.unlink()
    # nbgrader hands feedback back under the names of the notebooks that were submitted.
    submitted = sorted(course.folder("submitted", assignment, student).glob("*.ipynb"))
    for name in [path.stem for path in submitted[:_MAX_COPIES]] or [assignment]:
        (folder / f"{name}.html").write_text(page, "utf-8")
