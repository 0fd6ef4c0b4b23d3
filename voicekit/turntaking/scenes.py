"""Short calls for lab 3's lessons, in which the bot's voice follows the controller."""

from collections.abc import Iterable, Sequence

import numpy as np

from voicekit.audio import to_samples
from voicekit.call import Call, Spoken
from voicekit.calls import Tape, bank, sounds, spoken
from voicekit.calls.tape import spoken_duration
from voicekit.chart import Chart, Lane, Track
from voicekit.turntaking.completion import COMPLETE
from voicekit.turntaking.controller import TurnController
from voicekit.turntaking.events import EagerStopped, ExternalStarted, ExternalStopped, Transcript
from voicekit.turntaking.lanes import finals_lane
from voicekit.turntaking.recorded import Timed
from voicekit.turntaking.rehearsal import Rehearsal, ScriptedBot, rehearse
from voicekit.turntaking.speech_detector import frames_of

_CALLER, _BOT = "cori", "john"
_LAG_S = 0.3


def _bot_line(opening: str) -> bank.Line:
    return bank.find(opening, _BOT, speaker="agent")


class Scene:
    """A caller's audio and transcripts, heard once by the VAD, and a scripted bot."""

    def __init__(self, call: Call, events: Iterable[Timed]) -> None:
        self.call, self.events = call, list(events)
        self.frames = frames_of(call.samples)
        answer, recovery = _bot_line("Okay, let me"), _bot_line("Sorry, I didn't")
        self.bot = ScriptedBot(
            call.truth.agent,
            speak_s=max(spoken_duration(answer), spoken_duration(recovery)),
            reply=lambda it: f"{COMPLETE} {(answer if it.text else recovery).text}",
        )

    def rehearse(self, controller: TurnController) -> Rehearsal:
        return rehearse(controller, self.frames, self.events, self.bot)

    def chart(self, controller: TurnController, title: str = "") -> Chart:
        """The lane chart of what this controller does, with both voices to play."""
        played, truth = self.rehearse(controller), self.call.truth
        voice = np.zeros_like(self.call.samples)
        for start, end, text in played.bot:
            known = any(line.text == text for line in bank.lines(voice=_BOT, speaker="agent"))
            said = spoken(_bot_line(text if known else "Sure"))
            place = voice[to_samples(start) : to_samples(end)][: len(said)]
            place[:] = said[: len(place)]
        sounds_made = [*truth.backchannels, *truth.noises]
        for turn in truth.speech_segments:
            words = (word.text for word in truth.words if turn.overlaps(word[:2]))
            sounds_made.append(Spoken(*turn, " ".join(words)))
        heard = [Lane("caller", sorted(sounds_made), "truth"), finals_lane(self.events)]
        answers = "; ".join(f"{it.time_s:.1f} s" for it in played.of("answer")) or "no time"
        return Chart(
            title or self.call.id,
            lanes=[*(lane for lane in heard if lane.spans), *played.lanes()],
            tracks=[Track("caller", self.call.samples), Track("bot", voice, "agent", mixed=True)],
            alt=f"Lanes of the caller, the votes, the turn and the bot. Answers run at {answers}.",
        )


def transcripts(tape: Tape, final_lag_s: float = _LAG_S) -> list[Timed]:
    """A streaming recogniser: words as they come, and each phrase's last one with its final."""
    events: list[Timed] = []
    phrases: list[Sequence[float]] = [*tape.segments, *(it[:2] for it in tape.backchannels)]
    for start, end in sorted(phrases, key=min):
        words = [word for word in tape.words if start <= word.start < end]
        for count, word in enumerate(words, 1):
            final = count == len(words)
            text = " ".join(it.text for it in words[:count])
            events.append((word.end + (final_lag_s if final else _LAG_S), Transcript(text, final)))
    return events


def _asked(opening: str = "Customer service") -> tuple[Tape, float]:
    tape = Tape()
    return tape, tape.agent_says(_bot_line(opening), 0.2).end + 0.5


def ordinary() -> Scene:
    """An "uh-huh" over the bot, an interruption, and then a request with a thinking pause in it."""
    tape, _ = _asked("You can return")
    tape.backchannel(bank.find("Uh-huh", _CALLER).pieces[0], 1.5)
    end = tape.say(bank.find("Excuse me", _CALLER).pieces, 5.2).end
    end = tape.say(bank.find("I want to return", _CALLER).pieces, end + 5.5, pauses=1.2).end
    return Scene(tape.call("An ordinary call", end + 5.5), transcripts(tape))


def late_transcript(final_lag_s: float = 1.7) -> Scene:
    """The last word comes with a final transcript that is `final_lag_s` late."""
    tape, start = _asked()
    end = tape.say(bank.find("I'd like to change", _CALLER).pieces, start).end
    return Scene(tape.call("A late transcript", end + 6), transcripts(tape, final_lag_s))


def cough() -> Scene:
    tape, _ = _asked("You can return")
    tape.noise("cough", sounds.cough(np.random.default_rng(17)), 2.2)  # one that fools Silero
    return Scene(tape.call("A cough", 11), [])


def silent_caller() -> Scene:
    tape, start = _asked()
    return Scene(tape.call("A silent caller", start + 14), [])


def needs_time() -> Scene:
    """The caller goes to get a pen: four seconds of quiet, and then the rest."""
    tape, start = _asked()
    end = tape.say(bank.find("Hang on", _CALLER).pieces, start, pauses=0.1).end
    end = tape.say(bank.find("How late", _CALLER).pieces, end + 4).end
    return Scene(tape.call("A caller who needs time", end + 4.5), transcripts(tape))


def eager() -> Scene:
    """A scripted service guesses the end 0.25 s into each pause, and is sure after 1 s."""
    tape, start = _asked()
    turn = tape.say(bank.find("The website says", _CALLER).pieces, start, pauses=0.8)
    events: list[Timed] = [*transcripts(tape), (turn.end + 1, ExternalStopped())]
    for phrase in tape.segments:
        so_far = " ".join(word.text for word in tape.words if word.start < phrase.end)
        events += [
            (phrase.start + 0.1, ExternalStarted()),
            (phrase.end + 0.25, EagerStopped(so_far)),
        ]
    return Scene(tape.call("An eager answer", turn.end + 4.5), events)
