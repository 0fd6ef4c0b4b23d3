# %% [markdown]
# # Audit a recorded agent
#
# **Goal:** from recordings with no labels, measure how fast an agent replies and how often it cuts
# callers off, and hear its worst moments.
#
# **Time:** 40 minutes. You write `caller_turns`, `reply_delays` and `cut_offs`.

# %%
import math
from pathlib import Path

import numpy as np
import soundfile

from autograder.notebook import open_lab
from voicekit import display
from voicekit.audit import audit, figures
from voicekit.calls.hasty_agent import hasty_call
from voicekit.chart import Chart, Lane, Mark, Track
from voicekit.scoring import download

lab = open_lab("lab6-production")

# %% [markdown]
# ## "It keeps interrupting me"
#
# Your agent is live, and callers complain. How often does it happen? Lab 2's team found out by
# reading the turn boundaries of 312 calls. You have recordings too, and nobody has labelled them.
#
# Here are yours: an agent that answers after 0.7 s of silence takes six calls. As on most phone
# systems, the caller is recorded on one channel and the agent on the other. They are saved beside
# this lab's folder, so they aren't submitted.

# %%
folder = Path("../recorded-agent")
folder.mkdir(exist_ok=True)
for number in range(1, 7):
    call = hasty_call(number, polite=number == 6)
    soundfile.write(
        folder / f"call-{number}.wav", np.stack([call.samples, call.playback], 1), 16_000
    )

# %% [markdown]
# From here on we use only those files. A VAD on each channel gives two **lanes**: lists of
# `(start, end)`, in order, in which that side spoke. The agent's stretches are its **lines**.
#
# Play the call. Can you find where the agent cuts in by eye, from the lanes alone?

# %%
audits, _ = audit(folder)


def chart_of(lanes, *more, marks=(), window=None, title=""):
    [both] = lanes.sides.clips([(0, lanes.duration_s)])
    tracks = [Track("caller", both[:, 0]), Track("agent", both[:, 1], "agent", mixed=True)]
    rows = [Lane("caller speaks", lanes.caller), Lane("agent speaks", lanes.agent, "agent"), *more]
    return Chart(title, lanes=rows, marks=marks, window=window, tracks=tracks)


first = audits[0].lanes
display.show(chart_of(first, title="Two lanes, and no labels"))

# %% [markdown]
# ## Whose turn was it?
#
# The obvious rule is that the caller's turn ends when the agent starts. But then no agent ever cuts
# anybody off: each mistake becomes the end of a turn, with a fine, quick reply. What gives the
# mistake away is what the caller does next.
#
# ```
#            a reply              a cut-in          an interruption     a backchannel
# caller  ██████     █████     ██████  ███████     ███        █████     ███     █
# agent          ███                  ██               █████████            ██████████
# turns   ├────┤     ├───┤     ├─────────────┤     ├─┤        ├───┤     ├─┤
# ```
#
# A line is a **cut-in** if the caller goes on while it is still being spoken, less than 1.5 s after
# it began. They were not answering it: they had not finished. Any other line that is heard in a
# pause **takes the floor**, even one that began just before the pause.
#
# **Exercise.** Write `caller_turns`.


# %%
def caller_turns(caller, agent):
    """The caller's turns as a list of (start, end), from the two lanes."""
    # For each stretch of the caller's:
    # 1. Skip a backchannel: under 0.6 s long, and wholly inside one of the agent's lines.
    # 2. Find the lines that are heard in the pause between the last turn and this stretch.
    # 3. If any of them took the floor, begin a new turn. Otherwise lengthen the last one.
    ### BEGIN SOLUTION
    turns = []
    for start, end in caller:
        if end - start < 0.6 and any(a <= start and end <= b for a, b in agent):
            continue
        heard = [(a, b) for a, b in agent if turns and a < start and b > turns[-1][1]]
        if not turns or any(b <= start or start - a >= 1.5 for a, b in heard):
            turns.append((start, end))
        else:
            turns[-1] = (turns[-1][0], end)
    return turns
    ### END SOLUTION


# %%
lab.hints("caller_turns")

# %%
lab.check("caller_turns")

# %%
if lab.ready("caller_turns"):
    yours = Lane("your turns", caller_turns(first.caller, first.agent), "truth")
    display.show(chart_of(first, yours, title="The turns that the lanes imply"))

# %% [markdown]
# ## Two numbers
#
# A turn's **reply** is the first line that starts after it and before the next turn. The edges of
# speech are never exact, so a start up to 0.1 s before the turn's end counts too. The **reply
# delay** runs from the turn's end to that start. It is all that the caller sits through: the
# endpointer's wait, then the language model, then the voice.
#
# **Exercise.** Write `reply_delays`.


# %%
def reply_delays(turns, agent):
    """The delay in seconds of each turn that got a reply, in order. An early one is negative."""
    ### BEGIN SOLUTION
    delays = []
    next_starts = [start for start, _ in turns[1:]] + [math.inf]
    for (_, end), next_start in zip(turns, next_starts, strict=False):
        starts = [a for a, _ in agent if end - 0.1 <= a < next_start]
        if starts:
            delays.append(starts[0] - end)
    return delays
    ### END SOLUTION


