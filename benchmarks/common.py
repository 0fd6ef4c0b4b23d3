"""What the benchmarks share."""

import os
import subprocess
import time
from collections.abc import Callable
from pathlib import Path

ROOT = Path(__file__).parents[1]
REAL_DATA = Path(os.environ.get("VOICEKIT_TEST_DATA", ROOT.parent / "shared/data"))
FIRST_RELEASE = "c5c16d5"


def cpu_seconds(job: Callable[[], object], repeats: int = 3) -> float:
    """The least CPU time of a few runs, which other work on the machine disturbs least."""
    times = []
    for _ in range(repeats):
        start = time.process_time()
        job()
        times.append(time.process_time() - start)
    return min(times)


def unpack_first_release(folder: Path) -> Path:
    """0.1.0's files, from the repository's history. Python run in that folder imports them."""
    folder.mkdir(parents=True, exist_ok=True)
    archive = subprocess.check_output(["git", "archive", FIRST_RELEASE], cwd=ROOT)
    subprocess.run(["tar", "-x"], input=archive, cwd=folder, check=True)
    return folder
