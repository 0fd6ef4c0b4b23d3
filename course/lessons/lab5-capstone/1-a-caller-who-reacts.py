# %% [markdown]
# # A caller who reacts
#
# **Goal:** hear what an agent's mistakes do to a whole call, and put one number on it.
#
# **Time:** 25 minutes. You write `judge_stops`.

# %%
import numpy as np

from autograder.notebook import open_lab
from voicekit import display
from voicekit.simulation import NaiveAgent, reference_agent, simulate, simulate_many

lab = open_lab("lab5-capstone")

# %% [markdown]
# ## The call goes on
#
# Until now every call was a recording: whatever your detector did, the caller carried on. People
# don't. In this lab the caller is simulated 32 ms at a time, and hears your agent.
#
# Each caller has four things to say: a request with a pause to think in it, an interruption of the
# agent's explanation, a number or an address, and a yes or no. The agent's words are scripted, with
# no language model. All that it decides is *when*.
#
# Here is the agent that most people build first. It stops for whatever Silero hears, and answers
# after 0.7 s of silence. Press Play, and count how often the caller has to start again.

# %%
naive = simulate(NaiveAgent(), seed=4, line="headset")
display.show(naive.chart())

# %% [markdown]
# That was a headset. Now the same caller puts the phone on the table. What will the agent hear
# first? Click the `microphone` row to hear what it hears.

# %%
display.show(simulate(NaiveAgent(), seed=4, line="speakerphone").chart())

# %% [markdown]
# | When the agent | The caller |
# |---|---|
# | cuts in | breaks off, protests and says it all again; hangs up if cut off again |
# | says nothing | says "Hello?" after 2.5 s, and hangs up after 7 s |
# | talks on through an interruption | waits for it to finish, and repeats the interruption |
# | keeps breaking off | hangs up the sixth time |
#
# During the explanation there are three traps, in the `no turn` lane: a backchannel, a cough and,
# on a speakerphone, a **stray word** that the recogniser picks out of the agent's own echo.
#
# Can a better timeout save the naive agent, even on a headset? Try each, and listen for
# "Hello?".

# %%
timeouts = (0.3, 0.7, 1.1, 1.5, 3.0)
tried = {timeout: simulate(NaiveAgent(timeout), 4, "headset").chart() for timeout in timeouts}
display.explore(lambda chart: chart, chart=display.picker("timeout (s)", tried, tried[1.1]))

# %% [markdown]
# ## Four measures
#
# Lab 2 measured an agent's answers, by **cut-offs** and the **wait**. Lab 4 measured its stops, by
# **false stops** and the **time to yield**. These are the moments at which the naive agent stopped,
# and when the caller really interrupted:

# %%
naive.stops_s, naive.interruption

# %% [markdown]
# **Exercise.** Get both of lab 4's measures from such a list.


# %%
def judge_stops(stops_s, onset_s):
    """(false stops, time to yield), given when the agent stopped and the interruption began.

    `stops_s` is a rising list of seconds, and may be empty.
    """
    # 1. Every stop before `onset_s` is false.
    # 2. The time to yield runs from `onset_s` to the first stop at or after it.
    # 3. It is at most 2 s, which is also the time of an agent that never stops.
    ### BEGIN SOLUTION
    times = [stop - onset_s for stop in stops_s if stop >= onset_s]
    return len(stops_s) - len(times), min([*times, 2.0])
    ### END SOLUTION


# %%
lab.hints("judge_stops")

# %%
lab.check("judge_stops")

# %%
if lab.ready("judge_stops"):
    print(judge_stops(naive.stops_s, naive.interruption.start))

# %% [markdown]
# ## One score
#
# An agent can be perfect on any one measure by giving up another. So a call starts with 100 points,
# and each fault has a price:
#
# | Fault | Costs |
# |---|---|
# | A turn cut off | 15 |
# | The mean wait | 20 a second |
# | A false stop | 10, or 5 if the agent resumes within a second |
# | The time to yield | 20 a second |
# | The caller hangs up | everything |
#
# Nobody reaches 100, since no agent can know at once that a turn is over. The prices are this
# course's choice. An emergency line would charge more for a cut-off, and a quiz show for the wait.

# %%
naive.costs

# %% [markdown]
# ## The one to beat
#
# Our **reference** agent is the library's best from labs 2 to 4, joined up and tuned to this
# caller. Here it is on the speakerphone. Where does it lose its points?

# %%
reference = simulate(reference_agent(), seed=4, line="speakerphone")
display.show(reference.chart())
reference.costs

# %% [markdown]
# One call proves little. `simulate_many` takes a call for each seed, three in four of them on a
# speakerphone.

# %%
for name, make in {"naive": NaiveAgent, "reference": reference_agent}.items():
    scores = [call.score for call in simulate_many(make, range(4))]
    print(f"{name:10} mean {np.mean(scores):4.1f}   calls {np.round(scores)}")

# %% [markdown]
# Next: [build your own](2-build-the-agent.ipynb). Save this notebook first.
