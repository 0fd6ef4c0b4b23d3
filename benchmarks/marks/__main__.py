"""Each answer's total in practice and over many seeds, through the sandbox, as a Markdown table."""

import click

from autograder.catalog import lab_names
from autograder.testing import grade_code
from benchmarks.marks import answers_of


@click.command()
@click.argument("labs", nargs=-1)
@click.option("--seeds", default=20)
@click.option("--only", multiple=True, help="An answer's name.")
def main(labs: tuple[str, ...], seeds: int, only: tuple[str, ...]) -> None:
    print("| Lab | Answer | Practice | Lowest | Highest |\n|---|---|---|---|---|")
    for lab in labs or lab_names():
        for name, code in answers_of(lab).items():
            if name in only or not only:
                practice, *graded = (grade_code(lab, code, s).score for s in [None, *range(seeds)])
                row = f"| {lab} | {name} | {practice:g} | {min(graded):g} | {max(graded):g} |"
                print(row, flush=True)


main()
