"""Lets a check see that an answer used a method of the library."""

from typing import Any


class Tally:
    """Counts the calls of a class's method, from now until `close`."""

    def __init__(self, owner: type, name: str) -> None:
        self._count, method = 0, getattr(owner, name)
        self._original = owner, name, method

        def counted(*args: Any, **kwargs: Any) -> Any:
            self._count += 1
            return method(*args, **kwargs)

        setattr(owner, name, counted)

    def close(self) -> int:
        setattr(*self._original)
        return self._count
