"""Starts a child's process behind one of the back ends."""

import os
import subprocess
import sys
from collections.abc import Callable
from contextlib import closing
from pathlib import Path
from typing import Any

from autograder.sandbox import account, backends
from autograder.sandbox.backends import Backend, View
from voicekit.models import store

_MAIN = (
    "import sys; sys.path.append(sys.argv.pop());"
    " from autograder.sandbox.inside.runner import Runner; Runner().serve()"
)


def launch(backend: Backend, view: View) -> tuple[subprocess.Popen[bytes], dict[str, Any]]:
    """The process, and the settings with which it is to shut itself in."""
    command = [str(backends.PYTHON), "-SPB", "-Xutf8", "-c", _MAIN, str(view.library)]
    if backend is Backend.BUBBLEWRAP:
        command = backends.bubblewrap_command(view) + command
    environment = _environment(view.scratch)
    with closing(account.Doors()) as doors:
        reach: Callable[[Path], str] = str
        if backend is Backend.ACCOUNT:
            account.set_modes(view.hidden, view.library)
            reach = doors.to
            environment["PYTHONHOME"] = reach(Path(sys.base_prefix))
        if store.folder().is_dir():
            environment["VOICEKIT_MODELS"] = reach(store.folder())
        settings = {
            "path": list(map(reach, view.packages)),
            "backend": str(backend) if sys.platform == "linux" else None,
            "landlock": backends.landlock_rules(view) if backend is Backend.LANDLOCK else None,
        }
        process = subprocess.Popen(
            command,
            stdin=subprocess.PIPE,
            stdout=subprocess.PIPE,
            stderr=subprocess.PIPE,
            cwd=view.scratch,
            env=environment,
            start_new_session=True,
            pass_fds=doors.descriptors,
        )
    return process, settings


def _environment(scratch: Path) -> dict[str, str]:
    """Nothing of the grader's environment gets through, but what Python needs to start."""
    needed = ["LD_LIBRARY_PATH"] if sys.platform != "win32" else ["SYSTEMROOT", "PATH"]
    return {
        **{name: os.environ[name] for name in needed if name in os.environ},
        **dict.fromkeys(["HOME", "USERPROFILE", "TMPDIR", "TEMP"], str(scratch)),
        **dict.fromkeys(["OPENBLAS_NUM_THREADS", "OMP_NUM_THREADS", "MKL_NUM_THREADS"], "1"),
        "MALLOC_ARENA_MAX": "2",
        "MPLBACKEND": "Agg",
        "PYTHONHASHSEED": "0",
    }
