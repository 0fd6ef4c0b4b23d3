"""Running policies over a folder of recordings, a call to a core."""

import io
import multiprocessing
from collections.abc import Iterator, Sequence
from concurrent.futures import ProcessPoolExecutor
from contextlib import nullcontext
from dataclasses import dataclass, field
from functools import partial
from pathlib import Path

import numpy as np
import soundfile

from voicekit.audio import SAMPLE_RATE, to_samples
from voicekit.call import Call
from voicekit.endpointing.policies import READS_WORDS, controller_for
from voicekit.endpointing.replay import Replay
from voicekit.errors import InputError
from voicekit.models import silero
from voicekit.scoring.metrics import TurnScore, score_turns
from voicekit.scoring.recordings import Recording
from voicekit.turntaking import Decision, DecisionLog, times_of

NO_WORDS = "no words in the labels, so silence alone ended turns; --asr runs a recogniser"

_BEFORE_CUT_S, _AFTER_CUT_S, _MARGIN_S = 8.0, 4.0, 0.3
_BEEP = 0.1 * np.hanning(1600) * np.sin(2 * np.pi * 1000 * np.arange(1600) / SAMPLE_RATE)


@dataclass(frozen=True)
class Settings:
    """`policy` is the one that is logged and clipped. `others` are scored beside it."""

    policy: str = "best"
    others: tuple[str, ...] = ()
    language: str = "en"
    recognise: bool = False
    channel: int | None = None
    caller: str | None = None
    log_folder: Path | None = None
    clips: bool = False


@dataclass(frozen=True)
class CutOff:
    """A truncated turn. `phrases` are its words, parted where `decisions` fell."""

    score: TurnScore
    decisions: list[Decision]
    phrases: list[str]
    mp3: bytes = field(repr=False)


@dataclass(frozen=True)
class Result:
    """One call's outcome: an `error` that names the bad file, or else scores by policy."""

    id: str
    error: str = ""
    decisions_s: list[float] = field(default_factory=list)
    scores: dict[str, list[TurnScore]] = field(default_factory=dict)
    cut_offs: list[CutOff] = field(default_factory=list)
    notes: list[str] = field(default_factory=list)


def evaluate(
    recordings: Sequence[Recording], settings: Settings, jobs: int = 1
) -> Iterator[Result]:
    """Each recording's result, in order, from up to `jobs` processes."""
    # A wrong policy or a missing model is one error, here, and not one for every call.
    for policy in (settings.policy, *settings.others):
        controller_for(policy, settings.language)
    if settings.recognise and not settings.language.lower().startswith("en"):
        raise InputError(f'the recogniser knows only English, not "{settings.language}"')
    silero.session()
    work, jobs = partial(_evaluate_call, settings), min(jobs, len(recordings))
    if jobs <= 1:
        yield from map(work, recordings)
        return
    with ProcessPoolExecutor(jobs, multiprocessing.get_context("spawn")) as pool:
        yield from pool.map(work, recordings)


def pooled(results: Sequence[Result], policy: str) -> list[TurnScore]:
    return [score for result in results for score in result.scores.get(policy, ())]


def notes_on(results: Sequence[Result]) -> list[str]:
    """What a reader of the figures must know, with the number of calls that each is true of."""
    notes = [note for result in results for note in result.notes]
    scored = sum(not result.error for result in results)
    return [f"In {notes.count(it)} of {scored} calls: {it}." for it in dict.fromkeys(notes)]


def _evaluate_call(settings: Settings, recording: Recording) -> Result:
    try:
        call, notes = recording.load_with_notes(
            settings.channel, settings.caller, settings.language
        )
    except InputError as error:
        return Result(recording.id, str(error))
    replay = Replay(call, settings.recognise)
    if not (call.truth.words or settings.recognise) and settings.policy in READS_WORDS:
        notes.append(NO_WORDS)
    with _log(settings.log_folder, recording) as log:
        ends = replay.turn_ends(settings.policy, settings.language, log)
    own = score_turns(call.truth, times_of(ends), call.id)
    scores = {policy: replay.scores(policy, settings.language) for policy in settings.others}
    cut_offs = [_cut_off(call, it, ends) for it in own if it.truncated and settings.clips]
    return Result(call.id, "", times_of(ends), scores | {settings.policy: own}, cut_offs, notes)


def _log(folder: Path | None, recording: Recording) -> DecisionLog | nullcontext[None]:
    if folder is None:
        return nullcontext()
    path = folder / f"{recording.id}.jsonl"
    path.parent.mkdir(parents=True, exist_ok=True)
    return DecisionLog(path, recording.audio.resolve() if recording.audio else "")


def _cut_off(call: Call, score: TurnScore, ends: list[Decision]) -> CutOff:
    turn, cuts = score.turn, score.cuts_s
    phrases: list[list[str]] = [[] for _ in range(len(cuts) + 1)]
    for word in call.truth.words:
        if turn.overlaps(word[:2]):
            phrases[sum(cut <= word.start for cut in cuts)].append(word.text)
    start = max(max(turn.start, cuts[0] - _BEFORE_CUT_S) - _MARGIN_S, 0)
    resumed = [segment.start for segment in call.truth.speech_segments if segment.start > cuts[-1]]
    end = min(turn.end, min(resumed, default=cuts[-1]) + _AFTER_CUT_S) + _MARGIN_S
    clip = call.samples[to_samples(start) : to_samples(end)].copy()
    for cut in cuts:
        marked = clip[to_samples(cut - start) :][: len(_BEEP)]
        marked += _BEEP[: len(marked)]
    mp3 = io.BytesIO()
    soundfile.write(mp3, clip.clip(-1, 1), SAMPLE_RATE, format="MP3")
    decisions = [decision for decision in ends if decision.time_s in cuts]
    return CutOff(score, decisions, [" ".join(phrase) for phrase in phrases], mp3.getvalue())
