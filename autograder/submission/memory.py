"""The variables and objects of a notebook, and what one statement does to them."""

import ast
from collections.abc import Callable, Iterable, Sequence
from dataclasses import dataclass, field

from autograder.submission import names
from autograder.submission.library import Cost
from autograder.submission.statements import HANDLE
from autograder.submission.things import ITEM, Kind, Thing, Value

_MOST_WORK = 30_000  # nodes and things; past this, a statement is taken to alter all it can reach


@dataclass
class Effects:
    reads: set[str] = field(default_factory=set)
    binds: dict[str, Value] = field(default_factory=dict)
    binds_anything: bool = False  # as `from x import *` and `exec` do
    alters: Value = field(default_factory=set)
    may_alter: Value = field(default_factory=set)  # it gave them to code that can't be followed
    uses: Value = field(default_factory=set)
    packages: set[str] = field(default_factory=set)  # imported, and neither provided nor a helper
    imports_own: bool = False  # anything whose place depends on `sys.path`
    cost: Cost = Cost.NONE


@dataclass(frozen=True)
class Frame:
    scope: Thing | None = None
    discarded: ast.AST | None = None  # the expression whose value nobody takes


class TooLong(Exception):
    pass


class Memory:
    """Keeps a notebook's variables from one statement to the next."""

    def __init__(self, find_helper: Callable[[str], Sequence[ast.stmt] | None]) -> None:
        self.variables: dict[str, Value] = {}
        self._find_helper = find_helper
        self._shared: dict[tuple[Thing | None, str], Thing] = {}
        self._helpers: dict[str, Thing] = {}
        self._made: dict[tuple[ast.AST, str], Thing] = {}
        self._called: dict[tuple[Thing, ast.AST], tuple[Thing, list[Value]]] = {}
        self._effects, self._work = Effects(), 0
        self._fresh = frozenset[str]()  # the variables that the statement has surely bound by now

    def value(self, name: str) -> Value:
        return self.variables[name] if name in self.variables else self.unbound(name)

    def unbound(self, name: str) -> Value:
        return {self.imported("autograder" if name == HANDLE else f"builtins.{name}")}

    def imported(self, origin: str) -> Thing:
        owner, _, name = origin.rpartition(".")
        return self._member(
            self.imported(owner) if owner not in ("", "builtins") else None, name, origin
        )

    def _member(self, owner: Thing | None, name: str, origin: str) -> Thing:
        kind = Kind.IMPORTED if owner is None or owner.kind is Kind.IMPORTED else Kind.OBJECT
        key = (owner, origin if owner is None else name)
        return self._shared.setdefault(key, Thing(kind, origin, name, owner))

    def _new(
        self, node: ast.AST, kind: Kind, holding: Iterable[Thing] = (), origin: str = ""
    ) -> Thing:
        thing = self._made.setdefault((node, kind.name), Thing(kind, origin))
        thing.parts[ITEM] |= set(holding)
        self._spend(len(thing.parts[ITEM]) // 10)
        return thing

    def _spend(self, work: int) -> None:
        self._work += work
        if self._work > _MOST_WORK:
            raise TooLong

    def _home(self, name: str, frame: Frame, to_bind: bool = False) -> Thing | None:
        """The scope that a variable lives in; None for the notebook's."""
        scope = frame.scope
        if scope and scope.kind is Kind.CLASS:
            if to_bind or name in scope.parts:
                return scope
            scope = scope.outer
        while scope and not (scope.origin or name in scope.parts):
            is_global = scope.code and name in names.variables_of(scope.code)[1]
            scope = scope.outer
            while is_global and scope and not scope.origin:
                scope = scope.outer
        return scope

    def _bind(self, name: str, value: Value, frame: Frame) -> None:
        if home := self._home(name, frame, to_bind=True):
            home.parts[name] |= value
            self._effects.alters.add(home)
        else:
            self._effects.binds[name] = self._effects.binds.get(name, set()) | value

    def _alter(self, things: Value, put: Value, key: str = ITEM, surely: bool = True) -> None:
        for thing in things:
            if thing.kind is not Kind.IMPORTED or key != ITEM:
                thing.parts[key] |= put
            self._effects.binds_anything |= thing.origin in ("globals", "sys.modules")
            self._effects.binds_anything |= thing is self.imported("builtins")
            owner: Thing | None = thing
            while owner:
                (self._effects.alters if surely else self._effects.may_alter).add(owner)
                owner = owner.owner
