"""The cells of a notebook, whichever editor saved it and whatever became of its metadata."""

import json
from dataclasses import dataclass
from typing import Any

from autograder.submission.files import as_text


@dataclass(frozen=True)
class Cell:
    notebook: str
    number: int  # from 1, counting every cell
    source: str
    is_code: bool = True
    run_order: int = 0  # 0 if never run
    ids: tuple[str, ...] = ()  # nbgrader's id of the cell, and the notebook's own


def read_cells(name: str, content: bytes) -> list[Cell]:
    """Raises ValueError if the file isn't a notebook. No schema is enforced: only text is used."""
    try:
        notebook = json.loads(as_text(content))
        cells = notebook["cells"] if "cells" in notebook else notebook["worksheets"][0]["cells"]
        return [_cell(name, number, cell) for number, cell in enumerate(cells, 1)]
    except (LookupError, TypeError, AttributeError, RecursionError) as error:
        raise ValueError(f"{name} is not a notebook") from error


def _cell(notebook: str, number: int, cell: dict[str, Any]) -> Cell:
    source = "".join(cell.get("source") or cell.get("input") or "")
    run_order = cell.get("execution_count")
    ids = [_within(cell, "metadata", "nbgrader", "grade_id"), cell.get("id")]
    return Cell(
        notebook,
        number,
        as_text(source.encode(errors="replace")),
        cell.get("cell_type") == "code",
        run_order if isinstance(run_order, int) else 0,
        tuple(name for name in ids if isinstance(name, str)),
    )


def _within(value: Any, *keys: str) -> Any:
    for key in keys:
        value = value.get(key) if isinstance(value, dict) else None
    return value
