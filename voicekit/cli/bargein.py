"""`voicekit bargein`."""

import tempfile
from collections.abc import Callable, Iterator
from contextlib import contextmanager
from pathlib import Path

import click
import numpy as np
import soundfile

from voicekit import audio
from voicekit.cli.shell import blocks_with_progress, json_option, print_json
from voicekit.echo.gate import MIN_SPEECH_S
from voicekit.echo.whole_files import stream_barge_in, swapped_by_s
from voicekit.errors import InputError


@click.command("bargein")
@click.argument("mic", type=click.Path(path_type=Path))
@click.argument("playback", type=click.Path(path_type=Path))
@click.option(
    "--residual",
    type=click.Path(path_type=Path, dir_okay=False),
    help="Write the microphone without its echo to this WAV.",
)
@click.option(
    "--min-speech", default=MIN_SPEECH_S, show_default=True, help="Speech that stops the agent (s)."
)
@click.option("--channel", type=int, help="The microphone's channel, counted from 0.")
@click.option("--playback-channel", type=int, help="The playback's channel, counted from 0.")
@json_option
def command(
    mic: Path,
    playback: Path,
    residual: Path | None,
    min_speech: float,
    channel: int | None,
    playback_channel: int | None,
    as_json: bool,
) -> None:
    """Find when a user talks over the agent, through its echo.

    MIC is what the microphone heard and PLAYBACK what the agent played. They must begin together.
    """

    def played() -> Iterator[audio.Samples]:
        try:
            yield from audio.read_blocks(playback, playback_channel)
        except InputError as error:
            raise InputError(str(error).replace("--channel", "--playback-channel")) from error

    audio.duration(mic), audio.duration(playback)  # refuses a bad file before any work is done
    if residual and residual.suffix.lower() != ".wav":
        raise InputError(f"{residual}: the residual is a WAV, so end its name in .wav")
    if residual and residual.exists() and any(map(residual.samefile, (mic, playback))):
        raise InputError(f"{residual}: the residual would overwrite a recording")
    if lead_s := swapped_by_s(audio.read_blocks(mic, channel), played()):
        raise InputError(
            f"the two files look swapped: {playback} holds an echo of {mic},"
            f" {lead_s * 1000:.0f} ms late. Give the microphone first; if you did, its"
            " recording began later than the playback's"
        )
    with _writer(residual) as write:
        heard = blocks_with_progress(mic, channel, "Listening")
        found = stream_barge_in(heard, played(), min_speech, write)

    delay_ms = None if found.echo_delay_s is None else round(found.echo_delay_s * 1000, 1)
    stop_s, start_s = (
        None if time_s is None else round(time_s, 3)
        for time_s in (found.barge_in_s, found.speech_start_s)
    )
    if as_json:
        print_json({"echo_delay_ms": delay_ms, "barge_in_s": stop_s, "speech_start_s": start_s})
        return
    click.echo("no echo of the playback" if delay_ms is None else f"echo {delay_ms:.0f} ms late")
    if stop_s is None:
        click.echo("no barge-in: the agent would talk on")
    else:
        click.echo(
            f"barge-in: the agent would stop at {stop_s:.2f} s (speech from {start_s:.2f} s)"
        )


@contextmanager
def _writer(path: Path | None) -> Iterator[Callable[[audio.Samples], None] | None]:
    """Writes block by block, and leaves an older file alone unless all goes well."""
    if path is None:
        yield None
        return
    if not path.parent.is_dir():
        raise InputError(f"{path}: there is no such folder to write the residual in")
    with tempfile.TemporaryDirectory(dir=path.parent) as folder:
        draft = Path(folder, "residual.wav")
        with soundfile.SoundFile(draft, "w", audio.SAMPLE_RATE, 1) as file:
            yield lambda samples: file.write(np.clip(samples, -1, 1))
        draft.replace(path)
