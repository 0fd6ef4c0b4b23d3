"""What a learner does: start, export, check."""

import json
import os
import subprocess
import sys
import zipfile
from pathlib import Path

import pytest
from IPython.core.interactiveshell import InteractiveShell
from traitlets.config import Config

from autograder.catalog import lab_names
from autograder.checks import CodeFailed, Lab
from autograder.submission.cells import Cell
from autograder.submission.slicing import Notebooks
from autograder.submission.work import Work

LAB = "lab1-turns"
GROUP = "def group_segments(segments, gap_s):\n    return {}"


@pytest.fixture
def run(tmp_path, monkeypatch):
    """Runs a cell in an IPython shell that has opened lab 1, and gives its value."""
    monkeypatch.chdir(tmp_path)
    main = sys.modules["__main__"]
    shell = InteractiveShell.instance(config=Config(HistoryManager={"hist_file": ":memory:"}))

    def run_cell(source):
        result = shell.run_cell(source, store_history=True)
        result.raise_error()
        return result.result

    run_cell(f"from autograder.notebook import open_lab\nlab = open_lab({LAB!r})")
    yield run_cell
    InteractiveShell.clear_instance()
    sys.modules["__main__"] = main


def test_edits_to_the_exported_file_are_used_and_never_overwritten(run, capsys):
    use = "lab.answer('group_segments')([], 0)"
    run("LIMIT = 1")
    run(GROUP.format("LIMIT"))
    assert run(use) == 1
    run("LIMIT = 2")
    assert run(use) == 2
    module = Path("turns.py")
    module.write_text(edited := module.read_text().replace("LIMIT = 2", "LIMIT = 3"))
    assert run(use) == 3
    run("lab.export()")
    assert "edits of its own" in capsys.readouterr().out
    assert module.read_text() == edited
    run("lab.export(overwrite=True)")
    assert run(use) == 2 and Path("turns.py.1.bak").read_text() == edited


def test_a_self_check_never_judges_an_earlier_version(run):
    run("lab = open_lab('lab5-capstone')")
    agent = "class Agent:\n    def push(self, chunk):\n        return {!r}"
    run(agent.format(None))
    assert "nobody answered" in run("lab.check('wait')").html
    run(agent.format("answer"))
    assert "cut in twice" in run("lab.check('wait')").html


def test_the_self_check_warns_of_the_librarys_answer(run):
    run("from voicekit import turns\n" + GROUP.format("turns.group_segments(segments, gap_s)"))
    shown = run("lab.check('group_segments')")
    assert "earns no points" in shown.html and float(shown.text) == 0


@pytest.mark.parametrize(
    ("cells", "value"),
    [
        (["K = 1\ndef f(): return K", "K = 2"], 1),
        (["def f(): return K", "K = 1", "K = 2"], 2),
        (["K = 1", "def f(): return K", "for K in range(5): plot(K)"], 1),
        (["K = {1}", "K = K | {2}", "K.add(3)", "K |= {4}", "def f(): return len(K)"], 4),
        (["K = {}\nfor i in range(3): K[i] = i", "def f(): return len(K)"], 3),
        (["def f(n=3): return n and f(n - 1) + 1"], 3),
        (["def f(): return g(2)", "def g(n): return n and h(n)", "def h(n): return g(n - 1)"], 0),
        (["from math import *", "def f(): return floor(pi)"], 3),
        (["import os.path", "import os", "def f(): return os.path.basename('a/b')"], "b"),
        (["a = 'é'; K = 5; boom()", "def f(): return K"], 5),
        (
            ["import functools\n@functools.cache\ndef f():\n return 1\n raise NotImplementedError"],
            1,
        ),
        (
            ["try:\n import nothing\nexcept ImportError:\n nothing = 7", "def f(): return nothing"],
            7,
        ),
        (["samples = load('missing')", "def f(samples=2): return samples"], 2),
        (["def f(): return 1", "f = lab.answer('f')", "from turns import f"], 1),
    ],
)
def test_an_answer_is_taken_with_what_it_needs_and_no_more(cells, value):
    code = Notebooks([[Cell("a", number, source) for number, source in enumerate(cells, 1)]])
    exec("\n".join(piece.source for piece in code.needed_for(["f"])), scope := {})
    assert scope["f"]() == value


def test_a_name_with_two_meanings_is_reported_not_guessed():
    def notebook(source):
        return json.dumps({"cells": [{"cell_type": "code", "source": source}]}).encode()

    files = {
        "1.ipynb": notebook("K = 1\ndef g(): return K"),
        "2.ipynb": notebook("K = 2\ndef f(): return g() + K"),
    }
    with pytest.raises(CodeFailed, match="`K` means one thing"):
        Work(Lab("lab", "", "m.py", ("f",), ()), files).program("f")


def test_start_never_overwrites_and_check_shows_every_lab(tmp_path, voicecourse, right_files):
    voicecourse("start", tmp_path)
    for name, content in right_files.items():
        (tmp_path / LAB / name).write_bytes(content)
    (lost := next(tmp_path.glob("lab2*/*.ipynb"))).unlink()
    assert "added 1 " in voicecourse("start", tmp_path).stdout and lost.exists()
    assert all((tmp_path / LAB / name).read_bytes() == right_files[name] for name in right_files)
    labs = json.loads(voicecourse("check", tmp_path, "--json").stdout)["labs"]
    assert {name: labs[name]["score"] for name in labs} == dict.fromkeys(lab_names(), 0) | {LAB: 90}


def test_a_wheel_works_away_from_the_checkout(tmp_path, right_files):
    build = [sys.executable, "-m", "build", "--wheel", "--no-isolation", "--outdir", tmp_path]
    subprocess.run([*build, Path(__file__).parents[2]], check=True, capture_output=True)
    with zipfile.ZipFile(next(tmp_path.glob("*.whl"))) as wheel:
        wheel.extractall(tmp_path / "site")
        assert not [name for name in wheel.namelist() if name.endswith((".onnx", ".pyc"))]
    (tmp_path / "turns.py").write_bytes(right_files["turns.py"])

    def voicecourse(*arguments):
        program = "import autograder.cli as c; assert '/site/' in c.__file__; c.main()"
        environment = {**os.environ, "PYTHONPATH": str(tmp_path / "site")}
        command = [sys.executable, "-c", program, *arguments]
        return subprocess.check_output(command, cwd=tmp_path, env=environment)

    voicecourse("start")
    assert (tmp_path / "turn-taking" / LAB / "1-start-here.ipynb").exists()
    assert json.loads(voicecourse("try", LAB, "turns.py", "--json"))["score"] == 42
