"""What a simulated call would hold if the agent made no mistake, drawn from a seed."""

from collections.abc import Mapping, Sequence
from dataclasses import dataclass, field
from typing import Literal, NamedTuple

import numpy as np

from voicekit.audio import SAMPLE_RATE, Samples, to_samples
from voicekit.call import Spoken
from voicekit.calls import Tape, bank, sounds
from voicekit.calls.bank import LEVEL_DBFS, Line, Piece
from voicekit.calls.builder import Range, pick
from voicekit.echo.rooms import impulse_response
from voicekit.errors import InputError

LINES = ("speakerphone", "headset")
THINKING_S, BETWEEN_GROUPS_S = (0.85, 1.1), (0.65, 1.0)

_BREATH_S = (0.1, 0.2)
_STILL_TO_SAY_S = 2.5  # when the caller breaks in, so that an agent must stop and can't just finish


@dataclass(frozen=True)
class Utterance:
    """Sound to be placed in a call. The times of its words count from its start."""

    text: str
    samples: Samples = field(repr=False)
    words: tuple[Spoken, ...] = field(default=(), repr=False)

    @property
    def duration(self) -> float:
        return len(self.samples) / SAMPLE_RATE


class Cue(NamedTuple):
    """Something that is no turn, `at_s` seconds into the agent's line."""

    at_s: float
    kind: Literal["backchannel", "cough", "stray word"]
    sound: Utterance


@dataclass(frozen=True)
class Exchange:
    """The agent's line and the caller's turn. `again` is that turn without its long pauses."""

    prompt: Utterance
    turn: Utterance
    again: Utterance
    thought_s: float = 0.0
    cues: tuple[Cue, ...] = ()
    interrupt_at_s: float | None = None


class Script:
    """A request, an interruption of the explanation, a number or an address, and a yes or no."""

    def __init__(self, seed: int, line: str) -> None:
        if line not in LINES:
            raise InputError(f"line must be one of {', '.join(LINES)}, not {line!r}")
        self._rng = rng = np.random.default_rng(seed)
        self._voice, self._setting = pick(rng, bank.VOICES), pick(rng, bank.SETTINGS)
        self._level_dbfs = rng.uniform(-25, -20)
        self._protest = self._caller_line("protest").pieces
        self.exchanges = [
            self._question("request", {"dangling": THINKING_S}),
            self._explanation(strays=line == "speakerphone"),
            self._question(pick(rng, ("number", "address")), {"group": BETWEEN_GROUPS_S}),
            self._question("confirm", {}),
        ]
        self.hello = self._said(self._caller_line("hello").pieces)
        self.hasty_reply, self.goodbye = self._prompt("reply"), self._prompt("goodbye")
        self.hiss = sounds.hiss(rng, 8 * SAMPLE_RATE, rng.uniform(-66, -58))
        room = impulse_response(rng, rng.uniform(0.15, 0.3), 0) * 10 ** (rng.uniform(-9, -4) / 20)
        delayed = np.pad(room, (to_samples(rng.uniform(0.03, 0.25)), 0))
        self.echo_path: Samples = delayed * np.float32(line == "speakerphone")

    def _question(self, topic: str, pauses: Mapping[str, Range]) -> Exchange:
        pieces = self._caller_line(topic, *pauses).pieces
        turn, again = self._said(pieces, pauses), self._said([*self._protest, *pieces])
        return Exchange(self._prompt(topic), turn, again, self._rng.uniform(0.4, 0.7))

    def _explanation(self, strays: bool) -> Exchange:
        rng = self._rng
        # Two paragraphs leave room between the distractions, so that each is a test by itself.
        first, second = (self._agent_line("explanation").pieces for _ in range(2))
        prompt = _utterance([*first, *second], 0.2, LEVEL_DBFS)
        cough = Utterance("cough", sounds.cough(rng, self._level_dbfs))
        backchannel = self._said(self._caller_line("backchannel").pieces)
        times_s = rng.permutation([0.8, 2.8, 4.8]) + rng.uniform(0, 0.3, 3)
        cues = [Cue(times_s[0], "backchannel", backchannel), Cue(times_s[1], "cough", cough)]
        if strays:  # the recogniser picks one of the agent's own words out of the echo
            word = min(prompt.words, key=lambda word: abs(word.end - times_s[2] - 0.3))
            heard = Utterance(word.text, np.zeros(0, np.float32), (Spoken(0, 0, word.text),))
            cues.append(Cue(word.end, "stray word", heard))
        pieces = self._caller_line("interruption").pieces
        turn, again = self._said(pieces), self._said([*self._protest, *pieces])
        at_s = min(rng.uniform(6.8, 7.5), prompt.duration - _STILL_TO_SAY_S)
        return Exchange(prompt, turn, again, cues=tuple(sorted(cues)), interrupt_at_s=at_s)

    def _caller_line(self, kind: str, *endings: str) -> Line:
        lines = bank.lines(kind, self._voice, self._setting)
        return pick(self._rng, [it for it in lines if {p.ending for p in it.pieces} >= {*endings}])

    def _agent_line(self, kind: str) -> Line:
        voice = bank.agent_voice(self._voice)
        return pick(self._rng, bank.lines(kind, voice, self._setting, speaker="agent"))

    def _prompt(self, kind: str) -> Utterance:
        return _utterance(self._agent_line(kind).pieces, 0.2, LEVEL_DBFS)

    def _said(self, pieces: Sequence[Piece], pauses: Mapping[str, Range] = {}) -> Utterance:
        waits = [self._rng.uniform(*pauses.get(it.ending, _BREATH_S)) for it in pieces[:-1]]
        return _utterance(pieces, waits, self._level_dbfs)


def _utterance(pieces: Sequence[Piece], pauses: Sequence[float] | float, dbfs: float) -> Utterance:
    tape = Tape()
    samples = tape.mix(tape.say(pieces, 0, pauses, dbfs).end)
    return Utterance(" ".join(piece.text for piece in pieces), samples, tuple(tape.words))
