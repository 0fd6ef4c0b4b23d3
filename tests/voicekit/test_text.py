import pytest

from voicekit.text import letters, plain_words, split_words, written_words


@pytest.mark.parametrize(
    ("text", "split", "plain"),
    [
        ("Mm-hmm, IT’S 'ok'...", "mm hmm it's ok", "mmhmm its ok"),
        (" - ", "", ""),
        ("नमस्ते दुनिया।", "नमस्ते दुनिया", "नमस्ते दुनिया"),
        ("はい。", "は い", "はい"),
        ("我要改iPhone地址。", "我 要 改 iphone 地 址", "我要 改 iphone 地址"),
    ],
)
def test_words(text, split, plain):
    assert split_words(text) == split.split()
    assert plain_words(text) == plain.split()
    assert letters(text) == plain.replace(" ", "")
    assert "".join(written_words(text)) == text.replace(" ", "")


def test_a_thai_sentence_is_several_words_and_yes_is_one():
    assert len(plain_words("ครับ")) == 1
    assert len(plain_words("ฉันต้องการเปลี่ยนที่อยู่")) >= 4
