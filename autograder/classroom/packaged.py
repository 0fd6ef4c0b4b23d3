"""The course material that comes with the package: today's, and that of release 0.1.0.

Courses and notebooks from 0.1.0 have no record of what they began as, so the package keeps one.
"""

import zipfile
from functools import cache
from pathlib import Path

from autograder.paths import COURSE, NOTEBOOKS
from autograder.submission.files import Files
from autograder.submission.written import Release

# Each is a `git archive` of that folder. The solutions are in COURSE, which learners may not read.
_FIRST_RELEASE = {
    "course": COURSE / "course-0.1.0.zip",
    "notebooks": Path(__file__).with_name("notebooks-0.1.0.zip"),
}


@cache
def first_release(folder: str) -> Files:
    """The files that 0.1.0 had below that folder, such as "course"."""
    with zipfile.ZipFile(_FIRST_RELEASE[folder.partition("/")[0]]) as archive:
        names = (name for name in archive.namelist() if name.startswith(f"{folder}/"))
        return {n.removeprefix(f"{folder}/"): archive.read(n) for n in names if n[-1] != "/"}


def notebooks_in(folder: Path) -> Files:
    return {path.name: path.read_bytes() for path in sorted(folder.glob("*.ipynb"))}


@cache
def public_releases(assignment: str) -> tuple[Release, ...]:
    versions = notebooks_in(NOTEBOOKS / assignment), first_release(f"notebooks/{assignment}")
    return tuple(Release.read(files) for files in versions)
