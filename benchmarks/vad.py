"""`speech_segments` beside sherpa-onnx on one thread, and `voicekit turns` on a long file."""

import os
import subprocess
import sys
import tempfile
import time
from pathlib import Path

import numpy as np
import psutil
import sherpa_onnx
import soundfile

import voicekit
from benchmarks.common import REAL_DATA, cpu_seconds
from voicekit.audio import SAMPLE_RATE, Samples
from voicekit.models import speech_segments, store
from voicekit.paths import FIXTURES


def sherpa_segments(samples: Samples) -> list[tuple[float, float]]:
    config = sherpa_onnx.VadModelConfig(num_threads=1)
    config.silero_vad.model = str(store.fetch(store.SILERO))
    config.silero_vad.min_silence_duration = config.silero_vad.min_speech_duration = 0.1
    vad = sherpa_onnx.VoiceActivityDetector(config, buffer_size_in_seconds=60)
    for first in range(0, len(samples), 512):
        vad.accept_waveform(samples[first : first + 512])
    vad.flush()
    found = []
    while not vad.empty():
        start, end = vad.front.start, vad.front.start + len(vad.front.samples)
        found.append((start / SAMPLE_RATE, end / SAMPLE_RATE))
        vad.pop()
    return found


def run_command(path: Path) -> tuple[float, float]:
    """CPU seconds and peak megabytes of `voicekit turns --plot`."""
    program = "from voicekit.cli import main; main()"
    command = [sys.executable, "-c", program, "turns", str(path), "--plot", f"{path}.png"]
    process, peak = subprocess.Popen(command, stdout=subprocess.DEVNULL), 0
    while not (ended := os.wait4(process.pid, os.WNOHANG))[0]:
        peak = max(peak, psutil.Process(process.pid).memory_info().rss)
        time.sleep(0.005)
    assert ended[1] == 0
    return ended[2].ru_utime + ended[2].ru_stime, peak / 1e6


def main() -> None:
    real = sorted(REAL_DATA.glob("harper-valley/audio/caller/*.wav"))
    calls = np.concatenate([voicekit.load(path) for path in real or [FIXTURES / "vad/call_a.wav"]])
    six_minutes = np.resize(calls, 360 * SAMPLE_RATE)
    same = speech_segments(six_minutes) == sherpa_segments(six_minutes)
    ours = cpu_seconds(lambda: speech_segments(six_minutes))
    peer = cpu_seconds(lambda: sherpa_segments(six_minutes))
    print(f"6 min of {'real calls' if real else 'call_a'}; the same segments: {same}")
    print(f"sherpa-onnx {peer:.2f} s, speech_segments {ours:.2f} s: {peer / ours:.1f}x as fast")
    hour = np.tile(six_minutes, 10)
    print(f"An hour takes {cpu_seconds(lambda: speech_segments(hour)) / ours:.1f}x as long")
    with tempfile.TemporaryDirectory() as folder:
        for name, samples in {"6 min": six_minutes, "1 hour": hour}.items():
            soundfile.write(path := Path(folder, "call.wav"), samples, SAMPLE_RATE)
            seconds, megabytes = run_command(path)
            print(f"voicekit turns --plot, {name}: {seconds:.1f} s, {megabytes:.0f} MB at its peak")


if __name__ == "__main__":
    main()
