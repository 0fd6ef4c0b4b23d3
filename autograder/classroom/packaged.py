"""The course material that comes with the package: today's, and that of release 0.1.0.

Courses and notebooks from 0.1.0 have no record of what they began as, so the package keeps one.
"""

import zipfile
from functools import cache
from pathlib import Path

from autograder.paths import NOTEBOOKS
from autograder.submission.files import Files
from autograder.submission.written import Release

_FIRST_RELEASE = Path(__file__).with_name("course-0.1.0.zip")  # git archive: course, notebooks


def first_release(folder: str) -> Files:
    """The files that 0.1.0 had below that folder, such as "course"."""
    with zipfile.ZipFile(_FIRST_RELEASE) as archive:
        names = (name for name in archive.namelist() if name.startswith(f"{folder}/"))
        return {n.removeprefix(f"{folder}/"): archive.read(n) for n in names if n[-1] != "/"}


def notebooks_in(folder: Path) -> Files:
    return {path.name: path.read_bytes() for path in sorted(folder.glob("*.ipynb"))}


@cache
def public_releases(assignment: str) -> tuple[Release, ...]:
    versions = notebooks_in(NOTEBOOKS / assignment), first_release(f"notebooks/{assignment}")
    return tuple(Release.read(files) for files in versions)
