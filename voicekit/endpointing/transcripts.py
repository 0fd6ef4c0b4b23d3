"""What a policy is told as a recorded call plays: the caller's words, and the agent's."""

import math
from bisect import bisect_left
from collections.abc import Iterator, Sequence

from voicekit.call import Spoken, Truth
from voicekit.turntaking import BotStarted, BotStopped, Transcript
from voicekit.turntaking.recorded import Timed

WORD_LAG_S = 0.3
_LONGEST_PHRASE = 50  # words
_LEAD_S = 0.1  # the VAD may hear a backchannel in the very frame in which it starts


def timed_words(words: Sequence[Spoken], lag_s: float = WORD_LAG_S) -> Iterator[Timed]:
    """Partial transcripts as a streaming recogniser would send them: each word `lag_s` late."""
    ordered = sorted(words, key=lambda word: word.end)
    phrase: list[str] = []
    for word, following in zip(ordered, [*ordered[1:], Spoken(math.inf, math.inf)], strict=False):
        phrase.append(word.text)
        yield word.end + lag_s, Transcript(" ".join(phrase))
        # Final only if the pause has already been heard by the time that the word arrives.
        if following.start >= word.end + lag_s or len(phrase) == _LONGEST_PHRASE:
            yield word.end + lag_s, Transcript(" ".join(phrase), final=True)
            phrase = []


def agent_context(truth: Truth) -> Iterator[Timed]:
    """What the agent said, told only when the caller next speaks.

    Any sooner, and a policy would learn that the recorded agent had begun its reply, which gives
    the answer away. That the agent is still speaking is told only where the labels mark
    backchannels. In other labels every "okay" is a turn, and has to be answered as one.
    """
    lines = sorted(truth.agent)
    starts = [line.start for line in lines]
    told = 0
    for onset in sorted(
        [turn.start for turn in truth.turns] + [b.start - _LEAD_S for b in truth.backchannels]
    ):
        said = lines[told : bisect_left(starts, onset)]
        told += len(said)
        if said:
            yield onset, BotStarted(" ".join(line.text for line in said).strip())
            yield max(onset, said[-1].end if truth.backchannels else 0), BotStopped()
