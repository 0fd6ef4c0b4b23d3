# %% [markdown]
# # Build the agent
#
# **Goal:** join the four labs into one agent, find its worst call, and beat the reference.
#
# **Time:** 75 minutes, and as long as you like for the leaderboard. You write `seconds_to_wait` and
# `Agent`, export `agent.py`, and answer two questions.
#
# You need nothing from your earlier labs: the library stands in for each of them.

# %%
import numpy as np

from autograder.notebook import open_lab
from voicekit import display
from voicekit.chart import Curve
from voicekit.echo import BargeInDetector
from voicekit.endpointing import word_list
from voicekit.simulation import NaiveAgent, reference_agent, simulate, simulate_many
from voicekit.turntaking import frames_of

lab = open_lab("lab5-capstone")

# %% [markdown]
# ## What an agent gets
#
# An agent is an object with one method. `push` is given a **chunk** every 32 ms:
#
# | Field | Holds |
# |---|---|
# | `time_s` | When the chunk ends |
# | `samples`, `playback` | 512 samples of the microphone, and of what the agent played meanwhile |
# | `speech` | Silero's probability for the microphone, echo and all |
# | `words` | Those that the recogniser has just sent, each 0.3 s after it ended |
# | `agent_speaking`, `agent_said` | Whether the agent's voice is playing, and its present or last line |
#
# It returns `None` to carry on, or an action:
#
# | Action | The agent |
# |---|---|
# | `"answer"` | begins its next line: the caller's turn is over |
# | `"stop"` | falls silent in mid-line |
# | `"resume"` | goes on from where it stopped |
#
# ## Whose voice is it?
#
# `BargeInDetector` is the library's version of lab 4. For each chunk it says for how long the
# *caller* has been speaking, as `speech_s`, which is 0 when they aren't. Compare it with Silero.
# For which of the three traps does it stay at 0?

# %%
example = simulate(reference_agent(), seed=1)
mic, playback = example.mic[:320000], example.playback[:320000]  # the first 20 s
caller_s = [heard.speech_s for heard in BargeInDetector().push(mic, playback)]
silero = [frame.probability for frame in frames_of(mic)]
curves = Curve("Silero", silero, 0.032, limits=(0, 1)), Curve("speech_s", caller_s, 0.032, "s")
lanes = example.chart().lanes[:2]
display.show(display.timeline(mic, *curves, *lanes, title="The microphone", window=(0, 20)))

# %% [markdown]
# So no one signal will do. An interruption is the only thing that has all three:
#
# | | The caller's voice | Words | More than a backchannel |
# |---|---|---|---|
# | Echo | | | |
# | A cough | perhaps | | |
# | A stray word | | ✔ | ✔ |
# | "Mm-hmm" | ✔ | ✔ | |
# | "Wait, no" | ✔ | ✔ | ✔ |
#
# The library's word lists stand in for lab 2's. `may_be_backchannel` is also true of no words yet.

# %%
ENGLISH = word_list("en")
for text in ("", "uh huh", "yeah but", "i want to return the", "five five two"):
    print(f"{text!r:24} {ENGLISH.may_be_backchannel(text)=!s:6} {ENGLISH.dangles(text)=}")

# %% [markdown]
# ## How long to wait
#
# "Five five two" doesn't dangle, and yet it isn't finished. The words can't tell you that, but the
# question can. These callers think for up to 1.1 s after a dangling word, pause for up to 1 s inside
# a number or an address, and otherwise for 0.2 s at most.
#
# **Exercise.** Choose the silence that ends a turn.


# %%
def seconds_to_wait(text, agent_said):
    """The seconds of silence after which the caller's turn is over.

    `text` is their words so far, in lower case. `agent_said` is the line that they are answering.
    """
    # 1. The text dangles: a long wait.
    # 2. The agent asked a question with "number" or "address" in it: a long wait.
    # 3. Otherwise a short one. Remember that the last word takes 0.3 s to arrive.
    ### BEGIN SOLUTION
    asked = agent_said.lower()
    if ENGLISH.dangles(text):
        return 1.3
    if asked.endswith("?") and ("number" in asked or "address" in asked):
        return 1.15
    return 0.5
    ### END SOLUTION


