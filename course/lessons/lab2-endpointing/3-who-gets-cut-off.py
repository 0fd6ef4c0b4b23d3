# %% [markdown]
# # Who still gets cut off?
#
# **Goal:** read a boundary log, see who pays for the policy, and take it to real calls.
#
# **Time:** 35 minutes.
#
# This notebook uses the library's `two-budget` policy, which has the rules that you have just
# written, so you can go on even if your own is unfinished.

# %%
import json
from pathlib import Path

from autograder.notebook import open_lab
from voicekit import InputError, display
from voicekit.calls import build_call
from voicekit.endpointing import Replay, TwoBudgets, score_policy, word_list
from voicekit.endpointing.chunks import ChunkedCall, score_endpointer
from voicekit.scoring import by_speaker_kind, download, intervals, read_calls, summarise
from voicekit.turntaking import DecisionLog

lab = open_lab("lab2-endpointing")

# %% [markdown]
# ## The boundary log
#
# The team found their bug by reading the transcript at each moment when the agent had decided to
# speak. It took them weeks, because they had not logged it. So log every decision from the first
# day: when, why, the budget, the words so far, and where to find the audio.

# %%
call = build_call(11, ["fluent", "digits", "thinking", "slow"], turns=8, line="telephone")
with DecisionLog("boundaries.jsonl", audio=call.id) as log:
    Replay(call).turn_ends("two-budget", log=log)

lines = map(json.loads, Path("boundaries.jsonl").read_text().splitlines())
records = [line for line in lines if "decision" in line]
next(record for record in records if record["decision"] == "turn_stopped")

# %% [markdown]
# The log has other decisions too, such as `speech_started`. Only `turn_stopped` ends a turn.
#
# **Exercise.** Pick out the ones that cut somebody off.


# %%
def cut_offs(records, turns):
    """The "turn_stopped" records whose "time_s" is inside one of the true (start, end) turns.

    Inside means after its start, and more than 0.1 s before its end.
    """
    ### BEGIN SOLUTION
    return [
        record
        for record in records
        if record["decision"] == "turn_stopped"
        and any(start < record["time_s"] < end - 0.1 for start, end in turns)
    ]
    ### END SOLUTION


# %%
lab.hints("cut_offs")

# %%
lab.check("cut_offs")

# %% [markdown]
# Read them and sort them into kinds. Which ran out of the long budget? Which looked finished, and
# could any list of last words have known better? The player opens at the first.

# %%
if lab.ready("cut_offs"):
    cuts = cut_offs(records, call.truth.turns)
    for cut in cuts:
        print(f"{cut['time_s']:5.1f} s  {cut['reason']:9} {cut['budget_s']:4} s  {cut['text']}")
    for cut in cuts[:1]:
        window = cut["audio"]["start_s"] - 1, cut["audio"]["end_s"] + 6
        display.hear_agent(call, [cut["time_s"]], window=window, title="The first cut-off")

# %% [markdown]
# ## Who pays
#
# One overall rate hides who is behind it. Here are four kinds of caller. The `slow` ones stand for
# people speaking a second language, who take a beat longer between phrases.

# %%
kinds = ("fluent", "thinking", "digits", "slow")
built = [Replay(build_call(seed, kind, line="telephone")) for kind in kinds for seed in (1, 2, 3)]
for kind, scores in by_speaker_kind(score_policy(built, "two-budget")).items():
    print(f"{kind:9}", summarise(scores))

# %% [markdown]
# You could raise both budgets until the slow speakers get to finish. Find the smallest stretch that
# does it, and see what the fluent ones then pay.

# %%
compared = [replay for replay in built if replay.call.truth.speaker_kind in ("fluent", "slow")]


def stretched(stretch):
    groups = by_speaker_kind(
        score_policy(compared, lambda: TwoBudgets(0.55 * stretch, 1.3 * stretch))
    )
    return tuple(f"{kind}: {summarise(scores)}" for kind, scores in groups.items())


display.explore(stretched, stretch=display.slider("both budgets times", 1.0, 2.5, 1.0, 0.1))

# %% [markdown]
# ## Real calls
#
# Built callers pause where their builder told them to, mostly after the very words on our list.
# Real ones were not asked. To get eight real phone calls, run this once in a terminal:
#
# ```
# voicekit fetch-calls
# ```
#
# They are role-played bank calls from HarperValleyBank, by Gridspace and Stanford (CC BY 4.0).
# Without them, the cells below go on with the built callers who read numbers or speak slowly.

# %%
easy = [replay for replay in built if replay.call.truth.speaker_kind in ("fluent", "thinking")]
if any(download.default_folder().glob("transcript/*.json")):
    name, hard = "real calls", [Replay(call) for call in read_calls(download.default_folder())]
else:
    name, hard = "harder built calls", [replay for replay in built if replay not in easy]
    print("No real calls yet. Run `voicekit fetch-calls`, and then this cell again.")

