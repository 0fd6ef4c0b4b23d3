"""`voicekit score`."""

import os
from collections.abc import Sequence
from dataclasses import asdict
from pathlib import Path
from typing import Any

import click
from tqdm import tqdm

from voicekit.cli.shell import json_option, print_json, printable
from voicekit.errors import InputError
from voicekit.scoring import (
    TurnScore,
    by_speaker_kind,
    find_recordings,
    intervals,
    report,
    summarise,
)
from voicekit.scoring.evaluation import Result, Settings, evaluate, notes_on, pooled
from voicekit.scoring.formats.harper_valley import CREDIT

_WAITS = {"mean_wait_s": "mean", "median_wait_s": "median", "p90_wait_s": "90th percentile"}


@click.command("score")
@click.argument("folder", type=click.Path(path_type=Path))
@click.option(
    "--policy",
    default="best",
    metavar="NAME",
    help="best, two-budget, smart-turn or fixed:SECONDS.",
)
@click.option("--compare", multiple=True, metavar="NAME", help="Score this policy as well.")
@click.option(
    "--report",
    "page",
    type=click.Path(dir_okay=False, path_type=Path),
    metavar="HTML",
    help="Write a page that compares policies and plays each cut-off turn.",
)
@click.option(
    "--log",
    "log_folder",
    type=click.Path(file_okay=False, path_type=Path),
    help="Write each call's decisions there, as JSON Lines.",
)
@click.option("--channel", type=int, help="The caller's channel, counted from 0.")
@click.option("--caller", metavar="NAME", help="The caller's name in the labels.")
@click.option("--language", default="en", help="A word list's code, or a .toml file of your own.")
@click.option("--asr", "recognise", is_flag=True, help="Take words from a real recogniser.")
@click.option("--jobs", type=click.IntRange(1), help="Processes to use. By default, one a core.")
@json_option
def command(
    folder: Path,
    policy: str,
    compare: tuple[str, ...],
    page: Path | None,
    jobs: int | None,
    as_json: bool,
    **options: Any,
) -> None:
    """Measure how often a policy cuts callers off, and how long it keeps them waiting.

    FOLDER holds recordings with labels beside them (NAME.truth.json, NAME.rttm or Audacity's
    NAME.txt), or the Harper Valley corpus. The default policy is best.
    """
    if page and not (page.parent.is_dir() and page.suffix.lower() in (".html", ".htm")):
        raise InputError(f"{page}: give a name that ends in .html, in a folder that exists")
    policy, *compared = dict.fromkeys(name.strip().lower() for name in (policy, *compare))
    others = dict.fromkeys([*(report.COMPARED if page else ()), *compared]).keys()
    settings = Settings(
        policy, tuple(it for it in others if it != policy), clips=bool(page), **options
    )
    recordings = find_recordings(folder)
    running = evaluate(recordings, settings, jobs or os.cpu_count() or 1)
    results = list(tqdm(running, total=len(recordings), unit="call", disable=None, leave=False))
    _name_bad_files(results)
    if page:
        credit = CREDIT if recordings[0].from_corpus else ""
        html = report.render(folder.resolve().name, policy, results, credit)
        page.write_text(html, encoding="utf-8", errors="replace")
    if as_json:
        print_json(_document(results, policy, compared))
        return
    for name in (policy, *compared):
        _print_figures(name, pooled(results, name))
    for note in notes_on(results):
        click.echo(note)
    if page:
        click.echo(f"Wrote {page}")


def _name_bad_files(results: Sequence[Result]) -> None:
    errors = [result.error for result in results if result.error]
    none_scored = len(errors) == len(results)
    for error in errors[:-1] if none_scored else errors:
        click.echo(f"Not scored: {printable(error)}", err=True)
    if none_scored:
        raise InputError(errors[-1])


def _document(results: Sequence[Result], policy: str, compared: Sequence[str]) -> dict[str, Any]:
    scores = pooled(results, policy)
    return {
        "version": 1,
        "policy": policy,
        **_figures(scores),
        "by_speaker_kind": {kind: _figures(own) for kind, own in by_speaker_kind(scores).items()},
        "compared": {name: _figures(pooled(results, name)) for name in compared},
        "notes": notes_on(results),
        "not_scored": [{"id": it.id, "error": it.error} for it in results if it.error],
        "calls": [{"id": it.id, "decisions_s": it.decisions_s} for it in results if not it.error],
    }


def _figures(scores: Sequence[TurnScore]) -> dict[str, Any]:
    summary = summarise(scores)
    rates = {"truncation_rate": summary.truncation_rate, "hang_rate": summary.hang_rate}
    return asdict(summary) | rates | {"intervals": intervals(scores)}


def _print_figures(policy: str, scores: Sequence[TurnScore]) -> None:
    summary, bounds = summarise(scores), intervals(scores)
    calls = len({score.call_id for score in scores})
    heading = f"{policy}: {summary.turns} turns in {calls} call{'s' * (calls != 1)}"
    click.echo(f"{heading:<44}95% interval")
    counts = (
        ("cut off", summary.truncated, "truncation_rate"),
        ("hangs", summary.hangs, "hang_rate"),
    )
    for label, count, rate in counts:
        share = f"{count} ({getattr(summary, rate):.0%})"
        click.echo(f"  {label:<28}{share:<14}{bounds[rate][0]:.0%} to {bounds[rate][1]:.0%}")
    for wait, label in _WAITS.items():
        value = f"{getattr(summary, wait):.2f} s"
        click.echo(
            f"  wait, {label:<22}{value:<14}{bounds[wait][0]:.2f} to {bounds[wait][1]:.2f} s"
        )
    for kind, own in by_speaker_kind(scores).items():
        low, high = intervals(own)["truncation_rate"]
        click.echo(f"  {printable(kind)}: {summarise(own)} (cut off: {low:.0%} to {high:.0%})")
