"""Puts a child's failure into words: the cause, and the learner's own line."""

import re
from collections.abc import Mapping
from pathlib import PurePath
from typing import Any

from autograder.checks import CodeFailed
from autograder.sandbox.limits import Limits
from autograder.submission.files import Files, as_text
from autograder.submission.program import Program

_NO_FILE = (
    "Graded code can read only the files in the lab's own folder: not the course's recordings."
    " Use the function's arguments, or write the value out."
)
# By the text of the exception.
_ADVICE = {
    r"ModuleNotFoundError": "Graded code has Python's own modules, NumPy, SciPy, voicekit and the"
    " .py files in the lab's folder. Do without any other.",
    r"FileNotFoundError|PermissionError: .*: '|InputError: .*[Nn]o such file": _NO_FILE,
    r"NameError: name '(_+\d*|In|Out|display|get_ipython)'": "Only a notebook has that name.",
}


def explain(
    name: str,
    reply: dict[str, Any],
    programs: Mapping[str, Program],
    files: Files,
    limits: Limits,
) -> CodeFailed:
    """`reply` comes from the sandbox, so nothing in it is trusted to be more than text.

    `programs` are those that were loaded, by the name of the answer.
    """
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
        "memory limit": f"asked for more than {_size(limits.memory_bytes)} of memory",
        "output limit": f"printed more than {limits.output_characters:,} characters",
        "result limit": f"returned more than {limits.reply_bytes // 2**20} MB",
        "disk limit": f"wrote more than {limits.scratch_bytes // 2**20} MB"
        f" or {limits.scratch_files} files",
        "thread limit": f"started more than {limits.threads} threads",
        "crash": "made Python crash, or end without an answer",
    }
    kind = str(reply["failure"]) if str(reply["failure"]) in causes else "crash"
    program = programs.get(name)
    if program and kind in ("not written", "exception"):
        is_missing = {f"NameError: name '{it}' is not defined" for it in program.unwritten}
        if program.unwritten and (kind == "not written" or detail in is_missing):
            return CodeFailed("not written", program.explain_unwritten(name))
        if program.obstacle and kind == "exception":
            return CodeFailed("needs the notebook", program.explain_obstacle(name))
    advice = "".join(f" {text}" for sign, text in _ADVICE.items() if re.match(sign, detail))
    place = _place(reply.get("frames"), programs, files) if kind != "not written" else ""
    return CodeFailed(kind, f"`{name}` {causes[kind].rstrip('.')}.{advice}{place}")


def _size(size: int) -> str:
    return f"{size / 2**30:g} GB" if size >= 2**30 else f"{size // 2**20} MB"


def _place(frames: Any, programs: Mapping[str, Program], files: Files) -> str:
    for frame in reversed(frames if isinstance(frames, list) else []):
        match frame:
            case [str(filename), int(line)]:
                own = PurePath(filename).as_posix().rpartition("/work/")[2]
                if program := programs.get(filename.strip("<>")):
                    return f" See {program.quote(line)}"
                if own in files:
                    return f" See {Program('', own, as_text(files[own])).quote(line)}"
    return ""
