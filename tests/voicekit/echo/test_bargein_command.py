import json

import numpy as np
import pytest
import soundfile
import soxr
from click.testing import CliRunner

import voicekit
from voicekit.cli import main
from voicekit.echo.measures import echo_removed_db
from voicekit.paths import FIXTURES

MIC, PLAYBACK = FIXTURES / "bargein/mic.wav", FIXTURES / "bargein/playback.wav"


def bargein(*arguments):
    return CliRunner().invoke(main, ["bargein", *map(str, arguments)], catch_exceptions=False)


def test_lab_1s_pair_gives_its_delay_its_barge_in_and_a_residual(tmp_path):
    found = json.loads(bargein(MIC, PLAYBACK, "--json", "--residual", tmp_path / "r.wav").stdout)
    assert found["echo_delay_ms"] == pytest.approx(85, abs=0.5) and 2.6 < found["barge_in_s"] < 2.9
    mic, residual = voicekit.load(MIC), voicekit.load(tmp_path / "r.wav")
    assert len(residual) == len(mic) and echo_removed_db(mic[:36000], residual[:36000], 1) > 20


@pytest.mark.parametrize(
    ("mic_rate", "playback_rate", "extra_s"), [(8000, 44100, 3), (48000, 22050, -0.5)]
)
def test_other_rates_and_lengths_change_little(tmp_path, mic_rate, playback_rate, extra_s):
    playback = voicekit.load(PLAYBACK)
    playback = np.pad(playback, (0, 48000))[: len(playback) + int(extra_s * 16000)]
    soundfile.write(
        tmp_path / "m.flac", soxr.resample(voicekit.load(MIC), 16000, mic_rate), mic_rate
    )
    soundfile.write(
        tmp_path / "p.wav", soxr.resample(playback, 16000, playback_rate), playback_rate
    )
    found, usual = (
        json.loads(bargein(*files, "--json", "--no-words").stdout)
        for files in ((tmp_path / "m.flac", tmp_path / "p.wav"), (MIC, PLAYBACK))
    )
    assert found == pytest.approx(usual, abs=0.2)


def test_swapped_files_are_named_as_such():
    result = bargein(PLAYBACK, MIC)
    assert result.exit_code == 2 and "look swapped" in result.stderr


def test_files_out_of_step_get_no_barge_in(tmp_path):
    voicekit.save(tmp_path / "late.wav", np.pad(voicekit.load(MIC), (32000, 0)))
    result = bargein(tmp_path / "late.wav", PLAYBACK)
    assert result.exit_code == 2 and "out of step" in result.stderr and not result.stdout


@pytest.mark.parametrize(
    ("name", "goes_on"),
    [
        ("ami-overlaps/audio/ami-en2002b-bc-1114.example", True),
        ("ami-overlaps/audio/ami-es2002a-take-0677.example", False),  # leaks into the playback
        ("agent-calls/quiet-retry", False),  # out of digital silence
    ],
)
def test_the_words_say_whether_the_agent_would_go_on(real_data, name, goes_on):
    call = real_data / f"{name}.wav"
    result = bargein(call, call, "--channel", 0, "--playback-channel", 1, "--json")
    found = json.loads(result.stdout)
    assert 2 < found["barge_in_s"] < 3.5 and found["agent_goes_on"] is goes_on


def test_silent_playback_has_no_delay(tmp_path):
    voicekit.save(tmp_path / "quiet.wav", np.zeros(800, np.float32))
    found = json.loads(
        bargein(FIXTURES / "vad/call_a.wav", tmp_path / "quiet.wav", "--json").stdout
    )
    assert found["echo_delay_ms"] is None and 1.1 < found["barge_in_s"] < 1.4


def test_the_residual_never_replaces_a_recording(tmp_path):
    (tmp_path / "mic.wav").write_bytes(MIC.read_bytes())
    result = bargein(tmp_path / "mic.wav", PLAYBACK, "--residual", tmp_path / "mic.wav")
    assert result.exit_code == 2 and (tmp_path / "mic.wav").read_bytes() == MIC.read_bytes()
