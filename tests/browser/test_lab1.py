"""Lab 1 from release to marking, through JupyterLab's own pages."""

import os
import re
import subprocess

import pytest
from playwright.sync_api import expect

import voicekit
from autograder.catalog import find_lab
from autograder.masters import source_notebooks
from tests.browser.jupyterlab import ACTIVATED_PATH
from tests.browser.timelines import Timeline

pytestmark = pytest.mark.xdist_group("browser")

LAB, LESSON = "lab1-turns", "3-group-into-turns"
OWN_DETECT_TURNS = """
def detect_turns(samples, sr=16000, gap_s=0.5):
    return group_segments(voicekit.models.speech_segments(samples, sr), gap_s)
"""


def nbgrader(course, step):
    environment = {**os.environ, "PATH": ACTIVATED_PATH}
    subprocess.run(["nbgrader", step, LAB], cwd=course, env=environment, check=True)


def answer(notebook, name, code):
    editor = notebook.locator(".jp-CodeCell .cm-content", has_text=f"def {name}(")
    editor.click()
    editor.press("ControlOrMeta+a")
    notebook.page.keyboard.insert_text(code)


def test_a_learner_works_lab_1_and_the_instructor_sees_the_grade(lab, course, speech):
    page = lab.page
    nbgrader(course, "generate_assignment")
    nbgrader(course, "release_assignment")

    lab.command("nbgrader:open-assignment-list")
    page.locator("#released_assignments_list").get_by_role("button", name="Fetch").click()
    expect(page.locator("#fetched_assignments_list")).to_contain_text(LAB)

    notebook = lab.open(f"{LAB}/{LESSON}.ipynb")
    master = {cell.id: cell for cell in source_notebooks(find_lab(LAB))[LESSON].cells}
    answer(notebook, "group_segments", master["answer-group_segments"].source)
    answer(notebook, "detect_turns", OWN_DETECT_TURNS)
    lab.run_all()
    expect(notebook.get_by_role("button", name="Start talking")).to_be_attached()  # the last cell

    gap_cell = notebook.locator(".jp-CodeCell", has_text="def draw_gap(")
    timeline, handle = Timeline(gap_cell), gap_cell.locator(".noUi-handle")
    expect(timeline.title).to_contain_text("Turns found: 9.")
    handle.drag_to(gap_cell.locator(".noUi-base"), target_position={"x": 100, "y": 1}, force=True)
    expect(timeline.title).to_contain_text("Turns found: 3.")

    timeline.mouse.click(*timeline.point(8, from_bottom=3))
    [sound] = lab.played()
    expect(timeline.status).to_contain_text(f"true turns: {sound['offset']:.2f} to")
    assert sound["offset"] < 8 < sound["offset"] + sound["duration"]

    lab.context.clear_permissions()
    lab.context.grant_permissions(["microphone"])
    studio = notebook.locator(".jp-CodeCell", has_text="display.own_voice(")
    studio.get_by_role("button", name="Record", exact=True).click()
    expect(studio.locator(".vk-recorder")).to_contain_text(re.compile(r"([4-9]|\d\d)\.\d s"))
    studio.get_by_role("button", name="Stop").click()
    expect(studio).to_contain_text("Drag across each of your turns, from")
    heard = voicekit.models.speech_segments(voicekit.load(course / "recordings/my-voice.wav"))
    assert heard[0].duration == pytest.approx(speech[1][0].duration, abs=0.4)

    lab.command("docmanager:save")
    assert (course / LAB / f"{LESSON}.ipynb").stat().st_size < 5e6
    lab.command("nbgrader:open-assignment-list")
    page.locator("#fetched_assignments_list").get_by_role("button", name="Submit").click()
    expect(page.locator("#submitted_assignments_list")).to_contain_text(LAB)
    lab.close_all()

    nbgrader(course, "collect")
    submitted = {path.name for path in (course / "submitted").rglob("*")}
    assert "turns.py" in submitted and "my-voice.wav" not in submitted

    lab.command("nbgrader:open-formgrader")
    formgrader = page.frame_locator("iframe[src*=formgrader]")
    formgrader.locator("tr", has_text=LAB).locator(".num-submissions a").click()
    formgrader.locator(".autograde a").click()
    expect(formgrader.get_by_text("Successfully autograded")).to_be_visible()
    formgrader.locator(".modal-footer button").click()
    formgrader.get_by_role("link", name="Manual Grading").click()
    for link in (LAB, LESSON, "Submission #1"):
        formgrader.get_by_role("link", name=link).click()
    expect(formgrader.locator("input#turns_hidden")).to_have_attribute("placeholder", "25")
    expect(formgrader.locator("input#sweep")).to_have_attribute("placeholder", "0")
    lab.outside[:] = [url for url in lab.outside if "/mathjax/" not in url]  # nbgrader's own page
    lab.close_all()
