"""Lesson masters (jupytext files) as nbgrader's source notebooks and as learners' copies."""

import copy
import re
from pathlib import Path
from typing import Any

import jupytext
import nbformat
from nbformat import NotebookNode

from autograder.catalog import find_lab, lab_names
from autograder.checks import Lab
from autograder.paths import LESSONS, NOTEBOOKS
from autograder.submission.written import ANSWER_PROMPT
from voicekit import InputError

_CHECK_CELL = re.compile(r"""lab\.check\(["']([\w-]+)["']\)""")
_DEFINED = re.compile(r"^(?:def|class) (\w+)", re.MULTILINE)
_SOLUTION = "### BEGIN SOLUTION"
_METADATA = {
    "kernelspec": {"name": "python3", "display_name": "Python 3", "language": "python"},
    "language_info": {"name": "python", "pygments_lexer": "ipython3"},
}


def source_notebooks(lab: Lab, lessons: Path = LESSONS) -> dict[str, NotebookNode]:
    """The masters by name, their cells marked up for nbgrader with the lab's points."""
    paths = sorted((lessons / lab.name).glob("[0-9]*.py"))
    notebooks = {path.stem: _marked_up(lab, path) for path in paths}
    graded = [c.id for nb in notebooks.values() for c in nb.cells if _nbgrader(c).get("grade")]
    for item in lab.graded_cells:
        if graded.count(item.id) != 1:
            raise InputError(
                f"{lessons / lab.name}: {item.id!r} needs exactly one cell in the lessons,"
                f" and has {graded.count(item.id)}"
            )
    return notebooks


def learner_copy(source: NotebookNode) -> NotebookNode:
    """A source notebook through nbgrader's own steps for a release, less its database."""
    from nbgrader import preprocessors as steps

    notebook, resources = copy.deepcopy(source), {"nbgrader": {}}  # type: ignore[var-annotated]
    for step in [
        steps.LockCells(),
        steps.ClearSolutions(text_stub=ANSWER_PROMPT),
        steps.ClearOutput(),
        steps.ClearHiddenTests(),
        steps.ClearMarkScheme(),
        steps.ComputeChecksums(),
        steps.CheckCellMetadata(),
    ]:
        notebook, resources = step.preprocess(notebook, resources)
    return notebook


def as_file(notebook: NotebookNode) -> str:
    return nbformat.writes(notebook) + "\n"


def _marked_up(lab: Lab, path: Path) -> NotebookNode:
    cells = jupytext.reads(path.read_text("utf-8-sig"), "py:percent").cells
    points = {item.id: item.points for item in lab.graded_cells}
    for number, cell in enumerate(cells, 1):
        question, tags = cell.metadata.get("question"), cell.metadata.get("tags")
        check = _CHECK_CELL.fullmatch(cell.source.strip()) if cell.cell_type == "code" else None
        cell.id, cell.metadata = f"cell-{number}", NotebookNode({"tags": tags} if tags else {})
        if graded := question or (check and check[1]):
            if graded not in points:
                raise InputError(f"{path}: the lab has no check or question {graded!r}")
            _mark(cell, graded, grade=True, solution=bool(question), points=points[graded])
        elif _SOLUTION in cell.source:
            defined = _DEFINED.findall(cell.source.partition(_SOLUTION)[0]) or [str(number)]
            _mark(cell, f"answer-{defined[-1]}", grade=False, solution=True)
        elif "BEGIN SOLUTION" in cell.source.upper() or "END SOLUTION" in cell.source.upper():
            raise InputError(f"{path}: cell {number} must open its solution with {_SOLUTION}")
    return nbformat.v4.new_notebook(cells=cells, metadata=nbformat.from_dict(_METADATA))


def _mark(cell: NotebookNode, grade_id: str, grade: bool, solution: bool, **more: float) -> None:
    cell.id = grade_id
    cell.metadata["nbgrader"] = NotebookNode(
        grade=grade,
        solution=solution,
        locked=not solution,
        task=False,
        grade_id=grade_id,
        schema_version=3,
        **more,
    )


def _nbgrader(cell: NotebookNode) -> dict[str, Any]:
    return cell.metadata.get("nbgrader", {})


def released_files(lab: Lab) -> dict[str, str]:
    """What belongs in notebooks/ for a lab, by file name."""
    sources = source_notebooks(lab)
    return {f"{name}.ipynb": as_file(learner_copy(source)) for name, source in sources.items()}


def write_learner_copies() -> None:
    """Regenerate notebooks/ from the masters."""
    for name in lab_names():
        files = released_files(find_lab(name))
        (NOTEBOOKS / name).mkdir(parents=True, exist_ok=True)
        for stale in (NOTEBOOKS / name).glob("*.ipynb"):
            stale.unlink()
        for filename, text in files.items():
            (NOTEBOOKS / name / filename).write_text(text, "utf-8")


if __name__ == "__main__":
    write_learner_copies()
