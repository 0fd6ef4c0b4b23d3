"""`voicecourse update`."""

from pathlib import Path

import click

from autograder.classroom.update import BACKUPS, update_notebooks
from voicekit.cli.shell import printable

_FOLDER = click.Path(path_type=Path, exists=True, file_okay=False)


@click.command("update")
@click.argument("release", type=_FOLDER)
@click.argument("folder", type=_FOLDER)
def command(release: Path, folder: Path) -> None:
    """Bring your FOLDER of a lab up to a new RELEASE of its notebooks, keeping your work."""
    outcomes = update_notebooks(release, folder)
    for name, outcome in outcomes.items():
        click.echo(f"{printable(name)}: {outcome}")
    if "updated" in outcomes.values():
        click.echo(f"Reopen the notebooks. The old ones are in {folder / BACKUPS}.")
    elif not outcomes:
        click.echo("Your notebooks are up to date.")
