"""Follows a statement, and the learner's functions that it calls, without running any of it.

Every branch is taken, and aliases are kept track of, so the result is all that it might do.
"""

import ast
from collections.abc import Iterable

from autograder.submission import library, names
from autograder.submission.calls import DEFAULTS, RESULT, Calls, decorators_of
from autograder.submission.library import Cost
from autograder.submission.memory import Effects, Frame, TooLong
from autograder.submission.things import CLASS, ITEM, Kind, Thing, Value, items, reachable

_LONG_LOOP = 10**5
_ARITHMETIC = "add sub mul truediv floordiv mod pow matmul lshift rshift and or xor"
_OPERATORS = " ".join(f"{it} r{it} i{it}" for it in _ARITHMETIC.split())
_OPERATORS += " neg pos invert bool eq ne lt le gt ge contains"


class Reader(Calls):
    """Has a method for each kind of node that does more than evaluate its parts."""

    def read(self, statement: ast.stmt) -> Effects:
        """The caller puts what it binds into `variables`."""
        self._effects, self._work, self._made, self._called = Effects(), 0, {}, {}
        effects, self._fresh = self._effects, frozenset()
        try:
            self._visit(statement, Frame())
        except (TooLong, RecursionError):
            effects.reads |= names.globals_used(statement)
            effects.cost |= Cost.SLOW
            held = self._may_alter_all(effects.reads)
            for name, node in names.global_nodes(statement, calls_too=False):
                if not names.is_read(node):
                    effects.binds[name] = {Thing(Kind.OBJECT, parts={ITEM: held})}
        if effects.reads & names.BY_TEXT:
            effects.reads |= names.words_in_strings(statement)
        if effects.reads & {"eval", "exec"}:
            self._may_alter_all(effects.reads)
        return effects

    def _may_alter_all(self, variables: Iterable[str]) -> Value:
        held = reachable((it for name in variables for it in self.value(name)), set())
        self._effects.may_alter |= {thing for thing in held if thing.kind is not Kind.IMPORTED}
        return held

    def _visit(self, node: ast.AST, frame: Frame) -> Value:
        self._spend(1)
        if special := getattr(self, f"_on_{type(node).__name__}", None):
            return special(node, frame) or set()
        if isinstance(node, names.Function):
            return self._define(node, frame)
        if isinstance(node, names.Comprehension):
            return self._comprehension(node, frame)
        found = self._all(ast.iter_child_nodes(node), frame)
        if name := names.name_of(node):  # caught, or captured by a pattern
            self._bind(name, {self._new(node, Kind.OBJECT, self._effects.uses)}, frame)
        if isinstance(node, ast.List | ast.Tuple | ast.Set | ast.Dict):
            spread = items(found) if isinstance(node, ast.Dict) and None in node.keys else ()
            return {self._new(node, Kind.CONTAINER, [*found, *spread])}
        if isinstance(node, ast.BinOp | ast.UnaryOp | ast.Compare) and found:
            held = (each for thing in found for each in thing.parts.get(ITEM, ()))
            made = self._new(node, Kind.OBJECT, held, "builtins")
            return {made} | self._operate(found, _OPERATORS, node)
        return found if isinstance(node, ast.BoolOp | ast.IfExp | ast.keyword) else set()

    def _all(self, nodes: Iterable[ast.AST | None], frame: Frame) -> Value:
        return {thing for node in nodes if node for thing in self._visit(node, frame)}

    def _assign(self, target: ast.AST, value: Value, frame: Frame) -> None:
        match target:
            case ast.Name(name):
                self._bind(name, value, frame)
            case ast.Tuple(parts) | ast.List(parts):
                for part in parts:
                    self._assign(part, items(value), frame)
            case ast.Starred(part):
                self._assign(part, {self._new(target, Kind.CONTAINER, value)}, frame)
            case ast.Attribute(owner, key):
                for thing in (owners := self._visit(owner, frame)):
                    for setter in [
                        it for it in thing.attribute(key) if "setter" in decorators_of(it)
                    ]:
                        self._enter(setter, [{thing}, value], {}, target)
                self._alter(owners, value, key)
            case ast.Subscript(owner, index):
                self._visit(index, frame)
                self._alter(owners := self._visit(owner, frame), value)
                self._operate(owners | value, "setitem delitem", target)

    def _on_Name(self, node: ast.Name, frame: Frame) -> Value:
        effects = self._effects
        if home := self._home(node.id, frame):
            known = node.id in home.parts
            found = home.parts[node.id] if known else {self.imported(f"builtins.{node.id}")}
        elif node.id in self._fresh:
            found = effects.binds.get(node.id, set())
        else:
            effects.reads.add(node.id)
            is_new = node.id in effects.binds and node.id not in self.variables
            found = effects.binds.get(node.id, set()) | (set() if is_new else self.value(node.id))
        effects.uses |= found
        effects.alters |= {thing for thing in found if thing.kind is Kind.ITERATOR}
        if any(thing.origin.startswith("voicekit.paths") for thing in found):
            effects.cost |= Cost.KERNEL_ONLY
        return set(found)

    def _on_Attribute(self, node: ast.Attribute, frame: Frame) -> Value:
        return self._attribute(self._visit(node.value, frame), node.attr, node)

    def _on_Subscript(self, node: ast.Subscript, frame: Frame) -> Value:
        self._visit(node.slice, frame)
        value = self._visit(node.value, frame)
        if isinstance(node.slice, ast.Slice):
            views = {thing for thing in value if thing.kind is not Kind.CONTAINER}
            return {self._new(node, Kind.CONTAINER, items(value)), *views}
        self._effects.alters |= {it for it in value if it.origin == "collections.defaultdict"}
        return items(value) | self._operate(value, "getitem missing", node)

    def _on_Starred(self, node: ast.Starred, frame: Frame) -> Value:
        return items(self._visit(node.value, frame))

    def _on_Await(self, node: ast.Await, frame: Frame) -> Value:
        self._effects.cost |= Cost.KERNEL_ONLY
        return self._visit(node.value, frame)

    def _on_Expr(self, node: ast.Expr, frame: Frame) -> None:
        self._visit(node.value, Frame(frame.scope, node.value))

    def _on_Assign(self, node: ast.Assign, frame: Frame) -> None:
        match node:
            case ast.Assign([ast.Tuple(targets)], ast.Tuple(parts)) if not any(
                isinstance(it, ast.Starred) for it in (*targets, *parts)
            ):
                for target, own in zip(
                    targets, [self._visit(it, frame) for it in parts], strict=False
                ):
                    self._assign(target, own, frame)
                return
        value = self._visit(node.value, frame)
        for target in node.targets:
            self._assign(target, value, frame)

    def _on_NamedExpr(self, node: ast.NamedExpr | ast.AnnAssign, frame: Frame) -> Value:
        value = self._all([node.value], frame)
        self._all([getattr(node, "annotation", None)], frame)
        if node.value:
            self._assign(node.target, value, frame)
        return value

    _on_AnnAssign = _on_NamedExpr

    def _on_AugAssign(self, node: ast.AugAssign, frame: Frame) -> None:
        old, added = self._visit(node.target, frame), self._visit(node.value, frame)
        self._alter(old, {each for thing in added for each in thing.parts.get(ITEM, ())})
        old |= self._operate(old | added, _OPERATORS, node)
        self._assign(node.target, old or {self._new(node, Kind.OBJECT)} if added else old, frame)

    def _on_Delete(self, node: ast.Delete, frame: Frame) -> None:
        for target in node.targets:
            self._visit(target, frame)
            self._assign(target, set(), frame)

    def _on_For(self, node: ast.For, frame: Frame) -> None:
        source = self._visit(node.iter, frame)
        source |= self._operate(source, "iter next", node)
        self._assign(node.target, items(source), frame)
        for _ in range(2):  # a turn feeds the next
            self._block(node.body, frame, node.target)
        self._block(node.orelse, frame)

    def _on_While(self, node: ast.While, frame: Frame) -> None:
        self._effects.cost |= Cost.SLOW
        for _ in range(2):
            self._on_If(node, frame)

    def _on_If(self, node: ast.If | ast.While, frame: Frame) -> None:
        self._visit(node.test, frame)
        self._block(node.body, frame)
        self._block(node.orelse, frame)

    def _on_With(self, node: ast.With, frame: Frame) -> None:
        self._all(node.items, frame)
        self._block(node.body, frame, *(it.optional_vars for it in node.items))

    def _on_Try(self, node: ast.Try, frame: Frame) -> None:
        self._block(node.body, frame)
        for handler in node.handlers:
            caught = handler.name and ast.Name(handler.name, ast.Store())
            self._block([handler], frame, caught or None)
        self._block(node.orelse, frame)
        self._block(node.finalbody, frame)

    def _block(self, body: Iterable[ast.AST], frame: Frame, *bound: ast.AST | None) -> None:
        """A loop's `word` is its own, though an earlier cell had a `word` too."""
        before, targets = self._fresh, list(filter(None, bound))
        for node in body:
            if frame.scope is None:
                self._fresh = self._fresh.union(*map(names.targets_of, targets))
            self._visit(node, frame)
            targets = [*node.targets] if isinstance(node, ast.Assign) else []
        self._fresh = before

    def _on_withitem(self, node: ast.withitem, frame: Frame) -> None:
        manager = self._visit(node.context_expr, frame)
        manager |= self._operate(manager, "enter exit", node)
        if node.optional_vars:
            self._assign(node.optional_vars, manager | items(manager), frame)

    def _on_Return(self, node: ast.Return | ast.Yield | ast.YieldFrom, frame: Frame) -> None:
        value = self._all([node.value], frame)
        if not isinstance(node, ast.Return):
            value = {self._new(node, Kind.ITERATOR, value | items(value))}
        if frame.scope:
            frame.scope.parts[RESULT] |= value

    _on_Yield = _on_YieldFrom = _on_Return

    def _comprehension(self, node: names.Comprehension, frame: Frame) -> Value:
        scope = self._new(node, Kind.SCOPE)
        scope.outer = frame.scope
        for loop in node.generators:
            source = self._visit(loop.iter, frame if loop is node.generators[0] else Frame(scope))
            for name in names.targets_of(loop.target):
                scope.parts[name] |= items(source) | items(items(source))
            self._all(loop.ifs, Frame(scope))
        results = [node.key, node.value] if isinstance(node, ast.DictComp) else [node.elt]
        kind = Kind.ITERATOR if isinstance(node, ast.GeneratorExp) else Kind.CONTAINER
        return {self._new(node, kind, self._all(results, Frame(scope)))}

    def _on_Import(self, node: ast.Import, frame: Frame) -> None:
        for alias in node.names:
            module = self._module(alias.name)
            if not alias.asname and "." in alias.name:
                module, inner = self.imported(alias.name.partition(".")[0]), module
                if inner.kind is Kind.SCOPE:
                    module.parts[alias.name.rpartition(".")[2]].add(inner)
            self._bind(str(names.name_of(alias)), {module}, frame)

    def _on_ImportFrom(self, node: ast.ImportFrom, frame: Frame) -> None:
        origin = node.module or ""
        for alias in node.names:
            if self._find_helper(inner := f"{origin}.{alias.name}") is not None:
                self._bind(str(names.name_of(alias)), {self._module(inner)}, frame)
                continue
            module = self._module(origin)
            if alias.name != "*":
                value = self._attribute({module}, alias.name, node)
                self._bind(str(names.name_of(alias)), value, frame)
            elif module.kind is Kind.SCOPE:
                for name, value in list(module.parts.items()):
                    self._bind(name, value, frame)
            else:
                self._effects.binds_anything |= frame.scope is None
                self._effects.cost |= library.cost_of(origin)

    def _module(self, origin: str) -> Thing:
        effects, package = self._effects, origin.partition(".")[0]
        if package in library.PROVIDED:
            return self.imported(origin)
        effects.imports_own = True
        if (body := self._find_helper(origin)) is None:
            if self._find_helper(package) is None:
                effects.packages.add(package)
            return self.imported(origin)
        if origin not in self._helpers:
            self._helpers[origin] = Thing(Kind.SCOPE, origin)
            cost = effects.cost
            self._all(body, Frame(self._helpers[origin]))
            effects.cost = cost  # its `if __name__ == "__main__"` doesn't run
        return self._helpers[origin]

    def _define(self, node: names.Function, frame: Frame) -> Value:
        function = self._new(node, Kind.FUNCTION)
        function.code, function.outer = node, frame.scope
        while function.outer and function.outer.kind is Kind.CLASS:
            function.outer = function.outer.outer
        self._all(names.heading_of(node), frame)
        function.parts[DEFAULTS] |= self._all([*node.args.defaults, *node.args.kw_defaults], frame)
        return {function} if isinstance(node, ast.Lambda) else self._decorate(node, function, frame)

    def _on_ClassDef(self, node: ast.ClassDef, frame: Frame) -> Value:
        made = self._new(node, Kind.CLASS)
        made.outer = frame.scope
        self._all(names.heading_of(node), frame)
        made.parts[CLASS] |= self._all(node.bases, frame)
        self._all(node.body, Frame(made))
        for hook in made.attribute("__init_subclass__") - made.parts.get(
            "__init_subclass__", set()
        ):
            self._enter(hook, [{made}], {}, node)
        return self._decorate(node, made, frame)

    def _decorate(self, node: names.Definition, thing: Thing, frame: Frame) -> Value:
        value = {thing}
        for decorator in node.decorator_list[::-1]:
            found = self._visit(decorator, frame)
            if own := {it for it in found if it.code or it.kind is Kind.CLASS}:
                value = self._call(own, [value], {}, decorator)
            elif any(it.name in library.ALTERING for it in found):  # `@RULES.append`
                self._call(found, [value], {}, decorator)
            elif "register" in ast.unparse(decorator):  # other libraries' only wrap it
                self._alter(found | items(found), value)
        self._bind(node.name, value, frame)
        return set()

    def _on_Call(self, node: ast.Call, frame: Frame) -> Value:
        if isinstance(method := node.func, ast.Attribute):
            called = self._attribute(self._visit(method.value, frame), method.attr, method, True)
        else:
            called = self._visit(node.func, frame)
        args = [self._visit(arg, frame) for arg in node.args]
        named = {word.arg or "": self._visit(word, frame) for word in node.keywords}
        if "" in named or any(isinstance(arg, ast.Starred) for arg in node.args):
            named[""] = items(named.get("", ())).union(*args)  # may go to any parameter
        if any(thing.origin == "builtins.range" for thing in called) and _is_long(node):
            self._effects.cost |= Cost.SLOW
        if any(thing.origin == "builtins.super" for thing in called) and frame.scope:
            first = names.parameters(frame.scope.code)[:1] if frame.scope.code else []
            return {thing for each in first for thing in frame.scope.parts[each.arg]}
        return self._call(called, args, named, node, frame.discarded is node)


def _is_long(call: ast.Call) -> bool:
    for node in ast.walk(call):
        match node:
            case ast.Pow():
                return True
            case ast.Constant(int(size) | float(size)) if size > _LONG_LOOP:
                return True
    return False
