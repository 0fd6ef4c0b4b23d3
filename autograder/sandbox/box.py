"""A scratch folder with a learner's files, and the child that works in it."""

import shutil
import tempfile
from collections.abc import Iterable, Mapping
from contextlib import suppress
from dataclasses import dataclass, field
from pathlib import Path
from typing import Any

from autograder.sandbox.backends import Backend
from autograder.sandbox.child import Child
from autograder.sandbox.library import stage_library
from autograder.sandbox.limits import Limits


@dataclass(frozen=True)
class Sandbox:
    """How code is to be run. `private` folders stay hidden even inside a visible one."""

    backend: Backend
    private: tuple[Path, ...] = ()
    limits: Limits = field(default_factory=Limits)


class Box:
    """Starts a child when one is needed, and a new one with fresh files after a crash."""

    def __init__(
        self, sandbox: Sandbox, files: Mapping[str, bytes], off_limits: Iterable[str] = ()
    ) -> None:
        self.sandbox, self._files, self._off_limits = sandbox, files, off_limits
        self._folder: Path | None = None
        self._child: Child | None = None

    def __enter__(self) -> "Box":
        return self

    def __exit__(self, *error: object) -> None:
        self.close()

    @property
    def running(self) -> bool:
        return self._child is not None and self._child.running

    @property
    def scratch(self) -> Path:
        assert self._folder
        return self._folder / "work"

    def start_check(self) -> None:
        """Have a child ready, with no objects and a full allowance of time."""
        for _ in range(2):  # the last check may have left the child in no state to go on
            child = self._child if self._child and self.running else self._start()
            assert child.meter
            child.meter.start_check()
            if "failure" not in child.ask(("reset",), self.sandbox.limits.call_seconds):
                return
            child.close()

    def ask(self, request: tuple[Any, ...], seconds: float) -> dict[str, Any]:
        if self._child is None or not self.running:
            return {"failure": "crash"}
        return self._child.ask(request, seconds)

    def close(self) -> None:
        if self._child:
            self._child.close()
        if self._folder:
            with suppress(RecursionError):
                shutil.rmtree(self._folder, ignore_errors=True)
        self._child = self._folder = None

    def _start(self) -> Child:
        self.close()
        self._folder = Path(tempfile.mkdtemp(prefix="voicecourse-")).resolve()
        library = self._folder / "library"
        stage_library(library, self._off_limits)
        self.scratch.mkdir()
        for name, content in self._files.items():
            with suppress(OSError):  # a name that this file system can't hold
                (self.scratch / name).parent.mkdir(parents=True, exist_ok=True)
                (self.scratch / name).write_bytes(content)
        sandbox = self.sandbox
        self._child = Child(sandbox.backend, library, self.scratch, sandbox.private, sandbox.limits)
        return self._child
