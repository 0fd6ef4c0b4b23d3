"""Lab 1 through stock nbgrader and through `voicecourse grade`, on the same cores. Takes a while.

`python -m benchmarks.grading peer` or `scale` runs one half. Times are by the clock, so keep the
machine free.
"""

import os
import shutil
import subprocess
import sys
import tempfile
import time
from contextlib import suppress
from pathlib import Path

import psutil

from autograder import demo, masters
from autograder.catalog import find_lab
from autograder.classroom.course import CONFIG_FILE, Course
from autograder.classroom.create import create_course
from autograder.classroom.gradebook import open_book
from autograder.classroom.workers import cores
from autograder.demo import LAB
from autograder.paths import NOTEBOOKS
from autograder.testing import run_notebooks

CLASS_SIZE, SCALE = 40, (100, 1000)
OURS = [sys.executable, "-c", "from autograder.cli import main; main()", "grade", LAB]
STOCK = [sys.executable, "-m", "nbgrader", "autograde", LAB]


def new_class(root: Path, kinds: list[Path], students: range) -> Course:
    """Learners take the `kinds` of submission in turn. No two hand in the same code."""
    course = create_course(root, "bench")
    generate = [sys.executable, "-m", "nbgrader", "generate_assignment", LAB]
    subprocess.run(generate, cwd=root, check=True, capture_output=True)
    for number in students:
        folder = course.folder("submitted", LAB, f"s{number:04}")
        shutil.copytree(kinds[number % len(kinds)], folder, copy_function=os.link)
        (folder / "name.py").write_text(f"NAME = {number}\n")
    return course


def timed(command: list[str], courses: list[Course], **environment: str) -> tuple[float, float]:
    """Seconds to run the command in all courses at once, and the peak MB of all its processes."""
    start, peak = time.monotonic(), 0
    quiet, settings = subprocess.DEVNULL, {**os.environ, **environment}
    runs = [
        subprocess.Popen(command, cwd=course.root, env=settings, stdout=quiet, stderr=quiet)
        for course in courses
    ]
    while None in [run.poll() for run in runs]:
        with suppress(psutil.Error):
            family = psutil.Process().children(recursive=True)
            peak = max(peak, sum(process.memory_info().rss for process in family))
        time.sleep(0.2)
    assert not any(run.returncode for run in runs)
    return time.monotonic() - start, peak / 1e6


def scores(courses: list[Course]) -> dict[str, float]:
    found: dict[str, float] = {}
    for course in courses:
        with open_book(course, LAB) as book:
            found |= {student: entry.score for student, entry in book.entries().items()}
    return found


def beside_stock(scratch: Path, kinds: list[Path]) -> None:
    ours = [new_class(scratch / "ours", kinds, range(CLASS_SIZE))]
    # Stock nbgrader uses one core, so each core gets a course with its share of the class.
    shares = [range(first, CLASS_SIZE, cores()) for first in range(cores())]
    stock = [new_class(scratch / f"stock{share.start}", kinds, share) for share in shares]
    for course in stock:
        (course.root / CONFIG_FILE).write_text('c.CourseDirectory.course_id = "bench"\n')
    our_seconds, _ = timed(OURS, ours)
    stock_seconds, _ = timed(STOCK, stock, VOICECOURSE_SANDBOX="none", OPENBLAS_NUM_THREADS="1")
    agreeing = len(scores(ours).items() & scores(stock).items())
    print(
        f"{CLASS_SIZE} submissions on {cores()} cores: stock nbgrader {stock_seconds:.0f} s, ours"
        f" {our_seconds:.1f} s with the sandbox: {stock_seconds / our_seconds:.1f}x as fast."
        f" Equal scores: {agreeing}."
    )


def at_scale(scratch: Path, kinds: list[Path]) -> None:
    for size in SCALE:
        course = new_class(scratch / f"class{size}", kinds, range(size))
        seconds, megabytes = timed(OURS, [course])
        again, _ = timed(OURS, [course])
        assert len(scores([course])) == size
        print(
            f"{size} submissions: {seconds:.0f} s ({seconds / size:.2f} s each), {megabytes:.0f} MB"
            f" at the peak; {again:.1f} s again with nothing changed"
        )


def main(parts: list[str]) -> None:
    with tempfile.TemporaryDirectory() as folder:
        scratch = Path(folder)
        right, half_right = scratch / "right", scratch / "half"
        run_notebooks(masters.source_notebooks(find_lab(LAB)), right)
        shutil.copytree(NOTEBOOKS / LAB, half_right)
        demo.half_right(right, half_right)
        for part in parts:
            {"peer": beside_stock, "scale": at_scale}[part](scratch, [right, right, half_right])


if __name__ == "__main__":
    main(sys.argv[1:] or ["peer", "scale"])
