"""`voicekit turns`."""

import math
from pathlib import Path

import click

from voicekit.chart import Chart, Envelope, Lane
from voicekit.cli.shell import blocks_with_progress, json_option, print_json
from voicekit.errors import InputError
from voicekit.models import stream_segments
from voicekit.segments import to_records
from voicekit.turns import group_segments


@click.command("turns")
@click.argument("file", type=click.Path(path_type=Path))
@click.option("--gap", default=0.5, show_default=True, help="A pause this long ends a turn (s).")
@click.option("--channel", type=int, help="The speaker's channel, counted from 0.")
@click.option(
    "--plot", type=click.Path(path_type=Path, dir_okay=False), help="Draw it to this PNG."
)
@json_option
def command(file: Path, gap: float, channel: int | None, plot: Path | None, as_json: bool) -> None:
    """Split one speaker's recording into turns."""
    if not 0 <= gap < math.inf:
        raise InputError(f"--gap must be 0 or more seconds, not {gap}")
    if plot and plot.suffix.lower() != ".png":
        raise InputError(f"{plot}: the plot is a PNG, so end its name in .png")
    segments = stream_segments(blocks_with_progress(file, channel, "Listening"))
    turns = group_segments(segments, gap)
    if plot:
        from voicekit.display.picture import png

        envelope = Envelope.of(blocks_with_progress(file, channel, "Drawing"))
        lanes = [Lane("speech", segments, "neutral"), Lane("turns", turns)]
        plot.write_bytes(png(Chart(f"{file.name}: turns at a gap of {gap:g} s", envelope, lanes)))
    if as_json:
        print_json({"turns": to_records(turns)})
        return
    for number, turn in enumerate(turns, 1):
        click.echo(
            f"turn {number:<4}{turn.start:9.2f} s to{turn.end:9.2f} s  ({turn.duration:.2f} s)"
        )
    click.echo(f"{len(turns)} turn{'s' * (len(turns) != 1)} at a gap of {gap:g} s")
