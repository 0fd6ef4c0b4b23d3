"""Follows a call: into the learner's own functions and classes, and by name into a library's."""

import ast
from abc import ABC, abstractmethod
from collections.abc import Iterable

from autograder.submission import library, names
from autograder.submission.library import Cost
from autograder.submission.memory import Frame, Memory
from autograder.submission.things import CLASS, ITEM, Kind, Thing, Value, items

RESULT, DEFAULTS = "return", "="  # keys among the parts of a scope and of a function


class Calls(Memory, ABC):
    @abstractmethod
    def _all(self, nodes: Iterable[ast.AST | None], frame: Frame) -> Value:
        """Follow these, and give what they could evaluate to."""

    def _attribute(self, value: Value, name: str, node: ast.AST, is_called: bool = False) -> Value:
        found: Value = set()
        self._spend(len(value))
        for thing in value:
            known = thing.attribute(name)
            for part in known:
                if not part.code or thing.kind in (Kind.SCOPE, Kind.IMPORTED):
                    found.add(part)
                elif "property" in decorators_of(part):
                    found |= self._enter(part, [{thing}], {}, node)
                elif "staticmethod" in decorators_of(part) or not _is_bound(part, thing, name):
                    found.add(part)
                else:
                    method = Thing(Kind.FUNCTION, owner=thing, parts=part.parts)
                    method.code, method.outer = part.code, part.outer
                    found.add(self._shared.setdefault((thing, f"{id(part)}"), method))
            if known or thing.kind is Kind.SCOPE:
                continue
            if thing.kind is Kind.IMPORTED:
                found.add(self._member(thing, name, f"{thing.origin}.{name}"))
            elif is_called or name in library.ALTERING:
                found.add(self._member(thing, name, thing.origin))
            else:  # a view of it, or something that it was given
                found |= {thing} | thing.parts.get(ITEM, set())
        self._effects.uses |= found
        return found

    def _call(
        self,
        called: Value,
        args: list[Value],
        named: dict[str, Value],
        node: ast.AST,
        discarded: bool = False,
    ) -> Value:
        result: Value = set()
        for thing in called:
            if thing.code:
                result |= self._enter(
                    thing, [{thing.owner}, *args] if thing.owner else args, named, node
                )
            elif thing.kind is Kind.CLASS:
                made = self._new(node, Kind.OBJECT)
                made.parts[CLASS].add(thing)
                if not (starts := thing.attribute("__init__")):
                    made.parts[ITEM].update(*args, *named.values())
                for start in starts | thing.attribute("__post_init__"):
                    self._enter(start, [{made}, *args], named, node)
                result.add(made)
            elif thing.attribute("__call__"):
                for method in thing.attribute("__call__"):
                    result |= self._enter(method, [{thing}, *args], named, node)
            else:
                result |= self._call_library(thing, args, named, node, discarded)
        return result

    def _operate(self, operands: Value, methods: str, node: ast.AST) -> Value:
        """Syntax that calls these special methods, where the learner's class has them."""
        result: Value = set()
        for thing in [it for it in operands if it.kind is Kind.OBJECT and CLASS in it.parts]:
            for name in methods.split():
                for method in thing.attribute(f"__{name}__"):
                    result |= self._enter(method, [{thing}], {"": operands - {thing}}, node)
        return result

    def _enter(
        self, function: Thing, args: list[Value], named: dict[str, Value], node: ast.AST
    ) -> Value:
        if not (code := function.code):
            return set()
        given = [set(value) for value in (*args, *named.values())]
        scope, before = self._called.get((function, node), (None, None))
        if scope and before == given:
            return set(scope.parts[RESULT])
        scope = scope or Thing(Kind.SCOPE, code=code, outer=function.outer)
        self._called[function, node] = scope, given
        for name in names.variables_of(code)[0]:
            scope.parts.setdefault(name, set())
        positional = [*code.args.posonlyargs, *code.args.args]
        passed = {each.arg: value for each, value in zip(positional, args, strict=False)} | named
        for each in names.parameters(code):
            value = passed.get(each.arg, function.parts[DEFAULTS]) | named.get("", set())
            if each in (code.args.vararg, code.args.kwarg):
                value = {self._new(each, Kind.CONTAINER, set().union(*given))}
            scope.parts[each.arg] |= value
        scope.parts[RESULT] |= self._all(names.body_of(code), Frame(scope))
        if "cache" in decorators_of(function):
            self._effects.may_alter.add(function)  # it keeps the value that it has now
        return set(scope.parts[RESULT])

    def _call_library(
        self,
        called: Thing,
        args: list[Value],
        named: dict[str, Value],
        node: ast.AST,
        discarded: bool,
    ) -> Value:
        origin, name, effects = called.origin, called.name, self._effects
        is_method = called.owner is not None and (
            called.kind is not Kind.IMPORTED or origin.startswith(("sys.", "os.environ."))
        )
        receiver = {called.owner} if is_method and called.owner else set()
        given: Value = set().union(*args, *named.values())
        held = given | items(given)
        self._spend(1 + len(held) // 10)
        if called.kind is Kind.IMPORTED:
            effects.cost |= library.cost_of(origin)
        elif name in library.READING:
            effects.cost |= Cost.READS_FILES
        if origin == "builtins.type" and len(args) == 1:
            return {it for thing in given for it in thing.parts.get(CLASS, ())}
        if origin == "builtins.getattr" and isinstance(node, ast.Call) and args:
            match node.args[1:]:
                case [ast.Constant(str(attribute)), *_]:
                    return self._attribute(args[0], attribute, node).union(*args[2:])
        if origin in ("builtins.exec", "builtins.eval"):
            effects.binds_anything = True
        if origin.startswith("builtins.") and name in ("globals", "locals", "vars") and not args:
            return {self._new(node, Kind.OBJECT, origin="globals")}

        if name in library.SETTINGS:
            return {called}
        outputs = args[inputs:] if (inputs := library.outputs_from(origin)) else []
        self._alter(named.get("out", set()).union(*outputs), set())
        if "copy" in named and discarded and args:  # `np.nan_to_num(table, copy=False)`
            self._alter(args[0], set())
        altering = name in library.ALTERING if is_method else library.alters_argument(origin)
        if generator := not is_method and library.shared_generator(origin):
            effects.alters.add(self.imported(f"{generator}.seed"))
            effects.uses.add(self.imported(f"{generator}.seed"))
        if altering:
            first = args[0] if args and (name == "shuffle" or not is_method) else set()
            self._alter(receiver | first, held - first)
        elif is_method and name not in library.HARMLESS:
            if discarded or not origin.startswith("voicekit"):
                self._alter({it for it in receiver if not it.code}, set(), surely=False)
        elif discarded and not (is_method or generator or library.only_calculates(origin)):
            self._alter({it for it in given | {called} if not it.code}, set(), surely=False)

        callbacks = given if library.calls_back(origin, name) and not altering else set()
        wrapped = set() if name else set(called.parts.get(ITEM, ()))  # as by `partial`
        if name in library.RUNNING:
            wrapped = {thing for thing in items(receiver) if thing.code}
        values = {thing for thing in held | wrapped if not thing.code}
        for method in callbacks | wrapped:  # `map(found.append, words)`
            if method.owner and method.kind is Kind.OBJECT and method.name in library.ALTERING:
                self._alter({method.owner}, values - {method})
        for function in [it for it in callbacks | wrapped if it.code]:
            held |= self._call({function}, [], {"": values}, node)

        if name in library.COPYING or origin.startswith("voicekit"):
            is_array = origin.startswith("numpy") or name in ("deepcopy", "len", "astype")
            sources = given | receiver if name in library.COPYING else set()
            inner = {it for thing in sources for it in items({thing}) - {thing}}
            return {
                self._new(
                    node,
                    Kind.OBJECT,
                    () if is_array else inner | set().union(*named.values()),
                    origin,
                )
            }
        uses_up = name in library.ITERATORS or origin.startswith("itertools")
        made = self._new(
            node, Kind.ITERATOR if uses_up else Kind.OBJECT, held | items(receiver), origin
        )
        return {made} | {it for it in items(given | receiver) if it.kind is not Kind.IMPORTED}


def decorators_of(function: Thing) -> str:
    return " ".join(map(ast.unparse, getattr(function.code, "decorator_list", [])))


def _is_bound(function: Thing, owner: Thing, name: str) -> bool:
    """Whether, as that attribute, it is given its owner as the first argument."""
    if owner.kind is Kind.CLASS:
        return "classmethod" in decorators_of(function)
    return function not in owner.parts.get(name, ())
