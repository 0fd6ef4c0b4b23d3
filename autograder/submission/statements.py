"""A cell's top-level statements, each with the names that it defines, changes and uses."""

import ast
import re
import symtable
import warnings
from collections.abc import Iterator
from dataclasses import dataclass

from autograder.submission.cells import Cell

MAX_CHARACTERS = 500_000
_IPYTHON_LINE = re.compile(r"^([ \t]*)(?:%%?[a-zA-Z].*|![^=\n].*|[\w.]+\?\??)$", re.MULTILINE)
_DEFINITION = re.compile(r"^(?:(?:def|class)[ \t]+(\w+)|(\w+)[ \t]*=(?!=))", re.MULTILINE)
_MUTATORS = {"add", "append", "discard", "extend", "insert", "remove", "setdefault", "update"}
_DEFINITIONS = (ast.FunctionDef, ast.AsyncFunctionDef, ast.ClassDef)
_BLOCKS = (ast.For, ast.While, ast.If, ast.With)
_UNPARSABLE = (SyntaxError, ValueError, RecursionError, MemoryError)


@dataclass(frozen=True, eq=False)
class Statement:
    cell: Cell
    line: int
    source: str
    binds: frozenset[str]  # "*" for `from module import *`
    changes: frozenset[str] = frozenset()
    uses: frozenset[str] = frozenset()
    meaning: str = ""  # equal for statements that differ only in comments and layout
    is_stub: bool = False
    is_import: bool = False
    is_block: bool = False


def statements(cell: Cell) -> list[Statement]:
    """A code cell that doesn't parse is one statement, which fails as it did for the learner."""
    if len(cell.source) > MAX_CHARACTERS or not (cell.is_code or _DEFINITION.search(cell.source)):
        return []
    without_magics = _IPYTHON_LINE.sub(r"\1pass", cell.source)
    for source in dict.fromkeys([cell.source, without_magics]):
        try:
            with warnings.catch_warnings(action="ignore"):
                return list(_parse(cell, source))
        except _UNPARSABLE:
            continue
    names = frozenset(a or b for a, b in _DEFINITION.findall(cell.source))
    return [Statement(cell, 1, without_magics, names, meaning=cell.source)] if cell.is_code else []


def _parse(cell: Cell, source: str) -> Iterator[Statement]:
    lines = source.split("\n")
    for node in ast.parse(source).body:
        line = min(part.lineno for part in [node, *getattr(node, "decorator_list", [])])
        own = [text.encode() for text in lines[line - 1 : node.end_lineno]]
        own[-1] = own[-1][: node.end_col_offset]
        own[0] = own[0][node.col_offset :]
        text = b"\n".join(own).decode()
        table = symtable.symtable(text, "cell", "exec")
        binds = {
            symbol.get_name()
            for symbol in table.get_symbols()
            if symbol.is_assigned() or symbol.is_imported()
        }
        if isinstance(node, ast.ImportFrom) and node.names[0].name == "*":
            binds.add("*")
        changes = frozenset() if isinstance(node, _DEFINITIONS) else frozenset(_changed(node))
        yield Statement(
            cell,
            line,
            text,
            frozenset(binds - changes),
            changes,
            frozenset(_globals_used(table)),
            ast.dump(node),
            is_stub=_is_stub(node),
            is_import=isinstance(node, ast.Import | ast.ImportFrom),
            is_block=isinstance(node, _BLOCKS),
        )


def _globals_used(table: symtable.SymbolTable) -> Iterator[str]:
    for symbol in table.get_symbols():
        if symbol.is_referenced() and (symbol.is_global() or table.get_type() == "module"):
            yield symbol.get_name()
    for child in table.get_children():
        yield from _globals_used(child)


def _changed(statement: ast.stmt) -> Iterator[str]:
    """Names whose value the statement alters in place: `WORDS.add("um")`, `TABLE[1] = 2`."""
    for node in ast.walk(statement):
        match node:
            case ast.AugAssign(target=ast.Name(id=name)):
                yield name
            case ast.Subscript(ctx=ast.Store()) | ast.Attribute(ctx=ast.Store()):
                if isinstance(node.value, ast.Name):
                    yield node.value.id
            case ast.Call(func=ast.Attribute(value=ast.Name(id=name), attr=method)):
                if method in _MUTATORS and name not in ("np", "numpy"):
                    yield name


def _is_stub(node: ast.stmt) -> bool:
    """Whether it still runs into the handout's `raise NotImplementedError`."""
    if isinstance(node, ast.ClassDef) and any(map(_is_stub, node.body)):
        return True
    if not isinstance(node, _DEFINITIONS):
        return False
    for statement in node.body:
        if isinstance(statement, ast.Raise) and "NotImplementedError" in ast.dump(statement):
            return True
        returns = any(isinstance(part, ast.Return) for part in ast.walk(statement))
        if returns and not isinstance(statement, _DEFINITIONS):
            return False
    return False
