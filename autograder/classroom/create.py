"""Makes a new course folder."""

import json
import re
import secrets
import shutil
from pathlib import Path

from autograder.catalog import lab_names
from autograder.classroom.course import CONFIG_FILE, FORMAT_VERSION, Course
from autograder.classroom.gradebook import open_gradebook
from autograder.classroom.sources import refresh_sources
from autograder.paths import COURSE, SECRET_FILE
from voicekit import InputError

LEARNERS_CONFIG = Path("for-learners", CONFIG_FILE)
_PRIVATE = ("lessons", "teaching", "source", "release", "submitted", "autograded", "feedback")
_FOR_LEARNERS = """\
# Put this in ~/.jupyter, or in the folder where you start JupyterLab.
c = get_config()
c.CourseDirectory.course_id = {course_id!r}
c.Exchange.root = {exchange!r}
"""


def create_course(root: Path, course_id: str, exchange: Path | None = None) -> Course:
    """Other accounts can reach the exchange inside it, and nothing else that matters."""
    if root.exists() and (not root.is_dir() or any(root.iterdir())):
        raise InputError(f"{root} exists and is not an empty folder; a course needs a new one")
    if not re.fullmatch(r"[\w.-]+", course_id):
        raise InputError(f"a course id has only letters, digits, '.', '-' and '_': {course_id!r}")
    root = root.resolve()
    exchange_root = (exchange or root / "exchange").resolve()
    root.mkdir(parents=True, exist_ok=True)
    root.chmod(0o711)
    if not exchange_root.exists():
        exchange_root.mkdir(parents=True)
        exchange_root.chmod(0o1777)  # nbgrader wants every learner to be able to write here
    for path in COURSE.rglob("*"):
        if path.is_file() and "__pycache__" not in path.parts:
            (root / path.relative_to(COURSE)).parent.mkdir(parents=True, exist_ok=True)
            shutil.copyfile(path, root / path.relative_to(COURSE))
    for name in _PRIVATE:
        (root / name).mkdir(exist_ok=True)
        (root / name).chmod(0o700)
    for name in (CONFIG_FILE, "gradebook.db", SECRET_FILE):
        (root / name).touch()
        (root / name).chmod(0o600)
    secret = {"version": FORMAT_VERSION, "secret": secrets.token_hex(32)}
    (root / SECRET_FILE).write_text(json.dumps(secret))

    settings = (root / CONFIG_FILE).read_text("utf-8").replace('"turn-taking"', f'"{course_id}"')
    if exchange:
        settings = settings.replace('str(ROOT / "exchange")', repr(str(exchange_root)))
    (root / CONFIG_FILE).write_text(settings, "utf-8")
    (root / LEARNERS_CONFIG).parent.mkdir()
    for_learners = _FOR_LEARNERS.format(course_id=course_id, exchange=str(exchange_root))
    (root / LEARNERS_CONFIG).write_text(for_learners, "utf-8")

    course = Course.find(root)
    assert course
    with open_gradebook(course):
        pass
    for assignment in lab_names():
        refresh_sources(course, assignment)
    return course
