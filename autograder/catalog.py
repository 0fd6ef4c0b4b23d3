"""The labs, by name."""

import importlib
import pkgutil
import re
import types
from dataclasses import replace

from autograder import labs
from autograder.checks import Lab
from voicekit import InputError


def lab_names() -> list[str]:
    return [_lab_in(module).name for module in _modules()]


def find_lab(name: str, additions: str = "") -> Lab:
    """A lab by its name, "lab1-turns". `additions` is the text of an instructor's checks.py."""
    module = name.partition("-")[0]
    lab = _lab_in(module) if module in _modules() else None
    if lab is None or lab.name != name:
        raise InputError(f"there is no assignment {name!r}; choose from {', '.join(lab_names())}")
    if not additions:
        return lab
    added = types.ModuleType("checks")
    try:
        exec(compile(additions, "checks.py", "exec"), vars(added))
    except Exception as error:
        raise InputError(f"{name}/checks.py: {type(error).__name__}: {error}") from error
    return replace(
        lab,
        checks=(*lab.checks, *getattr(added, "CHECKS", ())),
        questions=(*lab.questions, *getattr(added, "QUESTIONS", ())),
        answers=(*lab.answers, *getattr(added, "ANSWERS", ())),
    )


def _modules() -> list[str]:
    found = (module.name for module in pkgutil.iter_modules(labs.__path__))
    return sorted(name for name in found if re.fullmatch(r"lab\d+", name))


def _lab_in(module: str) -> Lab:
    return importlib.import_module(f"{labs.__name__}.{module}").LAB
