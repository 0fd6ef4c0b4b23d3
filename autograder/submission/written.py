"""Finds written answers in a learner's notebooks, with or without the cells' metadata."""

import hashlib
from collections.abc import Iterator, Mapping, Sequence
from itertools import pairwise

from autograder.checks import Lab
from autograder.submission.cells import Cell

ANSWER_PROMPT = "YOUR ANSWER HERE"
MAX_CHARACTERS = 20_000

Cells = Mapping[str, Sequence[Cell]]


def find_written(lab: Lab, released: Cells, submitted: Cells) -> dict[str, str]:
    """The text for each question that has one: its cell, and what was added below the question."""
    handout = {_words(cell.source) for cells in released.values() for cell in cells}
    answers = {}
    for question in lab.questions:
        asked = next(
            (
                _words(before.source)
                for cells in released.values()
                for before, cell in pairwise(cells)
                if question.id in cell.ids
            ),
            "",
        )
        for cells in submitted.values():
            texts = dict.fromkeys(_texts(cells, question.id, asked, handout))
            if answer := "\n\n".join(filter(None, texts)):
                answers[question.id] = answer[:MAX_CHARACTERS]
                break
    return answers


def text_key(source: str) -> str:
    """Short, and the same however an editor has changed the line ends."""
    lines = "\n".join(line.rstrip() for line in source.strip().splitlines())
    return hashlib.sha256(lines.encode(errors="replace")).hexdigest()[:8]


def _texts(cells: Sequence[Cell], question_id: str, asked: str, handout: set[str]) -> Iterator[str]:
    below_question = False
    for cell in cells:
        words = _words(cell.source)
        if asked and words.startswith(asked):
            below_question = True
            yield words.removeprefix(asked).strip()  # typed under the question, in its own cell
        elif question_id in cell.ids or (below_question and words not in handout):
            below_question = True
            yield cell.source.replace(ANSWER_PROMPT, "").strip()
        elif words not in ("", ANSWER_PROMPT):
            below_question = False


def _words(source: str) -> str:
    return " ".join(source.split())
