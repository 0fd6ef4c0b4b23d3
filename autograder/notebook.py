"""What lessons import: `lab = open_lab("lab1-turns")`, then `lab.check(...)` and the rest."""

import linecache
import sys
import types
from dataclasses import dataclass
from pathlib import Path
from typing import Any

from IPython import get_ipython
from IPython.display import display

from autograder import pages
from autograder.attempt import Shared
from autograder.catalog import find_lab
from autograder.checks import CodeFailed, Lab
from autograder.grading import grade
from autograder.learner_module import Exported, export
from autograder.report import CheckResult
from autograder.sandbox.box import Sandbox
from autograder.sandbox.promises import best_backend
from autograder.submission.cells import Cell
from autograder.submission.files import Unreadable, read_files
from autograder.submission.slicing import NameClash
from autograder.submission.work import Work

_SESSION = "this notebook"


@dataclass(frozen=True)
class Shown:
    """HTML for people. For a check the text is its score, which `nbgrader validate` reads."""

    html: str
    text: str

    def _repr_html_(self) -> str:
        return self.html

    def __repr__(self) -> str:
        return self.text


class OpenLab:
    """A lab in the notebook's folder. It sees the cells run so far and the saved notebooks."""

    def __init__(self, lab: Lab, folder: Path) -> None:
        self._lab, self._folder = lab, folder
        # Several checks judge the same calls, which needn't be run again until the work changes.
        self._shared: dict[str, Shared] = {}

    def __repr__(self) -> str:
        return f"<{self._lab.title}>"

    def hints(self, check_id: str) -> None:
        """Show an exercise's hints, closed."""
        hints = {check.id: check.hints for check in self._lab.checks}[check_id]
        display(Shown(pages.render("hints.html", hints=hints), f"{len(hints)} hints"))

    def check(self, check_id: str) -> Shown | None:
        """Run one of the grader's checks on practice calls."""
        check = next((check for check in self._lab.checks if check.id == check_id), None)
        if check is None:
            _say("wait", "Checked when you submit.", f"`{check_id}` has no practice version.")
            return None
        try:
            self._keep_export_current()
            work = self._work()
            version = work.fingerprint()
            self._shared = {version: (shared := self._shared.get(version, {}))}
            report = grade(work, Sandbox(best_backend()), None, only=[check_id], shared=shared)
            result = report[check_id]
        except (NameClash, Unreadable) as problem:
            result = CheckResult(check.id, check.title, 0, check.points, str(problem), "problem")
        footnotes = []
        if result.passed and check.still_hidden:
            footnotes.append(f"When graded, this also runs on {check.still_hidden.rstrip('.')}.")
        if result.kind != "problem":
            footnotes += work.overruled()
        if result.chart and not result.passed:
            from voicekit.display import show

            show(result.chart)
        page = pages.render("result.html", check=result, picture=None, footnote=" ".join(footnotes))
        return Shown(page, str(result.score))

    def export(self, overwrite: bool = False) -> None:
        """Write the lab's module. `overwrite` replaces one that you edited, keeping a backup."""
        module = self._lab.module
        try:
            outcome = export(self._work(), self._folder, overwrite)
        except NameClash as clash:
            _say("fail", f"{module} was not exported.", str(clash))
            return
        if outcome is Exported.WRITTEN:
            _say("pass", f"Exported {module}.", "This is the file that is graded.")
        elif outcome is Exported.NOTHING_YET:
            _say("wait", "Not written yet.", f"There is nothing to export to {module}.")
        else:
            advice = "To replace it with the notebook's version: `lab.export(overwrite=True)`."
            _say("wait", f"{module} has edits of its own, so it is kept, and graded.", advice)

    def ready(self, *names: str) -> bool:
        """Whether these answers, or files, are written. If not, says so."""
        work = self._work()
        missing = [f"`{name}`" for name in names if not _is_written(work, name)]
        if missing:
            _say("wait", "Not written yet.", f"Run this again once you have {', '.join(missing)}.")
        return not missing

    def answer(self, name: str) -> Any:
        """The version of an answer that would be graded, loaded afresh."""
        self._keep_export_current()
        try:
            program = self._work().program(name)
        except CodeFailed as failure:
            return _failing(failure)
        stem = Path(self._lab.module).stem
        sys.modules.pop(stem, None)  # an answer that imports the module must get the new one
        module = sys.modules[program.module_name] = types.ModuleType(program.module_name)
        module.__file__ = str(self._folder / self._lab.module)
        filename = f"{name} in {program.origin}"
        linecache.cache[filename] = (0, None, program.text.splitlines(keepends=True), filename)
        exec(compile(program.text, filename, "exec"), vars(module))
        return getattr(module, name)

    def _keep_export_current(self) -> None:
        """Saved notebooks may lag behind an export, so only this session's code replaces one."""
        work = self._work()
        found = (work.code.definition(name) for name in self._lab.exports)
        is_live = any(definition and definition.cell.notebook == _SESSION for definition in found)
        if is_live or not (self._folder / self._lab.module).exists():
            export(work, self._folder)

    def _work(self) -> Work:
        shell = get_ipython()
        history = shell.history_manager.input_hist_raw if shell and shell.history_manager else []
        live = [Cell(_SESSION, n, source, run_order=n) for n, source in enumerate(history)]
        return Work(self._lab, read_files(self._folder), live)


def open_lab(name: str) -> OpenLab:
    """The lab of that name, working in the current folder."""
    return OpenLab(find_lab(name), Path.cwd())


def _is_written(work: Work, name: str) -> bool:
    if "." in name:
        return work.file(name) is not None
    try:
        return not work.program(name).is_stub
    except CodeFailed:
        return False


def _failing(failure: CodeFailed) -> Any:
    def unwritten(*args: Any, **kwargs: Any) -> None:
        raise NotImplementedError(failure.message)

    return unwritten


def _say(tone: str, heading: str, text: str) -> None:
    page = pages.render("message.html", tone=tone, heading=heading, text=text)
    display(Shown(page, f"{heading} {text}"))
