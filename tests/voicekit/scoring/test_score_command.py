import base64
import io
import json
import re
import shutil
from dataclasses import replace

import numpy as np
import pytest
import soundfile
from click.testing import CliRunner

import voicekit
from voicekit.call import write_truth
from voicekit.calls import agent_audio, build_call
from voicekit.cli import main
from voicekit.turntaking import Decision, read_log, times_of

FLUENT, THINKING = (build_call(1, kind, turns=2, between_s=3) for kind in ("fluent", "thinking"))


def score(*arguments):
    return CliRunner().invoke(main, ["score", "--jobs", "1", *map(str, arguments)])


def figures(*arguments):
    return json.loads(score(*arguments, "--json").stdout)


def add(folder, name, call):
    voicekit.save(folder / f"{name}.wav", call.samples)
    write_truth(folder / f"{name}.truth.json", call.truth)


def add_rttm(folder, samples):
    soundfile.write(folder / "a.wav", samples, 16_000)
    spans = [(*it, "ann") for it in FLUENT.truth.speech_segments]
    spans += [(*it[:2], "bob") for it in FLUENT.truth.agent]
    lines = (f"SPEAKER a 1 {a} {b - a} <NA> <NA> {name} <NA> <NA>\n" for a, b, name in spans)
    (folder / "a.rttm").write_text("".join(lines))


@pytest.fixture
def folder(tmp_path):
    add(tmp_path, "fluent", FLUENT)
    add(tmp_path, "thinking", THINKING)
    return tmp_path


def test_json_has_decisions_rates_and_the_split_by_speaker(folder):
    found = figures(folder, "--policy", "fixed:0.5", "--compare", "best")
    assert {it["id"]: len(it["decisions_s"]) for it in found["calls"]} == {
        "fluent": 2,
        "thinking": 4,
    }
    assert found["truncation_rate"] == 0.5 and found["mean_wait_s"] == pytest.approx(0.5, abs=0.1)
    cut = {kind: own["truncated"] for kind, own in found["by_speaker_kind"].items()}
    assert cut == {"fluent": 0, "thinking": 2} and found["compared"]["best"]["truncated"] == 0


def test_several_processes_give_what_one_does(folder):
    assert figures(folder, "--jobs", 2) == figures(folder)


def test_smart_turn_ends_every_turn(folder):
    found = figures(folder, "--policy", "smart-turn")
    assert all(call["decisions_s"] for call in found["calls"]) and found["turns"] == 4


def test_bad_files_are_named_and_the_rest_are_scored(folder):
    (folder / "broken.wav").write_text("no audio")
    shutil.copy(folder / "fluent.truth.json", folder / "broken.truth.json")
    shutil.copy(folder / "fluent.wav", folder / "unlabelled.wav")
    result = score(folder)
    assert result.exit_code == 0 and "best: 4 turns in 2 calls" in result.stdout
    assert "broken.wav: not readable" in result.stderr
    assert "unlabelled.wav: there are no labels" in result.stderr


@pytest.mark.parametrize(
    ("options", "cause"),
    [
        (["--policy", "fast"], 'no policy "fast"'),
        (["--language", "ja"], "no word list"),
        (["--language", "es", "--asr"], "only English"),
        (["--report", "fluent.wav"], "ends in .html"),
    ],
)
def test_a_wrong_option_gets_one_line(folder, options, cause):
    result = score(folder, *options)
    assert result.exit_code == 2 and cause in result.stderr and result.stderr.count("\n") == 1


def test_a_folder_with_nothing_to_score_is_refused(tmp_path):
    assert "holds no recordings" in score(tmp_path).stderr
    (tmp_path / "a.wav").touch()
    assert score(tmp_path).exit_code == score(tmp_path / "missing").exit_code == 2


def test_labels_without_words_are_scored_on_silence_and_say_so(tmp_path):
    add_rttm(tmp_path, np.stack([agent_audio(FLUENT), FLUENT.samples], axis=1))
    found = figures(tmp_path, "--caller", "Ann", "--channel", 1)
    assert (found["turns"], found["truncated"], found["hangs"]) == (2, 0, 0)
    assert found["mean_wait_s"] < 1 and "no words in the labels" in found["notes"][0]


def test_the_agents_voice_in_a_mixed_recording_is_not_taken_for_the_caller(tmp_path):
    add_rttm(tmp_path, FLUENT.samples + agent_audio(FLUENT))
    found = figures(tmp_path, "--caller", "ann")
    assert len(found["calls"][0]["decisions_s"]) == 2 and "muted" in found["notes"][0]


def test_the_log_holds_the_decisions_that_were_scored(folder):
    found = figures(folder, "--log", folder / "logs")
    logged = [it for it in read_log(folder / "logs/fluent.jsonl") if isinstance(it, Decision)]
    assert times_of(logged) == found["calls"][0]["decisions_s"]


def test_the_report_is_one_file_with_every_cut_off_turn_and_its_audio(tmp_path):
    first, *rest = THINKING.truth.words
    words = (first._replace(text="<script>x</script>"), *rest)
    add(tmp_path, "a&b", replace(THINKING, truth=replace(THINKING.truth, words=words)))
    assert score(tmp_path, "--policy", "fixed:0.6", "--report", tmp_path / "r.html").exit_code == 0
    page = (tmp_path / "r.html").read_text("utf-8")
    assert all(f">{name}</th>" in page for name in ("fixed:0.6", "two-budget", "best", "thinking"))
    assert "<script" not in page and "&lt;script&gt;x" in page and "a&amp;b" in page
    clips = re.findall(r'(?:src|href)="([^"]*)"', page)
    assert len(clips) == 2 and all(clip.startswith("data:audio/mpeg;base64,") for clip in clips)
    audio, rate = soundfile.read(io.BytesIO(base64.b64decode(clips[0].partition(",")[2])))
    assert len(audio) / rate == pytest.approx(THINKING.truth.turns[0].duration + 0.6, abs=0.2)
