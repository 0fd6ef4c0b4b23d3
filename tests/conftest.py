import os

import pytest
from hypothesis import settings

from benchmarks.common import REAL_DATA

# Tests run in parallel, one to a core.
os.environ.setdefault("OPENBLAS_NUM_THREADS", "1")

settings.register_profile("quick", derandomize=True, deadline=None, max_examples=25, database=None)
settings.load_profile("quick")


@pytest.fixture(scope="session")
def real_data():
    """The folder of real recordings that docs/contributing.md describes."""
    if not REAL_DATA.is_dir():
        pytest.skip(f"the real recordings are not in {REAL_DATA}")
    return REAL_DATA


@pytest.hookimpl(wrapper=True)
def pytest_runtest_makereport():
    report = yield
    if report.skipped and os.environ.get("CI"):
        report.outcome = "failed"
        report.longrepr = f"nothing may skip in CI: {report.longrepr}"
    return report
