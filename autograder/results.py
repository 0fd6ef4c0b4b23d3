"""Validates what learners' code gave back. Each raises a Mistake that says what is wrong."""

import math
import reprlib
from typing import Any

import numpy as np
from numpy.typing import NDArray

from autograder.checks import Mistake
from voicekit import Segment

MAX_PAIRS = 10_000


def number(value: Any, what: str) -> float:
    """A finite number. `what` names the value in the message: "the gain"."""
    if isinstance(value, np.ndarray) and value.size == 1:
        value = value.item()
    if isinstance(value, bool) or not isinstance(value, int | float):
        raise _wrong_shape(value, what, "a number")
    if not (abs(value) < 1e100 and math.isfinite(value)):
        raise Mistake("not a number", f"{_sentence(what)} is NaN or infinite.")
    return float(value)


def pairs(value: Any, what: str) -> list[Segment]:
    """A list of (start, end), as tuples, lists, an array or `start_s`/`end_s` records."""
    if isinstance(value, np.ndarray):
        value = value.tolist()
    if not isinstance(value, list) or len(value) > MAX_PAIRS:
        raise _wrong_shape(value, what, "a list of (start, end) pairs")
    found = []
    for item in value:
        if isinstance(item, dict):
            item = [item[key] for key in ("start_s", "start", "end_s", "end") if key in item]
        if (
            not isinstance(item, list | np.ndarray)
            or getattr(item, "ndim", 1) != 1
            or len(item) != 2
        ):
            raise _wrong_shape(value, what, "a list of (start, end) pairs")
        times = item.tolist() if isinstance(item, np.ndarray) else item
        found.append(Segment(*(number(time, f"a time in {what}") for time in times)))
    return found


def signal(value: Any, what: str, length: int | None = None) -> NDArray[np.float64]:
    """A one-dimensional array of finite numbers, of the given length if there is one."""
    try:
        array = np.asarray(value)
    except ValueError:
        array = np.asarray(None)
    if array.ndim != 1 or array.dtype.kind not in "iuf":
        raise _wrong_shape(value, what, "a one-dimensional array of numbers")
    if length is not None and len(array) != length:
        raise Mistake("wrong shape", f"{_sentence(what)} has {len(array)} values, not {length}.")
    array = array.astype(np.float64)
    if not (np.abs(array) < 1e100).all():
        raise Mistake("not a number", f"{_sentence(what)} holds NaN or infinite values.")
    return array


def _wrong_shape(value: Any, what: str, expected: str) -> Mistake:
    shown = f"an array of shape {value.shape}" if hasattr(value, "shape") else reprlib.repr(value)
    hint = " Is a `return` missing?" if value is None else ""
    return Mistake("wrong shape", f"{_sentence(what)} should be {expected}, not {shown}.{hint}")


def _sentence(what: str) -> str:
    """Capitalises "the gain" but leaves a name such as "energy.json" as it is."""
    return what[0].upper() + what[1:] if what.startswith(("the ", "a ", "your ", "what ")) else what
