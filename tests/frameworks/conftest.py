"""These tests need Pipecat and LiveKit Agents: `.ci/adapters` installs them and runs these."""

import logging

import numpy as np
import pytest
from loguru import logger

from voicekit.audio import load, to_samples
from voicekit.scoring import find_recordings


@pytest.fixture(scope="session")
def recordings(real_data):
    return find_recordings(real_data / "harper-valley")


@pytest.fixture(scope="session")
def caller(recordings):
    """Makes audio in which a real caller says "my debit card", for 1.2 s, at each given time."""
    call = recordings[0].load()
    turn = call.truth.turns[2]
    phrase = call.samples[to_samples(turn.end - 1.2) : to_samples(turn.end)]

    def speaking_at(*starts_s, length_s=8):
        samples = np.zeros(to_samples(length_s), np.float32)
        for start_s in starts_s:
            samples[to_samples(start_s) :][: len(phrase)] = phrase
        return samples

    return speaking_at


@pytest.fixture(scope="session")
def room(real_data):
    """What a real loudspeaker played, and what its microphone heard."""
    folder = real_data / "real-echo/echo-only"
    return [load(folder / f"room_{it}.wav") for it in ("lpb", "mic")]


@pytest.fixture(autouse=True)
def errors(caplog):
    """Both frameworks log a fault and go on, so a test fails on any that it leaves here."""
    logged = []
    sink = logger.add(logged.append, level="ERROR")
    yield logged
    logger.remove(sink)
    assert logged + [it for it in caplog.get_records("call") if it.levelno >= logging.ERROR] == []
