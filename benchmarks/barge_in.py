"""The barge-in detector beside other cancellers. `python -m benchmarks.barge_in FOLDER` also
leaves a picture of each real double-talk pair there.
"""

import sys
import tracemalloc
from collections.abc import Iterable, Sequence
from concurrent.futures import ProcessPoolExecutor
from dataclasses import dataclass
from functools import partial
from pathlib import Path

import numpy as np
from threadpoolctl import threadpool_limits

from benchmarks import echo_trials
from benchmarks.common import REAL_DATA, cpu_seconds
from benchmarks.echo_peers import CANCELLERS, PEERS, aec3, gated_stop_s
from benchmarks.echo_trials import Trial
from voicekit.audio import SAMPLE_RATE, dbfs
from voicekit.chart import Chart, Mark, Track
from voicekit.display import picture
from voicekit.echo import BargeInDetector, find_barge_in
from voicekit.echo.measures import echo_removed_db, speech_kept

SERIES = 2028  # seeds that no setting was chosen on; tune on another
SCENES, MIXES = 600, 200
DEADLINE_S = 0.5
_SETTLED_S = 2.0
_OVERLAP_ENDS_S = 6.0  # each labelled sound begins at 3 s; some clips hold a later remark too


@dataclass(frozen=True)
class Result:
    onset_s: float | None
    stop_s: float | None
    quality: float  # with a user, the share of their voice that is kept; else dB of echo removed

    @property
    def yield_s(self) -> float:
        """Infinite unless the agent stopped, and for the user."""
        if self.onset_s is None or self.stop_s is None or self.stop_s < self.onset_s:
            return np.inf
        return self.stop_s - self.onset_s


def try_all(trial: Trial) -> dict[str, Result]:
    results = {}
    for name, cancel in CANCELLERS.items():
        cleaned = cancel(trial.mic, trial.playback)
        ours = name not in PEERS
        stop_s = (
            find_barge_in(trial.mic, trial.playback).barge_in_s if ours else gated_stop_s(cleaned)
        )
        if trial.user is not None and trial.user.any():
            quality = speech_kept(trial.user, cleaned)
        else:
            quality = echo_removed_db(trial.mic, cleaned, _SETTLED_S)
        results[name] = Result(trial.onset_s, stop_s, quality)
    return results


def try_scene(number: int) -> dict[str, Result]:
    return try_all(echo_trials.simulated(SERIES, number))


def print_table(title: str, trials: Iterable[dict[str, Result]]) -> None:
    rows = list(trials)
    print(f"\n{title}\n{'':<17}{'false stops':<17}{'caught in 0.5 s':<19}median  removed  kept")
    for name in CANCELLERS:
        quiet = [row[name] for row in rows if row[name].onset_s is None]
        talk = [row[name] for row in rows if row[name].onset_s is not None]
        false = _share([it.stop_s is not None for it in quiet])
        caught = _share([it.yield_s <= DEADLINE_S for it in talk])
        median_s = np.median([it.yield_s for it in talk])
        removed, kept = (np.median([it.quality for it in part]) for part in (quiet, talk))
        print(f"{name:<17}{false:<17}{caught:<19}{median_s:4.2f} s  {removed:4.0f} dB  {kept:.2f}")


def print_double_talk(pairs: Sequence[Trial], folder: Path | None) -> None:
    """Nobody marked their onsets, so the stops can only be judged from the pictures."""
    print("\nReal double talk: the first stop, in seconds")
    print(f"{'':<8}" + "".join(f"{name:>17}" for name in CANCELLERS))
    for pair in pairs:
        stops = {name: result.stop_s for name, result in try_all(pair).items()}
        cells = ("none" if stop is None else f"{stop:.2f}" for stop in stops.values())
        print(f"{pair.name:<8}" + "".join(f"{cell:>17}" for cell in cells))
        if folder:
            shown = ("SpeexDSP", "AEC3", "voicekit")
            tracks = [Track("playback", pair.playback, "agent"), Track("microphone", pair.mic)]
            tracks += [Track(name, CANCELLERS[name](pair.mic, pair.playback)) for name in shown]
            marks = [Mark(stop, name) for name in shown if (stop := stops[name])]
            folder.mkdir(parents=True, exist_ok=True)
            chart = Chart(pair.name, marks=marks, tracks=tracks)
            (folder / f"{pair.name}.png").write_bytes(picture.png(chart))


