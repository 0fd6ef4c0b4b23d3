"""The code of a learner's notebooks: which version of an answer is the newest, and its program."""

import ast
from collections.abc import Collection, Iterable, Iterator, Mapping, Sequence
from dataclasses import replace
from functools import cached_property
from pathlib import PurePosixPath

from autograder.checks import Lab
from autograder.submission.cells import Cell
from autograder.submission.files import Files, as_text, nearest_first
from autograder.submission.history import History, Ran, Step
from autograder.submission.last_run import Record, marks
from autograder.submission.program import Program, Section, join, quote_step
from autograder.submission.slicing import BUILT_IN, Slice, Trace
from autograder.submission.statements import statements


class Notebooks:
    """Of `saved` notebooks that compete, the one given first is preferred."""

    def __init__(
        self, lab: Lab, saved: Mapping[str, Sequence[Cell]], files: Files, records: Sequence[Record]
    ) -> None:
        self._lab, self._saved, self._files, self.records = lab, saved, files, records
        self.history = History(PurePosixPath(lab.module).stem, lab.graded_names, self._cells_of)
        self._current: dict[Trace, Trace] = {}

    def trace(self, history: Sequence[Step]) -> Trace:
        return Trace(history, self._lab.graded_names, self.helper)

    def file_trace(self, name: str) -> Trace:
        own = statements(as_text(self._files[name]))
        return self.trace([Step(statement, name, name, name, Ran.YES) for statement in own])

    def source(self, name: str) -> Trace | None:
        """The history that has the newest version of a name."""
        record = self.record_of(name)
        trace = self._recorded[record] if record else self.saved(name)
        if trace and trace not in self._current:
            # It mustn't bring along its own, older version of an answer that has run since.
            newer = {it for it in self._newest if self._newest[it] is not record}
            kept = [it for it in trace.history if not set() < it.statement.binds <= newer]
            self._current[trace] = trace if len(kept) == len(trace.history) else self.trace(kept)
        return self._current[trace] if trace else None

    def record_of(self, name: str) -> Record | None:
        return self._newest.get(name)

    @cached_property
    def _newest(self) -> dict[str, Record]:
        """Each answer as it last ran, unless a saved notebook has code its kernel never saw."""
        return {
            name: record
            for record in self.records
            for name in record.answers
            if self.saved_marks(name) <= record.knows
        }

    def saved(self, name: str, other_than: Collection[Trace] = ()) -> Trace | None:
        def rank(trace: Trace) -> tuple[bool, ...]:
            step = trace.definition(name)
            assert step
            statement = step.statement
            return not statement.is_stub, not statement.is_import, step.in_answer_cell

        having = [it for it in self._traces if it not in other_than and it.definition(name)]
        return max(having, key=rank, default=None)

    def saved_marks(self, name: str) -> frozenset[str]:
        trace = self.saved(name)
        return marks(trace.slice([name]).steps) if trace else frozenset([f"no {name}"])

    def definition(self, name: str) -> Step | None:
        return trace.definition(name) if (trace := self.source(name)) else None

    def is_written(self, name: str) -> bool:
        step = self.definition(name)
        return bool(step and not step.statement.is_stub and not step.statement.is_import)

    def versions(self, name: str) -> list[Step]:
        """The different written definitions of it that are saved."""
        found = {}
        for cells in self._saved.values():
            for cell in (cell for cell in cells if cell.is_code and name in cell.source):
                for step in self.history.after([], Cell(cell.notebook, cell.number, cell.source)):
                    statement = step.statement
                    if (
                        name in statement.binds
                        and statement.is_definition
                        and not statement.is_stub
                    ):
                        found[statement.meaning] = step
        return list(found.values())

    def answer_before(self, check_id: str) -> str | None:
        """The exercise above a check's cell."""
        for cells in self._saved.values():
            name = None
            for cell in cells:
                if check_id in cell.ids:
                    return name if name and name.isidentifier() else None
                name = next((it[7:] for it in cell.ids if it.startswith("answer-")), name)
        return None

    def program(
        self, names: Sequence[str], filed: Collection[str] = (), spare: Trace | None = None
    ) -> Program:
        """One module that has these names. Those that are `filed` come from the lab's module.

        `spare` gives the names that no notebook has written.
        """

        def source(name: str) -> Trace | None:
            has_spare = spare and spare.definition(name) and not self.is_written(name)
            return spare if has_spare else self.source(name)

        wanted: dict[Trace, set[str]] = {}
        lenders: dict[Trace, dict[str, Trace]] = {}
        slices: dict[Trace, Slice] = {}

        def want(trace: Trace, name: str) -> None:
            if name in wanted.setdefault(trace, set()):
                return
            wanted[trace].add(name)
            slices[trace] = trace.slice(wanted[trace])
            for free in sorted(slices[trace].free - BUILT_IN - set(filed)):
                if lender := self._lender(free, trace, source(free)):
                    lenders.setdefault(trace, {})[free] = lender
                    want(lender, free)

        owners = {name: trace for name in names if (trace := source(name))}
        for name, trace in owners.items():
            want(trace, name)
        order = _lenders_first(list(wanted), lenders)
        for borrowed in lenders.values():
            owners = borrowed | owners
        sections = {t: Section(slices[t], {n for n in owners if owners[n] is t}) for t in order}
        for trace, borrowed in lenders.items():
            sections[trace].borrowed = {name: sections[borrowed[name]] for name in borrowed}
        lacking = {n for it in sections.values() for n in it.slice.free - it.borrowed.keys()}
        stem = PurePosixPath(self._lab.module).stem
        imports = [f"from {stem} import {name}" for name in filed if name in lacking]
        text, places = join(list(sections.values()), imports)
        first = self.definition(names[0])
        described = Program("answer", first.notebook if first else "", text, places)
        return self.describe(described, names, [slices[t] for t in order], lacking - set(filed))

    def describe(
        self, program: Program, names: Sequence[str], slices: list[Slice], lacking: set[str]
    ) -> Program:
        """With what the learner should be told of it."""
        graded = dict.fromkeys([*names, *self._lab.graded_names])
        stubs = {n for it in slices for n in it.binds if it.binds[n][-1].statement.is_stub}
        unwritten = {
            name: step.notebook if (step := self.definition(name)) else ""
            for name in graded
            if name in stubs or name in lacking
        }
        used = {name for name in graded if any(name in it.binds for it in slices)}
        chain = next((it.kernel_only for it in slices if it.kernel_only), [])
        obstacle = ", which needs ".join(map(quote_step, dict.fromkeys(chain[:1] + chain[-1:])))
        warnings = [warning for it in slices for warning in _warnings(it, graded)]
        return replace(
            program, unwritten=unwritten, obstacle=obstacle, warnings=warnings, answers=used
        )

    @cached_property
    def _traces(self) -> list[Trace]:
        return [self.trace(self.history.of_notebook(cells)) for cells in self._saved.values()]

    @cached_property
    def _recorded(self) -> dict[Record, Trace]:
        return {record: self.trace(self._as_saved(record)) for record in self.records}

    def _as_saved(self, record: Record) -> Sequence[Step]:
        """Its steps at their places in the saved notebook, whose name a kernel may not know."""
        named = {step.notebook for step in record.steps}
        homes = [it for name, it in zip(self._saved, self._traces, strict=True) if name in named]
        homes += filter(None, map(self.saved, sorted(record.answers)))
        saved = {step.statement.source: step for it in homes[::-1] for step in it.history}
        home = next((it.history[-1].notebook for it in homes if it.history), None)
        return [
            replace(step, notebook=same.notebook, place=same.place, statement=same.statement)
            if (same := saved.get(step.statement.source))
            else replace(step, notebook=home or step.notebook)
            for step in record.steps
        ]

    def _lender(self, name: str, borrower: Trace, source: Trace | None) -> Trace | None:
        """A notebook that has a name which this history lacks, but not as a lesson's variable.

        Its own saved notebook comes first: a restarted kernel may have run only the answer's cell.
        """
        if name in self._lab.graded_names and source is not borrower:
            return source
        own = {step.notebook for step in borrower.history}
        same = [it for it in self._traces if it.history and it.history[-1].notebook in own]
        others = [it for it in self._traces if it not in same]
        lender = self.saved(name, [borrower, *others]) or self.saved(name, [borrower])
        return lender if lender and not lender.slice([name]).kernel_only else None

    def _find(self, path: str) -> str | None:
        ending = f"/{PurePosixPath(path)}"
        return next(iter(nearest_first(n for n in self._files if f"/{n}".endswith(ending))), None)

    def _cells_of(self, path: str) -> Sequence[Cell]:
        name = self._find(path) or self._find(f"{path}.py")
        if name and name in self._saved:
            return [cell for cell in self._saved[name] if cell.is_code]
        return [Cell(name, 0, as_text(self._files[name]))] if name else []

    def helper(self, module: str) -> Sequence[ast.stmt] | None:
        path = module.replace(".", "/")
        if name := self._find(f"{path}.py") or self._find(f"{path}/__init__.py"):
            return [it.node for it in statements(as_text(self._files[name])) if it.node]
        return () if any(f"/{path}/" in f"/{name}" for name in self._files) else None


