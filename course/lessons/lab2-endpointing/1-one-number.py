# %% [markdown]
# # One number for every pause
#
# **Goal:** end turns live with a silence timeout, and hear why no value of it is right.
#
# **Time:** 25 minutes.
#
# A team built a phone agent that answered after 700 ms of silence. The demo went well. Then real
# callers tried it, and it talked over them in about 18% of their turns. So the team raised the
# timeout to 1,500 ms, and the next morning put it back. In this notebook you make both mistakes.

# %%
from functools import partial

from autograder.notebook import open_lab
from voicekit import display
from voicekit.calls import build_call
from voicekit.chart import Curve
from voicekit.endpointing.chunks import ChunkedCall, score_endpointer
from voicekit.scoring import summarise

lab = open_lab("lab2-endpointing")

# %% [markdown]
# ## A caller who stops to think
#
# Play this call. The caller takes two turns, and pauses in each. How do *you* know, during the
# pause, that more is coming?

# %%
thinker = ChunkedCall(build_call(1, "thinking", turns=2, line="telephone", between_s=4))
display.show(display.timeline(thinker.call, title="Two turns, each with a pause for thought"))

# %% [markdown]
# In lab 1 you had the whole recording. A live agent has only the past. It gets the call as
# **chunks** of 32 ms, and after each it must say whether the turn is over. That job is called
# **endpointing**. Here is the chunk in which the first word arrives.

# %%
next(chunk for chunk in thinker.chunks if chunk.words)

# %% [markdown]
# `time_s` is the end of the chunk, and `speech` is Silero's probability that it holds speech. Those
# two are all that a timeout needs. (`chunk.samples` has the audio, should you want it.)
#
# **Exercise.** Write the timeout. `push` is called once for each chunk, in order.


# %%
class FixedTimeout:
    """Ends a turn after `timeout_s` of silence. A chunk is speech if `chunk.speech >= 0.5`."""

    def __init__(self, timeout_s):
        self.timeout_s = timeout_s
        self.last_speech_s = None  # None until somebody speaks

    def push(self, chunk):
        """Return None to go on listening, or a reason such as "silence" to end the turn."""
        # 1. If this chunk is speech, remember its time.
        # 2. If there has been speech, and timeout_s has passed since, the turn is over:
        #    forget that speech, so that the turn ends only once, and return a reason.
        ### BEGIN SOLUTION
        if chunk.speech >= 0.5:
            self.last_speech_s = chunk.time_s
        elif self.last_speech_s is not None and chunk.time_s - self.last_speech_s >= self.timeout_s:
            self.last_speech_s = None
            return "silence"
        return None
        ### END SOLUTION


# %%
lab.hints("fixed_timeout")

# %%
lab.check("fixed_timeout")

# %% [markdown]
# ## 700 ms
#
# Now put an agent on the line. It starts to speak at each moment that your code chose. Play it.

# %%
if lab.ready("FixedTimeout"):
    display.hear_agent(thinker.call, thinker.decisions(FixedTimeout(0.7)), title="Timeout: 0.7 s")

# %% [markdown]
# Three measures put numbers on what you heard.
#
# - A turn is **cut off** (truncated) if a decision falls inside it, more than 0.1 s before its end.
# - Its **wait** runs from its true end to the first decision after that.
# - With no decision in 5 s, or before the caller's next turn, it is a **hang**, and counts as 5 s.
#
# Here they are for two callers who never hesitate, as in a demo, and then with two who do.

# %%
fluent = [ChunkedCall(build_call(seed, "fluent", line="telephone")) for seed in (2, 3)]
thinking = [ChunkedCall(build_call(seed, "thinking", line="telephone")) for seed in (4, 5)]
if lab.ready("FixedTimeout"):
    print("the demo:", summarise(score_endpointer(fluent, partial(FixedTimeout, 0.7))))
    print("the beta:", summarise(score_endpointer(fluent + thinking, partial(FixedTimeout, 0.7))))

# %% [markdown]
# ## 1,500 ms
#
# The cure looks obvious: wait longer. Listen to the end of each turn, and imagine the time that a
# language model and a speech synthesizer would add to that gap.

# %%
if lab.ready("FixedTimeout"):
    display.hear_agent(thinker.call, thinker.decisions(FixedTimeout(1.5)), title="Timeout: 1.5 s")
    print(summarise(score_endpointer(fluent + thinking, partial(FixedTimeout, 1.5))))

# %% [markdown]
# Slow is bad enough, but there is worse. This caller has a television on in the next room. Look
# at the speech probability after the turn ends. Before you move the slider: what is the longest
# timeout that will still get this caller a prompt answer?

# %%
noisy = ChunkedCall(build_call(6, "fluent", turns=1, line="noisy", between_s=7))
speech = Curve("speech", [chunk.speech for chunk in noisy.chunks], 0.032, threshold=0.5)


def on_a_noisy_line(timeout_s):
    [score] = noisy.scores(FixedTimeout(timeout_s))
    title = "A hang: no answer in 5 s" if score.hang else f"Answered after {score.wait_s:.2f} s"
    decisions = [t for t in noisy.decisions(FixedTimeout(timeout_s)) if t > score.turn.start]
    return display.agent_chart(noisy.call, decisions[:1], speech, title=title)


if lab.ready("FixedTimeout"):
    display.explore(on_a_noisy_line, timeout_s=display.slider("timeout (s)", 0.3, 2.0, 1.5, 0.1))

# %% [markdown]
# A timeout needs *unbroken* silence. Each flicker of the VAD starts the count again, so a timeout
# longer than the gaps between flickers never fires.
#
# ## Every value at once
#
# Perhaps some value between the two is right? Try them all, on the four quiet calls.

# %%
if lab.ready("FixedTimeout"):
    timeouts = [0.3, 0.5, 0.7, 0.9, 1.1, 1.3, 1.5]
    sweep = [
        summarise(score_endpointer(fluent + thinking, partial(FixedTimeout, t))) for t in timeouts
    ]
    alt = "The share of turns cut off against the mean wait, for timeouts from 0.3 to 1.5 s"
    ax = display.axes("What a fixed timeout can do", "mean wait (s)", "turns cut off (%)", alt=alt)
    ax.plot([s.mean_wait_s for s in sweep], [100 * s.truncation_rate for s in sweep], "o-")
    display.show(ax)

# %% [markdown]
# You want the lower left corner, and a timeout can only slide along this line. One number is being
# asked two things: how long to give someone who is thinking, and how soon to answer someone who
# has finished. To tell them apart you need what you used yourself in the first call: the words.
#
# Save this notebook, and go on to [two budgets](2-two-budgets.ipynb).
