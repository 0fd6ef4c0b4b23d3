"""Reads a recording's labels from truth JSON, RTTM or Audacity's label text."""

import re
from bisect import bisect_left
from collections import Counter
from collections.abc import Iterator
from difflib import get_close_matches
from pathlib import Path
from typing import NamedTuple

from voicekit.audio import AnyPath
from voicekit.call import Spoken, Truth
from voicekit.errors import InputError
from voicekit.scoring.metrics import true_turns
from voicekit.scoring.spans import read_text, seconds, span, spread_words, without_tags
from voicekit.scoring.truth_json import read_truth
from voicekit.segments import Segment

_ROLES = {
    **dict.fromkeys(("caller", "customer", "client", "patient", "user"), "caller"),
    **dict.fromkeys(("agent", "assistant", "bot", "doctor", "operator", "system"), "agent"),
    "backchannel": "backchannel",
    "noise": "noise",
}
_NO_WORDS = ("", "turn", "speech", "segment", "label", "utterance")
_TIME = r"-?(?:\d+(?:[.,]\d*)?|\.\d+)(?:e[+-]?\d+)?"
_AUDACITY_ROW = re.compile(rf"({_TIME})[\s;]+({_TIME})(?:[\s;]+(.*))?", re.IGNORECASE)
# Commas may part the columns, unless they could be decimal commas as well: "1,5,2,5,caller".
_COMMA_ROW = re.compile(r"([\d.]+),([\d.]+)(?:,(?!\d+(?:,|$))(.*))?")
_COMMENT = re.compile(r";;|#(?![A-Z]+[/!?])")  # not a spreadsheet's #N/A or #REF!
_RTTM_TYPES = "SEGMENT NOSCORE NO_RT_METADATA NON-LEX NON-SPEECH FILLER EDIT IP SU CB A/P SPKR-INFO"


class _Label(NamedTuple):
    speaker: str  # in lower case; empty when the label names nobody
    spoken: Spoken


def read_labels(path: AnyPath, caller: str | None = None, recording: str | None = None) -> Truth:
    """The truth in a `.json`, `.rttm` or Audacity `.txt` file.

    `caller` is the caller's name in labels that don't say "caller" and "agent". `recording` picks
    one recording from an RTTM file that covers several; by default, the file's own name does.
    """
    path = Path(path)
    match path.suffix.lower():
        case ".json":
            return read_truth(path)
        case ".rttm":
            return _truth(*_read_rttm(path, recording or path.stem), caller, path)
        case ".txt":
            return _truth(_read_audacity(path, caller), [], caller, path)
    raise InputError(f"{path}: labels must be truth JSON (.json), RTTM (.rttm) or Audacity (.txt)")


def _truth(labels: list[_Label], words: list[_Label], caller: str | None, path: Path) -> Truth:
    if not labels:
        raise InputError(f"{path}: the file holds no labels")
    roles = _roles({label.speaker for label in labels}, caller, path)

    def of(role: str, among: list[_Label] = labels) -> tuple[Spoken, ...]:
        return tuple(sorted({spoken for name, spoken in among if roles.get(name) == role}))

    own, agent, backchannels = of("caller"), of("agent"), of("backchannel")
    agent_words = of("agent", words)
    agent = tuple(line._replace(text=line.text or _said_in(line, agent_words)) for line in agent)
    # With no agent in the labels, nothing could part two turns: each label is one.
    breaks = [line.start for line in agent or own]
    speech = tuple(Segment(start, end) for start, end, _ in own)
    return Truth(
        speech,
        true_turns(speech, breaks),
        of("caller", words) or (spread_words(own + backchannels) if spread_words(own) else ()),
        agent,
        backchannels,
        of("noise"),
    )


def _said_in(line: Spoken, words: tuple[Spoken, ...]) -> str:
    first, last = (bisect_left(words, (time,)) for time in (line.start, line.end))
    return " ".join(word.text for word in words[first:last])


def role_of(name: str) -> str:
    return _ROLES.get(_unnumbered(name), "")


