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
    found = json.loads(bargein(tmp_path / "m.flac", tmp_path / "p.wav", "--json").stdout)
    assert found == pytest.approx(json.loads(bargein(MIC, PLAYBACK, "--json").stdout), abs=0.2)


def test_swapped_files_are_named_as_such():
    result = bargein(PLAYBACK, MIC)
    assert result.exit_code == 2 and "look swapped" in result.stderr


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