# %%
lab.hints("reply_delays")

# %%
lab.check("reply_delays")

# %% [markdown]
# A **cut-off** is a line that starts inside a turn, more than 0.1 s before its end. Leave out the
# turn's first 0.3 s as well: two who start together have only collided.
#
# **Exercise.** Write `cut_offs`.


# %%
def cut_offs(turns, agent):
    """The moments at which the agent began a line inside one of the turns, in order."""
    ### BEGIN SOLUTION
    return [a for a, _ in agent if any(start + 0.3 < a < end - 0.1 for start, end in turns)]
    ### END SOLUTION


# %%
lab.hints("cut_offs")

# %%
lab.check("cut_offs")

# %% [markdown]
# Now all the calls. Give the median and the 90th percentile, not the mean: callers remember the slow
# replies, and one very slow one can move a mean anywhere. Before you run it: this agent waits for
# 0.7 s. Will its median delay be less than that, the same, or more?


# %%
def measure(audits):
    """Every reply delay, and each cut-off as (seconds of its turn still to come, time, lanes)."""
    delays, cuts = [], []
    for lanes in (it.lanes for it in audits):
        turns = caller_turns(lanes.caller, lanes.agent)
        delays += reply_delays(turns, lanes.agent)
        for time in cut_offs(turns, lanes.agent):
            cuts += [(end - time, time, lanes) for start, end in turns if start < time < end]
    return delays, cuts


if lab.ready("caller_turns", "reply_delays", "cut_offs"):
    delays, cuts = measure(audits)
    median, slow = np.percentile(delays, [50, 90])
    title = f"{len(delays)} replies: median {median:.2f} s, 90th percentile {slow:.2f} s"
    ax = display.axes(title, "reply delay (s)", "replies", alt=f"A histogram of {title}")
    ax.hist(delays, np.arange(-0.1, max(delays) + 0.6, 0.1))
    ax.axvline(0.7, color="grey", linestyle="--", label="the agent's timeout")
    display.show(ax, f"Cut-offs: {len(cuts)}")

# %% [markdown]
# ## Hear the worst
#
# A rate tells you that something is wrong, and listening tells you what. Here are the cut-offs, the
# one with most of its turn still to come first. What was the caller's last word before each?


# %%
def hear_worst(cuts):
    moments = {}
    for rank, (lost_s, time, lanes) in enumerate(sorted(cuts, key=lambda it: -it[0])[:5], 1):
        name = f"{rank}. {Path(lanes.sides.path).stem} at {time:.1f} s"
        title, window = f"Cut off with {lost_s:.1f} s to go", (max(time - 4, 0), time + lost_s + 1)
        marks = [Mark(time, "cuts in", "error")]
        moments[name] = chart_of(lanes, marks=marks, window=window, title=title)
    if moments:
        display.explore(lambda chart: chart, chart=display.picker("cut-off", moments))


if lab.ready("caller_turns", "reply_delays", "cut_offs"):
    hear_worst(measure(audits)[1])

# %% [markdown]
# ## The whole audit
#
# The library's audit has your rules and some more. It joins speech across breaths, reads a
# transcript where there is one, and also measures what happens when the *caller* breaks in, so its
# counts can differ a little from yours. In brackets are 95% intervals. Could six calls tell you
# whether next week's agent is better?


# %%
def report(audits):
    for it in figures(audits).values():
        if it.value is not None:
            low, high = map(it.show, it.interval)
            print(f"{it.measure.title:31} {it.show(it.value):>7}  ({low} to {high})  {it.basis}")


report(audits)

# %% [markdown]
# In a terminal, this writes the same figures and the worst moments to one page. Give it a folder of
# your own calls, and nothing else changes.
#
# ```
# voicekit audit ../recorded-agent --report ../audit.html
# ```
#
# If you have run `voicekit fetch-calls`, here is a human agent for comparison, in role-played bank
# calls from HarperValleyBank, by Gridspace and Stanford (CC BY 4.0). Who is quicker, and who cuts
# in less?

# %%
if any(download.default_folder().glob("transcript/*.json")):
    real, _ = audit(download.default_folder())
    report(real)
    if lab.ready("caller_turns", "reply_delays", "cut_offs"):
        hear_worst(measure(real)[1])
else:
    print("No real calls yet. Run `voicekit fetch-calls`, and then this cell again.")

# %% [markdown]
# ## Where the lanes mislead
#
# Two lanes can't show everything. A caller who is cut off and gives up, or who waits politely and
# then starts again, looks just like one who had finished. So the audit's rate is likely to be too
# low, and your ears have the last word.
#
# The caller in `call-6` is such a one. Choose that call below, listen for a sentence that was split
# in two, and drag across the whole of it. Corrections are saved beside the recording, and
# `voicekit score ../recorded-agent` then tries other policies against *your* turns.

# %%
display.correct_turns(folder)

# %% [markdown]
# Save this notebook. You know how bad it is; next, [let data choose the wait](2-let-data-choose.ipynb).
