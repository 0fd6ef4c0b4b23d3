"""The record that kernels keep of each answer as it last ran, which a saved notebook may not show.

A notebook can be unsaved, and keeps no trace of a cell that was deleted, edited or run twice.
"""

import hashlib
import json
from collections.abc import Iterable
from dataclasses import dataclass

from autograder.submission.history import Ran, Step
from autograder.submission.statements import Statement, statements

VERSION = 1


@dataclass(frozen=True)
class Record:
    """One kernel's answers. `knows` are the marks of all code that is no newer than its steps."""

    kernel: str
    answers: frozenset[str]
    steps: tuple[Step, ...]
    knows: frozenset[str]


def marks(steps: Iterable[Step]) -> frozenset[str]:
    sources = (step.statement.source.encode(errors="replace") for step in steps)
    return frozenset(hashlib.sha256(source).hexdigest()[:10] for source in sources)


def read_records(content: bytes | None) -> list[Record]:
    """No records, if the file is damaged: the notebooks and the module still hold the work."""
    try:
        stored = json.loads(content or b"")
        return [_record(**record) for record in stored["records"] if stored["version"] == VERSION]
    except (ValueError, TypeError, LookupError, RecursionError):
        return []


def as_file(records: Iterable[Record]) -> bytes:
    stored = [
        {
            "kernel": record.kernel,
            "answers": sorted(record.answers),
            "steps": [
                [it.statement.source, it.statement.line, it.notebook, it.place, it.run, it.ran]
                for it in record.steps
            ],
            "knows": sorted(record.knows),
        }
        for record in records
        if record.answers
    ]
    return json.dumps({"version": VERSION, "records": stored}).encode()


def _record(kernel: str, answers: list[str], steps: list[list[str]], knows: list[str]) -> Record:
    read = []
    for source, line, notebook, place, run, ran in steps:
        text = str(source).encode(errors="replace").decode()
        nodes = [statement.node for statement in statements(text)]
        statement = Statement(text, int(line), nodes[0] if len(nodes) == 1 else None)
        read.append(Step(statement, str(notebook), str(place), str(run), Ran(ran)))
    return Record(str(kernel), frozenset(map(str, answers)), tuple(read), frozenset(knows))
