from voicekit.call import Spoken
from voicekit.endpointing.transcripts import timed_words
from voicekit.turntaking import BotStarted, Chunker, Frame, Unchunker, in_order, sketch


def test_events_come_back_from_chunks_as_they_went_in():
    words = [Spoken(1, 1.3, "wait"), Spoken(1.3, 1.7, "please"), Spoken(3, 3.4, "okay")]
    told = [(0.5, BotStarted("Hello.")), *timed_words(words)]
    events = list(in_order(sketch(5, [(1, 1.7), (3, 3.4)]), told))
    chunks, unchunker = filter(None, map(Chunker().push, events)), Unchunker()
    again = [event for chunk in chunks for event in unchunker.push(chunk)]

    def without_levels(events):
        return [it.probability if isinstance(it, Frame) else it for it in events]

    assert without_levels(again) == without_levels(events)
