"""The objects that a notebook would make, as far as reading it can tell."""

from __future__ import annotations

from collections import defaultdict
from collections.abc import Iterable
from dataclasses import dataclass, field
from enum import Enum, auto

from autograder.submission.names import Function

ITEM, CLASS = "[]", "__class__"  # keys among a thing's parts: what it holds, and its class or bases


class Kind(Enum):
    CONTAINER = auto()  # a list, dict, set or tuple
    OBJECT = auto()  # anything else; an item of it may be a view of it
    ITERATOR = auto()
    CLASS = auto()
    FUNCTION = auto()
    SCOPE = auto()  # the variables of a call, or of a helper file
    IMPORTED = auto()


@dataclass(eq=False)
class Thing:
    """Stands for every object that one place in the code makes. Numbers and text have none."""

    kind: Kind
    origin: str = ""  # the dotted name of the library's part that it is, or that made it
    name: str = ""
    owner: Thing | None = None  # what it is an attribute or a method of
    code: Function | None = None
    outer: Thing | None = None  # the scope that it was defined in; None for the notebook's
    parts: dict[str, set[Thing]] = field(default_factory=lambda: defaultdict(set), repr=False)

    def attribute(self, name: str) -> set[Thing]:
        """Its own, and those of its classes."""
        found: set[Thing] = set()
        pending, seen = [self], {self}
        while pending:
            thing = pending.pop()
            found |= thing.parts.get(name, set())
            pending += thing.parts.get(CLASS, set()) - seen
            seen.update(pending)
        return found


Value = set[Thing]


def items(value: Iterable[Thing]) -> Value:
    """What indexing or looping could give."""
    found: Value = set()
    for thing in value:
        found.update(*(part for key, part in thing.parts.items() if key != CLASS))
        if thing.kind in (Kind.OBJECT, Kind.IMPORTED):
            found.add(thing)
    return found


def reachable(value: Iterable[Thing], seen: Value) -> Value:
    """All that it holds, however deep, and that isn't in `seen`, to which it is added."""
    found, pending = set(), list(value)
    while pending:
        if (thing := pending.pop()) not in seen:
            seen.add(thing)
            found.add(thing)
            pending += filter(None, [thing.owner, thing.outer])
            pending += (each for part in thing.parts.values() for each in part)
    return found
