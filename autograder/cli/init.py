"""`voicecourse init`."""

import shlex
from pathlib import Path

import click

from autograder.classroom.create import LEARNERS_CONFIG, create_course
from autograder.paths import SECRET_FILE
from voicekit.models import store


@click.command("init")
@click.argument("folder", type=click.Path(path_type=Path))
@click.option("--course-id", default="turn-taking", show_default=True, help="What learners see.")
@click.option("--exchange", type=click.Path(path_type=Path), help="Default: FOLDER/exchange.")
def command(folder: Path, course_id: str, exchange: Path | None) -> None:
    """Make an instructor's course in a new FOLDER."""
    for model in store.MODELS:
        store.fetch(model)
    create_course(folder, course_id, exchange)
    click.echo(
        f"Made the course in {folder}. Keep {SECRET_FILE} private, and back it up.\n"
        f"Give learners {LEARNERS_CONFIG}. Then:\n\n"
        f"  cd {shlex.quote(str(folder))}\n"
        "  voicecourse doctor\n"
        "  nbgrader generate_assignment lab1-turns\n"
        "  nbgrader release_assignment lab1-turns"
    )
