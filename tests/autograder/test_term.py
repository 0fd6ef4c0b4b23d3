"""The course changes in mid-term, and nothing that was written or marked is lost."""

import json
import shutil
import sqlite3
from contextlib import closing
from pathlib import Path

import nbformat
import pytest
from nbformat.v4 import new_code_cell, new_markdown_cell

from autograder.catalog import released_lab
from autograder.classroom.result import Result
from autograder.classroom.rubric import Rubric
from autograder.classroom.upgrade import merged
from autograder.plugins.fetch import UpdatingFetch
from autograder.submission.files import read_files

QUESTION = '# %% [markdown] question="high_share"'
EXTRA = """
# %%
def extra():
    ### BEGIN SOLUTION
    return 1
    ### END SOLUTION


# %%
lab.check("extra")
"""
EXTRA_CHECK = """
from autograder.checks import Outcome
ANSWERS += ["extra"]
CHECKS += [Check("extra", 3, "Extra", lambda attempt: Outcome(attempt.call("extra"), "Yes."))]
"""


def add_exercise(term, master=None):
    with (master or term.master).open("a") as file:
        file.write(EXTRA)
    term.checks.write_text(term.checks.read_text() + EXTRA_CHECK)
    term.release()


def written(term, student):
    return Result.read(term.course.folder("autograded", "own", student)).written


def without_ids(notebook):
    cells = [{**cell, "metadata": {}, "id": f"x{n}"} for n, cell in enumerate(notebook.cells)]
    return nbformat.from_dict({**notebook, "cells": cells, "metadata": {}})


def test_work_is_read_against_the_release_that_it_came_from(term):
    term.master.write_text(term.master.read_text() + "\n# %% [markdown]\n# That is all.\n")
    term.release()
    blank, added = term.handout(), term.handout()
    added.cells[-2:-2] = [new_markdown_cell("Mine.")]
    term.edit(term.master, "What might have gone wrong in that call?", "Why?")
    term.edit(term.master, "That is all.", "The end.")
    term.release()
    for student, notebook in {"blank": blank, "added": added}.items():
        term.hand_in(student, notebook=notebook)
        term.hand_in(f"{student}-bare", notebook=without_ids(notebook))
    term.grade()
    assert [written(term, it) for it in ("blank", "blank-bare")] == [{}, {}]
    assert [written(term, it) for it in ("added", "added-bare")] == [{"high_share": "Mine."}] * 2
    shown = (term.course.folder("autograded", "own", "added") / "1-lesson.ipynb").read_text()
    assert "What might have gone wrong" in shown
    rubric = term.course.rubric("own")
    assert Rubric.from_json(rubric.to_json()).earlier == rubric.earlier


def test_points_are_set_in_the_master_and_the_text_follows(term):
    term.hand_in("ann", answer="Echo.")
    term.grade()
    term.mark("ann", 4)
    term.edit(term.master, '# %%\nlab.check("talk', '# %% points=7.5\nlab.check("talk')
    term.edit(term.master, QUESTION, f"{QUESTION} points=1")
    assert term.exported("ann", ["score", "reason"]) == ("", "the points have changed")
    assert "generate_assignment" in term.voicecourse("grade", "own").stderr
    term.release()
    text = " ".join(cell.source for cell in term.handout().cells)
    assert "**Exercise (7.5 points).**" in text and "**Question (1 point).**" in text
    released = released_lab("own", term.course.folder("release", "own"), in_kernel=True)
    assert released.points == {"talk_share": 7.5, "high_share": 1}
    assert "not run here: talk_share" in term.voicecourse("check", "release/own").stdout
    term.grade()
    assert term.exported("ann", ["score", "max_score", "status"]) == ("8.5", "8.5", "needs marking")


def test_a_question_that_is_listed_again_counts_once(course):
    (course.lessons / "lab1-turns/checks.py").write_text(
        "from autograder.checks import Question\nQUESTIONS = [Question('choose_gap', 8, 'Gap')]"
    )
    assert sum(cell.points for cell in course.rubric("lab1-turns").lab.graded_cells) == 103


@pytest.mark.parametrize("drop", ["no points", "no cell", "moved"])
def test_a_mark_comes_back_with_its_question(term, drop):
    term.hand_in("ann", answer="Echo.")
    term.grade()
    term.mark("ann", 4, "Good.")
    whole = term.master.read_text()
    if drop == "moved":
        term.master.rename(term.master.with_name("2-renamed.py"))
    else:
        rest = f"{QUESTION} points=0\n# Secret." if drop == "no points" else ""
        term.master.write_text(whole.partition(QUESTION)[0] + rest)
    term.release()
    assert not any(b"Secret" in it for it in read_files(term.course.root / "release").values())
    term.grade()
    assert term.exported("ann") == ("9.0" if drop == "moved" else "5.0", "graded")
    term.master.with_name("2-renamed.py").unlink(missing_ok=True)
    term.master.write_text(whole)
    term.release()
    term.grade()
    assert term.exported("ann") == ("9.0", "graded")
    assert term.api.generate_feedback("own")["success"]
    assert "Good." in min(term.course.root.glob("feedback/ann/own/*.html")).read_text()


