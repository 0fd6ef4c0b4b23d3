"""A cell as statements of plain Python, with what only a kernel has put in Python's own terms."""

import ast
import re
import warnings
from collections.abc import Iterator
from dataclasses import dataclass, replace
from functools import cached_property, lru_cache
from typing import Any

from autograder.submission import names
from autograder.submission.names import Definition

MAX_CHARACTERS = 500_000
HANDLE = "lab"  # the name that lessons give to open_lab(...)
UNPARSABLE = (SyntaxError, ValueError, RecursionError, MemoryError)

_DEFINITION = re.compile(r"^(?:[ \t]?(?:def|class)[ \t]+(\w+)|(\w+)[ \t]*=(?!=))", re.MULTILINE)
_RUN_THEIR_BODY = ("time", "capture", "prun")
_WITHOUT_PERCENT = re.compile(r"(run|time|cd) +[\w'\"].*")
_SETTING = re.compile(r"\s*([^=\s]+)\s*[=\s]\s*(.*?)\s*")
_OPTIONS = re.compile(r"^(?:\s*--?[a-zA-Z][\w-]*\s+)*")


@dataclass(frozen=True, eq=False)
class Statement:
    """Code that Python can't read is one statement with no `node`, which fails as it did."""

    source: str
    line: int
    node: ast.stmt | None

    @cached_property
    def binds(self) -> frozenset[str]:
        if self.node is None:
            return frozenset(a or b for a, b in _DEFINITION.findall(self.source))
        found = names.global_nodes(self.node, calls_too=False)
        return frozenset(name for name, node in found if not names.is_read(node))

    @cached_property
    def meaning(self) -> str:
        """Equal for statements that differ only in comments and layout."""
        return bare(self.source)[0]

    @cached_property
    def is_stub(self) -> bool:
        return self.node is not None and _is_stub(self.node)

    @property
    def is_import(self) -> bool:
        return isinstance(self.node, ast.Import | ast.ImportFrom)

    @property
    def is_future(self) -> bool:
        return isinstance(self.node, ast.ImportFrom) and self.node.module == "__future__"

    @property
    def is_definition(self) -> bool:
        return isinstance(self.node, Definition) or self.node is None

    @property
    def magic(self) -> tuple[str, ...]:
        """The name and the argument of a line magic that stands alone."""
        return _magic(self.node.value) if isinstance(self.node, ast.Expr) else ()


@lru_cache(2048)
def statements(source: str, module: str | None = None) -> tuple[Statement, ...]:
    """Those of a file, or given the lab's `module`, of a cell: see `_OutsideAKernel`."""
    if len(source) > MAX_CHARACTERS:
        return ()
    try:
        with warnings.catch_warnings(action="ignore"):
            text, tree = (source, ast.parse(source)) if module is None else _parse_cell(source)
            found = tuple(_split(text, tree, module))
            if _compiles(text):
                return found
            return tuple(it if _compiles(it.source) else replace(it, node=None) for it in found)
    except UNPARSABLE:
        return (Statement(re.sub(r"(?m)^[%!]", "#", source), 1, None),)


def looks_like_code(text: str) -> bool:
    return bool(_DEFINITION.search(text))


def blank_lines_before(source: str) -> int:
    return source[: len(source) - len(source.lstrip())].count("\n")


@lru_cache(2048)
def bare(source: str) -> tuple[str, dict[int, int]]:
    """The code without its comments, docstrings and layout, and where each of its lines was."""
    try:
        with warnings.catch_warnings(action="ignore"):
            tree = ast.parse(source)
            for node in ast.walk(tree) if "__doc__" not in source else ():
                if isinstance(node, Definition | ast.Module) and ast.get_docstring(node, False):
                    node.body = node.body[1:] or [ast.copy_location(ast.Pass(), node.body[0])]
            text = ast.unparse(tree)
            now, before = (
                [node.lineno for node in ast.walk(each) if isinstance(node, ast.stmt)]
                for each in (ast.parse(text), tree)
            )
            return text, dict(zip(now, before, strict=True))
    except UNPARSABLE:
        return source, {}


def _compiles(source: str) -> bool:
    """Some errors, such as a `break` outside a loop, are found only after parsing."""
    try:
        return bool(compile(source, "", "exec", ast.PyCF_ALLOW_TOP_LEVEL_AWAIT, dont_inherit=True))
    except SyntaxError:
        return False


def _parse_cell(source: str) -> tuple[str, ast.Module]:
    try:
        return source, ast.parse(source)
    except SyntaxError:
        from IPython.core.inputtransformer2 import TransformerManager

    typed = f"%{source.strip()}" if _WITHOUT_PERCENT.fullmatch(source.strip()) else source
    text = "\n" * blank_lines_before(source) + TransformerManager().transform_cell(typed)
    match (tree := ast.parse(text)).body:
        case [ast.Expr(value, lineno=line)] if len(magic := _magic(value)) == 3:
            if magic[0] in _RUN_THEIR_BODY:
                return _parse_cell("\n" * line + magic[2])
    return text, tree


