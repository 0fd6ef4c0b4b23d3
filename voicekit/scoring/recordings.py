"""Finds the labelled recordings in a folder, and loads them as calls."""

from collections import Counter
from dataclasses import dataclass, field
from functools import cache
from pathlib import Path

from voicekit.audio import AnyPath, duration, load
from voicekit.call import Call, Truth
from voicekit.endpointing.words import word_list
from voicekit.errors import InputError
from voicekit.scoring import harper_valley, tables
from voicekit.scoring.conversations import conversation_truth
from voicekit.scoring.labels import read_labels, role_of

_AUDIO = (".wav", ".flac", ".ogg", ".mp3", ".opus", ".aiff", ".aif", ".m4a", ".aac", ".webm")
_LABELS = (".truth.json", ".rttm", ".txt", ".json")  # the first that exists is used
_OVERRUN_S = 1.0
MAX_CALL_HOURS = 3  # a call is held in memory


@dataclass(frozen=True)
class Recording:
    """Where a call's audio and labels are. Nothing is read until `load`."""

    id: str
    audio: Path | None
    labels: Path | None
    from_corpus: bool = False
    rows: tables.Conversation | None = field(default=None, repr=False)
    speaker: str = ""  # who in `rows` is the caller

    @property
    def conversation(self) -> str:
        """The same for each side of one conversation, which are to be held out together."""
        return self.id.removesuffix(f"/{self.speaker}") if self.rows else self.id

    @classmethod
    def in_corpus(cls, root: Path, call_id: str) -> "Recording":
        audio = harper_valley.audio_path(root, call_id)
        return cls(call_id, audio, harper_valley.transcript_path(root, call_id), from_corpus=True)

    def load(
        self, channel: int | None = None, caller: str | None = None, language: str = "en"
    ) -> Call:
        """Raises `InputError`, naming the file, when either is missing or can't be used."""
        if self.rows:
            words = self.rows.words()
            own, free = words.pop(self.speaker), role_of(self.speaker) != "caller"
            judge = cache(word_list(language).is_backchannel)
            return Call(self.id, truth=conversation_truth(own, [*words.values()], judge, free))
        if self.audio is None:
            assert self.labels
            return Call(self.id, truth=read_labels(self.labels, caller))
        truth = self._truth(self.audio, caller)
        if not truth.turns:
            raise InputError(f"{self.labels}: the labels hold no turn of the caller's")
        if duration(self.audio) > MAX_CALL_HOURS * 3600:
            raise InputError(
                f"{self.audio}: longer than the limit of {MAX_CALL_HOURS} hours a call"
            )
        call = Call(self.id, load(self.audio, channel), truth)
        if truth.turns[-1].end > call.duration + _OVERRUN_S:
            raise InputError(
                f"{self.labels}: a turn ends at {truth.turns[-1].end:g} s, but {self.audio.name}"
                f" lasts {call.duration:.1f} s; are these its labels, in seconds?"
            )
        return call

    def _truth(self, audio: Path, caller: str | None) -> Truth:
        if self.labels is None:
            names = " or ".join(audio.stem + ending for ending in _LABELS[:3])
            raise InputError(f"{audio}: there are no labels beside it ({names})")
        if self.from_corpus:
            return harper_valley.read_transcript(self.labels)
        return read_labels(self.labels, caller, audio.stem)


def find_recordings(folder: AnyPath) -> list[Recording]:
    """The calls in Harper Valley's layout, or else every audio file in and under the folder."""
    folder = Path(folder)
    if folder.is_file() and folder.name.lower().endswith(tables.ENDINGS):
        return _in_table(folder.name, folder)
    if not folder.is_dir():
        raise InputError(f"{folder}: {'not a folder' if folder.exists() else 'no such folder'}")
    corpus = [root for root in (folder, folder / "data") if (root / "audio" / "caller").is_dir()]
    found = _in_corpus(corpus[0]) if corpus else _beside_labels(folder)
    if not found:
        raise InputError(f"{folder}: holds no recordings (WAV, FLAC, OGG or MP3, with labels)")
    return sorted(found, key=lambda recording: recording.id)


def read_calls(
    folder: AnyPath, channel: int | None = None, caller: str | None = None
) -> list[Call]:
    """Every call in a folder, in memory. Unlike `voicekit score`, this stops at a bad file."""
    return [recording.load(channel, caller) for recording in find_recordings(folder)]


def _in_table(name: str, path: Path) -> list[Recording]:
    found = []
    for call, rows in tables.read_table(path).items():
        speakers = sorted(set(rows.speakers))
        for speaker in [it for it in speakers if role_of(it) == "caller"] or speakers:
            call_id = f"{name.partition('.')[0]}/{call}/{speaker}"
            found.append(Recording(call_id, None, path, rows=rows, speaker=speaker))
    return found


def _in_corpus(root: Path) -> list[Recording]:
    files = [*root.glob("audio/caller/*.wav"), *root.glob("transcript/*.json")]
    names = {file.stem for file in files if not file.name.startswith(".")}
    return [Recording.in_corpus(root, name) for name in names]


def _beside_labels(folder: Path) -> list[Recording]:
    files = {
        file.relative_to(folder).as_posix(): file
        for file in sorted(folder.rglob("*"))
        if file.is_file() and not any(part[0] == "." for part in file.relative_to(folder).parts)
    }
    by_name = {name.lower(): file for name, file in files.items()}
    audio = {
        name: name[: -len(f.suffix)] for name, f in files.items() if f.suffix.lower() in _AUDIO
    }
    takes = Counter(stem.lower() for stem in audio.values())
    found = []
    for name, stem in audio.items():
        names = [(base + ending).lower() for ending in _LABELS for base in (stem, name)]
        exact = (files.get(stem + ending) for ending in _LABELS)
        labels = next(filter(None, [*exact, *map(by_name.get, names)]), None)
        found.append(Recording(stem if takes[stem.lower()] == 1 else name, files[name], labels))
    for name, file in files.items():
        if name.lower().endswith(tables.ENDINGS) and tables.is_table(file):
            found += _in_table(name, file)
    used = {recording.labels for recording in found}
    for name, file in files.items():
        for ending in _LABELS[:2]:  # a .txt or .json file may be anything
            stem = name[: -len(ending)]
            if name.lower().endswith(ending) and file not in used and stem.lower() not in takes:
                found.append(Recording(stem, None, file))
    return found
