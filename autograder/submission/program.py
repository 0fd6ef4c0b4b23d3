"""Joins slices of notebooks into the text of one module."""

import ast
import re
import textwrap
from collections.abc import Collection, Iterator, Mapping, Sequence
from dataclasses import dataclass, field
from itertools import count, groupby

from autograder.submission import names
from autograder.submission.history import Step
from autograder.submission.slicing import Slice
from autograder.submission.statements import Statement, bare, statements

_TOLERATING = "except (Exception, SystemExit):  # an error stops only its own cell\n    pass"
_SETTING_UP = ("sys.path", "path.append", "path.insert", "addsitedir", "chdir", "environ")
Place = tuple[str, int]


@dataclass(frozen=True)
class Program:
    """The code that defines an answer: a whole file, or steps from notebooks."""

    module_name: str
    origin: str
    text: str
    places: Sequence[Place] = ()  # where each line was written, unless `origin` is a file
    unwritten: Mapping[str, str] = field(default_factory=dict)  # what it needs, and their notebooks
    obstacle: str = ""  # why it can run only in a kernel
    warnings: Sequence[str] = ()
    answers: Collection[str] = ()  # the graded names that it uses

    @property
    def is_stub(self) -> bool:
        return bool(self.unwritten)

    @property
    def is_readable(self) -> bool:
        return all(statement.node for statement in statements(self.text))

    def explain_unwritten(self, name: str) -> str:
        if name in self.unwritten:
            notebook = self.unwritten[name]
            return f"`{name}` is not written yet{f' in {notebook}' if notebook else ''}."
        parts = [f"`{it}`{f' in {at}' if at else ''}" for it, at in self.unwritten.items()]
        verb = "is" if len(parts) == 1 else "are"
        return f"`{name}` needs {' and '.join(parts)}, which {verb} not written yet."

    def explain_obstacle(self, name: str) -> str:
        return (
            f"`{name}` leans on something that only this notebook has. The grader has no course"
            f" recordings, no `lab` and no shell: use the function's arguments, or write the value"
            f" out. See {self.obstacle}"
        )

    def quote(self, bare_line: int) -> str:
        """A line, given its number in `bare(text)`, with where the learner can find it."""
        starts = bare(self.text)[1]
        line = starts.get(max((n for n in starts if n <= bare_line), default=0), bare_line)
        lines = self.text.split("\n")
        if not 1 <= line <= len(lines):
            return self.origin
        where, number = self.places[line - 1] if line <= len(self.places) else (self.origin, line)
        return quote(where, number, lines[line - 1])


@dataclass
class Section:
    """What one notebook gives. `borrowed` says which section has each name that it lacks."""

    slice: Slice
    owns: set[str]  # these keep their names in the module
    borrowed: dict[str, "Section"] = field(default_factory=dict)
    new_names: dict[str, str] = field(default_factory=dict)


def quote(where: str, number: int, line: str) -> str:
    return f"{where}, line {number}: `{line.strip()[:120]}`"


def quote_step(step: Step) -> str:
    own = step.statement
    text = f"%{' '.join(own.magic)}" if len(own.magic) == 2 else own.source
    return quote(step.place, own.line, text.partition("\n")[0])


def join(sections: Sequence[Section], imports: Sequence[str] = ()) -> tuple[str, list[Place]]:
    """The text, and the place of each line. Each section must follow those that it borrows from."""
    _keep_names_apart(sections)
    steps = [step for section in sections for step in section.slice.steps]
    top: dict[str, Step | None] = {s.statement.source: s for s in steps if s.statement.is_future}
    top |= dict.fromkeys(imports)
    blocks: list[list[tuple[str, Step | None]]] = []
    for section in sections:
        for name, lender in section.borrowed.items():
            here, there = section.new_names.get(name, name), lender.new_names.get(name, name)
            blocks += [[(f"{here} = {there}", None)]] if here != there else []
        body = []
        for step in section.slice.steps:
            if _can_go_first(step, section, steps):
                top.setdefault(_source(step.statement, section.new_names), step)
            elif not step.statement.is_future:
                body.append(step)
        blocks += _blocks(body, section)
    lines: list[str] = []
    places: list[Place] = []
    for block in filter(None, [_merged(top), *blocks]):
        for text, origin in [*[("\n", None)] * bool(lines), *block]:
            for offset, line in enumerate(text.split("\n")):
                lines.append(line)
                places.append((origin.place, origin.statement.line + offset) if origin else ("", 0))
    return "\n".join(lines) + "\n", places


