"""Talk to a detector: it answers when you finish, and stops when you break in."""

from typing import Any

import anywidget
import ipywidgets
import numpy as np
import soxr
import traitlets

from voicekit.audio import SAMPLE_RATE, Samples
from voicekit.chart import Chart, Mark, Track
from voicekit.display import still
from voicekit.display.output import publish
from voicekit.display.widget import Timeline, explained, from_pcm, sources, to_pcm
from voicekit.live import Conversation, Detector
from voicekit.turntaking import Kind, decision_lanes

_LONGEST_S = 300
_INVITATION = (
    "Ask the agent something, then break in while it answers. On loudspeakers, try it with"
    " echoCancellation off too. Nothing is saved."
)
_MARKS = {
    Kind.TURN_STOPPED: Mark(0, "turn over"),
    Kind.INTERRUPTION: Mark(0, "yields", "found"),
    Kind.RESUME: Mark(0, "resumes"),
}


def talk(**detector: Any) -> None:
    """A live call with a detector, given as for `voicekit.live.Detector`."""
    chosen = Detector(**detector)
    note = "In JupyterLab this cell lets you talk to your detector, which answers and yields."
    publish([still.of_text(note)], lambda: LiveCall(chosen))


class Telephone(anywidget.AnyWidget):
    _esm = sources("shared.js", "kernel.js", "microphone.js", "talk.js")
    _css = sources("style.css")

    invitation = traitlets.Unicode().tag(sync=True)
    longest_s = traitlets.Int(_LONGEST_S).tag(sync=True)


class LiveCall(ipywidgets.VBox):
    """The telephone, and below it the timeline of the last call."""

    def __init__(self, detector: Detector) -> None:
        self._detector = detector
        self._conversation: Conversation | None = None
        self._heard: list[Samples] = []
        self.telephone = Telephone(invitation=f"{_INVITATION} {detector.caveat}")
        self.timeline = Timeline(Chart(""), layout={"display": "none"})
        super().__init__([self.telephone, self.timeline])
        self.telephone.on_msg(self._receive)

    def _receive(self, _widget: Any, message: dict[str, Any], buffers: list[memoryview]) -> None:
        try:
            if message["do"] == "begin":
                self._begin(message["rate"])
            elif self._conversation and message["do"] == "hear":
                self._hear(self._conversation, np.column_stack(list(map(from_pcm, buffers))))
            elif self._conversation:
                self._end(self._conversation)
        except Exception as error:
            self._conversation = None
            self.telephone.send({"text": explained(error), "problem": True})

    def _begin(self, rate: float) -> None:
        self._resampler = soxr.ResampleStream(rate, SAMPLE_RATE, 2)
        self._conversation, self._heard = Conversation(self._detector), []
        self.timeline.layout.display = "none"
        self.telephone.send({}, [to_pcm(self._conversation.reply)])

    def _hear(self, conversation: Conversation, both: Samples) -> None:
        both = self._resampler.resample_chunk(both)
        self._heard.append(both)
        before = conversation.saying
        conversation.hear(both[:, 0], both[:, 1])
        state = conversation.state
        doing = "Your turn" if state.in_turn else "Listening"
        news: dict[str, Any] = {
            "heard_s": state.now_s,
            "state": "The agent is speaking" if conversation.saying else doing,
            "words": state.text,
        }
        if conversation.saying != before:
            news["speak_from_s"] = conversation.speaking_from_s
        self.telephone.send(news)

    def _end(self, conversation: Conversation) -> None:
        self._conversation, decisions = None, conversation.decisions
        microphone, agent = np.concatenate([np.empty((0, 2), np.float32), *self._heard]).T
        marks = [
            Mark(decision.time_s, mark.text, mark.role)
            for decision in decisions
            if (mark := _MARKS.get(decision.kind))
        ]
        lanes = decision_lanes(decisions, conversation.state.now_s)
        tracks = [Track("microphone", microphone), Track("agent", agent, "agent", mixed=True)]
        shown = [lane for lane in lanes if lane.name in ("VAD", "turn")]
        self.timeline.draw(Chart("Your call", lanes=shown, marks=marks, tracks=tracks))
        self.timeline.layout.display = None
        kinds = [decision.kind for decision in decisions]
        ended, yielded = kinds.count(Kind.TURN_STOPPED), kinds.count(Kind.INTERRUPTION)
        self.telephone.send({"text": f"Turns ended: {ended}. Times the agent yielded: {yielded}."})
