"""Grades one submission into what is stored of it: a result, and notebooks for Formgrader."""

import html
import json
from dataclasses import dataclass
from itertools import pairwise
from pathlib import PurePosixPath
from typing import Any

from autograder import pages
from autograder.checks import CodeFailed
from autograder.classroom.rubric import Graded, Rubric
from autograder.sandbox.backends import Backend
from autograder.sandbox.box import Sandbox
from autograder.sandbox.promises import isolating_backend
from autograder.submission.files import Files
from autograder.submission.work import Work

RESULT_VERSION = 1


@dataclass(frozen=True)
class Marked:
    result: dict[str, Any]
    notebooks: dict[str, str]


def mark(rubric: Rubric, files: Files, backend: Backend | None) -> Marked:
    """What a worker runs. Given no back end, it finds one for the machine that it is on."""
    sandbox = Sandbox(backend or isolating_backend(), rubric.private)
    return to_store(rubric, rubric.grade(files, sandbox))


def to_store(rubric: Rubric, graded: Graded) -> Marked:
    report = graded.report
    failed = [check for check in report.checks if not check.passed]
    pictures = {check.id: pages.picture(check.chart) for check in failed if check.chart}
    result = {
        "version": RESULT_VERSION,
        **report.to_dict(),
        "written": graded.written,
        "pictures": pictures,
    }
    notebooks = {
        name: _for_formgrader(json.loads(content), graded, pictures)
        for name, content in rubric.handout.items()
    }
    return Marked(result, notebooks)


def _for_formgrader(handout: dict[str, Any], graded: Graded, pictures: dict[str, Any]) -> str:
    """The handout's answer and graded cells, filled in. No cell or output is the learner's own."""
    notes = pages.render("notes.html", notes=graded.report.notes, status=graded.report.status)
    cells = [_markdown("notes", notes)]
    checks = {check.id: check for check in graded.report.checks}
    for before, cell in pairwise([cells[0], *handout["cells"]]):
        marks = cell["metadata"].get("nbgrader", {})
        grade_id = marks.get("grade_id", "")
        if marks.get("grade") and marks.get("solution"):
            answer = graded.written.get(grade_id, "(No answer was found.)")
            cells += [before, {**cell, "source": _verbatim(answer)}]
        elif marks.get("solution"):
            cells.append({**cell, "source": _code(graded.work, grade_id.removeprefix("answer-"))})
        elif grade_id in checks:
            page = pages.render(
                "result.html", check=checks[grade_id], picture=pictures.get(grade_id), footnote=""
            )
            shown = {"output_type": "display_data", "data": {"text/html": page}, "metadata": {}}
            cells.append({**cell, "outputs": [shown]})
    unique = {cell["id"]: cell for cell in cells}
    return json.dumps({**handout, "cells": list(unique.values())})


def _code(work: Work | None, name: str) -> str:
    try:
        program = work.program(name) if work else None
    except CodeFailed:
        program = None
    if program is None:
        return f"# {name} was not found."
    return f"# As graded, from {PurePosixPath(program.origin).name!r}\n{program.text}"


def _verbatim(text: str) -> str:
    """One line of HTML, so that Markdown finds nothing in it to interpret."""
    escaped = "&#10;".join(html.escape(line) for line in text.splitlines())
    return f'<pre style="white-space:pre-wrap;font-family:inherit">{escaped}</pre>'


def _markdown(cell_id: str, page: str) -> dict[str, Any]:
    return {
        "cell_type": "markdown",
        "id": cell_id,
        "metadata": {},
        "source": " ".join(page.split()),
    }
