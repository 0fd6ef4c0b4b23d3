import re

import numpy as np
import pytest
import soundfile
from playwright.sync_api import expect

import voicekit
from tests.browser.timelines import Timeline
from voicekit.scoring import read_calls, read_truth

pytestmark = pytest.mark.xdist_group("browser")

CELLS = {
    "studio": 'from voicekit import display\ndisplay.own_voice(folder="mine")',
    "turns": """
import soundfile, numpy
from voicekit.calls import agent_audio, build_call
call = build_call(1, turns=2)
soundfile.write("call.wav", numpy.stack([call.samples, agent_audio(call)], 1), 16_000)
display.correct_turns("call.wav")
display.explore(lambda text: text.upper(), text=display.text_box("say"))""",
    "live": "display.talk(gap_s=0.4)",
    "broken": "def broken():\n    raise KeyError('oops')\ndisplay.talk(endpointer=broken)",
}


def test_a_refused_microphone_gets_a_clear_message(lab, cells):
    lab.context.clear_permissions()
    lab.context.grant_permissions([])
    cells["studio"].get_by_role("button", name="Record", exact=True).click()
    expect(cells["studio"]).to_contain_text("The microphone was refused. Allow it for this page")
    cells["live"].get_by_role("button", name="Start talking").click()
    expect(cells["live"]).to_contain_text("The microphone was refused")


def test_a_file_that_is_not_audio_is_named(lab, cells):
    file = {"name": "notes.wav", "mimeType": "audio/wav", "buffer": b"not audio"}
    cells["studio"].locator("input[type=file]").set_input_files(file)
    expect(cells["studio"]).to_contain_text("notes.wav: not readable as")


def test_upload_mark_and_score(lab, cells, course, speech, tmp_path):
    path, (first, second) = speech
    studio, truth = cells["studio"], course / "scratch/mine/two-turns.truth.json"
    large = np.tile(voicekit.load(path).repeat(12)[:, None], 2)
    soundfile.write(tmp_path / path.name, large, 192_000, "FLOAT")
    assert (tmp_path / path.name).stat().st_size > 10 * 2**20  # the server's limit for one message
    studio.locator("input[type=file]").set_input_files(tmp_path / path.name)
    expect(studio).to_contain_text("Drag across each of your turns, from")

    timeline = Timeline(studio)
    timeline.drag(first.start, second.end)
    expect(studio).to_contain_text("1 of 1 turns cut off")
    timeline.drag(first.start, first.end)  # replaces the turn that it overlaps
    timeline.drag(second.start, second.end)
    expect(studio).to_contain_text("0 of 2 turns cut off")
    np.testing.assert_allclose(read_truth(truth).turns, [first, second], atol=0.05)

    timeline.press("Home", "ArrowUp", "ArrowUp", "ArrowDown", "ArrowRight", "Delete")
    expect(studio).to_contain_text("0 of 1 turns cut off")
    timeline.press("ArrowUp", "Home", "[", *["ArrowRight"] * 3, "]")
    expect(studio).to_contain_text("of 2 turns cut off")
    assert read_truth(truth).turns[0].start == 0


def test_the_live_agent_answers_and_stops_when_interrupted(lab, cells):
    live = cells["live"]
    lab.context.clear_permissions()
    lab.context.grant_permissions(["microphone"])
    live.get_by_label("echoCancellation").uncheck()
    live.get_by_role("button", name="Start talking").click()
    expect(live.get_by_text("(off)")).to_be_visible()
    interrupted, _ = lab.played(2)
    assert interrupted["peak"] > 0.5 and "lasted" in interrupted
    live.get_by_label("echoCancellation").check()
    expect(live.get_by_text("(on)")).to_be_visible()
    live.get_by_role("button", name="Hang up").click()
    expect(live.locator("canvas")).to_have_accessible_name(
        re.compile(r"turn over at [\d.]+ s, yields at [\d.]+ s, turn over at")
    )


def test_a_detector_that_crashes_hangs_up_and_says_why(lab, cells):
    lab.context.grant_permissions(["microphone"])
    cells["broken"].get_by_role("button", name="Start talking").click()
    expect(cells["broken"].get_by_role("status")).to_contain_text(
        "KeyError: 'oops' (in broken, line 2"
    )
    expect(cells["broken"].get_by_role("button", name="Start talking")).to_be_enabled()


def test_an_unlabelled_calls_turns_are_corrected_and_saved(lab, cells, course):
    cell, call = cells["turns"], course / "scratch/call.wav"
    expect(cell).to_contain_text("Drag across a turn")
    first, second = read_calls(call)[0].truth.turns
    Timeline(cell).drag(first.start, second.end)
    expect(cell).to_contain_text("Saved 1 turn in call.truth.json")
    saved = read_calls(call)[0].truth.turns
    np.testing.assert_allclose(saved, [(first.start, second.end)], atol=0.1)
    cell.get_by_role("button", name="Undo").click()
    expect(cell).to_contain_text("Saved 2 turns")
    cell.get_by_label("say").press_sequentially("half a")
    expect(cell).to_contain_text("HALF A")


@pytest.mark.parametrize(
    ("cell", "begin", "end", "loss"),
    [("studio", "Record", "Stop", "restart"), ("live", "Start talking", "Hang up", "shutdown")],
)
def test_the_microphone_closes_when_the_kernel_goes(lab, cells, cell, begin, end, loss):
    lab.context.grant_permissions(["microphone"])
    lab.run_all()
    cells[cell].get_by_role("button", name=begin, exact=True).click()
    expect(cells[cell].get_by_role("button", name=end, exact=True)).to_be_enabled()
    assert lab.page.evaluate("microphones.some(track => track.readyState == 'live')")
    lab.lose_kernel(loss)
    lab.page.wait_for_function("microphones.every(track => track.readyState == 'ended')")
    for widget in cells.values():
        expect(widget.locator(".vk-notice").first).to_contain_text("Run this cell again")
        expect(widget.locator("[inert] button").first).to_be_attached()
