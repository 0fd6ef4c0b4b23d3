"""`voicekit fetch-calls`, against a copy of the corpus's layout served on loopback."""

import json
import threading
from functools import partial
from http.server import SimpleHTTPRequestHandler, ThreadingHTTPServer

import numpy as np
import pytest
import soundfile
from click.testing import CliRunner

from voicekit.cli import main
from voicekit.scoring import download, find_recordings
from voicekit.scoring.formats import harper_valley

SEGMENT = {
    "speaker_role": "caller",
    "start_ms": 100,
    "offset_ms": 100,
    "duration_ms": 300,
    "human_transcript": "hello",
    "transcript": "hello",
    "word_offsets_ms": [0],
    "word_durations_ms": [300],
}


@pytest.fixture
def corpus(tmp_path, monkeypatch):
    monkeypatch.setenv("no_proxy", "127.0.0.1")
    monkeypatch.setattr(download, "default_folder", lambda: tmp_path / "calls")
    root = tmp_path / "data"
    for folder in ("audio/caller", "audio/agent", "transcript"):
        (root / folder).mkdir(parents=True)
    for call_id in download.CALL_IDS:
        for side in ("caller", "agent"):
            soundfile.write(harper_valley.audio_path(root, call_id, side), np.zeros(800), 8000)
        harper_valley.transcript_path(root, call_id).write_text(json.dumps([SEGMENT]))
    return root


@pytest.fixture
def fetch(corpus):
    class Handler(SimpleHTTPRequestHandler):
        def log_message(self, *_):
            pass

    with ThreadingHTTPServer(("127.0.0.1", 0), partial(Handler, directory=corpus)) as server:
        threading.Thread(target=server.serve_forever, args=[0.01]).start()
        source = f"http://127.0.0.1:{server.server_port}"
        yield lambda: CliRunner().invoke(main, ["fetch-calls", "--source", source])
        server.shutdown()


def test_a_dozen_calls_arrive_with_credit_and_are_not_fetched_twice(corpus, fetch):
    result = fetch()
    folder = download.default_folder()
    assert result.exit_code == 0 and "Gridspace and Stanford" in result.output
    assert "CC BY 4.0" in (folder / "CREDIT.txt").read_text()
    assert [it.truth().turns for it in find_recordings(folder)] == [((0.1, 0.4),)] * 12
    harper_valley.audio_path(corpus, download.CALL_IDS[0]).unlink()
    harper_valley.audio_path(folder, download.CALL_IDS[1]).write_text("damaged")
    assert fetch().exit_code == 0
    assert len(find_recordings(folder)) == 12


@pytest.mark.parametrize(
    ("content", "cause"), [(None, "answered 404"), ("<html>Sign in</html>", "not a call")]
)
def test_a_failed_download_is_named_and_leaves_only_whole_calls(corpus, fetch, content, cause):
    third = harper_valley.transcript_path(corpus, download.CALL_IDS[2])
    third.unlink()
    if content:
        third.write_text(content)
    result = fetch()
    assert result.exit_code == 2
    assert cause in result.stderr and third.name in result.stderr
    assert len(find_recordings(download.default_folder())) == 2
