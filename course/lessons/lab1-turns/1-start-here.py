# %% [markdown]
# # Start here: when should the agent speak?
#
# **Goal:** hear the two ways in which a voice agent gets a turn wrong, and see why a faster model
# cures neither.
#
# **Time:** 10 minutes. There is nothing to write yet.
#
# Run each cell with **Shift+Enter**, and turn your sound on.

# %%
from autograder.notebook import open_lab
from voicekit import display
from voicekit.calls import Tape, bank
from voicekit.chart import Lane
from voicekit.models import speech_segments

lab = open_lab("lab1-turns")

# %% [markdown]
# ## A caller stops to think
#
# Someone rings a shop, and halfway through the sentence has to remember what they bought. We make
# this call from two pieces of synthesized speech, so we know exactly when each word is said.
#
# Press the play button to hear all of it, or click a word to hear only that.

# %%
tape = Tape()
turn = tape.say(bank.find("I want to return", "ljspeech").pieces, at_s=0.5, pauses=0.9)
call = tape.call("A caller stops to think", duration_s=9)
display.show(call)

# %% [markdown]
# You had no trouble telling that she wasn't done. All of it is one **turn**: what one person says
# before the other should speak.
#
# An agent has less to go on. Its **voice activity detector**, or **VAD**, says only when there is
# speech. Each unbroken stretch is a **segment**: a start and an end, in seconds.

# %%
segments = speech_segments(call.samples)
segments

# %% [markdown]
# Deciding that a turn is over is called **endpointing**. The simplest rule is to answer once the
# caller has been quiet for a set time, the **gap**.


# %%
def answer_times(segments, gap_s):
    """When the agent speaks: `gap_s` after a segment ends, unless the next has begun by then."""
    next_starts = [start for start, _ in segments[1:]] + [float("inf")]
    deadlines = [end + gap_s for _, end in segments]
    return [time for time, start in zip(deadlines, next_starts, strict=True) if time <= start]


# %% [markdown]
# ## Too eager
#
# Nobody likes a slow agent, so let's try a gap of 0.4 s. Play it, and imagine being the caller.

# %%
display.hear_agent(call, answer_times(segments, gap_s=0.4), title="A gap of 0.4 s")

# %% [markdown]
# The agent took a pause for the end. It is now looking up half a request, and talking over the half
# that mattered. That is a **cut**.
#
# ## Too patient
#
# The cure seems obvious. Play this one to the end, and notice when you start to wonder whether the
# line is dead.

# %%
display.hear_agent(call, answer_times(segments, gap_s=2.0), title="A gap of 2 s")

# %% [markdown]
# Nobody is cut off, but the caller pays that silence after *every* turn. People are far quicker:
# across ten languages, answers most often begin within 0.2 s of the end of a question (Stivers and
# others, *PNAS*, 2009). We manage it by predicting the end. This rule can only confirm it
# afterwards.
#
# ## "Then use a faster model"
#
# A real agent still has work to do once it has decided: finish the transcript, write a reply, start
# to speak it. The second slider stands for all of that.
#
# Before you drag: with models that take **no time at all**, how soon can the agent answer this
# caller without cutting her off?


# %%
def draw_latency(gap_s, models_s):
    decisions = answer_times(segments, gap_s)
    verdict = "cuts the caller off" if decisions[0] < turn.end else "lets the caller finish"
    return display.agent_chart(
        call,
        [time + models_s for time in decisions],
        Lane("gap", [(time - gap_s, time) for time in decisions], "error"),
        Lane("models at work", [(time, time + models_s) for time in decisions], "neutral"),
        title=f"Answers {decisions[-1] + models_s - turn.end:.2f} s after the end, and {verdict}",
    )


display.explore(
    draw_latency,
    gap_s=display.slider("gap (s)", 0.1, 2.0, 1.0, step=0.05),
    models_s=display.slider("models (s)", 0.0, 1.5, 0.8, step=0.05),
)

# %% [markdown]
# The gap is not time spent computing. It is time spent finding out that nothing more is coming, so
# no hardware shortens it. The only way to shrink it is to decide better, and that is what this
# course is about.
#
# ## The way out: ask the caller
#
# With **push-to-talk**, the speaker holds a button and lets go when done. There is nothing to
# guess, however long they pause.

# %%
released = turn.end + 0.2
button = Lane("button held", [(turn.start - 0.2, released)])
display.hear_agent(call, [released], button, title="Push-to-talk")

# %% [markdown]
# If your product can have a button, consider it first. A phone line has none, and neither has a
# driver with both hands on the wheel. There the machine must decide.
#
# ## The rest of this lab
#
# - [Find the speech](2-find-the-speech.ipynb), 35 minutes: write two VADs, and score them.
# - [Group it into turns](3-group-into-turns.ipynb), 40 minutes: write `turns.py`, which is graded
#   on calls that you never hear.
# - [Hear through the echo](4-hear-through-echo.ipynb), 35 minutes: let the caller interrupt.
#
# Each exercise is a function to fill in. Below it are hints, which open one at a time, and a check
# that you may run as often as you like. Save each notebook (**Ctrl+S**, or **⌘S**) before you open
# the next: later ones use your earlier answers.
