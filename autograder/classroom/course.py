"""An instructor's course folder."""

import hmac
import json
from dataclasses import dataclass
from functools import cached_property
from pathlib import Path

from filelock import FileLock
from jupyter_core.paths import jupyter_config_path
from nbgrader.coursedir import CourseDirectory
from traitlets.config import Config, PyFileConfigLoader

from autograder.classroom.rubric import Rubric
from autograder.paths import SECRET_FILE
from voicekit import InputError

CONFIG_FILE = "nbgrader_config.py"
FORMAT_VERSION = 1


@dataclass(frozen=True)
class Course:
    directory: CourseDirectory
    config: Config

    @classmethod
    def find(cls, start: Path) -> "Course | None":
        """The course that `start` is in, with the settings that nbgrader would read."""
        start = start.resolve()
        root = next((p for p in [start, *start.parents] if (p / SECRET_FILE).is_file()), None)
        if root is None:
            return None
        config = Config(CourseDirectory={"root": str(root)})
        for folder in [*map(Path, reversed(jupyter_config_path())), root]:
            if (folder / CONFIG_FILE).is_file():
                config.merge(PyFileConfigLoader(CONFIG_FILE, str(folder)).load_config())
        return cls(CourseDirectory(config=config), config)

    @classmethod
    def here(cls) -> "Course":
        if course := cls.find(Path.cwd()):
            return course
        raise InputError(f"{Path.cwd()} is not in a course: make one with `voicecourse init DIR`")

    @property
    def root(self) -> Path:
        return Path(self.directory.root)

    @property
    def lessons(self) -> Path:
        return self.root / "lessons"

    @property
    def private(self) -> tuple[Path, ...]:
        """What no sandbox may see, wherever it is."""
        return (self.root, Path(self.config.Exchange.get("root", self.root)))

    @cached_property
    def secret(self) -> bytes:
        path = self.root / SECRET_FILE
        try:
            stored = json.loads(path.read_bytes())
            if stored["version"] > FORMAT_VERSION:
                raise InputError(f"{path}: made by a newer release; upgrade this one")
            return bytes.fromhex(stored["secret"])
        except InputError:
            raise
        except (OSError, ValueError, LookupError, TypeError) as error:
            raise InputError(f"{path}: missing or damaged; restore it from a backup") from error

    def folder(self, step: str, assignment: str, student: str = ".") -> Path:
        """`step` is source, release, submitted, autograded or feedback."""
        name = getattr(self.directory, f"{step}_directory")
        return Path(self.directory.format_path(name, student, assignment))

    def students(self, step: str, assignment: str) -> list[str]:
        """Who has a folder for the assignment at that step."""
        parent = self.root / getattr(self.directory, f"{step}_directory")
        names = sorted(path.name for path in parent.glob("*"))
        return [name for name in names if self.folder(step, assignment, name).is_dir()]

    def additions(self, assignment: str) -> str:
        """The instructor's own checks for a lab, if any."""
        path = self.lessons / assignment / "checks.py"
        return path.read_text("utf-8-sig") if path.is_file() else ""

    def rubric(self, assignment: str) -> Rubric:
        released = sorted(self.folder("release", assignment).glob("*.ipynb"))
        notebooks = {path.name: path.read_bytes() for path in released}
        return Rubric(assignment, self.secret, self.additions(assignment), notebooks, self.private)

    def alias(self, student: str) -> str:
        """A name for leaderboards that only the instructor can trace."""
        return "agent-" + hmac.digest(self.secret, f"alias/{student}".encode(), "sha256")[:4].hex()

    def lock(self) -> FileLock:
        """Held while grades are written. The system releases it if the process is killed."""
        return FileLock(self.root / ".grading.lock")
