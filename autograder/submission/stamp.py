"""The heading of an exported module, which shows whether anyone has edited it since."""

import hashlib
import re

_HEADER = """\
# Exported from the notebooks ({stamp}). This file is what is graded.
# You may edit it here instead; exports will then leave it alone.
"""
_STAMPED = re.compile(re.escape(_HEADER).replace(r"\{stamp\}", r"(\w+)") + "(.*)", re.DOTALL)


def stamped(body: str) -> str:
    return _HEADER.format(stamp=_stamp(body)) + body


def is_intact(text: str) -> bool:
    found = _STAMPED.fullmatch(text)
    return bool(found and found[1] == _stamp(found[2]))


def _stamp(body: str) -> str:
    return hashlib.sha256(body.strip().encode()).hexdigest()[:8]
