"""The HTTP analyzer and the chat endpoint against loopback servers."""

import io
import json
from concurrent.futures import ThreadPoolExecutor

import numpy as np
import pytest

from voicekit.errors import ModelError
from voicekit.turntaking import (
    ClassifierStop,
    MarkerStop,
    SmartTurnStop,
    Transcript,
    TurnController,
    chat_classifier,
    in_order,
    reply_events,
    sketch,
)
from voicekit.turntaking.remote import ChatEndpoint, HttpAnalyzer

TROUBLES = {
    "slow": ([b"{}"], 200, 30),
    "dripping": ([b" "] * 600, 200, 0.05),
    "failing": ([b"oops"], 500),
    "redirecting": ([b""], 307),
    "empty": ([],),
    "html": ([b"<html>"],),
    "wrong JSON": ([b'{"prediction": 1}'],),
    "out of range": ([b'{"prediction": 1, "probability": NaN}'],),
    "an error in the stream": ([b'data: {"error": {"message": "overloaded"}}\n\n'],),
    "broken off": ([b'data: {"choices": [{"delta": {"con'],),
    "endless": ([b"x" * 500_000] * 20,),
}


def stream(*pieces):
    deltas = [{"role": "assistant", "content": None}, *({"content": it} for it in pieces)]
    chunks = [{"choices": []}, *({"choices": [{"delta": delta}]} for delta in deltas)]
    lines = [": ping", *(f"data: {json.dumps(it, ensure_ascii=False)}" for it in chunks)]
    return "\r\n\r\n".join([*lines, "data: [DONE]", ""]).encode()


def turn_end(stop, chat=None, executor=None):
    """One turn that ends at 2 s, with the model's replies pushed back in."""
    controller = TurnController(stop=stop, executor=executor)
    for event in in_order(sketch(20, [(1, 2)]), [(2.1, Transcript("I need", final=True))]):
        decisions = controller.push(event)
        for decision in decisions:
            if decision.kind == "turn_stopped":
                return decision
            if decision.speculative:
                for reply in reply_events(chat, [], decision.answer):
                    decisions += controller.push(reply)
    return None


def test_the_analyzer_posts_unpadded_16_khz_npy(serve):
    url, requests = serve([b'{"prediction": 1, "probability": 0.8}'])
    with HttpAnalyzer(url + "/turn", {"X-Key": "k"}) as analyzer:
        assert analyzer(np.zeros(4000, np.int16), 8000) == 0.8
        assert turn_end(SmartTurnStop(analyzer)).time_s == pytest.approx(2.2, abs=0.05)
    path, headers, body = requests[0]
    assert (path, headers["X-Key"]) == ("/turn", "k")
    assert headers["Content-Type"] == "application/octet-stream"
    sent = np.load(io.BytesIO(body))
    assert (sent.shape, sent.dtype) == ((8000,), np.float32)


def test_the_servers_own_verdict_stands(serve):
    with HttpAnalyzer(serve([b'{"prediction": 0, "probability": 0.6}'])[0]) as analyzer:
        assert analyzer(np.zeros(10)) < 0.5


def test_chat_is_streamed_even_when_a_marker_is_split_between_packets(serve):
    body = stream("○", " wait")
    cut = body.index("○".encode()) + 1
    url, requests = serve([body[:cut], body[cut:]], gap_s=0.01)
    with ChatEndpoint(url + "/v1/", "small", "secret", temperature=0) as chat:
        assert list(chat([{"role": "user", "content": "hi"}])) == ["○", " wait"]
        assert turn_end(MarkerStop(), chat).reason == "still quiet after ○"
    path, headers, sent = requests[0]
    assert (path, headers["Authorization"]) == ("/v1/chat/completions", "Bearer secret")
    assert json.loads(sent) == {
        "model": "small",
        "stream": True,
        "temperature": 0,
        "messages": [{"role": "user", "content": "hi"}],
    }


def test_a_chat_model_as_the_classifier(serve):
    url, requests = serve([stream("**Sho", "rt.**")])
    with ChatEndpoint(url, "small") as chat:
        assert turn_end(ClassifierStop(chat_classifier(chat))).reason == "still quiet after short"
    assert b"I need" in requests[0][2]


@pytest.mark.parametrize("trouble", TROUBLES)
def test_the_turn_ends_whatever_the_server_does(serve, trouble):
    url, _ = serve(*TROUBLES[trouble])
    with HttpAnalyzer(url, timeout_s=0.15) as analyzer:
        end = turn_end(SmartTurnStop(analyzer))
    assert "failed" in end.reason and end.time_s == pytest.approx(5.2, abs=0.05)
    with ChatEndpoint(url, "small", timeout_s=0.15) as chat:
        ends = turn_end(MarkerStop(), chat), turn_end(ClassifierStop(chat_classifier(chat)))
    assert all("failed" in end.reason and end.time_s < 2.3 for end in ends)


def test_on_an_executor_audio_flows_while_the_server_stalls(serve):
    url, _ = serve(*TROUBLES["slow"])
    pool = ThreadPoolExecutor(1)
    end = turn_end(SmartTurnStop(HttpAnalyzer(url, timeout_s=20)), executor=pool)
    pool.shutdown(wait=False)
    assert end.reason == "no verdict in time"


def test_errors_quote_no_secret(serve):
    url, _ = serve([b"bad key: secret"], 401)
    with HttpAnalyzer(url + "/?key=secret") as analyzer, pytest.raises(ModelError) as raised:
        analyzer(np.zeros(10))
    assert "401" in str(raised.value) and "secret" not in str(raised.value)
