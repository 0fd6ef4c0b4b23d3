"""`voicecourse upgrade`."""

import click

from autograder.classroom.course import Course
from autograder.classroom.create import upgrade_course


@click.command("upgrade")
def command() -> None:
    """Take this version's lessons and new labs into the course. Your edits and marks are kept."""
    outcomes = upgrade_course(Course.here())
    for name, outcome in outcomes.items():
        click.echo(f"{name}: {outcome}")
    click.echo(
        "Releases and grades are as they were. `nbgrader generate_assignment LAB --force` makes a"
        " new release of a lab."
        if outcomes
        else "The course is up to date."
    )
