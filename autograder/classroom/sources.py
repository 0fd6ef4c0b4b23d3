"""Keeps nbgrader's source/ notebooks in step with the course's masters."""

import copy
import hashlib

import nbformat
from nbformat import NotebookNode

from autograder import masters
from autograder.catalog import find_lab
from autograder.classroom.course import Course
from voicekit import InputError

_STAMP = "generated_from_master"


def refresh_sources(course: Course, assignment: str) -> dict[str, NotebookNode]:
    """Write the masters' notebooks to source/, and return them. Edits there are never lost."""
    lab = find_lab(assignment, course.additions(assignment))
    notebooks = masters.source_notebooks(lab, course.lessons)
    folder = course.folder("source", assignment)
    folder.mkdir(parents=True, exist_ok=True)
    for name, notebook in notebooks.items():
        path = folder / f"{name}.ipynb"
        if path.exists():
            present = nbformat.read(path, as_version=4)
            if _stamp(present) == _stamp(notebook):
                continue
            if _stamp(present) != present.metadata.get(_STAMP):
                raise InputError(
                    f"{path} was edited, but releases are made from"
                    f" {course.lessons / assignment / name}.py. Make the change there, and delete"
                    " the notebook."
                )
        stamped = copy.deepcopy(notebook)
        stamped.metadata[_STAMP] = _stamp(notebook)
        path.write_text(masters.as_file(stamped), "utf-8")
    return notebooks


def _stamp(notebook: NotebookNode) -> str:
    """Of the text and the points, so that running the notebook isn't an edit."""
    cells = [
        (cell.source, float(cell.metadata.get("nbgrader", {}).get("points", 0)))
        for cell in notebook.cells
        if cell.source.strip()
    ]
    return hashlib.sha256(repr(cells).encode()).hexdigest()[:16]
