"""The class at a glance: scores, pass rates, common mistakes, and who needs a look."""

import statistics
from collections import Counter, defaultdict
from dataclasses import dataclass, field
from pathlib import Path

from autograder import pages
from autograder.classroom.course import Course
from autograder.classroom.gradebook import open_book
from autograder.classroom.standing import Standing, State, standings

_LOW_SHARE = 0.5
_TELLING_KINDS = ("library answer", "time limit", "crash", "memory limit", "syntax error")


@dataclass
class Overview:
    states: Counter[State] = field(default_factory=Counter)
    scores: dict[str, float] = field(default_factory=dict)
    passes: Counter[str] = field(default_factory=Counter)
    points: dict[str, float] = field(default_factory=lambda: defaultdict(float))
    mistakes: Counter[tuple[str, str]] = field(default_factory=Counter)
    concerns: dict[str, list[str]] = field(default_factory=dict)
    leaderboard: list[tuple[float, str]] = field(default_factory=list)

    def add(self, standing: Standing, alias: str) -> None:
        self.states[standing.state] += 1
        if concerns := _concerns(standing):
            self.concerns[standing.student] = concerns
        if standing.score is None or standing.result is None:
            return
        self.scores[standing.student] = standing.score
        for check in standing.result["checks"]:
            self.passes[check["id"]] += not check["kind"]
            self.points[check["id"]] += check["score"]
            if check["kind"] not in ("", "not written"):
                self.mistakes[check["title"], check["kind"]] += 1
            if "leaderboard" in check["figures"]:
                self.leaderboard.append((check["figures"]["leaderboard"], alias))


def write_class_report(course: Course, assignment: str) -> tuple[Path, Overview]:
    """Also writes a leaderboard with no names on it, for labs that have one."""
    lab, overview = course.rubric(assignment).lab, Overview()
    with open_book(course, assignment) as book:
        for standing in standings(course, book):
            overview.add(standing, course.alias(standing.student))
    scores, total = list(overview.scores.values()), sum(book.points.values())
    tenths = Counter(min(int(score / total * 10), 9) for score in scores)
    leaders = sorted(overview.leaderboard, reverse=True)
    folder = course.root / "reports"
    folder.mkdir(mode=0o700, exist_ok=True)
    page = pages.render(
        "class_report.html",
        title=f"Class report. {lab.title}",
        lab=lab,
        overview=overview,
        total=total,
        median=statistics.median(scores) if scores else None,
        bands=[(i * total / 10, (i + 1) * total / 10, tenths[i]) for i in reversed(range(10))],
        leaders=leaders,
    )
    (folder / f"{assignment}.html").write_text(page, "utf-8")
    if leaders:
        page = pages.render("leaderboard.html", title=f"Leaderboard. {lab.title}", leaders=leaders)
        (folder / f"{assignment}-leaderboard.html").write_text(page, "utf-8")
    return folder / f"{assignment}.html", overview


def _concerns(standing: Standing) -> list[str]:
    entry, result = standing.entry, standing.result
    if standing.score is None or not (entry and result):
        return [": ".join(filter(None, [standing.state, standing.reason]))]
    kinds = {check["kind"] for check in result["checks"]}
    concerns = [kind for kind in _TELLING_KINDS if kind in kinds]
    if result["score"] < _LOW_SHARE * sum(check["max_score"] for check in result["checks"]):
        concerns.append("under half of the automatic points")
    if any(mark.by_hand and mark.needs_marking for mark in entry.marks.values()):
        concerns.append("resubmitted after you marked it")
    if entry.seconds_late:
        concerns.append(f"{entry.seconds_late / 3600:.1f} hours late")
    return concerns
