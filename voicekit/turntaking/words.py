"""A turn's text, pieced together from interim and final transcripts."""

from voicekit.text import letters, plain_words
from voicekit.turntaking.events import Transcript

__all__ = ["Words", "plain_words"]


class Words:
    """The words that no turn has used up yet."""

    def __init__(self) -> None:
        self.text = ""
        self.pending = False  # an interim transcript is still to be made final
        self.final_since_speech = False
        self.streamed = False  # the recogniser has shown that it sends words as they are spoken
        self._final: list[str] = []
        self._hypothesis: list[str] = []
        self._used: list[str] = []  # the part of the hypothesis that an earlier turn took
        self._spoken_since = False
        self._most = 0

    def add(self, transcript: Transcript) -> tuple[Transcript, bool]:
        """The transcript without the words already used, and whether the text has grown."""
        heard = transcript.text.split() if letters(transcript.text) else []
        fresh = heard[self._repeated(heard) :]
        self.text = " ".join(self._final + fresh)
        self.pending = bool(fresh) and not transcript.final
        self.final_since_speech = transcript.final
        self.streamed |= self.pending
        self._hypothesis = [] if transcript.final else heard
        if transcript.final:
            self._final += fresh
            self._used = []
        # Against the longest so far, so that a recogniser that dithers shows no progress.
        grown = len(self.text) > self._most
        self._most = max(self._most, len(self.text))
        return Transcript(" ".join(fresh), transcript.final), grown

    def note_speech(self) -> None:
        self._spoken_since, self.final_since_speech = True, False

    def use_up(self) -> None:
        self._used, self._spoken_since = self._hypothesis, False
        self.text, self.pending, self._final, self._most = "", False, [], 0

    def _repeated(self, heard: list[str]) -> int:
        if not self._spoken_since:
            return len(self._used)  # with no new speech, a change is only a correction
        pairs = list(zip(heard, self._used, strict=False))
        agreeing = sum(letters(new) == letters(old) for new, old in pairs)
        return len(pairs) if 2 * agreeing >= len(pairs) else 0
