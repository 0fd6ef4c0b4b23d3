from itertools import pairwise

import numpy as np
import pytest
import soundfile

from voicekit import InputError, dbfs
from voicekit.calls import bank, spoken
from voicekit.models import speech_segments
from voicekit.paths import FIXTURES


def pieces_of(voice):
    lines = bank.lines(voice=voice) + bank.lines(voice=voice, slow=True)
    if voice in bank.AGENT_VOICES:
        lines += bank.lines(voice=voice, speaker="agent")
    return [piece for line in lines for piece in line.pieces]


def test_the_fixtures_are_under_15_mb():
    assert sum(path.stat().st_size for path in FIXTURES.rglob("*") if path.is_file()) < 15e6


@pytest.mark.parametrize("voice", bank.VOICES)
def test_words_spell_the_text_and_fill_the_piece(voice):
    for piece in pieces_of(voice):
        spelled = "".join(c for c in piece.text.lower() if c not in ",.?")
        assert [word.text for word in piece.words] == spelled.split()
        assert piece.words[0].start == 0
        assert piece.words[-1].end == pytest.approx(piece.duration, abs=0.001)
        assert all(a.start < a.end == b.start < b.end for a, b in pairwise(piece.words))


@pytest.mark.parametrize("voice", bank.VOICES)
def test_a_piece_read_alone_is_its_part_of_the_whole_file(voice):
    whole, _ = soundfile.read(bank.BANK / f"{voice}.ogg", dtype="float32")
    for piece in pieces_of(voice):
        assert np.array_equal(piece.samples, whole[piece.offset : piece.offset + piece.length])
        assert dbfs(piece.samples) == pytest.approx(bank.LEVEL_DBFS, abs=1)


@pytest.mark.parametrize("voice", bank.VOICES)
def test_every_voice_has_a_brief_yes_that_silero_hears(voice):
    yes = bank.find("Yes.", voice)
    assert yes.pieces[0].duration == pytest.approx(0.2, abs=0.021)
    assert len(speech_segments(np.pad(spoken(yes), 8000))) == 1


def test_only_a_line_s_last_piece_is_finished():
    for line in bank.lines():
        assert line.pieces[-1].ending == "finished"
        assert sum(piece.ending == "finished" for piece in line.pieces) == 1


def test_voices_differ_in_their_words():
    numbers = [line.text for line in bank.lines("number")]
    assert len(set(numbers)) == len(numbers)
    assert len({line.text for line in bank.lines()}) > 200


def test_cached_audio_cannot_be_changed_by_a_caller():
    with pytest.raises(ValueError, match="read-only"):
        bank.lines()[0].pieces[0].samples[0] = 1


def test_what_is_not_there_is_named():
    with pytest.raises(InputError, match="no voice 'bob'"):
        bank.lines(voice="bob")
    with pytest.raises(InputError, match="kind 'song'"):
        bank.lines("song")
    with pytest.raises(InputError, match="starts with 'Ahoy'"):
        bank.find("Ahoy", "john")