def _merged(imports: Mapping[str, Step | None]) -> list[tuple[str, Step | None]]:
    """Names are picked one by one. Neighbours from one module go back on one line."""
    lines: list[tuple[str, Step | None]] = []
    for source, step in imports.items():
        module, is_from, name = source.partition(" import ")
        before = lines[-1][0] if lines else ""
        is_plain = re.fullmatch(r"[\w., ]+", before + source)
        if is_from and is_plain and before.startswith(module + is_from):
            lines[-1] = f"{before}, {name}", lines[-1][1]
        else:
            lines.append((source, step))
    return lines


def _blocks(steps: list[Step], section: Section) -> Iterator[list[tuple[str, Step | None]]]:
    def block_of(step: Step) -> tuple[bool, object]:
        if step in section.slice.tolerated:
            return True, step.run
        return False, step if step.statement.is_definition else step.run

    for (tolerated, _), group in groupby(steps, block_of):
        block: list[tuple[str, Step | None]] = [
            (_source(step.statement, section.new_names), step) for step in group
        ]
        if tolerated:
            block = [("try:", None), *((_indented(t), s) for t, s in block), (_TOLERATING, None)]
        yield block


def _keep_names_apart(sections: Sequence[Section]) -> None:
    """Each notebook has variables of its own, so a name that two use is changed in one."""
    used = {name for it in sections for name in (*it.slice.binds, *it.slice.free)}
    owners = {name: section for section in sections for name in section.owns}
    for section in sections:
        for name in section.slice.binds:
            owner = owners.setdefault(name, section)
            others = (it for it in sections if it is not section and name not in it.borrowed)
            hides = name not in section.owns and any(name in it.slice.free for it in others)
            same = _constant(owner, name) and _constant(owner, name) == _constant(section, name)
            if hides or not (owner is section or same):
                new = next(f"{name}_{n}" for n in count(2) if f"{name}_{n}" not in used)
                section.new_names[name] = new
                used.add(new)


def _constant(section: Section, name: str) -> set[str]:
    """What the name is, if that is only ever an import or a number."""
    found = set()
    for step in section.slice.binds.get(name, []):
        match step.statement.node:
            case ast.Import([alias]):
                found.add(alias.name if alias.asname else name)
            case ast.ImportFrom(module, aliases):
                found |= {f"{module}.{it.name}" for it in aliases if names.name_of(it) == name}
            case ast.Assign(_, ast.Constant(value)):
                found.add(f"={value!r}")
            case _:
                return set()
    return found if len(found) == 1 else set()


def _can_go_first(step: Step, section: Section, steps: Sequence[Step]) -> bool:
    return (
        step.statement.is_import
        and step not in section.slice.tolerated
        and all(_constant(section, name) for name in step.statement.binds)
        and not any(_sets_up_imports(other.statement) for other in steps)
    )


def _sets_up_imports(statement: Statement) -> bool:
    return "*" in statement.binds or any(
        sign in statement.source for sign in _SETTING_UP if not statement.is_import
    )


def _source(statement: Statement, new_names: Mapping[str, str]) -> str:
    if statement.node and any(name in new_names for name, _ in names.global_nodes(statement.node)):
        return ast.unparse(names.renamed(statement.node, new_names))
    return statement.source


def _indented(source: str) -> str:
    """A string of several lines must not be indented with the code around it."""
    indented = textwrap.indent(source, "    ")
    if '"""' in source or "'''" in source or "\\\n" in source or "\t" in source:
        block = ast.If(ast.Constant(1), ast.parse(source).body, [])
        return ast.unparse(block).partition("\n")[2]
    return indented
