"""Whether the words of a barge-in would let the agent go on."""

from typing import NamedTuple

from voicekit.audio import Samples
from voicekit.endpointing.recogniser import transcribe
from voicekit.endpointing.words import word_list
from voicekit.models import speech_segments

_LONGEST_HUM_S = 1.3


class Verdict(NamedTuple):
    words: str
    agent_goes_on: bool


def judge_words(speech: Samples) -> Verdict:
    """By the built-in recogniser, which knows English only."""
    if words := transcribe(speech):
        return Verdict(words, word_list("en").is_backchannel(words))
    # A recogniser makes nothing of a hum, nor of a sentence in another language.
    return Verdict("", sum(end - start for start, end in speech_segments(speech)) < _LONGEST_HUM_S)
