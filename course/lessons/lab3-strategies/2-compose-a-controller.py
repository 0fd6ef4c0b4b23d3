# %% [markdown]
# # Compose a controller
#
# **Goal:** see how strategies vote a turn open and shut, and write one of each kind.
#
# **Time:** 50 minutes. You write `BreakIn` and `PatientStop`, which go into `strategies.py`.

# %%
import voicekit
from autograder.notebook import open_lab
from voicekit import display
from voicekit.endpointing import TwoBudgets
from voicekit.turntaking import (
    Dismiss,
    Hold,
    MinWordsStart,
    SmartTurnStop,
    SpeechStarted,
    SpeechTimeoutStop,
    Start,
    StartStrategy,
    Stop,
    StopStrategy,
    Transcript,
    TranscriptStart,
    TurnController,
    VadStart,
    plain_words,
    scenes,
    sketch,
)

lab = open_lab("lab3-strategies")

# %% [markdown]
# ## Events in, decisions out
#
# Lab 2's endpointer answered one question: is the caller done? A real agent has more. Has the
# caller begun? Must the agent stop? May the model run yet? A **controller** answers them all. You
# push events into it, and it hands back decisions.
#
# A recogniser sends *interim* transcripts as it goes, and a *final* one when it is sure of a phrase.
# Here is the smallest call: half a second of speech, its final transcript, and some quiet. `sketch`
# makes 32 ms frames that need no audio.

# %%
controller = TurnController(start=VadStart(), stop=SpeechTimeoutStop(0.6))
events = [*sketch(0.8, speech=[(0, 0.5)]), Transcript("Hello?", final=True), *sketch(1)]
[decision for event in events for decision in controller.push(event)]

# %% [markdown]
# Notice that *speech* stopped well before the *turn* did. The VAD reports the first. A **strategy**
# votes for the second, here 0.6 s after the VAD's own 0.2 s. The controller never looks at a clock:
# time is the audio that it has heard, so every run of this cell is the same.
#
# ## A whole call
#
# Our agent is a script, not a language model: it always says the same thing, and needs no key or
# network. But it starts and stops when the controller says so. In code it goes by `Bot`, as it does
# in the frameworks.
#
# Play the call. The agent makes two mistakes. Which lane shows the cause of each?

# %%
scene = scenes.ordinary()
display.show(scene.chart(TurnController(VadStart(), SpeechTimeoutStop())))

# %% [markdown]
# Each strategy has a lane, with a bar for as long as its vote stands.
#
# ## Several strategies
#
# A controller takes a list of each kind, and a **mode** for each list. With `first`, the first vote
# wins. With `all`, every strategy must agree, and new speech clears the stop votes so far.
#
# | Starts a turn | On | Ends a turn | On |
# |---|---|---|---|
# | `VadStart` | any speech | `SpeechTimeoutStop` | silence |
# | `TranscriptStart` | any word | `TwoBudgets` | silence and the last word, as in lab 2 |
# | `MinWordsStart(3)` | three words over the agent, or else one | `SmartTurnStop` | the model's verdict |
#
# Before you choose, predict:
#
# 1. Which start strategy lets the agent talk through "uh-huh"? What does the real interruption pay?
# 2. With it and `VadStart` both ticked, which mode keeps that gain?
# 3. Does adding a stop strategy in `all` mode ever make the agent quicker?

# %%
smart_turn, asked = voicekit.models.smart_turn(), {}


def remembered(samples, sr):
    """Smart Turn, asked only once about each clip, so that the chart redraws quickly."""
    if (clip := samples.tobytes()) not in asked:
        asked[clip] = smart_turn(samples, sr)
    return asked[clip]


MAKERS = {
    "VadStart": VadStart,
    "TranscriptStart": TranscriptStart,
    "MinWordsStart": lambda: MinWordsStart(3),
    "SpeechTimeoutStop": SpeechTimeoutStop,
    "TwoBudgets": TwoBudgets,
    "SmartTurnStop": lambda: SmartTurnStop(remembered),
}


def compose(starts, start_mode, stops, stop_mode):
    start = [MAKERS[name]() for name in starts or ["VadStart", "TranscriptStart"]]
    stop = [MAKERS[name]() for name in stops or ["SmartTurnStop"]]  # no ticks: the defaults
    controller = TurnController(start, stop, start_mode=start_mode, stop_mode=stop_mode)
    return scene.chart(controller, "Your controller")


display.explore(
    compose,
    starts=display.pickers("start", list(MAKERS)[:3], ["VadStart"]),
    start_mode=display.picker("start mode", ["first", "all"]),
    stops=display.pickers("stop", list(MAKERS)[3:], ["SpeechTimeoutStop", "TwoBudgets"]),
    stop_mode=display.picker("stop mode", ["all", "first"]),
)

# %% [markdown]
# ## Write a start strategy
#
# A strategy is a class with one method. `hear` gets every event, including a frame every 32 ms,
# with the `state` of the call. It returns a vote, or `None`. This one lets nobody interrupt:


# %%
class NeverInterrupted(StartStrategy):
    def hear(self, event, state):
        if isinstance(event, SpeechStarted) and not state.bot_speaking:
            return Start("speech while the agent is silent")
        return None


display.show(
    scene.chart(TurnController(NeverInterrupted(), TwoBudgets()), "An agent that ploughs on")
)

