"""`voicecourse export`."""

import csv
from dataclasses import replace
from pathlib import Path

import click

from autograder.classroom.course import Course
from autograder.classroom.gradebook import open_book
from autograder.classroom.standing import State, standings
from autograder.exports import gradescope, platform
from autograder.exports.platform_sheet import Sheet
from autograder.exports.table import as_cell, open_private, write_grades
from voicekit import InputError
from voicekit.cli.shell import json_option, print_json, printable

_FILE = click.Path(path_type=Path, dir_okay=False)


@click.command("export")
@click.argument("assignment")
@click.option("--fill", "--canvas", "--moodle", type=_FILE, help="A downloaded gradebook CSV.")
@click.option("--column", help="The heading to fill, if it doesn't have the lab's number in it.")
@click.option("--gradescope", "for_gradescope", is_flag=True, help="Build an autograder zip.")
@click.option("--to", "--output", "-o", type=_FILE, help="The file to write.")
@json_option
def command(
    assignment: str,
    fill: Path | None,
    column: str | None,
    for_gradescope: bool,
    to: Path | None,
    as_json: bool,
) -> None:
    """Write ASSIGNMENT's grades as a CSV or into a Canvas or Moodle one, or a Gradescope zip."""
    course = Course.here()
    rubric, lines = course.rubric(assignment), []
    name = rubric.lab.name
    if for_gradescope and fill:
        raise InputError("give --gradescope or a gradebook to fill, not both")
    if for_gradescope:
        to = to or Path(f"{name}-gradescope.zip")
        gradescope.write_zip(rubric, to)
    elif fill:
        to = to or fill.with_name(f"{fill.stem}-{name}.csv")
        lines = _fill(course, name, fill, column, to)
    else:
        to = to or Path(f"{name}-grades.csv")
        write_grades(course, [name], to)
    if as_json:
        print_json({"path": str(to), "learners": [line._asdict() for line in lines]})
        return
    for line in lines:
        if line.status != State.GRADED:
            done = f"wrote {line.written}" if line.written else "left alone"
            click.echo(f"{printable(line.learner)}: {line.status}; {done}")
    filled = f", with {sum(bool(line.written) for line in lines)} scores" if fill else ""
    click.echo(f"Wrote {to}{filled}.")


def _fill(
    course: Course, name: str, source: Path, heading: str | None, to: Path
) -> list[platform.Line]:
    sheet = Sheet.read(source)
    column = sheet.score_column(name, heading)
    with open_book(course, name) as book:
        learners = [replace(standing, result=None) for standing in standings(course, book)]
    lines = platform.fill(sheet, column, learners, sum(book.points.values()))
    sheet.write(to)
    # The platforms would import a status column as an assignment, so statuses go beside the file.
    with open_private(to.with_suffix(".status.csv")) as file:
        csv.writer(file).writerows([platform.Line._fields, *(map(as_cell, line) for line in lines)])
    return lines
