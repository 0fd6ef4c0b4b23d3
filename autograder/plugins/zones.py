"""nbgrader reads "-0800" as 800 seconds and "PST" as UTC. It gets this package's reader instead."""

import sys
from typing import Any

from nbgrader import coursedir, utils
from nbgrader.apps import api, zipcollectapp
from nbgrader.exchange.default import collect

from autograder.classroom.times import parse_utc
from voicekit import InputError


def install() -> None:
    for module in (utils, coursedir, api, zipcollectapp, collect):
        module.parse_utc = parse_utc
    stock = sys.excepthook

    def explain(kind: type[BaseException], error: BaseException, traceback: Any) -> None:
        if isinstance(error, InputError):  # nbgrader's commands catch nothing
            print(f"Error: {error}", file=sys.stderr)
            sys.exit(2)
        stock(kind, error, traceback)

    sys.excepthook = explain
