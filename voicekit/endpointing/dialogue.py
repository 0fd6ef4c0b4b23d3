"""How finished an answer is, given what the agent asked. The rules behind the policy `best`."""

from collections.abc import Sequence
from typing import Literal, NamedTuple

from voicekit.endpointing.words import WordList, split_words

Level = Literal["closed", "answered", "plausible", "unsure", "open", "owed"]

_LEAD_IN_WORDS = 10  # how far before the thing asked for a question may begin
_TERSE_WORDS = 5  # a prompt as short as "and your address" needs no question word
_NAME_WORDS = 2
_WORDS_KEPT = 100
_SHORTEST_NUMBER = 4


class Reading(NamedTuple):
    level: Level
    reason: str


class Dialogue:
    """Follows one call: the agent's last question, and the caller's answer to it so far."""

    def __init__(self, lists: WordList) -> None:
        self._lists = lists
        self._courtesy = lists.backchannels | lists.fillers | lists.thanks | lists.agreement
        self._small_talk = self._courtesy | lists.greetings
        self._asked = "request"  # until the agent asks otherwise, a caller has a reason to call
        self._agent_heard = False
        self._earlier: list[str] = []

    def agent_said(self, text: str) -> None:
        words = split_words(text)
        if not self._courtesy.strip(words):
            return  # "okay" in the middle of an address leaves the question standing
        lists = self._lists
        welcome = self._asked == "request" and self._only_introduced(self._earlier)
        welcome &= (lists.greetings | lists.introductions).within(words)
        self._asked = self._asks_for(words) or ("request" if welcome else "")
        self._earlier, self._agent_heard = [], True

    def caller_said(self, text: str) -> None:
        """Keep the words of a turn that has ended, in case the same answer goes on."""
        self._earlier = (self._earlier + split_words(text))[-_WORDS_KEPT:]
        if not self._agent_heard and not self._only_introduced(self._earlier):
            self._asked, self._earlier = "", []  # the agent's words are unknown: assume nothing

    def read(self, text: str) -> Reading:
        """How finished the answer is, with `text` as its latest words."""
        lists, latest = self._lists, split_words(text)
        words = (self._earlier + latest)[-_WORDS_KEPT:]
        if not latest:
            return Reading("plausible", "no words")
        if lists.farewells.ends(words):
            return Reading("closed", "a farewell")
        if lists.wishes.ends(words):
            return Reading("plausible", "good wishes, with no farewell yet")
        if lists.numbers.trailing_digits(words):
            return self._number(words)
        if self._asked == "anything_else" and (closing := self._anything_else(words)):
            return closing
        if self._asked == "request" and self._only_introduced(words):
            if self._agent_heard or lists.introductions.within(words):
                return Reading("owed", "a greeting with no request yet")
            return Reading("unsure", "a greeting")
        if lists.dangles(text) or lists.before_a_verb.ends(words[:-1]):
            return Reading("open", "dangling")
        return self._answer(words)

    def _asks_for(self, words: Sequence[str]) -> str:
        """The kind of the last thing asked for; "" after a statement or an unknown question."""
        lists = self._lists
        found = [
            (match.stop, len(match), kind, match.start)
            for kind, phrases in lists.asks_for.items()
            for match in phrases.find(words)
        ]
        for stop, _, kind, start in sorted(found, reverse=True):
            lead_in = words[max(start - _LEAD_IN_WORDS, 0) : stop]
            cued = lists.asking.within(lead_in) or lists.question_words.within(lead_in)
            terse = len(words) <= _TERSE_WORDS and not lists.wishes.within(words)
            if cued or terse or kind == "anything_else":
                return kind
        return ""

    def _number(self, words: Sequence[str]) -> Reading:
        numbers = self._lists.numbers
        last, total = numbers.trailing_digits(words), sum(numbers.digits(words))
        if self._asked == "address" and last == total < numbers.postcode_digits:
            return Reading("owed", "a house number with no street yet")
        missing = {
            "phone": numbers.phone_digits - total,
            "postcode": numbers.postcode_digits - total,
            "address": numbers.postcode_digits - last,
        }.get(self._asked)
        if missing is not None:
            if missing <= 0:
                return Reading("answered", "a whole number")
            # One short may be one that the recogniser lost.
            return Reading("unsure" if missing == 1 else "open", "part of a number")
        if self._asked == "number" and total < _SHORTEST_NUMBER:
            return Reading("open", "part of a number")
        if self._asked in ("number", "repeat") or last >= _SHORTEST_NUMBER - 1:
            return Reading("unsure", "a number of unknown length")
        if self._lists.dangles(" ".join(words)):  # "one for", "two to": no digit after all
            return Reading("open", "dangling")
        return Reading("plausible", "ends in a number")

    def _anything_else(self, words: Sequence[str]) -> Reading | None:
        lists = self._lists
        if not self._courtesy.strip(words):
            return Reading("owed", "the question is not answered yet")
        declined = lists.refusal.within(words)
        if not declined and lists.requests.within(words):
            return None
        if lists.dangles(" ".join(words)) and not lists.strandable.ends(words):
            return Reading("open", "dangling")
        if declined and lists.thanks.ends(words):
            return Reading("answered", "nothing else, and thanks")
        if len(lists.fillers.strip(words)) == 1:
            return Reading("unsure", "one word, with no thanks yet")
        return Reading("plausible", "nothing else" if declined else "looks finished")

    def _only_introduced(self, words: Sequence[str]) -> bool:
        """Whether the words are at most greetings and a name."""
        lists = self._lists
        if not lists.greetings or lists.requests.within(lists.greetings.strip(words)):
            return False
        introduction = next(lists.introductions.find(words), None)
        if introduction is None:
            # One word beside a greeting is the agent's name.
            return len(self._small_talk.strip(words)) <= lists.greetings.within(words)
        before, after = words[: introduction.start], words[introduction.stop :]
        rest = lists.dangling.strip(self._small_talk.strip(after))
        return len(self._small_talk.strip(before)) <= 2 and len(rest) <= _NAME_WORDS + 1

    def _answer(self, words: Sequence[str]) -> Reading:
        lists, asked = self._lists, self._asked
        if not self._courtesy.strip(words):
            if asked:
                level: Level = "unsure" if asked == "detail" else "open"
                return Reading(level, "the question is not answered yet")
            if lists.thanks.ends(words) and len(words) > 1:
                return Reading("answered", "thanks")
            return Reading("plausible", "an acknowledgement")
        if asked == "address" and not self._ends_in_letters(words):
            if lists.numbers.postcode_digits and self._has_postcode(words):
                return Reading("answered", "a whole address")
            return Reading("open", "an address with no postcode yet")
        if asked == "phone" and 0 < sum(lists.numbers.digits(words)) < lists.numbers.phone_digits:
            return Reading("unsure", "part of a number")
        if asked in ("request", "anything_else") and lists.requests:
            if lists.requests.within(words):
                return Reading("plausible", "a request")
            return Reading("unsure", "no request yet")
        if asked == "detail" or lists.thanks.ends(words):
            return Reading("answered", "an answer")
        return Reading("plausible", "looks finished")

    def _has_postcode(self, words: Sequence[str]) -> bool:
        numbers = self._lists.numbers
        ends = range(1, len(words) + 1)
        return any(numbers.trailing_digits(words[:end]) >= numbers.postcode_digits for end in ends)

    @staticmethod
    def _ends_in_letters(words: Sequence[str]) -> bool:
        """Someone who spells a word out stops to hear that it got through."""
        return len(words) >= 3 and all(len(word) == 1 and word.isalpha() for word in words[-3:])
