"""The page that `voicekit score --report` writes: one file, with its plot and audio inside."""

import math
from collections.abc import Sequence
from pathlib import Path

from voicekit.scoring import pages
from voicekit.scoring.evaluation import Result, notes_on, pooled
from voicekit.scoring.metrics import by_speaker_kind, intervals, summarise, truncated_at

FIXED_SWEEP = tuple(f"fixed:{seconds}" for seconds in (0.3, 0.5, 0.7, 0.9, 1.2, 1.5, 2.0))
COMPARED = (*FIXED_SWEEP, "two-budget", "best")


def render(name: str, policy: str, results: Sequence[Result], credit: str = "") -> str:
    """The page for `policy` on the calls called `name`, beside the other policies scored."""
    scored = [result for result in results if not result.error]
    scores = {other: pooled(scored, other) for other in scored[0].scores}
    rows = {other: (summarise(own), intervals(own)) for other, own in scores.items()}
    kinds = by_speaker_kind(scores[policy])
    sweep = {other: rows[other][0] for other in FIXED_SWEEP if other in rows}
    longest = max(summary.mean_wait_s for summary, _ in rows.values())
    highest = max(bounds["truncation_rate"][1] for _, bounds in rows.values())
    return pages.render(
        Path(__file__).with_name("report.html"),
        name=name,
        policy=policy,
        calls=len(scored),
        rows=rows,
        sweep=sweep,
        matched=truncated_at(rows[policy][0].mean_wait_s, sweep.values()) if sweep else None,
        kinds={kind: (summarise(own), intervals(own)) for kind, own in kinds.items()},
        cut_offs=[cut_off for result in scored for cut_off in result.cut_offs],
        hangs=[score for score in scores[policy] if score.hang],
        errors=[result.error for result in results if result.error],
        notes=notes_on(results),
        credit=credit,
        half_seconds=math.ceil(2 * longest + 0.5),
        tenths=max(math.ceil(10 * highest), 1),
    )
