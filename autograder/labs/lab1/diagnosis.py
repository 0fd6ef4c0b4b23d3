"""Tells what is wrong with a list of segments, from what each likely mistake would give."""

from collections.abc import Iterable, Sequence
from dataclasses import dataclass
from typing import NamedTuple

import numpy as np

from autograder.checks import Mistake
from voicekit.audio import SAMPLE_RATE, Samples
from voicekit.calls.turn_calls import agree
from voicekit.chart import Chart, Lane
from voicekit.segments import Segment

_MOST_DRAWN = 200
_UNITS = {
    "samples": (SAMPLE_RATE, "Divide by 16,000 samples a second."),
    "milliseconds": (1000, "Divide by 1,000."),
    "frames": (SAMPLE_RATE / 480, "Frame `i` starts at `i * 480 / 16000` seconds."),
}


class Suspect(NamedTuple):
    """A likely mistake, and the segments that it would give."""

    kind: str
    advice: str
    gives: Sequence[Segment]


@dataclass(frozen=True)
class Comparison:
    """A learner's segments beside the right ones. `where` names the case, after "On"."""

    where: str
    noun: str
    found: Sequence[Segment]
    expected: Sequence[Segment]
    tolerance_s: float
    samples: Samples | None = None
    context: Sequence[Lane] = ()

    @property
    def is_right(self) -> bool:
        return self.looks_like(self.expected)

    def looks_like(self, segments: Sequence[Segment]) -> bool:
        return agree(self.found, segments, self.tolerance_s)

    def require(self, suspects: Iterable[Suspect], kind: str, advice: str) -> None:
        """Unless right, raise the first suspect that fits, or else this `kind` and `advice`."""
        if self.is_right:
            return
        self.rule_out_units()
        for suspect in suspects:
            if self.looks_like(suspect.gives):
                raise self.mistake(suspect.kind, suspect.advice)
        raise self.mistake(kind, advice)

    def rule_out_units(self) -> None:
        """Raise if the times overshoot the recording by about the factor of another unit."""
        if not self.found:
            return
        overshoot = max(end for _, end in self.found) / self.expected[-1].end
        for unit, (per_second, advice) in _UNITS.items():
            if 0.3 < overshoot / per_second < 1.5:
                rescaled = [Segment(a / per_second, b / per_second) for a, b in self.found]
                raise Mistake(
                    f"{unit} for seconds",
                    f"On {self.where}, your last {self.noun} ends at {self.found[-1].end:,.0f}:"
                    f" that counts {unit}, not seconds. {advice}",
                    self._chart(rescaled, f"yours, read as {unit}"),
                )

    def mistake(self, kind: str, advice: str) -> Mistake:
        message = f"On {self.where}, {self._difference()}. {advice}"
        return Mistake(kind, message, self._chart(self.found, "yours"))

    def _difference(self) -> str:
        if len(self.found) != len(self.expected):
            nouns = self.noun + "s" * (len(self.found) != 1)
            return f"you have {len(self.found)} {nouns} instead of {len(self.expected)}"
        errors = np.abs(np.subtract(self.found, self.expected))
        index, side = divmod(int(errors.argmax()), 2)
        return (
            f"your {self.noun} {index + 1} {('starts', 'ends')[side]} at"
            f" {self.found[index][side]:.3f} s instead of {self.expected[index][side]:.3f} s"
            f" (the tolerance is {self.tolerance_s} s)"
        )

    def _chart(self, found: Sequence[Segment], name: str) -> Chart:
        length = self.expected[-1].end + 1
        if self.samples is not None:
            length = len(self.samples) / SAMPLE_RATE
        drawn = [Segment(*np.clip(sorted(s), 0, length).tolist()) for s in found[:_MOST_DRAWN]]
        differing = _differing(drawn, self.expected, self.tolerance_s)
        lanes = [*self.context, Lane("expected", self.expected, "truth"), Lane(name, drawn)]
        places = ", ".join(f"{start:.2f} to {end:.2f} s" for start, end in differing[:4])
        return Chart(
            f"Your {self.noun}s on {self.where}",
            self.samples,
            [*lanes, Lane("look here", differing, "error")] if differing else lanes,
            alt=f"Your {self.noun}s under the expected ones."
            + (f" They differ from {places}." if differing else ""),
        )


def _differing(a: Sequence[Segment], b: Sequence[Segment], longer_than_s: float) -> list[Segment]:
    """The stretches that one list covers and the other doesn't."""
    edges = sorted(time for segment in (*a, *b) for time in segment)
    stretches = map(Segment, edges[::2], edges[1::2])
    return [stretch for stretch in stretches if stretch.duration > longer_than_s]
