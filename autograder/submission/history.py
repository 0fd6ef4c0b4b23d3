"""The statements that a notebook ran, in the order in which it ran them."""

import ast
import re
import shlex
from collections import Counter
from collections.abc import Callable, Collection, Iterator, Sequence
from dataclasses import dataclass, replace
from enum import StrEnum

from autograder.submission.cells import Cell, Ending
from autograder.submission.statements import (
    Statement,
    blank_lines_before,
    looks_like_code,
    statements,
)

FindFile = Callable[[str], Sequence[Cell]]

_MOST_INCLUDED = 20  # files that one cell may `%run`, with those that they run
_RESET = re.compile(r"reset( +-[fs]+| +--aggressive)* *")
_USUAL_GAP = 10  # between execution counts, from running one cell again and again


class Ran(StrEnum):
    YES = "yes"
    PARTLY = "partly"  # it raised an error, and what it had done by then stands
    UNKNOWN = "unknown"  # its cell was run, and nothing says how far
    NO = "no"  # used only for a name that nothing else gives


@dataclass(frozen=True)
class Step:
    statement: Statement
    notebook: str
    place: str
    run: str  # steps of one run of one cell share it: an error stops those that follow
    ran: Ran
    position: int = 0  # of its cell in the notebook
    in_answer_cell: bool = False


class History:
    """`module` is the name under which the notebook may import its own answers."""

    def __init__(self, module: str, answers: Collection[str], find_file: FindFile) -> None:
        self._module, self._answers, self._find_file = module, answers, find_file

    def after(self, earlier: Sequence[Step], cell: Cell) -> list[Step]:
        """A kernel's history, once it has run one more cell."""
        steps = list(earlier)
        for step in self._steps(cell):
            if _RESET.fullmatch(" ".join(step.statement.magic)):
                steps = []
            elif step.ran is not Ran.NO or step.statement.node is None:
                steps.append(step)
        return _in_order(steps, self._answers)

    def of_notebook(self, cells: Sequence[Cell]) -> list[Step]:
        """A notebook saved without execution counts is read from the top."""
        code = [cell for cell in cells if cell.is_code]
        run = self._last_session(code) if any(cell.run_order for cell in code) else code
        numbers = {cell.number for cell in run}
        text = [cell for cell in cells if not cell.is_code and looks_like_code(cell.source)]
        spare = [
            replace(step, ran=Ran.NO)
            for cell in [*text, *(cell for cell in code if cell.number not in numbers)]
            for step in self._steps(replace(cell, ending=None))
            if cell.is_code or step.statement.node
        ]
        steps = [step for cell in run for step in self._steps(cell)]
        return _in_order(spare + steps, self._answers)

    def _last_session(self, cells: Sequence[Cell]) -> list[Cell]:
        """The cells run since the kernel last started. Counts from before then are still saved."""
        copies = {(cell.run_order, cell.source): cell for cell in cells[::-1] if cell.run_order}
        run = sorted(copies.values(), key=lambda cell: (cell.run_order, cell.number))
        counts = Counter(cell.run_order for cell in run)
        answers = {name: cell for cell in run if _is_answer(cell) for name in self._written(cell)}
        if restarted := max((order for order in counts if counts[order] > 1), default=0):
            last = max(restarted, *(cell.run_order for cell in answers.values()), 0)
            while last + 1 in counts:
                last += 1
            run = [cell for cell in run if cell.run_order <= last]

        def is_old_draft(draft: Cell, answer: Cell) -> bool:
            if draft is answer or restarted:
                return draft is not answer
            after = (cell for cell in cells if cell.number > answer.number)
            check = next((cell for cell in after if re.search(r"\.check\(", cell.source)), answer)
            between = sum(answer.run_order < order <= draft.run_order for order in counts)
            gap = draft.run_order - answer.run_order - between
            allowed = _USUAL_GAP if draft.number > answer.number else 0
            return gap > allowed and check.run_order < draft.run_order

        return [
            cell
            for cell in run
            if not any(is_old_draft(cell, answers[n]) for n in self._written(cell) & answers.keys())
        ]

    def _written(self, cell: Cell) -> set[str]:
        own = statements(cell.source, self._module)
        return {name for it in own if _is_fresh_definition(it) for name in it.binds}

    def _steps(self, cell: Cell, included: list[str] | None = None) -> Iterator[Step]:
        included = [] if included is None else included
        own, run = statements(cell.source, self._module), f"{cell.place} {cell.run_order}"
        ending = cell.ending
        if re.search(r"^\s*%%capture", cell.source) or (
            ending and ending.failed_line and cell.source.lstrip().startswith("%%")
        ):
            ending = None  # the error is hidden, or is given as the magic's own line
        for statement, ran in zip(own, _how_far(own, cell, ending), strict=True):
            if statement.magic[:1] != ("run",):
                yield Step(
                    statement, cell.notebook, cell.place, run, ran, cell.number, _is_answer(cell)
                )
            elif len(included) < _MOST_INCLUDED:
                included.append(name := _file_named(statement.magic[-1]))
                for inner in self._find_file(name):
                    whole = replace(inner, ending=Ending() if ran is Ran.YES else None)
                    for step in self._steps(whole, included):
                        ran_too = ran if ran is Ran.NO else step.ran
                        yield replace(step, ran=ran_too, position=cell.number)


def _how_far(own: Sequence[Statement], cell: Cell, ending: Ending | None) -> Iterator[Ran]:
    failed = ending.failed_line + blank_lines_before(cell.source) if ending else 0
    failed = max((it.line for it in own if it.line <= failed), default=0)
    # Of statements that share the line, any may be the one that failed.
    shared = sum(statement.line == failed for statement in own) > 1
    stopped = False
    for statement in own:
        raised = ending and not ending.interrupted and statement.line == failed
        stopped = stopped or statement.node is None or (_never_ends(statement.node) and not raised)
        if stopped:
            yield Ran.NO
        elif ending is None:
            yield Ran.UNKNOWN
        elif not ending.failed_line or statement.line < failed:
            yield Ran.YES
        elif statement.line > failed or ending.interrupted:
            yield Ran.NO
        else:
            yield Ran.UNKNOWN if shared else Ran.PARTLY


def _in_order(steps: list[Step], answers: Collection[str]) -> list[Step]:
    """What didn't run goes first, so that what ran replaces it. No stub replaces an answer."""
    written: set[str] = set()
    kept = []
    for step in sorted(steps, key=_precedence):
        statement = step.statement
        if not (statement.is_stub and statement.binds & written):
            kept.append(step)
        if statement.is_definition and not statement.is_stub:
            written |= statement.binds.intersection(answers)
    return kept


def _precedence(step: Step) -> int:
    return 0 if step.statement.node is None else 1 if step.ran is Ran.NO else 2


def _never_ends(node: ast.stmt) -> bool:
    match node:
        case ast.While(ast.Constant(value)) if value:
            return not any(isinstance(part, ast.Break | ast.Raise) for part in ast.walk(node))
    return False


def _is_answer(cell: Cell) -> bool:
    return any(name.startswith("answer-") for name in cell.ids)


def _is_fresh_definition(statement: Statement) -> bool:
    """Not a stub, nor `class Turn(Turn)`, which builds on the version before it."""
    match statement.node:
        case ast.ClassDef(name, bases):
            return name not in map(ast.unparse, bases) and not statement.is_stub
    return isinstance(statement.node, ast.FunctionDef) and not statement.is_stub


def _file_named(argument: str) -> str:
    try:
        return next((word for word in shlex.split(argument) if not word.startswith("-")), "")
    except ValueError:
        return ""
