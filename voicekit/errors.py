"""Errors whose message is written for the user."""


class InputError(ValueError):
    """A file or a value can't be used. The message names it and the cause, on one line."""


class ModelError(RuntimeError):
    """A model can't be fetched or loaded. The message says why and what to do."""
