"""What a simulated call would hold if the agent made no mistake, and the means to write one."""

from collections.abc import Mapping, Sequence
from dataclasses import dataclass, field
from typing import Literal, NamedTuple

import numpy as np
from numpy.random import Generator

from voicekit.audio import SAMPLE_RATE, Samples, to_samples
from voicekit.call import Call, Spoken, Truth
from voicekit.calls import Tape, bank, sounds
from voicekit.calls.bank import LEVEL_DBFS, Line, Piece
from voicekit.calls.builder import Range, pick
from voicekit.calls.tape import BREATH_S
from voicekit.echo.rooms import impulse_response
from voicekit.errors import InputError

LINES = ("speakerphone", "headset")
THINKING_S, BETWEEN_GROUPS_S = (0.85, 1.1), (0.65, 1.0)

_BREATH_S = (0.1, 0.2)
_STILL_TO_SAY_S = 2.5  # when the caller breaks in, so that an agent must stop and can't just finish


class Cue(NamedTuple):
    """Something that is no turn, `at_s` seconds into the agent's line."""

    at_s: float
    kind: Literal["backchannel", "cough", "stray word"]
    sound: Call


@dataclass(frozen=True)
class Exchange:
    """The agent's line and the caller's turn. `again` is that turn without its long pauses."""

    prompt: Call
    turn: Call
    again: Call
    thought_s: float = 0.0
    cues: tuple[Cue, ...] = ()
    interrupt_at_s: float | None = None


@dataclass(frozen=True)
class Script:
    """A whole call. `echo_path` is what the microphone hears of one click of the agent's."""

    id: str
    exchanges: Sequence[Exchange]
    hello: Call
    hasty_reply: Call
    goodbye: Call
    hiss: Samples = field(repr=False)
    echo_path: Samples = field(repr=False)
    before_repeating_s: float = 0.4


def utterance(
    pieces: Sequence[Piece],
    pauses: Sequence[float] | float = BREATH_S,
    level_dbfs: float = LEVEL_DBFS,
) -> Call:
    """Speech to be placed in a call, named by its text. Its times count from its start."""
    tape = Tape()
    end = tape.say(pieces, 0, pauses, level_dbfs).end
    return Call(" ".join(piece.text for piece in pieces), tape.mix(end), tape.truth(end))


def stray_word(word: Spoken) -> Cue:
    """The recogniser picks one of the agent's own words out of the echo."""
    return Cue(
        word.end, "stray word", Call(word.text, truth=Truth(words=(Spoken(0, 0, word.text),)))
    )


class Cast:
    """A caller and an agent of one setting, and what they might say."""

    def __init__(self, rng: Generator, voice: str, setting: str, level_dbfs: float) -> None:
        self.rng, self.voice, self.setting, self.level_dbfs = rng, voice, setting, level_dbfs
        self._protest = self.caller_line("protest").pieces

    def caller_line(self, kind: str, *endings: str) -> Line:
        lines = bank.lines(kind, self.voice, self.setting)
        return pick(self.rng, [it for it in lines if {p.ending for p in it.pieces} >= {*endings}])

    def agent_line(self, kind: str) -> Line:
        voice = bank.agent_voice(self.voice)
        return pick(self.rng, bank.lines(kind, voice, self.setting, speaker="agent"))

    def prompt(self, *kinds: str) -> Call:
        return utterance([piece for kind in kinds for piece in self.agent_line(kind).pieces])

    def said(self, pieces: Sequence[Piece], pauses: Mapping[str, Range] = {}) -> Call:
        """By the caller, who pauses after each ending for a time in its range, or breathes."""
        waits = [self.rng.uniform(*pauses.get(it.ending, _BREATH_S)) for it in pieces[:-1]]
        return utterance(pieces, waits, self.level_dbfs)

    def repeated(self, pieces: Sequence[Piece]) -> Call:
        return self.said([*self._protest, *pieces])


def usual_script(seed: int, line: str) -> Script:
    """A request, an interruption of the explanation, a number or an address, and a yes or no."""
    if line not in LINES:
        raise InputError(f"line must be one of {', '.join(LINES)}, not {line!r}")
    rng = np.random.default_rng(seed)
    cast = Cast(rng, pick(rng, bank.VOICES), pick(rng, bank.SETTINGS), rng.uniform(-25, -20))
    exchanges = [
        _question(cast, "request", {"dangling": THINKING_S}),
        _explanation(cast, strays=line == "speakerphone"),
        _question(cast, pick(rng, ("number", "address")), {"group": BETWEEN_GROUPS_S}),
        _question(cast, "confirm", {}),
    ]
    asides = (
        cast.said(cast.caller_line("hello").pieces),
        cast.prompt("reply"),
        cast.prompt("goodbye"),
    )
    hiss = sounds.hiss(rng, 8 * SAMPLE_RATE, rng.uniform(-66, -58))
    room = impulse_response(rng, rng.uniform(0.15, 0.3), 0) * 10 ** (rng.uniform(-9, -4) / 20)
    delayed = np.pad(room, (to_samples(rng.uniform(0.03, 0.25)), 0))
    echo_path = delayed * np.float32(line == "speakerphone")
    return Script(f"{line} {seed}", exchanges, *asides, hiss, echo_path)


def _question(cast: Cast, topic: str, pauses: Mapping[str, Range]) -> Exchange:
    pieces = cast.caller_line(topic, *pauses).pieces
    turn, again = cast.said(pieces, pauses), cast.repeated(pieces)
    return Exchange(cast.prompt(topic), turn, again, cast.rng.uniform(0.4, 0.7))


def _explanation(cast: Cast, strays: bool) -> Exchange:
    rng = cast.rng
    # Two paragraphs leave room between the distractions, so that each is a test by itself.
    prompt = cast.prompt("explanation", "explanation")
    cough = Call("cough", sounds.cough(rng, cast.level_dbfs))
    backchannel = cast.said(cast.caller_line("backchannel").pieces)
    times_s = rng.permutation([0.8, 2.8, 4.8]) + rng.uniform(0, 0.3, 3)
    cues = [Cue(times_s[0], "backchannel", backchannel), Cue(times_s[1], "cough", cough)]
    if strays:
        cues.append(stray_word(min(prompt.words, key=lambda it: abs(it.end - times_s[2] - 0.3))))
    pieces = cast.caller_line("interruption").pieces
    turn, again = cast.said(pieces), cast.repeated(pieces)
    at_s = min(rng.uniform(6.8, 7.5), prompt.duration - _STILL_TO_SAY_S)
    return Exchange(prompt, turn, again, cues=tuple(sorted(cues)), interrupt_at_s=at_s)
