"""How fast the timeline redraws in real JupyterLab, beside the usual `interact` with pyplot.

A redraw runs from the key press on the slider to the frame that shows the new picture.
"""

import statistics
import tempfile
from pathlib import Path

import nbformat

from tests.browser.jupyterlab import Lab, chromium, server

MOVES = 30
SET_UP = """
import ipywidgets, numpy as np, voicekit
from matplotlib import pyplot
from voicekit import display
from voicekit.calls import build_call
from voicekit.chart import Curve, Lane
from voicekit.turns import group_segments

call = build_call(0, "thinking", turns=3)

def sliders(seconds):
    samples = np.resize(call.samples, seconds * 16000)
    speech = voicekit.models.speech_probabilities(samples)
    segments = voicekit.models.speech_segments(samples)
    words = [(a + at, b + at, text) for at in np.arange(0, seconds, call.duration)
             for a, b, text in call.truth.words if b + at < seconds]

    def timeline(gap):
        lanes = Lane("words", words, "neutral"), Lane("turns", group_segments(segments, gap))
        return display.timeline(samples, Curve("P", speech, 0.032), *lanes, title=f"{gap}")

    def peer(gap):
        _, (wave, curve, lane) = pyplot.subplots(3, figsize=(9, 3), sharex=True)
        wave.plot(np.arange(0, len(samples), 16) / 16000, samples[::16])
        curve.plot(np.arange(len(speech)) * 0.032, speech)
        lane.broken_barh([(a, b - a) for a, b in group_segments(segments, gap)], (0, 1))
        wave.set_title(f"{gap}")
        pyplot.show()

    return timeline, peer

def plot(gap):
    axes = display.axes("A point", "x", "y", alt="A point")
    axes.plot([0, gap, 2], [0, 1, 0], "o-")
    return axes

gap = lambda: display.slider("gap", 0.1, 2, 0.2, 0.05)
(short, short_peer), (long, long_peer) = sliders(20), sliders(600)
"""
CASES = {
    "20 s call, timeline": "display.explore(short, gap=gap())",
    "20 s call, interact + pyplot": "ipywidgets.interact(short_peer, gap=gap());",
    "10 min call, timeline": "display.explore(long, gap=gap())",
    "10 min call, interact + pyplot": "ipywidgets.interact(long_peer, gap=gap());",
    "a plot in explore": "display.explore(plot, gap=gap())",
}
MOVE_SLIDER = """cell => new Promise(resolve => {
    const began = performance.now();
    // A task queued from an animation frame runs after that frame is painted.
    const painted = () => setTimeout(() => resolve(performance.now() - began));
    cell.addEventListener("voicekit-drawn", painted, {once: true});
    const loaded = () => requestAnimationFrame(painted);
    cell.addEventListener("load", loaded, {once: true, capture: true});
    const press = new KeyboardEvent("keydown", {key: "ArrowRight", bubbles: true});
    cell.querySelector(".noUi-handle").dispatchEvent(press);
})"""
ZOOM_FRAMES = """async surface => {
    const {left, top, width} = surface.getBoundingClientRect(), gaps = [];
    let before = await new Promise(requestAnimationFrame);
    for (let frame = 0; frame < 240; frame++) {
        const at = {clientX: left + width / 2, clientY: top + 40};
        const deltaY = frame < 120 ? -5 : 5;
        surface.dispatchEvent(new WheelEvent("wheel", {...at, deltaY, ctrlKey: true}));
        const now = await new Promise(requestAnimationFrame);
        gaps.push(now - before);
        before = now;
    }
    return gaps;
}"""


def spread(times_ms: list[float]) -> str:
    p90 = statistics.quantiles(times_ms, n=10)[-1]
    return f"median {statistics.median(times_ms):4.0f} ms, 90th percentile {p90:4.0f} ms"


def main() -> None:
    cells = [nbformat.v4.new_code_cell(source) for source in (SET_UP, *CASES.values())]
    kernel = {"kernelspec": {"name": "python3", "display_name": "Python 3"}}
    with tempfile.TemporaryDirectory() as folder:
        nbformat.write(
            nbformat.v4.new_notebook(cells=cells, metadata=kernel), Path(folder, "b.ipynb")
        )
        with server(folder) as (address, token), chromium() as browser:
            lab = Lab(browser, address, token).start()
            notebook = lab.open("b.ipynb")
            lab.run_all()
            medians = []
            for index, name in enumerate(CASES, 1):
                cell = notebook.locator(".jp-CodeCell").nth(index)
                cell.locator(".noUi-handle").click()
                times = []
                for _ in range(MOVES):
                    lab.page.wait_for_timeout(200)
                    times.append(cell.evaluate(MOVE_SLIDER))
                medians.append(statistics.median(times))
                ratio = (
                    f" ({medians[-1] / medians[-2]:.1f}× the timeline)" if "pyplot" in name else ""
                )
                print(f"{name:32} {spread(times)}{ratio}")
            surface = notebook.locator(".vk-surface").nth(1)
            surface.scroll_into_view_if_needed()
            print(f"{'10 min call, frames of a zoom':32} {spread(surface.evaluate(ZOOM_FRAMES))}")


if __name__ == "__main__":
    main()
