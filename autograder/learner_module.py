"""Writes a lab's module from the notebooks, and never over edits made to the file itself."""

import hashlib
import itertools
import re
from enum import Enum, auto
from pathlib import Path

from autograder.submission.files import as_text
from autograder.submission.work import Work

_HEADER = """\
# Exported from the notebooks ({stamp}). This file is what is graded.
# You may edit it here instead; exports will then leave it alone.
"""
_STAMPED = re.compile(re.escape(_HEADER).replace(r"\{stamp\}", r"(\w+)") + "(.*)", re.DOTALL)


class Exported(Enum):
    WRITTEN = auto()
    NOTHING_YET = auto()
    KEPT_EDITS = auto()


def module_text(work: Work, names: tuple[str, ...]) -> str:
    """These answers as one module, with the imports, constants and helpers that they use."""
    pieces = work.code.needed_for(names)
    imports = dict.fromkeys(piece.source for piece in pieces if piece.is_import)
    blocks = ["\n".join(imports), *(piece.source for piece in pieces if not piece.is_import)]
    return "\n\n\n".join(filter(None, blocks)) + "\n"


def export(work: Work, folder: Path, overwrite: bool = False) -> Exported:
    """With `overwrite`, an edited file is replaced after all, and kept under another name."""
    path = folder / work.lab.module
    edited = path.exists() and not is_untouched(path)
    if edited and not overwrite:
        return Exported.KEPT_EDITS
    definitions = (work.code.definition(name) for name in work.lab.exports)
    if not any(found and not found.is_stub and not found.is_import for found in definitions):
        return Exported.NOTHING_YET
    body = module_text(work, work.lab.exports)
    if edited:
        backups = (path.with_name(f"{path.name}.{number}.bak") for number in itertools.count(1))
        path.rename(next(backup for backup in backups if not backup.exists()))
    path.write_text(_HEADER.format(stamp=_stamp(body)) + body, "utf-8")
    return Exported.WRITTEN


def is_untouched(path: Path) -> bool:
    stamped = _STAMPED.fullmatch(as_text(path.read_bytes()))
    return bool(stamped and stamped[1] == _stamp(stamped[2]))


def _stamp(body: str) -> str:
    return hashlib.sha256(body.strip().encode()).hexdigest()[:8]