# %%
lab.hints("seconds_to_wait")

# %%
lab.check("seconds_to_wait")

# %% [markdown]
# ## The agent
#
# **Exercise.** Write `push`. The steps give a sound agent in about fifteen lines. The grader runs it
# on two speakerphone calls that you haven't heard. Their pauses are the longest
# that these callers make, and they hold every trap.
#
# | Check | Full marks |
# |---|---|
# | Cut-offs | None. A cut near the end of a pause costs less than an early one. |
# | Wait | A mean of 0.9 s |
# | False stops | None, from an agent that does yield. A stop is forgiven if no word had come yet, and the agent resumes within a second. |
# | Time to yield | A mean of 1 s |
# | The whole call | A mean score of 62 |
#
# If a caller hangs up, only a quarter of each of the first four marks is left.


# %%
class Agent:
    """Decides when to answer and when to stop, for one call."""

    def __init__(self):
        self.ears = BargeInDetector()
        self.voice_s = -np.inf  # when the caller's voice was last heard
        self.words = []  # theirs, not yet answered or dismissed

    def push(self, chunk):
        """Gives "answer", "stop", "resume" or None."""
        (heard,) = self.ears.push(chunk.samples, chunk.playback)
        # 1. If `heard.speech_s` is above 0, note the time. The silence runs from then.
        # 2. Keep the chunk's words, unless the silence is over 0.6 s: those would be strays.
        # 3. While the agent speaks: stop if the text is more than a backchannel. If it isn't, and
        #    the silence is over 0.6 s, forget the words.
        # 4. While it doesn't: if there are words, and the silence has reached `seconds_to_wait`,
        #    forget them and answer.
        ### BEGIN SOLUTION
        if heard.speech_s:
            self.voice_s = chunk.time_s
        silence_s = chunk.time_s - self.voice_s
        if silence_s <= 0.6:
            self.words += chunk.words
        text = " ".join(self.words)
        if chunk.agent_speaking:
            if not ENGLISH.may_be_backchannel(text):
                return "stop"
            if silence_s > 0.6:
                self.words = []
        elif text and silence_s >= seconds_to_wait(text, chunk.agent_said):
            self.words = []
            return "answer"
        return None
        ### END SOLUTION


# %% [markdown]
# Hear it before you check it.

# %%
if lab.ready("Agent"):
    display.show(simulate(Agent(), seed=1).chart())

# %%
lab.hints("cut_offs")

# %%
lab.check("cut_offs")

# %%
lab.hints("wait")

# %%
lab.check("wait")

# %%
lab.hints("false_stops")

# %%
lab.check("false_stops")

# %%
lab.hints("time_to_yield")

# %%
lab.check("time_to_yield")

# %%
lab.hints("call_score")

# %%
lab.check("call_score")

# %%
lab.export()

# %% [markdown]
# ## Beside the others
#
# Four new callers ring all three agents. The other two go first, so that you needn't wait for them
# again when you change yours.

# %%
seeds = range(100, 104)
if lab.ready("Agent"):
    calls = {"naive": simulate_many(NaiveAgent, seeds)}
    calls["reference"] = simulate_many(reference_agent, seeds)

# %% [markdown]
# Each bar is what an agent loses on an average call, so shorter is better. Which part of yours is
# the longest?


# %%
def lost(call, fault):
    costs = {"hang-ups": 100} if call.hung_up else call.costs
    return costs.get(fault, 0)


