"""The instructor's path, through nbgrader's commands, Formgrader's API and our own commands."""

import csv
import json
import re
import shutil
import signal
import stat
import subprocess
import sys
import time
from datetime import datetime, timedelta
from pathlib import Path

import nbformat
import pytest
from nbgrader.apps import NbGraderAPI

from autograder import demo
from autograder.classroom.gradebook import open_gradebook
from autograder.classroom.result import Result
from autograder.paths import NOTEBOOKS
from autograder.submission.files import read_files

LAB = "lab1-turns"
TURNS = "3-group-into-turns"
GRADE = [sys.executable, "-c", "from autograder.cli import run; run()", "grade", LAB, "--json"]
MARKUP = "<img src=x onerror=alert(1)>"


def formgrader(course):
    return NbGraderAPI(course.directory, config=course.config)


def give_mark(course, student, points, comment=None):
    with open_gradebook(course) as book:
        grade = book.find_grade("choose_gap", TURNS, LAB, student)
        grade.manual_score, grade.needs_manual_grade = points, False
        book.find_comment("choose_gap", TURNS, LAB, student).manual_comment = comment
        book.db.commit()


def exported(voicecourse):
    voicecourse("export", LAB, "--to", "grades.csv")
    with Path("grades.csv").open(encoding="utf-8", newline="") as file:
        return {row["student_id"]: row for row in csv.DictReader(file)}


def with_answer(files, text):
    notebook = nbformat.reads(files[f"{TURNS}.ipynb"].decode(), 4)
    next(cell for cell in notebook.cells if cell.id == "choose_gap").source = text
    return {**files, f"{TURNS}.ipynb": nbformat.writes(notebook)}


def test_the_demo_tells_right_from_half_right_from_memorised(tmp_path, solved):
    scores = {row["student_id"]: float(row["score"]) for row in demo.play(tmp_path, solved(LAB))}
    assert (scores["right"], scores["memorising"]) == (90, 21) and 55 < scores["half_right"] < 70
    page = min(tmp_path.glob(f"half_right/{LAB}/feedback/*/*.html")).read_text()
    assert (
        f"{scores['half_right']:g} of 100" in page
        and "flush()" in page
        and "data:image/png" in page
    )
    assert "attempt" not in page and "def " not in page
    report = (tmp_path / f"course/reports/{LAB}.html").read_text().partition("Possible copying")[2]
    assert "<code>energy_vad</code>: 2 like the solution" in report and "memorising" not in report


def test_a_release_is_the_learners_copies_whatever_lies_in_source(course, right_files):
    for name, content in {**right_files, "Untitled.ipynb": right_files[f"{TURNS}.ipynb"]}.items():
        (course.folder("source", LAB) / name).write_bytes(content)
    assert formgrader(course).generate_assignment(LAB)["success"]
    assert formgrader(course).release_assignment(LAB)["success"]
    released = read_files(course.root / "exchange/test/outbound" / LAB)

    def sources(files):
        return {n: [c.source for c in nbformat.reads(files[n].decode(), 4).cells] for n in files}

    assert sources(released) == sources(read_files(NOTEBOOKS / LAB))
    assert not any(course.secret.hex().encode() in content for content in released.values())


def test_an_edit_to_a_source_notebook_is_not_lost(course):
    path = course.folder("source", LAB) / f"{TURNS}.ipynb"
    path.write_text(edited := path.read_text().replace("Segments are not turns", "My heading"))
    result = formgrader(course).generate_assignment(LAB)
    assert not result["success"] and f"{TURNS}.py" in result["log"]
    assert path.read_text() == edited


def test_other_accounts_reach_only_the_exchange_and_the_syllabus(new_course, tmp_path):
    root = new_course(tmp_path / "course").root
    readable = {path.name for path in root.iterdir() if path.stat().st_mode & stat.S_IROTH}
    assert readable <= {"exchange", "for-learners", "syllabus.md", "__pycache__"}


def test_init_refuses_a_folder_in_use(course, voicecourse):
    secret = course.secret
    assert voicecourse("init", course.root).exit_code == 2
    assert type(course).find(course.root).secret == secret


