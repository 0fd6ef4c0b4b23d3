"""A chunk of a stream as built-in types, which pickle several times as fast as arrays do."""

import sys
from typing import Any


def packed(value: Any) -> tuple[Any, ...]:
    kind = type(value)
    if kind.__name__ == "ndarray" and value.ndim == 1 and value.dtype.kind == "f":
        return value.dtype.char, bytearray(value.tobytes())
    if kind.__name__ == "Chunk":
        arrays = {name: packed(getattr(value, name)) for name in ("samples", "playback")}
        return kind, vars(value) | arrays, tuple(arrays)
    return (value,)


def unpacked(parts: tuple[Any, ...]) -> Any:
    if len(parts) == 1:
        return parts[0]
    if len(parts) == 2:
        return sys.modules["numpy"].frombuffer(parts[1], parts[0])
    kind, fields, arrays = parts
    chunk = object.__new__(kind)
    vars(chunk).update(fields, **{name: unpacked(fields[name]) for name in arrays})
    return chunk
