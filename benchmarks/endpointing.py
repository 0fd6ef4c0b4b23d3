"""Endpointing policies on the real calls: cut-offs, waits, what each signal is worth, and speed."""

from collections.abc import Callable
from dataclasses import replace
from functools import partial
from itertools import product

import numpy as np
from scipy.signal import correlate

from benchmarks.common import REAL_DATA, cpu_seconds
from voicekit import SAMPLE_RATE, dbfs, models
from voicekit.audio import Samples, to_samples
from voicekit.call import Call
from voicekit.endpointing import Best, Budgets, Replay, score_policy
from voicekit.scoring import Summary, TurnScore, intervals, read_calls, summarise, truncated_at
from voicekit.turntaking import CallState

GRID = [
    Budgets(answered=answered, plausible=plausible, open=open_s, owed=owed)
    for answered, plausible, open_s, owed in product(
        (0.45, 0.6, 0.8), (0.6, 0.85, 1.1), (1.3, 1.8, 2.5), (1.3, 2.0, 2.7)
    )
]
WAIT_LIMIT_S = 0.9


class WithoutHabit(Best):
    def habit_s(self, state: CallState) -> float:
        return 0


def leave_one_call_out(replays: list[Replay]) -> list[TurnScore]:
    """Each call under the budgets that did best on the others. The rules are not held out."""
    tables = [[replay.scores(partial(Best, budgets)) for replay in replays] for budgets in GRID]

    def cost(held_out: int, table: list[list[TurnScore]]) -> tuple[bool, int, float]:
        rest = summarise(s for n, scores in enumerate(table) if n != held_out for s in scores)
        return rest.mean_wait_s > WAIT_LIMIT_S, rest.truncated + rest.hangs, rest.mean_wait_s

    return [s for n in range(len(replays)) for s in min(tables, key=partial(cost, n))[n]]


def print_row(name: str, scores: list[TurnScore], sweep: list[Summary]) -> None:
    summary, (low, high) = summarise(scores), intervals(scores)["truncation_rate"]
    fixed = truncated_at(summary.mean_wait_s, sweep)
    ratio = f"{summary.truncated / fixed:.2f} of {fixed:.1f}" if fixed else ""
    waits = f"{summary.mean_wait_s:.2f} / {summary.median_wait_s:.2f} / {summary.p90_wait_s:.2f}"
    cut = f"{summary.truncated} ({low:.0%}-{high:.0%})"
    print(f"{name:<32}{cut:<15}{waits:<22}{summary.hangs:<7}{ratio}")


def print_policies(calls: list[Call]) -> None:
    replays = [Replay(call) for call in calls]
    sweep = [summarise(score_policy(replays, f"fixed:{n / 20}")) for n in range(6, 41)]
    print(f"{len(calls)} calls, {sweep[0].turns} turns")
    print(f"{'':<32}{'cut off':<15}{'mean / median / p90':<22}{'hangs':<7}ratio to fixed")
    for name in ("fixed:0.5", "fixed:0.7", "fixed:1.5", "two-budget", "smart-turn", "best"):
        print_row(name, score_policy(replays, name), sweep)
    print_row("best, leave one call out", leave_one_call_out(replays), sweep)
    print_row("best, no own pauses", score_policy(replays, WithoutHabit), sweep)
    no_agent = (Replay(replace(call, truth=replace(call.truth, agent=()))) for call in calls)
    print_row("best, no agent's words", score_policy(no_agent, "best"), sweep)
    no_words = (Replay(replace(call, truth=replace(call.truth, words=()))) for call in calls)
    print_row("best, no words", score_policy(no_words, "best"), sweep)


def pitch_fall(speech: Samples) -> float:
    """Semitones from the last second's median pitch down to that of its last voiced 150 ms."""
    pitches = []
    for start in range(0, len(speech) - 640, 160):
        frame = speech[start : start + 640]
        similarity = correlate(frame, frame)[639:]
        lag = 40 + int(similarity[40:230].argmax())  # 70 to 400 Hz
        if similarity[lag] > 0.5 * similarity[0]:
            pitches.append(12 * np.log2(SAMPLE_RATE / lag))
    return float(np.median(pitches) - np.median(pitches[-15:])) if pitches else 0.0


def print_signals(calls: list[Call]) -> None:
    """How often a signal ranks a turn's end above a pause inside a turn. Chance is 0.5."""
    signals: dict[str, Callable[[Samples], float]] = {
        "fall in pitch": lambda heard: pitch_fall(heard[-19_200:-3200]),
        "fall in energy": lambda heard: dbfs(heard[-19_200:-3200]) - dbfs(heard[-6400:-3200]),
    }
    pauses = [
        (
            call.samples[to_samples(max(turn.start - 0.5, 0)) : to_samples(end + 0.2)],
            end == turn.end,
        )
        for call in calls
        for turn in call.truth.turns
        for start, end in call.truth.speech_segments
        if turn.overlaps((start, end))
    ]
    is_end = np.array([ends for _, ends in pauses])
    print(f"\nArea under the ROC curve, {is_end.sum()} ends against {(~is_end).sum()} pauses")
    for name, signal in signals.items():
        values = np.array([signal(heard) for heard, _ in pauses])
        print(f"{name:<32}{np.mean(np.sign(values[is_end, None] - values[~is_end]) + 1) / 2:.2f}")


def print_speed(calls: list[Call]) -> None:
    def score_folder(policy: str) -> None:
        for call in read_calls(REAL_DATA / "harper-valley"):
            Replay(call).scores(policy)

    audio_s = sum(call.duration for call in calls)
    vad_s = cpu_seconds(lambda: [models.speech_segments(call.samples) for call in calls])
    print("\nSpeed on one core, from the files on")
    for policy in ("fixed:0.7", "two-budget", "best", "smart-turn"):
        seconds = cpu_seconds(partial(score_folder, policy))
        print(
            f"{policy:<32}{audio_s / seconds:.0f}x real time, {seconds / vad_s:.1f}x the VAD alone"
        )


if __name__ == "__main__":
    real_calls = read_calls(REAL_DATA / "harper-valley")
    print_policies(real_calls)
    print_signals(real_calls)
    print_speed(real_calls)