def test_validate_names_the_checks_that_fail(nbgrader, tmp_path):
    shutil.copy(NOTEBOOKS / LAB / "4-hear-through-echo.ipynb", tmp_path)
    said = nbgrader(tmp_path, "validate", "4-hear-through-echo.ipynb", check=True).stdout
    assert "VALIDATION FAILED" in said and 'lab.check("estimate_echo")' in said


def test_collect_follows_no_link_and_passes_over_forgeries(course):
    inbound = course.root / "exchange/test/inbound"
    names = ["ann+{}+2026-01-01 10:00:00 UTC+a", "bad+{}+soon+b", MARKUP + "+{}+2026-01-01+c"]
    for name in names:
        (folder := inbound / name.format(LAB)).mkdir(parents=True)
        (folder / "turns.py").write_text("")
        (folder / "timestamp.txt").symlink_to(course.root / "course-secret.json")
        (folder / "loot").symlink_to(course.root)
    (inbound / f"link+{LAB}+2026-01-01 10:00:00 UTC+d").symlink_to(course.folder("source", LAB))
    assert formgrader(course).collect(LAB)["success"]
    assert course.students("submitted", LAB) == ["ann"]
    collected = read_files(course.folder("submitted", LAB, "ann"))
    assert collected == {"turns.py": b"", "timestamp.txt": b"2026-01-01 10:00:00 UTC"}


def test_formgraders_button_is_sandboxed_and_grades_a_lone_module(course, submit, right_files):
    theft = f"\ntry: open({str(course.root / 'stolen')!r}, 'w')\nexcept OSError: pass"
    submit(course, "ann", {"turns.py": right_files["turns.py"] + theft.encode()})
    api = formgrader(course)
    assert api.autograde(LAB, "ann")["success"]
    assert api.get_submission(LAB, "ann")["score"] == 42
    assert not (course.root / "stolen").exists()
    shown = (course.folder("autograded", LAB, "ann") / f"{TURNS}.ipynb").read_text()
    assert "def detect_turns" in shown


def test_an_assignment_without_checks_is_refused_not_run(course):
    (folder := course.folder("submitted", "extra", "ann")).mkdir(parents=True)
    shutil.copy(NOTEBOOKS / LAB / f"{TURNS}.ipynb", folder)
    refused = formgrader(course).autograde("extra", "ann")
    assert "voicecourse new extra" in refused["log"] and not course.students("autograded", "extra")


def test_marks_survive_regrading_and_a_rewritten_answer_is_flagged(term):
    term.hand_in("ann", answer="Echo.")
    term.grade()
    first = Result.read(term.course.folder("autograded", "own", "ann"))
    term.mark("ann", 4)
    assert term.grade() == {"unchanged": 1}
    term.grade("--force")
    assert Result.read(term.course.folder("autograded", "own", "ann")) == first
    term.hand_in("ann", term.WRONG)
    term.grade()
    assert term.exported("ann") == ("4.0", "graded")
    term.hand_in("ann", answer="Second thoughts.")
    term.grade()
    assert term.exported("ann") == ("9.0", "needs marking")


def test_late_work_is_penalised_marks_included_until_an_extension(term):
    term.edit(term.course.root / "nbgrader_config.py", 'method = "none"', 'method = "zero"')
    with open_gradebook(term.course) as book:
        book.update_or_create_assignment("own", duedate=datetime(2026, 1, 1, 11))
    term.hand_in("ann", answer="Echo.", at="2026-01-01 12:00:00 UTC")
    term.grade()
    term.mark("ann", 4)
    columns = ("raw_score", "late_submission_penalty", "score")
    assert term.exported("ann", columns) == ("9.0", "9.0", "0.0")
    with open_gradebook(term.course) as book:
        book.find_submission("own", "ann").extension = timedelta(hours=2)
        book.db.commit()
    assert term.exported("ann", columns) == ("9.0", "0.0", "9.0")


def test_missing_ungradable_and_zero_stay_apart(course, submit, voicecourse, nbgrader):
    with open_gradebook(course) as book:
        book.add_student("absent", last_name="=HYPERLINK(1)", first_name='A, "B"')
    submit(course, "zero", {"turns.py": "def detect_turns(*args): return []"})
    submit(course, "corrupt", {f"{TURNS}.ipynb": "{"})
    voicecourse("grade", LAB, "--jobs=1")
    rows = exported(voicecourse)
    assert {name: (row["score"], row["status"]) for name, row in rows.items()} == {
        "absent": ("", "not submitted"),
        "corrupt": ("", "could not be graded"),
        "zero": ("0.0", "graded"),
    }
    assert (rows["absent"]["last_name"], rows["absent"]["first_name"]) == (
        "'=HYPERLINK(1)",
        'A, "B"',
    )
    nbgrader(course.root, "export", "--to=stock.csv", check=True)
    assert Path("stock.csv").read_bytes() == Path("grades.csv").read_bytes()