def _roles(speakers: set[str], caller: str | None, path: Path) -> dict[str, str]:
    """Each speaker's role. Once the caller is known, any other name is on the agent's side."""
    roles = {name: _ROLES.get(_unnumbered(name), "") for name in speakers}
    listed = ", ".join(sorted(name or "(no name)" for name in speakers)[:6])
    chosen = (caller or "").strip().casefold()
    if chosen in speakers - {""}:
        roles = {name: "" if role == "caller" else role for name, role in roles.items()}
        roles[chosen] = "caller"
    elif chosen and "caller" not in roles.values():
        raise InputError(f"{path}: no speaker is named {caller}; there are {listed}")
    unknown = [name for name, role in roles.items() if not role]
    if "caller" not in roles.values() and len(unknown) != 1:
        raise InputError(f"{path}: say which of {listed} is the caller, with --caller NAME")
    if "caller" in roles.values() and "" in unknown:
        raise InputError(f'{path}: some labels name no speaker; start each "caller:" or "agent:"')
    for known in (name for name, role in roles.items() if role == "caller" and not chosen):
        for name in unknown:  # or a slip of the keys would give the caller's turn to the agent
            if known in name or get_close_matches(name, [known], cutoff=0.8):
                raise InputError(f"{path}: is the speaker {name!r} meant to be {known!r}?")
    other = "agent" if "caller" in roles.values() else "caller"
    return {name: role or other for name, role in roles.items()}


def _unnumbered(name: str) -> str:
    return name.rstrip("0123456789").rstrip(" _#-")


def _rows(path: Path) -> Iterator[tuple[str, str]]:
    """Where each line is, and its text, less empty lines and comments."""
    for number, line in enumerate(read_text(path).splitlines(), 1):
        row = line.strip()
        if row.strip("\t ;,") and not _COMMENT.match(row):
            yield f"{path}, line {number}", row


def _read_rttm(path: Path, recording: str) -> tuple[list[_Label], list[_Label]]:
    """The SPEAKER lines and the LEXEME (word) lines."""
    found: dict[str, dict[str, list[_Label]]] = {}
    for where, row in _rows(path):
        kind, *fields = row.split()
        kind = kind.upper()
        if kind in ("SPEAKER", "LEXEME") and 7 <= len(fields) <= 9:
            name, _, onset, length, word, _, speaker = fields[:7]
            start = seconds(onset, where)
            spoken = span(
                start, round(start + seconds(length, where), 6), without_tags(word), where
            )
            lines = found.setdefault(name, {"SPEAKER": [], "LEXEME": []})
            lines[kind].append(_Label(speaker.casefold(), spoken))
        elif kind not in _RTTM_TYPES.split() and (found or _has_times(row)):
            raise InputError(f"{where}: expected SPEAKER, file, channel, start, duration and so on")
    if len(found) > 1 and recording not in found:
        raise InputError(f"{path}: covers {len(found)} recordings, and none is named {recording}")
    if not found:
        return [], []
    lines = found.get(recording) or next(iter(found.values()))
    return lines["SPEAKER"], lines["LEXEME"]


def _read_audacity(path: Path, caller: str | None) -> list[_Label]:
    spans: list[Spoken] = []
    for where, row in _rows(path):
        if row.startswith("\\"):  # the frequency range of the label above
            continue
        row = row.replace('"', "")
        if fields := _AUDACITY_ROW.fullmatch(row) or _COMMA_ROW.fullmatch(row):
            spans.append(span(fields[1], fields[2], (fields[3] or "").strip("\t ;"), where))
        elif spans or _has_times(row):
            raise InputError(f"{where}: expected start, end and text with tabs between, in seconds")
    regions = [region for region in spans if region.end > region.start]  # a point is a bookmark
    names = _speaker_names([region.text for region in regions], caller)
    return [_label(region, names) for region in regions]


def _has_times(row: str) -> bool:
    """Whether a line above the first label is a damaged label, and not a title or a header."""
    return row[0].isdigit() or bool(re.search(r"\t\d|\s\d+[.,]\d+\s", row))


def _speaker_names(texts: list[str], caller: str | None) -> set[str]:
    """The names that labels start with, as in "Ann: hello", or consist of, as in "Ann"."""
    heads = Counter(_head(text) for text in texts if without_tags(text))
    names = {head for head in heads if _unnumbered(head) in _ROLES}
    names |= {_head(text) for text in texts if ":" in text and _is_name(_head(text))}
    names |= heads.keys() & {(caller or "").strip().casefold()}
    bare = heads.keys() - names - {head for head in heads if _unnumbered(head) in _NO_WORDS}
    # A few short labels that come again and again are names, not a transcript.
    if all(map(_is_name, bare)) and len(bare) <= 3 and any(heads[head] > 1 for head in bare):
        names |= bare
    return names


def _head(text: str) -> str:
    return re.split(r":(?!\d\d)", text, maxsplit=1)[0].strip().casefold()


def _is_name(head: str) -> bool:
    return 1 <= len(head.split()) <= 2


def _label(region: Spoken, names: set[str]) -> _Label:
    named = _head(region.text) in names
    text = region.text.partition(":")[2].strip() if named else region.text
    if text and not without_tags(text):
        return _Label("noise", region)
    if named:
        return _Label(_head(region.text), region._replace(text=text))
    return _Label("", region._replace(text="") if _unnumbered(_head(text)) in _NO_WORDS else region)
