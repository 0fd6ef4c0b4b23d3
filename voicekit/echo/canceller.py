"""The whole echo canceller: find the delay, subtract the echo, and silence what is left of it."""

from typing import NamedTuple

import numpy as np
from numpy.typing import ArrayLike

from voicekit.audio import SAMPLE_RATE, Samples, as_samples
from voicekit.echo import frames
from voicekit.echo.delay import LAGS, DelayTracker
from voicekit.echo.frames import BINS, HOP, LAG, TINY, History, Powers, Spectra, power
from voicekit.echo.kalman import TAPS, EchoFilter
from voicekit.echo.residual import VOICE, NoiseFloor, ResidualEcho, prominence
from voicekit.errors import InputError

_FIRST_REPLAY, _LATER_REPLAY = 24, 8  # frames; after a jump, older ones are of the old path
_LOUDEST_ECHO = 30.0  # power, against the playback's
_PROMINENT = 0.55  # a prominence that may be the user, and opens the suppressor
_HANGOVER = 10  # frames that stay open after the user was last heard
_OPEN_FLOOR, _OPEN_SHARE = 0.3, 0.5  # while open: the least gain, and the share of echo taken out
_IN_PHASE = 0.35  # a mean cosine; unrelated sounds give 0, give or take 0.07
_NEGLIGIBLE = 0.1  # echo this far under the noise can pass for nobody


class Hop(NamedTuple):
    """16 ms of cleaned audio, and what the canceller made of the latest input."""

    samples: Samples
    echoing: bool  # some echo is left to suppress
    prominence: float  # how far a sound stands out of it, and of the noise
    found: bool  # the echo has just been found, or found somewhere new


class EchoCanceller:
    """Takes the agent's voice out of the microphone, in chunks of any size.

    What comes out trails what went in by `frames.LAG` samples, 48 ms. `suppress=False` gives the
    linear filter's output alone, which never distorts the user but leaves some echo.
    """

    def __init__(self, suppress: bool = True) -> None:
        self._suppress = suppress
        self._analysers = frames.Analyser(), frames.Analyser()
        self._synthesiser = frames.Synthesiser()
        self._heard = History(_FIRST_REPLAY + 1, BINS)
        self._played = History(_FIRST_REPLAY + LAGS + TAPS + 2, BINS)
        self._tracker = DelayTracker()
        self._filter: EchoFilter | None = None
        self._lag = 0  # frames from the playback to its direct sound
        self._unfound = _UnfoundEcho()
        self._residual = ResidualEcho()
        self._noise = NoiseFloor()
        self._since_user = _HANGOVER + 1

    @property
    def delay_s(self) -> float | None:
        """How late the echo is, or None if none has been found."""
        return None if self._tracker.delay is None else self._tracker.delay / SAMPLE_RATE

    def push(self, mic: ArrayLike, playback: ArrayLike) -> Samples:
        """The next 16 kHz samples of the microphone, and what was played during the same ones."""
        hops = self.hops(mic, playback)
        return np.concatenate([np.empty(0, np.float32), *(hop.samples for hop in hops)])

    def hops(self, mic: ArrayLike, playback: ArrayLike) -> list[Hop]:
        """`push`, with the evidence for each 16 ms."""
        mic, playback = as_samples(mic), as_samples(playback)
        if len(mic) != len(playback):
            raise InputError(
                f"playback: {len(playback)} samples beside the microphone's {len(mic)}"
            )
        pairs = zip(self._analysers[0].push(mic), self._analysers[1].push(playback), strict=True)
        return [self._step(*pair) for pair in pairs]

    def _step(self, mic: Spectra, playback: Spectra) -> Hop:
        self._heard.push(mic)
        self._played.push(playback)
        if found := self._tracker.push(mic, playback):
            self._start_filter()
        heard = power(mic)
        if self._filter is None:
            error, left, noise = mic, heard, self._noise.push(heard)
            expected = self._unfound.expect(heard, power(playback))
        else:
            echo, doubt = self._filter.step(mic, self._taps(0))
            error = mic - echo
            left = power(error)
            added = left > 2 * heard  # an echo that has gone
            error[added], left[added] = mic[added], heard[added]
            noise = self._noise.push(left)
            predicted = power(echo)
            if (
                self._since_user == 0
                and left.sum() > 2 * predicted.sum()
                and _in_phase(error, echo)
            ):
                self._start_filter()
            played = power(self._played.rows[self._lag])
            self._residual.learn_gain(heard, played, user_talks=self._since_user == 0)
            expected = np.maximum(self._residual.expect(left, predicted, played, noise), doubt)

        standing_out = prominence(left, expected + noise)
        self._since_user = 0 if standing_out > _PROMINENT else self._since_user + 1
        if self._suppress and self._since_user <= _HANGOVER:
            error = error * np.maximum(1 - _OPEN_SHARE * expected / (left + TINY), _OPEN_FLOOR)
        elif self._suppress:  # down to the noise and no further, as a gap would sound like a fault
            error = error * (noise / (noise + 3 * expected))
        echoing = bool(expected[VOICE].sum() > _NEGLIGIBLE * noise[VOICE].sum())
        return Hop(self._synthesiser.push(error), echoing, standing_out, found)

    def _start_filter(self) -> None:
        """Line a new filter up with the echo, and let it learn from the frames that it missed."""
        replay = _FIRST_REPLAY if self._filter is None else _LATER_REPLAY
        self._lag = round((self._tracker.delay or 0) / HOP)
        heard = power(self._heard.rows[: replay + 1])
        played = power(self._played.rows[self._lag : self._lag + replay + 1])
        self._filter = EchoFilter(2 * min(heard.sum() / (played.sum() + TINY), 100))
        self._residual = ResidualEcho()
        for age in range(replay, 0, -1):
            self._filter.step(self._heard.rows[age], self._taps(age))
            self._residual.learn_gain(heard[age], played[age], False)

    def _taps(self, age: int) -> Spectra:
        first = max(self._lag - 1, 0) + age
        return self._played.rows[first : first + TAPS]