def test_learners_text_stays_text_on_every_page(course, submit, right_files, voicecourse):
    code = f"def detect_turns(*a):\n    print({MARKUP!r}); raise ValueError({MARKUP!r})"
    files = with_answer(right_files, f"a\n\n{MARKUP}")
    submit(course, MARKUP, {**files, "turns.py": code, f"{MARKUP}.ipynb": "{"})
    voicecourse("grade", LAB)
    give_mark(course, MARKUP, 1, comment=MARKUP)
    assert formgrader(course).generate_feedback(LAB)["success"]
    pages = [path.read_text() for path in course.root.glob("[fr]e*/**/*.html")]
    marked = nbformat.read(course.folder("autograded", LAB, MARKUP) / f"{TURNS}.ipynb", 4)
    pages += [cell.source for cell in marked.cells if cell.cell_type == "markdown"]
    pages += [o.data["text/html"] for cell in marked.cells for o in cell.get("outputs", [])]
    assert sum("&lt;img src=x" in page for page in pages) > 8
    assert not any("<img src=x" in page for page in pages)


def test_a_killed_run_resumes_and_two_runs_at_once_agree(course, submit, right_files, voicecourse):
    for number in range(8):
        submit(course, f"s{number}", {"turns.py": right_files["turns.py"]})
    with subprocess.Popen(GRADE, stdout=subprocess.DEVNULL) as first:
        while first.poll() is None and not list(course.root.glob("autograded/*/*/result.json")):
            time.sleep(0.02)
        first.send_signal(signal.SIGKILL)
    done = len(list(course.root.glob("autograded/*/*/result.json")))
    assert 0 < done < 8
    assert {row["score"] for row in exported(voicecourse).values()} == {"42.0", ""}
    runs = [subprocess.Popen(GRADE, stdout=subprocess.PIPE) for _ in range(2)]
    tallies = [json.loads(run.communicate()[0])["run"] for run in runs]
    assert sorted(tally.get("graded", 0) for tally in tallies) == [0, 8 - done]
    assert [row["score"] for row in exported(voicecourse).values()] == ["42.0"] * 8


def test_the_page_on_adding_an_exercise_works(course, submit, voicecourse, nbgrader):
    page = (Path(__file__).parents[2] / "docs/adding-an-exercise.md").read_text()
    exercise, check = re.findall(r"```python\n(.*?)```", page, re.DOTALL)
    master, checks = (course.root / path for path in re.findall(r"`(lessons/\S*?py)`", page))
    master.write_text(f"{master.read_text()}\n{exercise}")
    checks.write_text(check)
    generate, attempt = (line.split()[1:] for line in page.split("```sh\n")[1].splitlines()[:2])
    nbgrader(course.root, *generate, check=True)
    own = json.loads(voicecourse(*attempt, "--json").stdout)
    assert (own["checks"][-1]["id"], own["checks"][-1]["score"], own["max_score"]) == (
        "talk_share",
        5,
        105,
    )
    released = read_files(course.folder("release", LAB))
    assert b"def talk_share" in released[f"{TURNS}.ipynb"]
    assert not any(b"/ duration_s" in text or b"per cent" in text for text in released.values())
    submit(
        course,
        "ann",
        {"turns.py": "def talk_share(s, d): return 100 * sum(b - a for a, b in s) / d"},
    )
    voicecourse("grade", LAB)
    assert "per cent" in (course.root / f"reports/{LAB}.html").read_text()


@pytest.mark.parametrize(
    "command",
    [("grade", LAB), ("grade", "lab9"), ("export", "lab2-endpointing"), ("try", LAB, "no")],
)
def test_a_step_out_of_order_gets_one_line(course, voicecourse, command):
    refused = voicecourse(*command)
    assert refused.exit_code == 2 and len(refused.stderr.splitlines()) == 1