def print_guards(echo: Trial) -> None:
    columns = ("sound alone", "with words", "whole clip", "for good")
    print(f"\n{'Stops':<24}" + "".join(f"{column:>16}" for column in columns))
    groups = {
        "real interruptions": echo_trials.overlaps(REAL_DATA, "should_yield"),
        "real backchannels": echo_trials.overlaps(REAL_DATA, "should_not_yield"),
        "noises over echo": list(echo_trials.noises(REAL_DATA, echo)),
    }
    for name, trials in groups.items():
        heard = [echo_trials.stops(it, patience_s=0) for it in trials]
        read = [echo_trials.stops(it) for it in trials]
        counts = (
            sum(bool(it.times_s) for it in heard),
            sum(it.times_s[0] < _OVERLAP_ENDS_S for it in read if it.times_s),
            sum(bool(it.times_s) for it in read),
            sum(it.for_good for it in read),
        )
        print(f"{f'{len(trials)} {name}':<24}" + "".join(f"{count:>16}" for count in counts))


def print_speed(pairs: Sequence[Trial]) -> None:
    mic, playback = (
        np.concatenate(side)
        for side in zip(*((it.mic, it.playback) for it in pairs[:6]), strict=True)
    )

    def stream(chunk: int, laps: int = 1) -> None:
        detector = BargeInDetector()
        for start in [*range(0, len(mic), chunk)] * laps:
            detector.push(mic[start : start + chunk], playback[start : start + chunk])

    audio_s, peer_s = len(mic) / SAMPLE_RATE, cpu_seconds(lambda: gated_stop_s(aec3(mic, playback)))
    print(f"\nSpeed on one core, VAD included. AEC3: {audio_s / peer_s:.0f}x real time")
    for chunk in (512, SAMPLE_RATE):
        seconds = cpu_seconds(partial(stream, chunk))
        speed = f"{audio_s / seconds:.0f}x real time, {seconds / peer_s:.2f}x AEC3's time"
        print(f"{chunk:>6} samples a push: {speed}")
    for laps in (1, 5):
        tracemalloc.start()
        stream(SAMPLE_RATE, laps)
        _, peak = tracemalloc.get_traced_memory()
        print(f"Peak memory over {laps * audio_s:.0f} s: {peak / 1e6:.1f} MB")
        tracemalloc.stop()


def _share(hits: Sequence[bool]) -> str:
    return f"{sum(hits)}/{len(hits)} ({np.mean(hits):.1%})"


def main(folder: Path | None) -> None:
    (echo,) = echo_trials.real_pairs(REAL_DATA / "real-echo/echo-only")
    pairs = echo_trials.real_pairs(REAL_DATA / "real-echo/double-talk")
    mixes = echo_trials.mixed_into(echo, echo_trials.real_speech(REAL_DATA), SERIES, MIXES)
    with ProcessPoolExecutor(initializer=threadpool_limits, initargs=(1,)) as pool:
        print_table("Simulated rooms", pool.map(try_scene, range(SCENES)))
        title = f"Real echo at {dbfs(echo.mic):.0f} dBFS, alone and with real voices mixed in"
        print_table(title, pool.map(try_all, [echo, *mixes]))
    with threadpool_limits(1):
        print_double_talk(pairs, folder)
        print_guards(echo)
        print_speed(pairs)


if __name__ == "__main__":
    main(Path(sys.argv[1]) if sys.argv[1:] else None)
