"""Puts a child's failure into words: the cause, and the learner's own line."""

from collections.abc import Mapping
from pathlib import PurePath
from typing import Any

from autograder.checks import CodeFailed
from autograder.sandbox.limits import Limits
from autograder.submission.files import Files, as_text
from autograder.submission.statements import Statement


def explain(
    name: str, reply: dict[str, Any], pieces: Mapping[str, Statement], files: Files, limits: Limits
) -> CodeFailed:
    """`reply` comes from the sandbox, so nothing in it is trusted to be more than text."""
    detail = str(reply.get("detail", ""))[:500].encode(errors="replace").decode()
    causes = {
        "not written": "is not written yet",
        "syntax error": f"can't be read by Python: {detail}",
        "exception": f"raised {detail}",
        "exit": "tried to end Python (sys.exit or os._exit) instead of returning",
        "input": "called input(), and nobody is at the keyboard when it is graded",
        "library answer": f"uses {detail}, the library's own version of this exercise,"
        " which earns no points: write it yourself",
        "time limit": f"ran out of time (the limits are {limits.call_seconds:g} s a call and"
        f" {limits.check_seconds:g} s a check): look for a loop that never ends",
        "memory limit": f"asked for more than {limits.memory_bytes // 2**30} GB of memory",
        "output limit": f"printed more than {limits.output_characters:,} characters",
        "result limit": f"returned more than {limits.reply_bytes // 2**20} MB",
        "disk limit": f"wrote more than {limits.scratch_bytes // 2**20} MB"
        f" or {limits.scratch_files} files",
        "thread limit": f"started more than {limits.threads} threads",
        "crash": "made Python crash, or end without an answer",
    }
    kind = str(reply["failure"]) if str(reply["failure"]) in causes else "crash"
    place = _place(reply.get("frames"), pieces, files) if kind != "not written" else ""
    return CodeFailed(kind, f"`{name}` {causes[kind].rstrip('.')}.{place}")


def _place(frames: Any, pieces: Mapping[str, Statement], files: Files) -> str:
    for frame in reversed(frames if isinstance(frames, list) else []):
        match frame:
            case [str(filename), int(line)] if filename in pieces:
                piece = pieces[filename]
                cell = f", cell {piece.cell.number}" if piece.cell.number else ""
                return _quote(piece.cell.notebook + cell, piece.cell.source, piece.line + line - 1)
            case [str(filename), int(line)]:
                own = PurePath(filename).as_posix().rpartition("/work/")[2]
                if own in files:
                    return _quote(own, as_text(files[own]), line)
    return ""


def _quote(where: str, source: str, line: int) -> str:
    lines = source.split("\n")
    if not 1 <= line <= len(lines):
        return f" See {where}."
    return f" See {where}, line {line}: `{lines[line - 1].strip()[:120]}`"
