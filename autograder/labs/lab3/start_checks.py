"""`BreakIn`: every scenario has a turn that must start, so doing nothing earns nothing."""

from collections.abc import Iterator

import numpy as np
from numpy.random import Generator

from autograder.attempt import Attempt
from autograder.checks import Outcome, each_case
from autograder.labs.lab3.scenario import LAG_S, REQUESTS, WORD_S, Scenario, at, pick
from voicekit.call import Spoken
from voicekit.turntaking import Kind, SpeechTimeoutStop, Transcript, TurnController

_BELIEVED_S = 0.1


def check_break_in(attempt: Attempt) -> Outcome:
    rng = np.random.default_rng(attempt.seed("break_in"))
    min_words, long_s = int(rng.integers(3, 5)), float(pick(rng, ("1.8", "2.1", "2.4")))

    def judge(scenario: Scenario) -> None:
        scenario.title += f", with min_words={min_words} and long_s={long_s}"
        strategy = attempt.create("BreakIn", min_words, long_s)
        stop = SpeechTimeoutStop(needs_text=False)
        scenario.play(attempt, attempt.create(TurnController, strategy, stop))

    cases = scenarios(rng, min_words, long_s)
    return each_case(cases, judge, "Real interruptions stop the bot, and nothing else does.")


def scenarios(rng: Generator, min_words: int, long_s: float) -> Iterator[Scenario]:
    def soon() -> float:
        return rng.uniform(1, 2)

    def then_answers(call: Scenario, bot_ends_s: float) -> Scenario:
        start = call.bot_talks(0, bot_ends_s) + soon()
        call.say(start, pick(rng, REQUESTS))
        return call.expect(Kind.TURN_STARTED, at(start + _BELIEVED_S))

    call = Scenario(
        "The bot is silent, and the VAD misses a quiet second turn",
        "slow start",
        "With the bot silent, `SpeechStarted` or any word starts a turn at once.",
    )
    first, second = soon(), 8 + soon()
    call.say(first, pick(rng, REQUESTS))
    call.events.append((second, Transcript("thanks")))
    yield call.expect(Kind.TURN_STARTED, at(first + _BELIEVED_S), at(second))

    call = Scenario(
        "A cough over the bot",
        "stops for noise",
        "While `state.bot_speaking`, a short sound with no words is no turn.",
    )
    yield then_answers(call, call.cough(soon()) + 3)

    call = Scenario(
        "Backchannels, one after another",
        "backchannels add up",
        "Words stay in `state.text` until you `Dismiss` them: do so when a final is too short.",
    )
    end = 0.0
    for _ in range(min_words + 1):
        end = call.say(end + soon(), pick(rng, ("Mm-hmm.", "Yeah.", "Okay", "right")))
    yield then_answers(call, end + 2)

    call = Scenario(
        "A sentence over the bot",
        "misses an interruption",
        "Count the words in `state.text`, interim ones too, and dismiss only a final transcript.",
    )
    start = soon()
    call.bot_talks(0, 9)
    call.say(start, pick(rng, REQUESTS), final_lag_s=0.7)
    yield call.expect(Kind.TURN_STARTED, at(start + min_words * WORD_S + LAG_S))

    call = Scenario(
        "One urgent word over the bot",
        "misses a stop word",
        "A stop word is enough, however it is spelt: `plain_words` drops capitals and punctuation.",
    )
    call.bot_talks(0, 9)
    end = call.say(soon(), pick(rng, ("Wait!", "Stop.", "NO,", "Oh! Wait...")))
    yield call.expect(Kind.TURN_STARTED, at(end + LAG_S))

    call = Scenario(
        "A word that only contains a stop word",
        "matches part of a word",
        'Compare whole words: "know" contains "no".',
    )
    yield then_answers(call, call.say(soon(), pick(rng, ("I know", "noted", "good now"))) + 2)

    call = Scenario(
        "The caller talks on over the bot, and the recogniser is far behind",
        "waits for words",
        "Speech that has lasted `long_s` starts a turn with no words. Test it on every event.",
    )
    start = soon()
    call.bot_talks(0, 9)
    call.speech.append(Spoken(start, start + 4, "(no words yet)"))
    yield call.expect(Kind.TURN_STARTED, at(start + long_s), then_s=1)

    call = Scenario(
        "A long turn, and then the bot's answer",
        "old speech counts",
        "`state.speech_s` keeps its value after the speech ends. Test `state.speaking` too.",
    )
    start = soon()
    call.say(start, " ".join(pick(rng, REQUESTS) for _ in range(3)))
    yield call.expect(Kind.TURN_STARTED, at(start + _BELIEVED_S), then_s=8)
