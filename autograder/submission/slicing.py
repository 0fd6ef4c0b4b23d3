"""Picks out of notebooks the statements that an answer needs, and nothing that plots or plays."""

from collections import defaultdict
from collections.abc import Iterable, Mapping, Sequence

from autograder.submission.cells import Cell
from autograder.submission.statements import Statement, statements

HANDLE = "lab"  # the name that lessons give to open_lab(...); it exists only in a kernel


class NameClash(Exception):
    """Two notebooks mean different things by a name, and one answer needs both."""


class Notebooks:
    """The code of some notebooks. Where they compete, the one given first is preferred."""

    def __init__(self, notebooks: Iterable[Sequence[Cell]]) -> None:
        self._binding: dict[str, list[Statement]] = defaultdict(list)
        self._changing: dict[str, list[Statement]] = defaultdict(list)
        self._preference: dict[str, int] = {}
        for cell in (cell for cells in notebooks for cell in cells):
            self._preference.setdefault(cell.notebook, -len(self._preference))
            for statement in statements(cell):
                if HANDLE not in statement.uses:
                    for name in statement.binds:
                        self._binding[name].append(statement)
                    for name in statement.changes:
                        self._changing[name].append(statement)

    def definition(self, name: str, user: Statement | None = None) -> Statement | None:
        """The definition that is meant: a written one over a stub, a near one, the last one run."""

        def rank(candidate: Statement) -> tuple[object, ...]:
            cell = candidate.cell
            return (
                not candidate.is_stub,
                cell.is_code,
                user is not None or not candidate.is_import,  # `from turns import ...` is no answer
                user is not None and cell is user.cell,
                not candidate.is_block,
                user is not None and cell.notebook == user.cell.notebook,
                self._preference[cell.notebook],
                cell.run_order,
                _position(candidate),
            )

        candidates = [found for found in self._binding.get(name, []) if found is not user]
        if user and name in user.binds:  # WORDS = WORDS | {...} builds on an earlier one
            candidates = [found for found in candidates if _is_before(found, user)]
        return max(candidates, key=rank, default=None)

    def needed_for(
        self, names: Iterable[str], provided: Mapping[str, Statement] | None = None
    ) -> list[Statement]:
        """The definitions of `names`, each after what it uses. `provided` ones take precedence."""
        ordered: list[Statement] = []
        seen: set[Statement] = set()
        chosen: dict[str, Statement] = {}

        def add(statement: Statement) -> None:
            if statement in seen:
                return
            seen.add(statement)
            for name in sorted(statement.uses):
                if name not in statement.binds:
                    require(name, statement)
                elif _builds_on_itself(statement) and (base := self.definition(name, statement)):
                    add(base)
            ordered.append(statement)

        def require(name: str, user: Statement | None) -> None:
            found = (provided or {}).get(name) or self.definition(name, user)
            if found is None:
                for star in self._binding.get("*", []):
                    add(star)
            elif name in chosen and not found.is_import:
                _refuse_clash(name, chosen[name], found)
            else:
                chosen[name] = found
                for statement in [found, *self._companions(name, found)]:
                    add(statement)

        for name in names:
            require(name, None)
        return ordered

    def _companions(self, name: str, definition: Statement) -> list[Statement]:
        """What completes a definition: `import scipy.signal` after `import scipy`; `X.add(1)`."""
        if definition.is_import:
            dotted = f"import {name}."
            return [found for found in self._binding[name] if found.source.startswith(dotted)]
        return [found for found in self._changing.get(name, []) if _is_before(definition, found)]


def _position(statement: Statement) -> tuple[int, int]:
    return statement.cell.number, statement.line


def _is_before(first: Statement, second: Statement) -> bool:
    return first.cell.notebook == second.cell.notebook and _position(first) < _position(second)


def _builds_on_itself(statement: Statement) -> bool:
    """True of an assignment that uses its own name; a function that does so is only recursive."""
    return not (statement.is_block or statement.source.startswith(("def ", "class ", "@")))


def _refuse_clash(name: str, first: Statement, second: Statement) -> None:
    if first.cell.notebook != second.cell.notebook and first.meaning != second.meaning:
        raise NameClash(
            f"`{name}` means one thing in {first.cell.notebook} and another in"
            f" {second.cell.notebook}, and your answer needs both. Rename one of them."
        )