if lab.ready("Agent"):
    calls["yours"] = simulate_many(Agent, seeds)
    alt = "A stacked bar for each agent: the points that it loses to each kind of fault."
    ax = display.axes("Where the points go", "points lost on a call", "", alt=alt, height=2.8)
    left = np.zeros(len(calls))
    for fault, hatch in zip([*example.costs, "hang-ups"], "|/.x-", strict=True):
        points = [np.mean([lost(it, fault) for it in own]) for own in calls.values()]
        ax.barh(list(calls), points, 0.6, left, label=fault, hatch=hatch, edgecolor="white")
        left += points
    display.show(ax)
    for name, own in calls.items():
        print(f"{name:10} mean score {np.mean([it.score for it in own]):.1f}")

# %% [markdown]
# ## Your worst call
#
# An average hides the call that someone complains about. Play yours, as the caller heard it.

# %%
if lab.ready("Agent"):
    worst = min(calls["yours"], key=lambda call: call.score)
    display.show(worst.chart())
    print(worst.costs)

# %% [markdown]
# **Question (5 points).** What cost the most in that call? Give the moment, say what your agent knew then, and
# propose one change. What would that change risk? Four or five sentences.

# %% [markdown] question="worst_call"
# The time to yield cost the most, about 20 points. When the caller
# breaks in, my agent hears the voice within 0.3 s, but talks on until a word that is no backchannel
# has ended and been recognised, about 1 s after the onset. I would stop as soon as the voice has
# lasted 0.5 s, and resume if no real word follows. That saves about 10 points on such a call. It
# risks a false stop for each long "mm-hmm" or cough, at 5 points each even when resumed at once.

# %% [markdown]
# ## Go further
#
# Change one thing, run the comparison again, and keep it only if the score rises on seeds that you
# haven't looked at. In a class, your agent also takes two calls that are the same for everyone.
# They carry no points, and put you on a leaderboard under the alias in your feedback.
#
# - **Stop first, ask later.** Stop on `heard.speech_s` alone, and `"resume"` if it was nothing.
# - **Know the answer.** After "Is that correct?", is there any reason to wait once "yes" is in?
# - **Count.** How many digits has the caller read? How does an address end?
# - **Bring your own.** Copy `bargein.py`, `endpointer.py` or `strategies.py` from an earlier lab into
#   this folder, and import it. These chunks suit your `Endpointer` as they are, and
#   `voicekit.simulation.ControllerAgent(controller).push` runs any `TurnController`. Neither knows
#   about echo: lab 3's controller takes the agent's own voice for the caller's, and on a speakerphone
#   keeps interrupting itself. Give them the caller alone, as in
#   `dataclasses.replace(chunk, speech=float(heard.speech_s > 0))`, and drop the stray words.
#
# The reference and its two strategies, `BargeInStart` and `Best`, earn nothing here.
#
# ## Talk to it
#
# The last caller is you. Use loudspeakers, switch `echoCancellation` off, and break in. Your words
# come from a small recogniser that often mishears. How much does your agent lean on them?

# %%
if lab.ready("Agent"):
    display.talk(agent=lab.answer("Agent"))

# %% [markdown]
# Or record yourself, mark your turns, and get a score for the answers alone.

# %%
if lab.ready("Agent"):
    display.own_voice(agent=lab.answer("Agent"))

# %% [markdown]
# **Question (5 points).** Name two ways in which this simulation is kinder than real calls. For each, say which
# of the four measures would suffer, and how you would find out before your customers do.

# %% [markdown] question="real_callers"
# The recogniser here is never wrong about the caller's words, and always takes 0.3 s. A real one
# drops a dangling "the" or is late, so cut-offs and the time to yield would rise; I would replay
# recorded calls through the real recogniser with `voicekit score`. And these callers pause only
# where my rules expect it, while lab 2's real callers paused after a greeting or their name, and for
# longer. That means more cut-offs, so I would log every decision, listen to a sample of cut-off
# turns, and compare kinds of speaker.

# %% [markdown]
# Save this notebook, and see where you stand in each lab.

# %%
lab.progress()

# %% [markdown]
# Lab 6 takes these ideas to work: it audits a recorded agent, lets data choose the budgets, and
# ships them.
