import pytest

from voicekit.call import Spoken
from voicekit.endpointing.transcripts import HABITS, Habits, SimulatedRecogniser, timed_words
from voicekit.errors import InputError

WORDS = [Spoken(1.0, 1.2, "my"), Spoken(1.2, 1.5, "card"), Spoken(3.0, 3.2, "broke")]


def sent(**habits):
    """Each transcript after its time, with ! after a final one."""
    timed = timed_words(WORDS, **habits)
    return ", ".join(f"{time:.1f} {it.text}{'!' * it.final}" for time, it in timed)


@pytest.mark.parametrize(
    ("habits", "expected"),
    [
        ({}, "1.5 my, 1.8 my card, 1.8 my card!, 3.5 broke, 3.5 broke!"),
        ({"lag_s": 1, "finals_only": True}, "2.5 my card!, 4.2 broke!"),
        ({"finals_only": True, "punctuates": True}, "1.8 My card.!, 3.5 Broke.!"),
        ({"finals": "lost"}, "1.5 my, 1.8 my card, 3.5 broke"),
        ({"finals": "withheld"}, "1.5 my, 1.8 my card, 3.5 my card broke"),
        ({"finals": "empty"}, "1.5 my, 1.8 my card, 1.8 !, 3.5 broke, 3.5 !"),
        ({"finals": "twice", "finals_only": True},
         "1.8 my card!, 2.1 My card.!, 3.5 broke!, 3.8 Broke.!"),
        ({"final_lag_s": 1, "last_word_late": True}, "1.5 my, 2.5 my card!, 4.2 broke!"),
        ({"stall": (1.6, 3)}, "1.5 my, 3.0 my card, 3.0 my card!, 3.5 broke, 3.5 broke!"),
    ],
)  # fmt: skip
def test_habits(habits, expected):
    assert sent(**habits) == expected


def test_chance_is_seeded():
    assert sent(revises=1, jitter_s=1) == sent(revises=1, jitter_s=1)
    assert sent(jitter_s=1) != sent(jitter_s=1, seed=1)
    assert sent(revises=1).count(",") == sent().count(",") + len(WORDS)


@pytest.mark.parametrize("name", HABITS)
def test_told_as_the_call_goes_it_sends_the_same(name):
    recogniser, arrived = SimulatedRecogniser(HABITS[name]), []
    for tick in range(80):
        recogniser.hear(word for word in WORDS if round(word.start * 10) == tick)
        arrived += recogniser.until(tick / 10)
    assert arrived == list(timed_words(WORDS, HABITS[name]))


def test_a_negative_lag_is_refused():
    with pytest.raises(InputError, match="lag"):
        Habits(lag_s=-1)