def _lenders_first(
    traces: list[Trace], lenders: Mapping[Trace, Mapping[str, Trace]]
) -> list[Trace]:
    order: list[Trace] = []
    seen: set[Trace] = set()

    def add(trace: Trace) -> None:
        if trace not in seen:
            seen.add(trace)
            for lender in lenders.get(trace, {}).values():
                add(lender)
            order.append(trace)

    for trace in traces:
        add(trace)
    return order


def _warnings(own: Slice, graded: Iterable[str]) -> Iterator[str]:
    for package, step in own.packages.items():
        yield (
            f"The grader may not have `{package}`: it has Python's own modules, NumPy, SciPy and"
            f" voicekit. Do without it. See {quote_step(step)}"
        )
    for step in own.overwrites:
        yield (
            f"A later cell gives another value to a name that this uses. The earlier one is graded;"
            f" to have it here too, choose another name for it. See {quote_step(step)}"
        )
    for name in graded:
        steps = [it for it in own.binds.get(name, []) if it.statement.is_definition]
        if len(steps) > 1 and {steps[0].ran, steps[-1].ran} == {Ran.YES}:
            yield (
                f"Something here was made from an earlier version of `{name}` ({steps[0].place})."
                f" If it should have the one in {steps[-1].place}, run its cell again."
            )