# %% [markdown]
# A policy should be compared with a fixed timeout **at the same mean wait**, since anything cuts
# off fewer people by waiting longer. So look at how far each point is *below* the grey line. The
# bars are 95% intervals: a few dozen turns can't settle small differences.
#
# The other point, `best`, is the library's default. It has no word list: a small model, trained on
# real conversations, reads the caller's words and the agent's question, and chooses each budget.
# Lab 6 shows how.


# %%
def compare(replays, title):
    fixed = [summarise(score_policy(replays, f"fixed:{t}")) for t in (0.3, 0.5, 0.7, 1.0, 1.3, 1.6)]
    alt = f"Turns cut off against mean wait on {title}: fixed timeouts, two-budget and best"
    ax = display.axes(f"On {title}", "mean wait (s)", "turns cut off (%)", alt=alt)
    waits, cuts = [s.mean_wait_s for s in fixed], [100 * s.truncation_rate for s in fixed]
    ax.plot(waits, cuts, ".-", color="grey", label="fixed timeouts")
    for policy in ("two-budget", "best"):
        scores = score_policy(replays, policy)
        summary, (low, high) = summarise(scores), intervals(scores)["truncation_rate"]
        label = f"{policy}: {summary.truncated} of {summary.turns}"
        [point] = ax.plot(summary.mean_wait_s, 100 * summary.truncation_rate, "o", label=label)
        ax.vlines(summary.mean_wait_s, 100 * low, 100 * high, color=point.get_color())
    return ax


display.show(compare(easy, "built calls, fluent and thinking"), compare(hard, name))

# %% [markdown]
# How much of the two budgets' lead is left in the second plot? To see why, read what these callers
# had said when they were cut off, and hear one of them.

# %%
examples = []
for replay in hard:
    cuts_s = {time for score in replay.scores("two-budget") for time in score.cuts_s}
    examples += [(replay, end) for end in replay.turn_ends("two-budget") if end.time_s in cuts_s]
for _, end in examples[:12]:
    print(f"{end.reason:9} {end.text}")
for replay, end in examples[:1]:
    window = end.span.start - 1, end.time_s + 6
    display.hear_agent(replay.call, [end.time_s], window=window, title=f"Cut off, in {name}")

# %% [markdown]
# And your own code, unchanged, on the same calls:

# %%
if lab.ready("Endpointer"):
    chunked = [ChunkedCall(replay.call) for replay in hard]
    print(summarise(score_endpointer(chunked, lab.answer("Endpointer"))))

# %% [markdown]
# **Question (5 points).** Your team wants to ship `two-budget` because its overall rate looks good.
# Using your figures from this notebook, say who would pay for that and why the word list can't help
# them. Propose one change, say what it would cost, and how you would measure whether it worked.

# %% [markdown] question="who_pays"
# Callers who read out numbers, and slow speakers, are cut off in many of their turns, while fluent
# callers hardly ever are, so the overall rate only reflects the mix of callers. They pause after
# words that could end a sentence (a digit, their name, a whole clause) and get the short budget, or
# they pause for longer than the long one. No list of last words can tell. Stretching both budgets
# helps them but makes every fluent caller wait longer too. I would use the agent's question: after
# asking for a number, give the long budget until enough digits have come. That slows only callers
# whose number is shorter than expected or misheard. I would compare it with a fixed timeout at the
# same mean wait, on real calls that I had not read, split by kind of speaker, with counts and
# intervals.

# %% [markdown]
# ## When none of this applies
#
# - **Push-to-talk.** A button says when the turn is over. Use it, and guess nothing.
# - **Clean headsets in quiet rooms.** The VAD doesn't flicker, so a timeout won't hang, and for
#   short commands it may be all that you need. People still stop to think.
# - **Very tight latency.** The words come 0.3 s late here, so no budget below that can use them.
#   A word list costs next to nothing on top; a learned model costs more.
# - **Other languages.** The list is English. German can end a sentence on "an", and Japanese puts
#   its little words after the noun. Each language needs its own list, tested on its own speakers,
#   or a multilingual model. The library refuses to pretend:

# %%
try:
    word_list("ja")
except InputError as error:
    print(error)

# %% [markdown]
# ## Try your own voice
#
# Record yourself, and stop to think in the middle of a sentence. Then drag across each of your
# turns to mark it, and see your endpointer's score. The recording stays on your own server, outside
# this lab's folder, and is not submitted. The words come from a small English recogniser,
# which sometimes mishears. With no words, every turn gets the long budget.

# %%
if lab.ready("Endpointer"):
    display.own_voice(endpointer=lab.answer("Endpointer"))

# %% [markdown]
# Now live. Say something that is finished, and then something that stops on "the".

# %%
if lab.ready("Endpointer"):
    display.talk(endpointer=lab.answer("Endpointer"))

# %% [markdown]
# ## Before you hand in
#
# Save all three notebooks. In one of JupyterLab's terminals (**File → New → Terminal**),
# `voicecourse check` runs every check at once.
#
# To measure recordings of your own, run `voicekit score FOLDER --report report.html`. Lab 3 opens
# up the controller behind it, and adds a model that listens to *how* the last word was said.
