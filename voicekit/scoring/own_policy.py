"""A module of your own as a policy: what labs 2, 3 and 5 export, or anything shaped like it."""

import sys
import traceback
from collections.abc import Callable, Iterable, Iterator
from contextlib import contextmanager, redirect_stdout
from functools import lru_cache
from importlib.machinery import SourceFileLoader
from importlib.util import module_from_spec, spec_from_loader
from pathlib import Path
from types import ModuleType
from typing import Any

from voicekit.audio import to_samples
from voicekit.endpointing.policies import Log
from voicekit.errors import InputError
from voicekit.turntaking import BotStarted, BotStopped, Chunker, Decision, Event, Kind

_EXPORTS = ("build_controller", "Agent", "Endpointer")  # the first that it has is used

_Push = Callable[[Event], list[Decision]]


def is_file(policy: str) -> bool:
    return policy.lower().endswith(".py")


def own_module(path: Path) -> ModuleType:
    """The file, imported once until it changes."""
    with _faults_of(path):
        return _imported(path.resolve(), path.stat().st_mtime_ns)


def own_decisions(path: Path, events: Iterable[Event], log: Log | None = None) -> list[Decision]:
    """What the module decides on one call. It is run as it is, with no sandbox."""
    module = own_module(path)
    with _faults_of(path):
        export = next((name for name in _EXPORTS if hasattr(module, name)), None)
        if export is None:
            raise InputError(f"{path}: defines none of {', '.join(_EXPORTS)}")
        made = getattr(module, export)()
        push = _greeted(made) if export == "build_controller" else _by_chunks(made, export)
        decisions: list[Decision] = []
        for event in events:
            decisions += (decided := push(event))
            if log:
                log(event)
                for decision in decided:
                    log(decision)
        return decisions


@lru_cache(maxsize=16)
def _imported(path: Path, _changed: int) -> ModuleType:
    loader = SourceFileLoader(f"voicekit_policy_{abs(hash(path))}", str(path))
    spec = spec_from_loader(loader.name, loader)
    assert spec
    module = sys.modules[loader.name] = module_from_spec(spec)  # dataclasses look it up there
    sys.path.append(str(path.parent))  # for what it imports from beside it
    exec(compile(path.read_bytes(), str(path), "exec"), vars(module))
    return module


def _greeted(controller: Any) -> _Push:
    """Some controllers are deaf until the agent has spoken, which not all labels show."""
    controller.push(BotStarted())
    controller.push(BotStopped())
    push: _Push = controller.push
    return push


def _by_chunks(listener: Any, export: str) -> _Push:
    chunker = Chunker()

    def push(event: Event) -> list[Decision]:
        if not (chunk := chunker.push(event)):
            return []
        said = listener.push(chunk)
        ends = said == "answer" and not chunk.agent_speaking if export == "Agent" else said
        return [Decision(Kind.TURN_STOPPED, to_samples(chunk.time_s), str(said))] if ends else []

    return push


@contextmanager
def _faults_of(path: Path) -> Iterator[None]:
    if not path.is_file():
        raise InputError(f"{path}: no such file")
    try:
        with redirect_stdout(sys.stderr):  # or a print would spoil --json
            yield
    except (Exception, SystemExit) as error:
        frames = traceback.extract_tb(error.__traceback__)
        lines = [frame.lineno for frame in frames if frame.filename == str(path.resolve())]
        if isinstance(error, InputError) and not lines:
            raise
        where = f"{path}, line {lines[-1]}" if lines else path
        raise InputError(f"{where}: {type(error).__name__}: {error}") from error