def _split(text: str, tree: ast.Module, module: str | None) -> Iterator[Statement]:
    lines = text.split("\n")
    for node in tree.body:
        line = min(part.lineno for part in [node, *getattr(node, "decorator_list", [])])
        while getattr(node, "decorator_list", []) and lines[line - 1].lstrip()[:1] != "@":
            line -= 1  # a bracket may open on the line above a decorator
        own = [each.encode() for each in lines[line - 1 : node.end_lineno]]
        if not own[-1][node.end_col_offset :].lstrip().startswith(b"#"):
            own[-1] = own[-1][: node.end_col_offset]
        source, parts = b"\n".join(own)[node.col_offset :].decode(), [node]
        if isinstance(node, ast.Import) and len(node.names) > 1:
            source, parts = "", [ast.Import([alias]) for alias in node.names]
        elif isinstance(node, ast.ImportFrom) and len(node.names) > 1:
            source, parts = "", [ast.ImportFrom(node.module, [it], node.level) for it in node.names]
        elif isinstance(node, ast.Delete) and len(node.targets) > 1:
            source, parts = "", [ast.Delete([target]) for target in node.targets]
        for part in parts:
            plain = _OutsideAKernel(module or "")
            if module is not None and re.search(plain.signs, source or ast.unparse(part)):
                part = plain.visit(part)
            if source and not plain.changed:
                yield Statement(source, line, part)
                continue
            for each in part if isinstance(part, list) else [part]:
                own_source = ast.unparse(ast.fix_missing_locations(each))
                yield Statement(own_source, line, ast.parse(own_source).body[0])


class _OutsideAKernel(ast.NodeTransformer):
    """`%time x = 1` is `x = 1`. `lab.answer("f")`, and `f` from the lab's module, are `f`."""

    def __init__(self, module: str) -> None:
        self._module, self.changed = module, False
        self.signs = rf"get_ipython|\b{HANDLE}\.|__name__|from {re.escape(module)} "

    def _becomes(self, source: str) -> list[Any]:
        self.changed = True
        return [self.visit(node) for node in ast.parse(source.strip() or "pass").body]

    def visit_Call(self, node: ast.Call) -> Any:
        match node:
            case ast.Call(ast.Attribute(ast.Name(name), method), args) if name == HANDLE:
                if method == "ready":
                    return self._becomes("True")[0].value
                if method == "answer" and args and isinstance(args[0], ast.Constant):
                    return self._becomes(str(args[0].value))[0].value
        if (magic := _magic(node))[:1] == ("time",) and len(magic) == 2:
            return self._becomes(f"({_OPTIONS.sub('', magic[1])})")[0].value
        return self.generic_visit(node)

    def visit_Expr(self, node: ast.Expr) -> Any:
        match _magic(node.value):
            case ("time" | "prun", code):
                return self._becomes(_OPTIONS.sub("", code))
            case ("xdel", name):
                return self._becomes(f"del {name}")
            case ("cd", folder) if folder:
                return self._becomes(f"import os; os.chdir({_expanded(folder)})")
            case ("env" | "set_env", words) if setting := _SETTING.fullmatch(words):
                name, value = map(_expanded, setting.groups())
                return self._becomes(f"import os; os.environ[{name}] = {value}")
            case (_, _) | (_,) if node.col_offset:  # in a block or a function: it only shows
                return self._becomes("")
        return self.generic_visit(node)

    def visit_Assign(self, node: ast.Assign) -> Any:
        match self.generic_visit(node):
            case ast.Assign([ast.Name(target)], ast.Name(value)) if (
                target == value and self.changed
            ):
                return self._becomes("")
        return node

    def visit_ImportFrom(self, node: ast.ImportFrom) -> Any:
        if node.module != self._module:
            return node
        return self._becomes("\n".join(f"{a.asname} = {a.name}" for a in node.names if a.asname))

    def visit_Compare(self, node: ast.Compare) -> Any:
        if ast.unparse(node) == "__name__ == '__main__'":
            return self._becomes("True")[0].value
        return self.generic_visit(node)


def _expanded(argument: str) -> str:
    """A magic's argument as an expression: `$name` and `{name}` stand for variables."""
    parts = re.split(r"(\$[a-zA-Z_]\w*|\{[a-zA-Z_]\w*\})", argument)
    terms = (f"str({it.strip('${}')})" if n % 2 else repr(it) for n, it in enumerate(parts))
    return " + ".join(term for term in terms if term != "''") or "''"


def _magic(node: ast.expr) -> tuple[str, ...]:
    """The strings that IPython's transformer passes for a magic or a shell line."""
    match node:
        case ast.Call(ast.Attribute(ast.Call(ast.Name("get_ipython"))), args):
            return tuple(str(each.value) for each in args if isinstance(each, ast.Constant))
    return ()


def _is_stub(node: ast.stmt) -> bool:
    """Whether it still runs into the handout's `raise NotImplementedError`."""
    if isinstance(node, ast.ClassDef) and any(map(_is_stub, node.body)):
        return True
    if not isinstance(node, Definition):
        return False
    for statement in node.body:
        if isinstance(statement, ast.Raise) and "NotImplementedError" in ast.dump(statement):
            return True
        returns = any(isinstance(part, ast.Return) for part in ast.walk(statement))
        if returns and not isinstance(statement, Definition):
            return False
    return False
