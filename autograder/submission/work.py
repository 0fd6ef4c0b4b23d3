"""One learner's work on one lab: which code is graded for each answer, and their files."""

import re
from functools import cached_property
from pathlib import PurePosixPath

from autograder.checks import CodeFailed, Lab
from autograder.submission import files as file_tools
from autograder.submission import stamp
from autograder.submission.cells import Cell, read_cells
from autograder.submission.files import EXCHANGE_FILES, LAST_RUN, Files, as_text, nearest_first
from autograder.submission.history import Step
from autograder.submission.last_run import read_records
from autograder.submission.notebooks import Notebooks
from autograder.submission.program import Program
from autograder.submission.slicing import Trace
from autograder.submission.statements import bare, statements

_WRITES_FILE = re.compile(r"\s*%%(?:write)?file +(\w[\w-]*\.\w+) *\n(.*)", re.DOTALL)


class Work:
    """The rule: the exported file is graded; what it lacks is taken from the notebooks."""

    def __init__(self, lab: Lab, submitted: Files) -> None:
        self.lab = lab
        self._all, self.damaged_archives = file_tools.unpack(submitted)
        self.damaged_notebooks: list[str] = []
        self.notebooks: dict[str, list[Cell]] = {}
        names = [name for name in self._all if name.lower().endswith(".ipynb")]
        # A copy's name is the original's with more added: "2-vad (1)", "2-vad-Copy1".
        for name in sorted(names, key=lambda name: (name.count("/"), len(name), name)):
            try:
                self.notebooks[name] = read_cells(name, self._all[name])
            except ValueError:
                self.damaged_notebooks.append(name)
        for cell in (cell for cells in self.notebooks.values() for cell in cells[::-1]):
            if cell.is_code and (written := _WRITES_FILE.fullmatch(cell.source)):
                beside = PurePosixPath(cell.notebook).with_name(written[1])
                self._all.setdefault(beside.as_posix(), written[2].encode())
        records = [self._all.pop(name) for name in self._named(LAST_RUN)]
        self.code = Notebooks(
            lab, self.notebooks, self._all, read_records(next(iter(records), None))
        )
        self.module_path = self._find_module()
        self._programs: dict[str, list[Program]] = {}

    @cached_property
    def files(self) -> Files:
        """The files beside the module, less notebooks."""
        anchor = self.module_path or next(iter(self.notebooks), "")
        root = PurePosixPath(anchor).parent
        found = {
            PurePosixPath(name).relative_to(root).as_posix(): content
            for name, content in self._all.items()
            if root in PurePosixPath(name).parents and not name.lower().endswith(".ipynb")
        }
        if self.module_path:
            found[self.lab.module] = found.pop(PurePosixPath(self.module_path).name)
        return {
            name: as_text(content).encode() if name.endswith((".py", ".json")) else content
            for name, content in found.items()
            if name not in EXCHANGE_FILES
        }

    @cached_property
    def sandbox_files(self) -> Files:
        """Code goes without comments and layout: they pick no seed, so nothing may read them."""
        return {
            name: bare(content.decode())[0].encode() if name.endswith(".py") else content
            for name, content in self.files.items()
        }

    @property
    def is_empty(self) -> bool:
        return not (self.notebooks or self.code.records or self._all.keys() - set(EXCHANGE_FILES))

    @property
    def has_code(self) -> bool:
        has_file = any(name.lower().endswith(".py") for name in self._all)
        return bool(has_file or self.notebooks or self.code.records)

    @cached_property
    def module(self) -> Trace | None:
        return self.code.file_trace(self.module_path) if self.module_path else None

    @cached_property
    def module_is_edited(self) -> bool:
        """Whether it is anything but an export as that was written."""
        return bool(self.module_path and not stamp.is_intact(as_text(self._all[self.module_path])))

    def file(self, name: str) -> bytes | None:
        """A result file: the one beside the module, or else the nearest of that name."""
        return self.files.get(name, next((self._all[path] for path in self._named(name)), None))

    def program(self, name: str) -> Program:
        """Raises CodeFailed when nothing defines the name."""
        return self.programs(name)[0]

    def programs(self, name: str) -> list[Program]:
        """The one that is graded, then any that stands in if it can't be loaded."""
        if name not in self._programs:
            try:
                self._programs[name] = self._find_programs(name)
            except RecursionError as error:
                raise CodeFailed("exception", f"`{name}` is too deeply nested to read.") from error
        if not self._programs[name]:
            place = self.lab.module if name in self.lab.exports else "the notebooks"
            raise CodeFailed("not written", f"`{name}` is not written yet: it isn't in {place}.")
        return self._programs[name]

    def origins(self) -> list[str]:
        """Which code is graded for each answer, in words."""
        notes = []
        for name in self.lab.graded_names:
            try:
                program = self.program(name)
            except CodeFailed as failure:
                notes.append(failure.message)
                continue
            state = "is not written yet in" if name in program.unwritten else "is graded from"
            notes += [f"`{name}` {state} {program.origin}.", *self.rivals(name), *program.warnings]
        return list(dict.fromkeys(notes))

    def rivals(self, name: str, unsaved_too: bool = True) -> list[str]:
        """Where versions of an answer compete, a note that says which is graded."""
        filed, own = self._in_file(name), self.code.definition(name)
        if not (own and self.code.is_written(name)):
            return []
        is_filed = filed and not filed.statement.is_stub
        if filed and is_filed and (_differ(filed, own) or self._export_is_behind(name)):
            path = self.module_path
            return [
                f"`{name}` differs between {own.notebook} and {path}; the one in {path} is graded."
            ]
        saved = self.code.versions(name)
        broken = [it for it in saved if own.statement.node and not it.statement.node]
        others = ", ".join(step.place for step in saved if _differ(step, own) or step in broken)
        if not others or (len(saved) == 1 and not unsaved_too):
            return []
        used = next(
            (step.place for step in saved if step.statement.meaning == own.statement.meaning), None
        )
        used = f"the one in {used}" if used else f"the one that was run last ({own.place})"
        return [f"`{name}` has another version in {others}; {used} is graded."]

    def fingerprint(self) -> str:
        """Changes whenever anything that the sandbox can see changes, and only then."""
        seen = dict(self.sandbox_files)
        for name in self.lab.graded_names:
            try:
                texts = [bare(program.text)[0] for program in self.programs(name)]
                seen[f"/{name}"] = "\0".join(texts).encode()
            except CodeFailed:
                continue
        return file_tools.digest(seen)

    def _export_is_behind(self, name: str) -> bool:
        """Whether a constant or helper has been changed, and the answer not run since."""
        was_recorded = any(name in record.answers for record in self.code.records)
        if not was_recorded or self.code.record_of(name) or self.module_is_edited:
            return False
        trace, exported = self.code.source(name), _plain(self.program(name).text)
        steps = trace.slice([name]).steps if trace else []
        sources = (it.statement.source for it in steps if not it.statement.is_import)
        return any(_plain(source) not in exported for source in sources)

    def _named(self, filename: str) -> list[str]:
        return nearest_first(n for n in self._all if PurePosixPath(n).name.lower() == filename)

    def _find_module(self) -> str | None:
        """The file of the right name; failing that and the notebooks, any that has the answer."""
        if exact := self._named(self.lab.module):
            return exact[0]
        if any(map(self.code.is_written, self.lab.exports)):
            return None
        for name in nearest_first(name for name in self._all if name.lower().endswith(".py")):
            if any(it.binds & set(self.lab.exports) for it in statements(as_text(self._all[name]))):
                return name
        return None

    def _in_file(self, name: str) -> Step | None:
        return self.module.binders.get(name, [None])[-1] if self.module else None

    def _find_programs(self, name: str) -> list[Program]:
        filed, own = self._in_file(name), self.code.definition(name)
        if filed and not filed.statement.is_stub:
            program = self._from_file(name)
            if self.module_is_edited or not self.code.is_written(name):
                return [program]
            # One answer that can't be loaded, or was exported too early, mustn't fail the others.
            other = self._from_notebooks(name)
            return [other] if program.is_stub and not other.is_stub else [program, other]
        if own:
            return [self._from_notebooks(name)]
        # Only running it can find a name that came by `from x import *`.
        return (
            [self._from_file(name)] if filed or (self.module and name in self.lab.exports) else []
        )

    def _from_file(self, name: str) -> Program:
        assert self.module and self.module_path
        text, own = as_text(self._all[self.module_path]), self.module.slice([name])
        program = Program(PurePosixPath(self.lab.module).stem, self.module_path, text)
        has_star = "*" in self.module.binders
        return self.code.describe(program, [name], [own], set() if has_star else own.free)

    def _from_notebooks(self, name: str) -> Program:
        filed = [
            other
            for other in self.lab.graded_names
            if (step := self._in_file(other)) and not step.statement.is_stub and other != name
            if self.module_is_edited or not self.code.is_written(other)
        ]
        return self.code.program([name], filed)


def _differ(first: Step, second: Step) -> bool:
    if not (first.statement.is_definition and second.statement.is_definition):
        return False
    one, other = (_unnumbered(step.statement.meaning) for step in (first, second))
    return one != other and None not in (first.statement.node, second.statement.node)


def _plain(code: str) -> str:
    """Unindented, and in whole lines, so that one piece can be looked for in another."""
    return re.sub(r"\n\s*", "\n", f"\n{_unnumbered(bare(code)[0])}\n")


def _unnumbered(code: str) -> str:
    """A helper's name may have been changed on export, to keep two notebooks' apart."""
    return re.sub(r"_\d+\b", "", code)
