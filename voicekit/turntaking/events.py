"""What a controller hears. Only audio moves time on: any other event happens at the present."""

from dataclasses import dataclass, field

from numpy.typing import ArrayLike

from voicekit.audio import FLOOR_DBFS, SAMPLE_RATE, Samples
from voicekit.models.silero import HOP

FRAME_S = HOP / SAMPLE_RATE
WORD_LAG_S = 0.3  # how long after its end a good recogniser sends a word


class Event:
    """Anything that a controller or a strategy hears."""

    __slots__ = ()


@dataclass(frozen=True, eq=False)
class Audio(Event):
    """16 kHz microphone samples, any number, and what the bot played during the same samples."""

    samples: ArrayLike = field(repr=False)
    playback: ArrayLike | None = field(default=None, repr=False)


@dataclass(slots=True)
class Frame(Event):
    """32 ms of audio with its probability of speech. Strategies hear these in place of `Audio`."""

    probability: float
    level_db: float = FLOOR_DBFS
    samples: Samples | None = field(default=None, repr=False, compare=False)
    playback: Samples | None = field(default=None, repr=False, compare=False)


@dataclass(frozen=True)
class Transcript(Event):
    """The words since the last final transcript. Each interim one replaces the one before."""

    text: str
    final: bool = False


@dataclass(frozen=True)
class BotStarted(Event):
    """The bot's voice has begun to play."""

    text: str = ""


@dataclass(frozen=True)
class BotStopped(Event):
    """The bot's voice has ended, or was cut short."""


@dataclass(frozen=True)
class BotFailed(Event):
    """The bot could not speak, or could not produce the answer with this number."""

    reason: str = ""
    answer: int | None = None


@dataclass(frozen=True)
class ToolCalled(Event):
    id: str = ""


@dataclass(frozen=True)
class ToolReturned(Event):
    id: str = ""


@dataclass(frozen=True)
class Reply(Event):
    """The next piece of the model's reply to the answer with this number."""

    answer: int
    text: str
    done: bool = False


@dataclass(frozen=True)
class ExternalStarted(Event):
    """A service, or a push-to-talk button, says that the user has begun or gone on."""


@dataclass(frozen=True)
class ExternalStopped(Event):
    """A service, or a push-to-talk button, says that the user is done."""


@dataclass(frozen=True)
class EagerStopped(Event):
    """A service guesses that the turn is over, with these words."""

    text: str


@dataclass(frozen=True)
class Verdict(Event):
    """The result of a strategy's `state.consult(...)`. After a failure, `error` says why."""

    ticket: int
    value: float | str | None = None
    error: str = ""


# The controller raises the rest itself, for its strategies.


@dataclass(frozen=True)
class SpeechStarted(Event):
    """Speech has lasted long enough to be believed."""


@dataclass(frozen=True)
class SpeechStopped(Event):
    """Speech has paused. The turn may well go on."""


@dataclass(frozen=True)
class TurnEnded(Event):
    """The turn was stopped or dismissed: time to forget what belonged to it."""
