"""What the benchmarks share."""

import os
import time
from collections.abc import Callable
from pathlib import Path

REAL_DATA = Path(os.environ.get("VOICEKIT_TEST_DATA", Path(__file__).parents[2] / "shared/data"))


def cpu_seconds(job: Callable[[], object], repeats: int = 3) -> float:
    """The least CPU time of a few runs, which other work on the machine disturbs least."""
    times = []
    for _ in range(repeats):
        start = time.process_time()
        job()
        times.append(time.process_time() - start)
    return min(times)
