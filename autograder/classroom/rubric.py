"""All that it takes to grade one assignment, as plain data that can go to another machine."""

from dataclasses import dataclass, field
from functools import cache, cached_property
from pathlib import Path

import autograder
import voicekit
from autograder.catalog import find_lab
from autograder.checks import Lab
from autograder.grading import grade, ungraded
from autograder.paths import NOTEBOOKS
from autograder.report import Report
from autograder.sandbox.box import Sandbox
from autograder.submission.cells import read_cells
from autograder.submission.files import Files, Unreadable, digest, read_files
from autograder.submission.work import Work
from autograder.submission.written import find_written


@dataclass(frozen=True)
class Graded:
    report: Report
    work: Work | None = None
    written: dict[str, str] = field(default_factory=dict)


@dataclass(frozen=True)
class Rubric:
    """With no `secret`, it grades on the practice calls. `released` is what was handed out."""

    assignment: str
    secret: bytes | None = field(repr=False)
    additions: str = ""
    released: Files = field(default_factory=dict, repr=False)
    private: tuple[Path, ...] = ()

    @property
    def lab(self) -> Lab:
        return _lab(self.assignment, self.additions)

    @cached_property
    def handout(self) -> Files:
        return self.released or read_files(NOTEBOOKS / self.lab.name)

    def fingerprint(self) -> str:
        """Changes with anything that could change a grade, this package's own code included."""
        settings = {"/secret": self.secret or b"", "/additions": self.additions.encode()}
        return digest({**self.handout, **settings, "/code": _code_digest().encode()})

    def grade(self, files: Files, sandbox: Sandbox) -> Graded:
        try:
            work = Work(self.lab, files)
        except Unreadable as problem:
            return Graded(ungraded(self.lab, problem.status, str(problem)))
        released = {name: read_cells(name, content) for name, content in self.handout.items()}
        written = find_written(self.lab, released, work.notebooks)
        return Graded(grade(work, sandbox, self.secret, written), work, written)

    def grade_path(self, path: Path, sandbox: Sandbox) -> Graded:
        try:
            return self.grade(read_files(path), sandbox)
        except Unreadable as problem:
            return Graded(ungraded(self.lab, problem.status, str(problem)))


_lab = cache(find_lab)


@cache
def _code_digest() -> str:
    roots = [Path(package.__path__[0]) for package in (autograder, voicekit)]
    sources = [(root, path) for root in roots for path in root.rglob("*.py")]
    return digest(
        {path.relative_to(root.parent).as_posix(): path.read_bytes() for root, path in sources}
    )
