import shutil
import subprocess
import sys

import pytest
from click.testing import CliRunner
from filelock import FileLock

from autograder import masters
from autograder.catalog import find_lab
from autograder.classroom.course import Course
from autograder.classroom.create import create_course
from autograder.cli import main
from autograder.submission.files import read_files
from autograder.testing import run_notebooks

LAB = "lab1-turns"


@pytest.fixture(scope="session")
def made_once(tmp_path_factory, worker_id):
    """Makes a folder once for the whole run, however many processes the tests are spread over."""
    base = tmp_path_factory.getbasetemp()
    shared = base if worker_id == "master" else base.parent

    def folder(name, make):
        with FileLock(shared / f"{name}.lock"):
            if not (shared / f"{name}.done").exists():
                shutil.rmtree(shared / name, ignore_errors=True)
                make(shared / name)
                (shared / f"{name}.done").touch()
        return shared / name

    return folder


@pytest.fixture(scope="session")
def solved(made_once):
    """The folder of a lab after its masters have run."""

    def folder(name):
        notebooks = masters.source_notebooks(find_lab(name))
        return made_once(name, lambda path: run_notebooks(notebooks, path))

    return folder


@pytest.fixture(scope="session")
def right_files(solved):
    return read_files(solved(LAB))


@pytest.fixture(scope="session")
def nbgrader():
    def run(folder, *arguments, **settings):
        command = [sys.executable, "-m", "nbgrader", *arguments]
        return subprocess.run(command, cwd=folder, capture_output=True, text=True, **settings)

    return run


@pytest.fixture(scope="session")
def new_course(made_once, nbgrader):
    """Makes a course in which lab 1 has been generated."""

    def make(path):
        create_course(path, "test")
        nbgrader(path, "generate_assignment", LAB, check=True)

    return lambda path: Course.find(shutil.copytree(made_once("course", make), path))


@pytest.fixture
def course(new_course, tmp_path, monkeypatch):
    made = new_course(tmp_path / "course")
    monkeypatch.chdir(made.root)
    return made


@pytest.fixture(scope="session")
def submit():
    def write(course, student, files, when="2026-01-01 12:00:00 UTC"):
        folder = course.folder("submitted", LAB, student)
        shutil.rmtree(folder, ignore_errors=True)
        for name, content in {"timestamp.txt": when, **files}.items():
            (folder / name).parent.mkdir(parents=True, exist_ok=True)
            (folder / name).write_bytes(content.encode() if isinstance(content, str) else content)
        return folder

    return write


@pytest.fixture(scope="session")
def voicecourse():
    return lambda *arguments: CliRunner().invoke(
        main, list(map(str, arguments)), catch_exceptions=False
    )
