"""Seeded scenes for lessons and grading: the agent talks in a room, and someone may talk back."""

from dataclasses import dataclass, field
from typing import Literal, get_args

import numpy as np

from voicekit.audio import SAMPLE_RATE, Samples, dbfs
from voicekit.call import Spoken
from voicekit.calls import Tape, bank, sounds
from voicekit.echo.rooms import Room, convolve, impulse_response
from voicekit.errors import InputError

Kind = Literal["echo", "interruption", "backchannel", "blip"]

_BLIP_S = 0.08


@dataclass(frozen=True)
class Scene:
    """What was played and what the microphone heard, with the parts that the microphone mixed.

    `onset_s` is when the user's sound begins, or None if there is only echo.
    """

    kind: Kind
    onset_s: float | None
    room: Room
    words: tuple[Spoken, ...] = field(repr=False)
    playback: Samples = field(repr=False)
    mic: Samples = field(repr=False)
    echo: Samples = field(repr=False)
    user: Samples = field(repr=False)

    @property
    def duration(self) -> float:
        return len(self.mic) / SAMPLE_RATE


def build_scene(
    seed: int,
    kind: Kind = "interruption",
    *,
    room: Room | None = None,
    user_response: Samples | None = None,
    onset_s: float = 3.0,
    seconds: float = 6.0,
    echo_dbfs: float = -28.0,
    user_db: float = 0.0,
    noise_db: float = -40.0,
) -> Scene:
    """The user is `user_db` louder than the echo, and the noise `noise_db`.

    The seed picks the voices, the words and, unless one is given, a small room. A "blip" is a
    scrap of a voice, too short to be a word. `user_response` puts the user in the room too.
    """
    if kind not in get_args(Kind):
        raise InputError(f"there is no scene {kind!r}; choose from {', '.join(get_args(Kind))}")
    rng = np.random.default_rng(seed)
    voice = bank.VOICES[rng.integers(len(bank.VOICES))]
    agent, explanations = (
        Tape(),
        bank.lines("explanation", bank.agent_voice(voice), speaker="agent"),
    )
    at_s = 0.1
    while at_s < seconds:
        at_s = agent.say(explanations[rng.integers(len(explanations))].pieces, at_s).end + 0.4
    playback = agent.mix(seconds)
    usual = Room(impulse_response(rng, rng.uniform(0.15, 0.25), 0), rng.uniform(0.02, 0.25))
    room = room or usual
    echo = sounds.at_level(room.echo(playback), echo_dbfs)
    noise = sounds.hiss(rng, len(echo), echo_dbfs + noise_db)

    caller, level_dbfs = Tape(), echo_dbfs + user_db
    lines = bank.lines("backchannel" if kind == "backchannel" else "interruption", voice)
    pieces = lines[rng.integers(len(lines))].pieces
    if kind == "blip":
        caller.noise("blip", sounds.murmur(pieces[0], _BLIP_S, level_dbfs), onset_s)
    elif kind != "echo":
        caller.say(pieces, onset_s, level_dbfs=level_dbfs)
    user = dry = caller.mix(seconds)
    if user_response is not None and dry.any():
        user = sounds.at_level(convolve(dry, user_response), dbfs(dry))
    onset = None if kind == "echo" else onset_s
    return Scene(kind, onset, room, tuple(caller.words), playback, echo + user + noise, echo, user)
