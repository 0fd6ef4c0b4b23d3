"""What stands in, in the sandbox, for the library's own version of an exercise."""

from typing import Any, NoReturn


class LibraryAnswer(BaseException):
    """Not an Exception, so that it gets past `except Exception`."""


class _Refusing(type):
    label: str

    def __call__(cls, *args: Any, **kwargs: Any) -> NoReturn:
        raise LibraryAnswer(cls.label)

    def __getattr__(cls, name: str) -> type:
        return stand_in(cls.label, name)

    def __iter__(cls) -> NoReturn:
        raise LibraryAnswer(cls.label)


def stand_in(owner: str, name: str) -> type:
    """Something that can be imported and subclassed, but fails the check that calls it."""
    if name.startswith("__"):
        raise AttributeError(name)
    return _Refusing(name, (), {"label": f"{owner}.{name}"})
