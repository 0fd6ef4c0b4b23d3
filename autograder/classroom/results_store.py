"""autograded/STUDENT/ASSIGNMENT: result.json, and the notebooks that Formgrader shows."""

import json
import shutil
from pathlib import Path
from typing import Any

from autograder.classroom.marking import RESULT_VERSION, Marked
from autograder.submission.files import EXCHANGE_FILES
from voicekit import InputError

_RESULT = "result.json"


def read_result(folder: Path) -> dict[str, Any] | None:
    try:
        result = json.loads((folder / _RESULT).read_bytes())
    except (FileNotFoundError, ValueError):
        return None
    if result["version"] > RESULT_VERSION:
        raise InputError(f"{folder / _RESULT}: made by a newer release; upgrade this one")
    return result


def write_result(folder: Path, marked: Marked) -> None:
    """Each file is replaced whole, the result last: once it is there, the submission is done."""
    folder.mkdir(parents=True, exist_ok=True)
    for name, text in {**marked.notebooks, _RESULT: json.dumps(marked.result)}.items():
        partial = folder / ".partial"
        partial.write_text(text, "utf-8")
        partial.replace(folder / name)


def copy_exchange_files(source: Path, destination: Path) -> None:
    """nbgrader finds a learner's feedback by these two files of the submission."""
    destination.mkdir(parents=True, exist_ok=True)
    for name in EXCHANGE_FILES:
        if is_small_file(source / name):
            shutil.copyfile(source / name, destination / name)
        else:
            (destination / name).unlink(missing_ok=True)


def is_small_file(path: Path) -> bool:
    return path.is_file() and not path.is_symlink() and path.stat().st_size < 1000
