"""Smart Turn's features, verdicts and time per verdict, beside Pipecat's own analyzer."""

import importlib
import subprocess
import sys
import tempfile
import types
from functools import partial
from typing import Any

import numpy as np

from benchmarks.common import cpu_seconds
from voicekit import models
from voicekit.audio import SAMPLE_RATE
from voicekit.calls import build_call
from voicekit.models import store
from voicekit.models.turn_model import WINDOW_S, log_mel

_IMPORTED_BY_THE_ANALYZER = ["loguru", "pydantic", "wait_for2"]


def install_pipecat(folder: str) -> Any:
    """The analyzer's module, in a scratch folder, without the rest of Pipecat's dependencies."""
    pip = [sys.executable, "-m", "pip", "install", "--quiet", "--target", folder]
    subprocess.run([*pip, "--no-deps", store.SMART_TURN.wheel], check=True, capture_output=True)
    subprocess.run([*pip, *_IMPORTED_BY_THE_ANALYZER], check=True, capture_output=True)
    sys.path.append(folder)
    importlib.import_module("loguru").logger.remove()
    # Imported there, but never used on 16 kHz audio.
    unused = sys.modules["pipecat_resampler"] = types.ModuleType("pipecat_resampler")
    vars(unused)["Resampler"] = object
    return importlib.import_module("pipecat.audio.turn.smart_turn.local_smart_turn_v3")


def compare(pipecat: Any) -> None:
    theirs, ours = pipecat.LocalSmartTurnAnalyzerV3()._predict_endpoint, models.smart_turn()
    call = build_call(0, "slow", turns=6)
    ends = [round((segment.end + 0.2) * SAMPLE_RATE) for segment in call.truth.speech_segments]
    length = WINDOW_S * SAMPLE_RATE
    feature_gap = verdict_gap = our_time = their_time = 0.0
    for number, end in enumerate(ends):
        clip = call.samples[:end][-(2 + number % 7) * SAMPLE_RATE :]
        features = pipecat.compute_whisper_log_mel_features(np.pad(clip, (length - len(clip), 0)))
        feature_gap = max(feature_gap, np.abs(features - log_mel(clip)).max())
        verdict_gap = max(verdict_gap, abs(theirs(clip)["probability"] - ours(clip, SAMPLE_RATE)))
        for _ in range(3):  # in turns, so that both meet the same load
            our_time += cpu_seconds(partial(ours, clip, SAMPLE_RATE), 2) / 3 / len(ends)
            their_time += cpu_seconds(partial(theirs, clip), 2) / 3 / len(ends)
    print(f"{len(ends)} clips of 2-8 s, against Pipecat's LocalSmartTurnAnalyzerV3")
    print(f"  largest difference: features {feature_gap:.0e}, probability {verdict_gap:.3f}")
    print(
        f"  a verdict: {our_time * 1000:.0f} ms against {their_time * 1000:.0f} ms,"
        f" {our_time / their_time:.2f}× the CPU"
    )


if __name__ == "__main__":
    with tempfile.TemporaryDirectory() as scratch:
        try:
            compare(install_pipecat(scratch))
        except subprocess.CalledProcessError:
            print("Pipecat could not be installed, so there is nothing to compare with.")
