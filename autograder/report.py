"""The result of grading one submission."""

from dataclasses import dataclass, field, fields, replace
from enum import StrEnum
from typing import Any

from voicekit.chart import Chart


class Status(StrEnum):
    GRADED = "graded"
    EMPTY = "empty"
    CORRUPT_NOTEBOOK = "corrupt_notebook"
    CORRUPT_ARCHIVE = "corrupt_archive"
    TOO_LARGE = "too_large"
    GRADER_ERROR = "grader_error"


@dataclass(frozen=True)
class CheckResult:
    """`pending` means that a person must give the mark; until then the score is 0."""

    id: str
    title: str
    score: float
    max_score: float
    message: str
    kind: str = ""
    pending: bool = False
    figures: dict[str, float] = field(default_factory=dict)
    output: str = ""
    chart: Chart | None = field(default=None, repr=False, compare=False)

    @property
    def passed(self) -> bool:
        return not self.pending and not self.kind and self.score >= self.max_score

    def to_dict(self) -> dict[str, Any]:
        return {f.name: getattr(self, f.name) for f in fields(self) if f.name != "chart"}


@dataclass(frozen=True)
class Report:
    """`checks` are the automatic ones; `questions` are the written answers, for the instructor."""

    status: Status
    checks: tuple[CheckResult, ...]
    questions: tuple[CheckResult, ...] = ()
    notes: tuple[str, ...] = ()

    @classmethod
    def from_dict(cls, stored: dict[str, Any]) -> "Report":
        checks, questions = (
            tuple(CheckResult(**cell) for cell in stored[key]) for key in ("checks", "questions")
        )
        return cls(Status(stored["status"]), checks, questions, tuple(stored["notes"]))

    @property
    def cells(self) -> tuple[CheckResult, ...]:
        return (*self.checks, *self.questions)

    @property
    def score(self) -> float:
        return round(sum(check.score for check in self.checks), 2)

    @property
    def max_score(self) -> float:
        return sum(item.max_score for item in self.cells)

    def __getitem__(self, check_id: str) -> CheckResult:
        return {check.id: check for check in self.checks}[check_id]

    def without_charts(self) -> "Report":
        """Charts hold whole calls."""
        return replace(self, checks=tuple(replace(check, chart=None) for check in self.checks))

    def to_dict(self) -> dict[str, Any]:
        return {
            "status": str(self.status),
            "score": self.score,
            "max_score": self.max_score,
            "checks": [check.to_dict() for check in self.checks],
            "questions": [question.to_dict() for question in self.questions],
            "notes": list(self.notes),
        }
