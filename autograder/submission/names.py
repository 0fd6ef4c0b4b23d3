"""Which names in a piece of code are global. Python's own symbol tables differ between versions."""

import ast
import copy
import re
from collections.abc import Iterator, Mapping
from functools import lru_cache

Function = ast.FunctionDef | ast.AsyncFunctionDef | ast.Lambda
Definition = ast.FunctionDef | ast.AsyncFunctionDef | ast.ClassDef
Comprehension = ast.ListComp | ast.SetComp | ast.DictComp | ast.GeneratorExp

BY_TEXT = frozenset({"eval", "exec", "globals", "locals", "vars"})  # reach a name through a string


def name_of(node: ast.AST) -> str | None:
    """The variable that this node itself reads, binds or deletes."""
    match node:
        case ast.Name():
            return node.id
        case ast.arg():
            return node.arg
        case ast.alias():
            return node.asname or node.name.partition(".")[0]
        case ast.MatchMapping():
            return node.rest
    named = Definition | ast.ExceptHandler | ast.MatchAs | ast.MatchStar
    return node.name if isinstance(node, named) else None


def is_read(node: ast.AST) -> bool:
    return isinstance(node, ast.Name) and isinstance(node.ctx, ast.Load)


def parameters(function: Function) -> list[ast.arg]:
    own = function.args
    return list(filter(None, [*own.posonlyargs, *own.args, own.vararg, *own.kwonlyargs, own.kwarg]))


def body_of(scope: Function | ast.ClassDef) -> list[ast.AST]:
    return [scope.body] if isinstance(scope, ast.Lambda) else list(scope.body)


def heading_of(scope: Function | ast.ClassDef) -> list[ast.expr]:
    """What is evaluated when it is defined: decorators, bases, defaults and annotations."""
    if isinstance(scope, ast.ClassDef):
        return [*scope.decorator_list, *scope.bases, *(word.value for word in scope.keywords)]
    annotations = [
        *(each.annotation for each in parameters(scope)),
        getattr(scope, "returns", None),
    ]
    defaults = [*scope.args.defaults, *scope.args.kw_defaults]
    return list(filter(None, [*getattr(scope, "decorator_list", []), *defaults, *annotations]))


def own_nodes(scope: Function | ast.ClassDef) -> Iterator[ast.AST]:
    """Its body, less the variables of comprehensions and the bodies of what it defines."""
    pending = body_of(scope)
    while pending:
        yield (node := pending.pop())
        if isinstance(node, Function | ast.ClassDef):
            pending += heading_of(node)
        elif isinstance(node, ast.comprehension):
            pending += [node.iter, *node.ifs]
        else:
            pending += ast.iter_child_nodes(node)


@lru_cache(4096)
def variables_of(function: Function) -> tuple[frozenset[str], frozenset[str]]:
    """Its local names, and those that it declares global."""
    nodes = [*parameters(function), *own_nodes(function)]
    bound = {name for node in nodes if not is_read(node) and (name := name_of(node))}
    outer = {name for node in nodes if isinstance(node, ast.Nonlocal) for name in node.names}
    declared = {name for node in nodes if isinstance(node, ast.Global) for name in node.names}
    return frozenset(bound - outer - declared), frozenset(declared)


def global_nodes(tree: ast.AST, calls_too: bool = True) -> Iterator[tuple[str, ast.AST]]:
    """Each mention of a global. Without `calls_too`, functions' bodies are left out."""
    # With each node: the locals that hide globals, and from which line a class's own names do.
    pending: list[tuple[ast.AST, frozenset[str], Mapping[str, int]]] = [(tree, frozenset(), {})]
    while pending:
        node, hidden, in_class = pending.pop()
        if (name := name_of(node)) and name not in hidden:
            if name not in in_class or (is_read(node) and _line(node) <= in_class[name]):
                yield name, node
        elif isinstance(node, ast.Global):
            yield from ((name, node) for name in node.names)
        if isinstance(node, Function | ast.ClassDef):
            pending += [(part, hidden, in_class) for part in heading_of(node)]
        if isinstance(node, Function):
            local, declared = variables_of(node)
            pending += [
                (part, (hidden | local) - declared, {}) for part in body_of(node) * calls_too
            ]
        elif isinstance(node, ast.ClassDef):
            stores = sorted((it for it in own_nodes(node) if not is_read(it)), key=_line)[::-1]
            own = {name: _line(store) for store in stores if (name := name_of(store))}
            pending += [(part, hidden, own) for part in node.body]
        elif isinstance(node, Comprehension):
            first = node.generators[0]
            local = frozenset().union(*(targets_of(loop.target) for loop in node.generators))
            inside = [part for part in ast.iter_child_nodes(node) if part is not first]
            pending += [(part, hidden | local, {}) for part in (*inside, *first.ifs)]
            pending.append((first.iter, hidden, in_class))
        else:
            pending += [(part, hidden, in_class) for part in ast.iter_child_nodes(node)]


def targets_of(target: ast.AST) -> set[str]:
    return {it.id for it in ast.walk(target) if isinstance(it, ast.Name) and not is_read(it)}


@lru_cache(4096)
def globals_used(tree: ast.AST) -> frozenset[str]:
    """The globals that it may read, now or when it is called."""
    used = {name for name, node in global_nodes(tree) if is_read(node) or type(node) is ast.Global}
    return frozenset(used | words_in_strings(tree) if used & BY_TEXT else used)


def words_in_strings(tree: ast.AST) -> set[str]:
    constants = (node.value for node in ast.walk(tree) if isinstance(node, ast.Constant))
    return {word for it in constants if isinstance(it, str) for word in re.findall(r"\w+", it)}


def renamed(tree: ast.stmt, new: Mapping[str, str]) -> ast.stmt:
    tree = copy.deepcopy(tree)
    for name, node in [found for found in global_nodes(tree) if found[0] in new]:
        match node:
            case ast.Global():
                node.names = [new.get(each, each) for each in node.names]
            case ast.alias():
                node.asname = new[name]
            case ast.Name():
                node.id = new[name]
            case _:
                setattr(node, "rest" if isinstance(node, ast.MatchMapping) else "name", new[name])
    return tree


def _line(node: ast.AST) -> int:
    return getattr(node, "lineno", 0)