def _in_phase(error: Spectra, echo: Spectra) -> bool:
    """Whether the error is the predicted echo itself, turned up. No voice shares its phases."""
    products = error[VOICE] * echo[VOICE].conj()
    return bool((products.real / (np.abs(products) + TINY)).mean() > _IN_PHASE)


class _UnfoundEcho:
    """Until the delay is known, anything played in the last 500 ms may be coming back, and loud.

    The suspicion fades once it has had time to come back, so headphones cost only the first
    moments. It returns if the playback grows much louder than it has ever been.
    """

    def __init__(self) -> None:
        self._played = History(LAGS, BINS, np.float32)
        self._levels = History(LAGS + 6, 2, np.float32)
        self._loudest = 0.0
        self._gain = 0.0
        self._frames = 0

    def expect(self, heard: Powers, played: Powers) -> Powers:
        self._played.push(played)
        self._levels.push(np.array([heard.sum(), played.sum()]))
        heard_levels, played_levels = self._levels.rows.T
        if played_levels[0] > 10 * self._loudest:
            self._loudest, self._gain, self._frames = float(played_levels[0]), _LOUDEST_ECHO, 0
        self._frames += 1
        if self._frames > LAGS:
            possible = heard_levels.max() / (played_levels[LAGS - 1 :].max() + TINY)
            self._gain = min(0.9 * self._gain, float(possible)) * (self._gain > TINY)
        return self._gain * self._played.rows.max(axis=0)


def cancel_echo(mic: ArrayLike, playback: ArrayLike, suppress: bool = True) -> Samples:
    """A whole recording without its echo, lined up with `mic` sample for sample."""
    mic = as_samples(mic)
    length = len(mic) + frames.FRAME
    cleaned = EchoCanceller(suppress).push(
        frames.fit(mic, length), frames.fit(as_samples(playback), length)
    )
    return cleaned[LAG : LAG + len(mic)]
