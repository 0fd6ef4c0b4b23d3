import pytest

from voicekit import InputError
from voicekit.endpointing import word_list
from voicekit.endpointing.dialogue import Dialogue
from voicekit.text import split_words

ENGLISH = word_list("en")


@pytest.mark.parametrize(
    "text",
    [
        "my order number is",
        "can you check on",
        "I want to return THE.",
        "It's the blue one, and…",
        "It’s",
        "Um,",
        "what is",
        "what is the status of",
        "",
        "...",
    ],
)
def test_dangling_text(text):
    assert ENGLISH.dangles(text)


@pytest.mark.parametrize(
    "text",
    ["My order number is 4021.", "I think so", "tell me what your hours are", "Yes", "from London"],
)
def test_finished_text(text):
    assert not ENGLISH.dangles(text)


def test_backchannels_survive_capitals_punctuation_and_repeats():
    assert all(map(ENGLISH.is_backchannel, ["Uh-huh.", "MM HMM", "Okay, okay!", "Oh, I see."]))
    assert not any(map(ENGLISH.is_backchannel, ["Yeah, but no", "I", ""]))


def test_questions_with_and_without_punctuation():
    assert all(map(ENGLISH.is_question, ["Ready?", "is there anything else"]))
    assert not any(map(ENGLISH.is_question, ["That is what we do.", "it ships on monday"]))


def test_each_language_has_its_own_list_and_one_without_says_so():
    assert word_list("ES-mx").dangles("Quiero devolver el")
    assert not word_list("es").dangles("I want the")
    with pytest.raises(InputError, match='no word list for the language "ja"'):
        word_list("ja")


def test_a_list_of_your_own(tmp_path):
    path = tmp_path / "de.toml"
    path.write_text('dangling = ["für", "und"]', "utf-8")
    assert word_list(str(path)).dangles("Das ist FÜR")
    assert Dialogue(word_list(str(path))).read("Das ist alles").level == "plausible"
    for wrong in ('dangling = "und"', 'dangling = []\nfilers = ["äh"]', "fillers = []", "dangling"):
        path.write_text(wrong, "utf-8")
        with pytest.raises(InputError, match=r"de\.toml"):
            word_list(str(path))


@pytest.mark.parametrize(
    ("text", "digits"),
    [("it's forty two oh nine", 4), ("555 0199", 7), ("seven zero too", 3), ("two of them", 0)],
)
def test_digits_at_the_end(text, digits):
    assert ENGLISH.numbers.trailing_digits(split_words(text)) == digits


HELP, ELSE = "Hello, how can I help?", "Done. Is there anything else?"
PHONE, ADDRESS = "what is your phone number", "And your address?"


@pytest.mark.parametrize(
    ("agent", "caller", "level"),
    [
        (HELP, "Hi.", "owed"),
        (HELP, "Hi, how are you?", "owed"),
        ("Have a nice day.", "Thank you.", "answered"),
        (HELP, "Hi Sam, this is Ada King, and, um", "owed"),
        (HELP, "Hi, this is Ada King. My parcel came without its lid.", "unsure"),
        (HELP, "Hi, I'm Ada, I'd like to book", "open"),
        (HELP, "Hi, I'm Ada, I'd like to book a table", "plausible"),
        ("Hello, this is the clinic.", "Good morning.", "owed"),
        ("Have you called before?", "Yes.", "plausible"),
        ("Which day suits you?", "Friday.", "answered"),
        (PHONE, "Sure.", "open"),
        (PHONE, "five five five, one two three", "open"),
        (PHONE, "555 123 4567", "answered"),
        (ADDRESS, "it's one two", "owed"),
        (ADDRESS, "twelve Elm Road", "open"),
        (ADDRESS, "twelve Elm Road, Dover, one nine nine oh one", "answered"),
        ("We will post it to your home address.", "Thank you.", "answered"),
        (ELSE, "Yes.", "owed"),
        (ELSE, "No.", "unsure"),
        (ELSE, "No, that's all I need.", "plausible"),
        (ELSE, "No, thank you.", "answered"),
        (ELSE, "Can I also get the", "open"),
        ("Goodbye.", "You too, bye.", "closed"),
    ],
)
def test_how_finished_an_answer_is(agent, caller, level):
    dialogue = Dialogue(ENGLISH)
    dialogue.agent_said(agent)
    assert dialogue.read(caller).level == level


def test_with_no_word_of_the_agents_only_the_first_turn_owes_a_request():
    dialogue = Dialogue(ENGLISH)
    assert dialogue.read("This is Ada").level == "owed"
    dialogue.caller_said("This is Ada, I need a table")
    assert dialogue.read("It's Friday").level == "plausible"


def test_a_number_goes_on_across_the_agents_okay():
    dialogue = Dialogue(ENGLISH)
    dialogue.agent_said(PHONE)
    dialogue.caller_said("five five five one two three")
    dialogue.agent_said("Okay.")
    assert dialogue.read("four five six seven").reason == "a whole number"