def test_those_who_never_had_an_exercise_are_flagged(term):
    old = term.handout()
    term.hand_in("ann", answer="Echo.")
    term.hand_in("module")
    term.grade()
    term.mark("ann", 4)
    add_exercise(term)
    term.hand_in("fetched-early", notebook=old, at="2999-01-01 00:00:00 UTC")
    term.hand_in("uncollected", at="2020-01-01 00:00:00 UTC")
    term.hand_in("skipped", notebook=term.handout())
    term.hand_in("skipped-module", at="2999-01-01 00:00:00 UTC")
    term.grade()
    flagged = ("needs marking", "made before extra existed")
    assert term.exported("ann", ["score", "status", "reason"]) == ("9.0", *flagged)
    for student in ("module", "fetched-early", "uncollected"):
        assert term.exported(student, ["status", "reason"]) == flagged
    assert term.exported("skipped") == term.exported("skipped-module") == ("5.0", "graded")
    assert "made before extra existed" in term.report()


@pytest.mark.parametrize(
    "fault",
    [
        ('lab.check("talk_share")', 'lab.check("talk_shar")'),
        ('lab.check("talk_share")', 'print(1)\nlab.check("talk_share")'),
        ("    ### END SOLUTION\n", ""),
        (QUESTION, f"{QUESTION} points=-1"),
        (QUESTION, f"{QUESTION} points=many"),
        ("    ### END SOLUTION\n", "    ### END SOLUTION\n    ### BEGIN HIDDEN TESTS\n"),
    ],
)
def test_a_generation_that_fails_changes_nothing(term, fault):
    def state():
        with closing(sqlite3.connect("gradebook.db")) as book:
            rows = list(book.iterdump())
        folders = ("release", "source", "history")
        return rows, [read_files(Path(name)) for name in folders], term.api.get_assignments()

    before = state()
    term.edit(term.master, *fault)
    assert not term.api.generate_assignment("own")["success"]
    assert state() == before


def test_an_assignment_added_in_formgrader_points_to_new(term):
    term.course.folder("source", "quiz").mkdir()
    assert "voicecourse new quiz" in term.api.generate_assignment("quiz")["log"]
    assert term.voicecourse("new", "quiz").exit_code == 0
    assert term.voicecourse("new", "quiz").exit_code == 2
    assert json.loads(term.voicecourse("try", "quiz", "source/quiz", "--json").stdout)["score"] == 5


def test_fetching_again_brings_the_new_release_around_the_learners_work(term, tmp_path):
    def fetch():
        term.course.directory.assignment_id = "own"
        settings = {"coursedir": term.course.directory, "authenticator": term.api.authenticator}
        UpdatingFetch(**settings, config=term.course.config, assignment_dir=str(tmp_path)).start()
        return nbformat.read(path, 4)

    path = tmp_path / "own/1-lesson.ipynb"
    mine = fetch()
    mine.cells[1].source += "\nimport math"
    mine.cells[3].source = term.RIGHT
    mine.cells[4:4] = [new_code_cell("talk_share([], 1)")]
    mine.cells[-1:] = [new_markdown_cell("Above."), mine.cells[-1], new_markdown_cell("Below.")]
    nbformat.write(mine, path)
    term.edit(term.master, "What might have gone wrong in that call?", "Why?")
    add_exercise(term)
    updated = fetch()
    nbformat.validate(updated)
    assert (
        fetch() == updated
        and nbformat.read(tmp_path / "own/.before-update/1" / f"{path.name}.bak", 4) == mine
    )
    text = "\n".join(cell.source for cell in updated.cells)
    assert all(it in text for it in ("import math", term.RIGHT, "talk_share([], 1)", "def extra"))
    assert "Why?" in text and "What might" not in text and text.count("def talk_share") == 1
    shutil.copytree(path.parent, term.course.folder("submitted", "own", "ann"))
    term.grade()
    assert written(term, "ann") == {"high_share": "Above.\n\nBelow."}
    assert term.exported("ann", ["score", "reason"]) == ("5.0", "")


def test_edits_to_different_cells_are_merged_and_to_the_same_one_are_not():
    def master(*cells):
        return "\n\n".join(f"# %%\n{cell}" for cell in cells) + "\n"

    base = master("a", "b", "c")
    assert merged(base, master("A", "b", "c", "d"), master("a", "B", "c")) == master(*"ABcd")
    assert merged(base, master("a", "c"), master("a", "B", "c")) is None
    assert merged(base, master("a", "X", "c"), master("a", "B", "c")) is None