# %% [markdown]
# That is too rude. `MinWordsStart` is better, but it is slow even when the agent is silent, and it
# ignores a lone "Stop!". You can do better with these:
#
# | Name | Meaning |
# |---|---|
# | `state.bot_speaking` | The agent's voice is playing |
# | `state.speaking` | The VAD hears the caller |
# | `state.speech_s` | How long the present, or else the last, stretch of speech has lasted |
# | `state.text` | All the words not yet answered or dismissed, interim ones too |
# | `state.in_turn` | A turn is already open |
# | `Transcript` events | Have `.text`, and `.final`: whether the recogniser is done with them |
# | `Start(reason)` | Opens a turn, and stops the agent |
# | `Dismiss(reason)` | Drops the words heard so far, and an open turn with them |
#
# Recognisers differ in capitals and punctuation, so compare plain words:

# %%
plain_words("Wait, NO... that's wrong!")

# %% [markdown]
# **Exercise.** Write `BreakIn`.

# %%
STOP_WORDS = {"stop", "wait", "no"}


class BreakIn(StartStrategy):
    """Quick when the agent is silent. Over the agent, it takes a real interruption."""

    def __init__(self, min_words=3, long_s=1.2):
        self.min_words, self.long_s = min_words, long_s

    def hear(self, event, state):
        # 1. In a turn already: no vote.
        # 2. The agent is silent: Start when speech starts, or on a transcript with any text.
        # 3. The agent is speaking: Start on min_words words, on one of STOP_WORDS, or once speech
        #    that is still going on has lasted long_s.
        # 4. A final transcript over the agent that was none of those: Dismiss.
        ### BEGIN SOLUTION
        if state.in_turn:
            return None
        transcribed = isinstance(event, Transcript) and bool(event.text)
        if not state.bot_speaking:
            began = transcribed or isinstance(event, SpeechStarted)
            return Start("the agent is silent") if began else None
        words = plain_words(state.text)
        if len(words) >= self.min_words:
            return Start("enough words")
        if STOP_WORDS.intersection(words):
            return Start("a stop word")
        if state.speaking and state.speech_s >= self.long_s:
            return Start("long speech")
        return Dismiss("too few words") if transcribed and event.final else None
        ### END SOLUTION


# %%
lab.hints("break_in")

# %%
lab.check("break_in")

# %%
if lab.ready("BreakIn"):
    display.show(scene.chart(TurnController(BreakIn(), TwoBudgets()), "With your BreakIn"))

# %% [markdown]
# ## Write a stop strategy
#
# This caller says a complete sentence, and is still not done.

# %%
pen = scenes.needs_time()
display.show(pen.chart(TurnController(stop=TwoBudgets())))

# %% [markdown]
# No budget fits both her and a caller who has finished. A stop strategy has a third choice besides
# stopping and saying nothing: it can **hold** the turn, which schedules a decision for later.
#
# | Name | Meaning |
# |---|---|
# | `state.silence_s` | Seconds since the caller's last speech |
# | `state.text_ready` | There are words, and their final transcript is in or overdue |
# | `Stop(reason, budget_s, prompt="")` | The caller is done. A `prompt` tells the model what to do about it |
# | `Hold(seconds, then=Stop(...), reason="")` | Casts `then` after `seconds`, unless the caller speaks first |
#
# Repeating a vote changes nothing, so a hold counts from the first time that you return it.
#
# Two limits stand behind every strategy. The **stop timeout** ends a turn after 5 s in which
# nothing happens, unless it is held. Lab 2's **hard cap** ends it 8 s after the last new word, held
# or not. Clear speech whose words are late counts as a new word. A strategy that needs longer must
# say so in advance, in `self.longest_hold_s`.
#
# **Exercise.** Write `PatientStop`.

# %%
TIME_PHRASES = ("hold on", "one moment", "let me check", "let me get a pen")
REPROMPT = "The caller asked for time and is still quiet. Say that you are still there."


class PatientStop(StopStrategy):
    """Ends a turn after `quiet_s` of silence, but waits `hold_s` more if asked for time."""

    def __init__(self, quiet_s=0.7, hold_s=10):
        self.quiet_s, self.hold_s = quiet_s, hold_s
        # Ask the hard cap to leave room for the hold.
        ### BEGIN SOLUTION
        self.longest_hold_s = hold_s
        ### END SOLUTION

    def hear(self, event, state):
        # 1. No vote until there has been quiet_s of silence and the text is ready.
        # 2. If the text ends with one of TIME_PHRASES: Hold for hold_s, then Stop with REPROMPT.
        # 3. Otherwise: Stop.
        ### BEGIN SOLUTION
        if state.silence_s < self.quiet_s or not state.text_ready:
            return None
        if " ".join(plain_words(state.text)).endswith(TIME_PHRASES):
            return Hold(self.hold_s, Stop("still quiet", self.hold_s, REPROMPT), "asked for time")
        return Stop("silence", self.quiet_s)
        ### END SOLUTION


# %%
lab.hints("patient_stop")

# %%
lab.check("patient_stop")

# %%
if lab.ready("PatientStop"):
    display.show(pen.chart(TurnController(stop=PatientStop()), "With your PatientStop"))

# %% [markdown]
# A list of phrases will always be too short. [The next notebook](3-in-production.ipynb) hands that
# judgement to a language model, and looks at what else goes wrong on a real line. Run the cell
# below and save this one first.

# %%
lab.export()
