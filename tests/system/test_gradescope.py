"""The zip's own scripts, in a container where neither bubblewrap nor Landlock works."""

import json
import os
import shutil
import subprocess
import sys
import time
import zipfile
from contextlib import suppress
from pathlib import Path

import psutil
import pytest

from autograder.testing import solution

pytestmark = pytest.mark.system
LAB = "lab1-turns"


def contained(root, *command):
    assert os.geteuid() == 0, "a container is imitated as root"
    return [sys.executable, Path(__file__).with_name("container.py"), root, *command]


@pytest.fixture(scope="module")
def root(tmp_path_factory):
    course, root = tmp_path_factory.mktemp("course") / "c", tmp_path_factory.mktemp("autograder")
    subprocess.run(["voicecourse", "init", course], check=True)
    subprocess.run(["nbgrader", "generate_assignment", LAB], cwd=course, check=True)
    export = ["voicecourse", "export", LAB, "--gradescope", "--to", "g.zip"]
    subprocess.run(export, cwd=course, check=True)
    with zipfile.ZipFile(course / "g.zip") as archive:
        archive.extractall(root / "source")
        archive.extract("run_autograder", root)
    root.chmod(0o755)
    subprocess.run(contained(root, "bash", "source/setup.sh"), check=True)
    return root


def graded(root, code):
    """Gradescope's results, and the most memory that all the processes held at once."""
    shutil.rmtree(root / "submission", ignore_errors=True)
    (root / "submission").mkdir()
    (root / "submission/turns.py").write_text(code)
    run, peak = psutil.Popen(contained(root, "bash", "/mnt/run_autograder")), 0
    while run.poll() is None:
        with suppress(psutil.Error):
            peak = max(peak, sum(it.memory_info().rss for it in [run, *run.children(True)]))
        time.sleep(0.02)
    assert run.returncode == 0
    return json.loads((root / "results/results.json").read_text()), peak


def test_only_the_account_works_there_and_it_keeps_every_promise(root):
    doctor = "from autograder.cli import main; main(['doctor', '--json'])"
    script = f'cd source && VOICEKIT_MODELS=models venv/bin/python -c "{doctor}"'
    found = json.loads(subprocess.run(contained(root, "sh", "-c", script), stdout=-1).stdout)
    assert [trial for trial in found["backends"]["account"] if not trial["kept"]] == []
    assert found["sandbox"] == "account"


def test_a_right_answer_gets_its_marks_with_no_jupyter_installed(root, tmp_path):
    results, peak = graded(root, solution(LAB))
    (tmp_path / "turns.py").write_text(solution(LAB))
    ours = json.loads(subprocess.check_output(["voicecourse", "try", LAB, tmp_path, "--json"]))
    assert results["score"] == ours["score"] > 40 and peak < 768e6
    assert not list(root.glob("source/venv/lib/*/site-packages/jupyterlab"))


@pytest.mark.parametrize(
    ("body", "message"),
    [
        ("open('/mnt/source/assignment.json')", "PermissionError"),
        ("open('/mnt/results/results.json', 'w')", "PermissionError"),
        ("held = [b'x' * 2**24 for _ in range(100)]", "memory"),
    ],
)
def test_the_secret_the_results_and_the_memory_are_guarded(root, body, message):
    results, peak = graded(root, f"def turn_delays(found, truth, gap_s):\n    {body}\n")
    assert any(message in test["output"] for test in results["tests"]) and peak < 768e6
