"""One learner's work on one lab: which code is graded for each answer, and their files."""

from collections.abc import Sequence
from dataclasses import dataclass
from functools import cached_property
from pathlib import PurePosixPath

from autograder.checks import CodeFailed, Lab
from autograder.submission import files as file_tools
from autograder.submission.cells import Cell, read_cells
from autograder.submission.files import EXCHANGE_FILES, Files, as_text, nearest_first
from autograder.submission.slicing import NameClash, Notebooks
from autograder.submission.statements import Statement, statements


@dataclass(frozen=True)
class Program:
    """The code that defines an answer: a whole file, or statements from notebooks."""

    module_name: str
    origin: str
    pieces: Sequence[Statement]
    is_stub: bool

    @property
    def text(self) -> str:
        return "\n\n\n".join(piece.source for piece in self.pieces)


class Work:
    """The rule: the exported file is graded; what it lacks is taken from the notebooks.

    `live` are the cells that a running kernel has executed. They outrank the saved notebooks.
    """

    def __init__(self, lab: Lab, submitted: Files, live: Sequence[Cell] = ()) -> None:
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
        self.code = Notebooks([live, *self.notebooks.values()])
        self.module_path = self._find_module()

    @cached_property
    def files(self) -> Files:
        """What the sandbox gets: the files beside the module, less notebooks."""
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

    @property
    def is_empty(self) -> bool:
        return not (self.notebooks or self._all.keys() - set(EXCHANGE_FILES))

    def file(self, name: str) -> bytes | None:
        """A result file: the one beside the module, or else the nearest of that name."""
        return self.files.get(name, next((self._all[path] for path in self._named(name)), None))

    def program(self, name: str) -> Program:
        """Raises CodeFailed when nothing defines the name."""
        in_file = self._from_file(name)
        if in_file and not in_file.is_stub:
            return in_file
        in_notebooks = self._from_notebooks(name)
        if program := in_notebooks or in_file or self._from_file(name, unseen=True):
            return program
        place = self.lab.module if name in self.lab.exports else "the notebooks"
        raise CodeFailed("not written", f"`{name}` is not written yet: it isn't in {place}.")

    def origins(self) -> list[str]:
        """Which code is graded for each answer, in words."""
        notes = []
        for name in self.lab.graded_names:
            try:
                program = self.program(name)
            except CodeFailed as failure:
                notes.append(failure.message)
                continue
            state = "is not written yet in" if program.is_stub else "is graded from"
            notes.append(f"`{name}` {state} {program.origin}.")
        return notes + self.overruled()

    def overruled(self) -> list[str]:
        """A note for each answer whose notebook version differs from the file's, and loses."""
        return [
            f"`{name}` differs between {other.cell.notebook} and {self.module_path};"
            f" the one in {self.module_path} is graded."
            for name in self.lab.graded_names
            if (filed := self._in_file(name)) and (other := self.code.definition(name))
            if not (filed.is_stub or other.is_stub or other.is_import)
            and filed.meaning != other.meaning
        ]

    def fingerprint(self) -> str:
        """Changes whenever anything that the sandbox can see changes, and only then."""
        seen = dict(self.files)
        for name in self.lab.graded_names:
            try:
                seen[f"/{name}"] = self.program(name).text.encode()
            except CodeFailed:
                continue
        return file_tools.digest(seen)

    def _named(self, filename: str) -> list[str]:
        return nearest_first(n for n in self._all if PurePosixPath(n).name.lower() == filename)

    def _find_module(self) -> str | None:
        """The file of the right name; failing that and the notebooks, any that has the answer."""
        if exact := self._named(self.lab.module):
            return exact[0]
        written = (self.code.definition(name) for name in self.lab.exports)
        if any(found and not found.is_stub and not found.is_import for found in written):
            return None
        scripts = nearest_first(name for name in self._all if name.lower().endswith(".py"))
        for name in scripts:
            defined = statements(Cell(name, 0, as_text(self._all[name])))
            if any(statement.binds & set(self.lab.exports) for statement in defined):
                return name
        return None

    @cached_property
    def _module(self) -> Cell:
        source = as_text(self._all[self.module_path]) if self.module_path else ""
        return Cell(self.module_path or "", 0, source)

    @cached_property
    def _module_statements(self) -> list[Statement]:
        return statements(self._module)

    def _in_file(self, name: str) -> Statement | None:
        return next((s for s in reversed(self._module_statements) if name in s.binds), None)

    def _from_file(self, name: str, unseen: bool = False) -> Program | None:
        """`unseen` tries an export that only running can find, as after `from x import *`."""
        definition = self._in_file(name)
        if not (definition or (unseen and self.module_path and name in self.lab.exports)):
            return None
        whole = Statement(self._module, 1, self._module.source, frozenset([name]))
        stem = PurePosixPath(self.lab.module).stem
        return Program(
            stem, self._module.notebook, [whole], bool(definition and definition.is_stub)
        )

    def _from_notebooks(self, name: str) -> Program | None:
        definition = self.code.definition(name)
        if definition is None:
            return None
        imports = {
            other: Statement(
                self._module, 1, f"from {filed.module_name} import {other}", frozenset()
            )
            for other in self.lab.graded_names
            if (filed := self._from_file(other)) and not filed.is_stub
        }
        try:
            pieces = self.code.needed_for([name], imports)
        except NameClash as clash:
            raise CodeFailed("name clash", str(clash)) from clash
        except RecursionError as error:
            raise CodeFailed(
                "exception", f"`{name}` rests on too long a chain of names."
            ) from error
        graded = {name, *self.lab.graded_names}
        is_stub = any(piece.is_stub and piece.binds & graded for piece in pieces)
        return Program("answer", definition.cell.notebook, pieces, is_stub)
