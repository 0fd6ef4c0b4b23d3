"""Real Dask workers and a real PostgreSQL, on loopback."""

import os
import shutil
import socket
import subprocess
import sys
import tempfile
import time
from concurrent.futures import BrokenExecutor, ThreadPoolExecutor
from contextlib import ExitStack
from functools import partial
from pathlib import Path

import pytest

from autograder.classroom.batch import grade_class
from autograder.classroom.course import Course
from autograder.classroom.gradebook import open_book
from autograder.classroom.result import Result
from autograder.classroom.workers import Workers

LAB = "lab1-turns"


def free_port():
    with socket.create_server(("127.0.0.1", 0)) as server:
        return server.getsockname()[1]


@pytest.fixture
def postgres():
    found = [*Path("/usr/lib/postgresql").glob("*/bin/pg_ctl"), shutil.which("pg_ctl")]
    if not found[0]:
        pytest.skip("PostgreSQL is not installed")
    with tempfile.TemporaryDirectory() as folder:
        user = "nobody" if os.geteuid() == 0 else None  # it won't run as root
        if user:
            shutil.chown(folder, user)
        run = partial(subprocess.run, check=True, user=user, cwd=folder, stdout=subprocess.DEVNULL)
        control, port = [found[0], "-D", f"{folder}/data"], free_port()
        run([*control, "initdb", "-o", "-U course -A trust -E UTF8 --no-locale --no-sync"])
        run([*control, "start", "-o", f"-h 127.0.0.1 -p {port} -k {folder} -F", "-l", "log"])
        yield f"postgresql+psycopg://course@127.0.0.1:{port}/postgres"
        run([*control, "stop", "-m", "immediate"])


@pytest.fixture
def cluster(tmp_path):
    from distributed import Client

    port = free_port()
    address, local = f"tcp://127.0.0.1:{port}", ["--host=127.0.0.1", "--no-dashboard"]
    local.append("--dashboard-address=127.0.0.1:0")
    with ExitStack() as stack:

        def start(*arguments):
            command = [sys.executable, "-m", "dask", *arguments, *local]
            process = stack.enter_context(
                subprocess.Popen(command, cwd=tmp_path, stderr=subprocess.DEVNULL)
            )
            stack.callback(process.kill)
            return process

        start("scheduler", f"--port={port}")
        workers = [start("worker", address, "--nthreads=1", "--no-nanny") for _ in range(2)]
        with Client(address, timeout=120) as client:
            client.wait_for_workers(2, timeout=120)
        yield address, workers


def test_a_cluster_that_loses_a_worker_gives_the_local_grades(
    new_course, tmp_path, submit, right_files, nbgrader, postgres, cluster
):
    local, shared = new_course(tmp_path / "local"), new_course(tmp_path / "shared")
    with (shared.root / "nbgrader_config.py").open("a") as settings:
        settings.write(f"c.CourseDirectory.db_url = {postgres!r}\n")
    nbgrader(shared.root, "generate_assignment", LAB, "--force", check=True)
    shared = Course.find(shared.root)
    right = right_files["turns.py"]
    variants = [right, right.replace(b"vad.flush()", b"pass"), right.replace(b"< gap_s", b"< 0.5")]
    students = [f"s{number}" for number in range(6)]
    for course in (local, shared):
        for student, code in zip(students, variants * 2, strict=True):
            submit(course, student, {"turns.py": code})

    address, workers = cluster
    with ThreadPoolExecutor(1) as background:
        run = background.submit(grade_class, shared, LAB, workers=Workers(scheduler=address))
        while not (run.done() or shared.students("autograded", LAB)):
            time.sleep(0.02)
        workers[0].kill()
        assert len(shared.students("autograded", LAB)) < 6
        assert run.result(300) == {"graded": 6}
    grade_class(local, LAB, workers=Workers(1))

    def grades(course):
        with open_book(course, LAB) as book:
            scores = {student: entry.score for student, entry in book.entries().items()}
        return scores, [Result.read(course.folder("autograded", LAB, s)).report for s in students]

    assert grades(shared) == grades(local)
    assert len(set(grades(local)[0].values())) == 3


def test_a_job_that_kills_its_worker_fails_alone():
    jobs = [(n, partial(os._exit, 1) if n == 1 else partial(abs, -n)) for n in range(3)]
    done = dict(Workers(2).run(jobs))
    assert isinstance(done.pop(1).exception(), BrokenExecutor)
    assert {n: future.result() for n, future in done.items()} == {0: 0, 2: 2}
