"""Finds written answers in a learner's notebooks, whichever release they began as."""

import hashlib
import re
import sys
from collections.abc import Callable, Iterable, Iterator, Mapping, Sequence
from dataclasses import dataclass
from itertools import pairwise

from autograder.checks import Lab
from autograder.submission.cells import Cell, read_cells
from autograder.submission.files import Files

ANSWER_PROMPT = "YOUR ANSWER HERE"
MAX_CHARACTERS = 20_000
_LESSON_ID = re.compile(r"cell-\d+|answer-\w+")
_LESSON_SHARE = 0.6  # of a cell's text: a lesson's cell, edited, and no answer

Cells = Mapping[str, Sequence[Cell]]


@dataclass(frozen=True)
class Release:
    """A lab's notebooks as they were once handed out. `above` is the text over each marked cell."""

    texts: frozenset[str]
    above: dict[str, str]

    @classmethod
    def read(cls, files: Files) -> "Release":
        notebooks = [read_cells(name, content) for name, content in files.items()]
        # Interned, as releases share most of their text and travel to workers together.
        texts = frozenset(sys.intern(_tidy(cell.source)) for cells in notebooks for cell in cells)
        pairs = (pair for cells in notebooks for pair in pairwise(cells))
        marked = ((cell.ids[0], before) for before, cell in pairs if cell.ids)
        return cls(texts, {id: it.source for id, it in marked if not _LESSON_ID.fullmatch(id)})


def closest(releases: Sequence[Release], submitted: Cells) -> list[Release]:
    """The releases with the most cells in common with the notebooks; none if they share none."""
    texts = {_tidy(cell.source) for cells in submitted.values() for cell in cells}
    shared = [len(release.texts & texts) for release in releases]
    return [it for it, count in zip(releases, shared, strict=True) if count == max(shared) > 0]


def find_written(lab: Lab, releases: Sequence[Release], submitted: Cells) -> dict[str, str]:
    """The text for each question that has one: its cell, and what was added below the question."""
    lines = {line for release in releases for text in release.texts for line in text.split("\n")}
    marked = {*lab.points, *(id for release in releases for id in release.above)}

    def has_lesson_id(cell: Cell) -> bool:
        return any(id in marked or _LESSON_ID.fullmatch(id) for id in cell.ids)

    def has_lesson_text(cell: Cell) -> bool:
        own = _tidy(cell.source.replace(ANSWER_PROMPT, "")).split("\n")
        known = sum(len(line) for line in own if line in lines)
        return known > _LESSON_SHARE * sum(map(len, own))

    answers = {}
    for question in lab.questions:
        asked = {_words(it.above[question.id]) for it in releases if question.id in it.above}
        for cells in submitted.values():
            # Where the cells kept their ids, those tell the lesson's from added ones in any
            # release, even one that isn't known here.
            kept_ids = any(cell.ids[-1:] == (question.id,) for cell in cells) and any(
                _LESSON_ID.fullmatch(cell.ids[-1]) and not cell.is_code
                for cell in cells
                if cell.ids
            )
            is_lesson = has_lesson_id if kept_ids else has_lesson_text
            start = _below_question(cells, question.id, is_lesson) if kept_ids else None
            texts = dict.fromkeys(_texts(cells, question.id, asked, is_lesson, start))
            if answer := "\n\n".join(filter(None, texts)):
                answers[question.id] = answer[:MAX_CHARACTERS]
                break
    return answers


def text_key(source: str) -> str:
    """Short, and the same however an editor has changed the line ends."""
    lines = "\n".join(line.rstrip() for line in source.strip().splitlines())
    return hashlib.sha256(lines.encode(errors="replace")).hexdigest()[:8]


def _below_question(cells: Sequence[Cell], id: str, is_lesson: Callable[[Cell], bool]) -> Cell:
    """The answer's cell, or the first of those that were added just above it."""
    place = next(place for place, cell in enumerate(cells) if id in cell.ids)
    while place and not is_lesson(cells[place - 1]):
        place -= 1
    return cells[place]


def _texts(
    cells: Sequence[Cell],
    id: str,
    asked: Iterable[str],
    is_lesson: Callable[[Cell], bool],
    start: Cell | None,
) -> Iterator[str]:
    below_question = False
    for cell in cells:
        words = _words(cell.source)
        if wording := max(filter(words.startswith, asked), key=len, default=""):
            below_question = True
            yield words.removeprefix(wording).strip()  # typed under the question, in its own cell
        elif cell is start or id in cell.ids or (below_question and not is_lesson(cell)):
            below_question = True
            yield cell.source.replace(ANSWER_PROMPT, "").strip()
        else:
            below_question = False


def _tidy(source: str) -> str:
    return "\n".join(filter(None, map(_words, source.split("\n"))))


def _words(source: str) -> str:
    return " ".join(source.split())
