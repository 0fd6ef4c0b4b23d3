"""How long a learner waits: for each lesson's slow cells, its checks, and its sliders' kernel side.

`python -m benchmarks.lessons [LAB ...]`. benchmarks/timeline.py has the browser's side of a slider.
"""

import json
import sys
import tempfile
from datetime import datetime
from pathlib import Path

import nbformat

from autograder import masters
from autograder.catalog import find_lab, lab_names
from autograder.testing import run_notebooks

SLOW_S = 1.5
MOVE_EVERY_SLIDER = """
import gc, json, statistics, time
from voicekit.display.controls import Explorer

def median_ms(slider):
    times, first = [], slider.value
    step = slider.step if slider.max - first > first - slider.min else -slider.step
    for move in (1, 2, 3, 4, 5):
        start = time.perf_counter()
        slider.value = first + move * step
        times.append(1000 * (time.perf_counter() - start))
    return statistics.median(times)

explorers = [it for it in gc.get_objects() if type(it) is Explorer]
sliders = [it for each in explorers for it in each.children[0].children if hasattr(it, "step")]
print(json.dumps([(it.description, median_ms(it)) for it in sliders]))
"""


def seconds(cell: nbformat.NotebookNode) -> float:
    times = {name: datetime.fromisoformat(it) for name, it in cell.metadata.execution.items()}
    return (times["shell.execute_reply"] - times["iopub.execute_input"]).total_seconds()


def main(labs: list[str]) -> None:
    for lab in labs:
        notebooks = masters.source_notebooks(find_lab(lab))
        for notebook in notebooks.values():
            notebook.cells.append(nbformat.v4.new_code_cell(MOVE_EVERY_SLIDER))
        with tempfile.TemporaryDirectory() as folder:
            run_notebooks(notebooks, Path(folder, lab))
        for name, notebook in notebooks.items():
            *cells, sliders = (cell for cell in notebook.cells if cell.cell_type == "code")
            checks = [seconds(cell) for cell in cells if cell.source.startswith("lab.check")]
            total, slowest = sum(map(seconds, cells)), max(checks, default=0)
            print(f"{lab}/{name}: {total:.1f} s in all, slowest check {slowest:.1f} s")
            for cell in (cell for cell in cells if seconds(cell) > SLOW_S):
                print(f"  {seconds(cell):5.1f} s   {cell.source.splitlines()[0][:70]}")
            for label, ms in json.loads(sliders.outputs[-1].text):
                print(f"  {ms:5.0f} ms  slider: {label}", flush=True)


if __name__ == "__main__":
    main(sys.argv[1:] or lab_names())
