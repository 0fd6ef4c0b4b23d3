# %% [markdown]
# # Let data choose the budget
#
# **Goal:** turn a table of pauses and one price into a wait for each word, and find out whom the
# result doesn't fit.
#
# **Time:** 45 minutes. You write `cheapest_wait`, `fit_budgets` and `trade_off`.

# %%
from collections import Counter

import numpy as np

from autograder.notebook import open_lab
from voicekit import display
from voicekit.calls import build_call
from voicekit.endpointing import Best
from voicekit.scoring import download, find_recordings
from voicekit.text import split_words

lab = open_lab("lab6-production")

# %% [markdown]
# ## A table of silences
#
# Lab 2's budgets were 0.55 s and 1.3 s, and its word list was a guess. Recorded calls can do better.
# Each time that a caller falls silent, note their last word and what came of it: a **pause** of so
# many seconds, after which they went on, or the **end** of the turn, which we write as `None`.


# %%
def silences_in(truth):
    """A row of (last word, pause in seconds or None) for each silence of 0.2 s or more."""
    rows = []
    for turn in truth.turns:
        words = [it for it in truth.words if turn.overlaps(it) and split_words(it.text)]
        for word, following in zip(words, [*words[1:], None], strict=False):
            pause_s = round(following.start - word.end, 2) if following else None
            if pause_s is None or pause_s >= 0.2:
                rows.append((split_words(word.text)[-1], pause_s))
    return rows


def table_of(kinds, seeds):
    rows = []
    for seed in seeds:
        pace = 1.35 ** (seed % 6)  # some callers pause for much longer than others
        pauses = {"dangling": (0.4, 0.6 + 0.25 * pace), "clause": (0.2, 0.35 * pace)}
        rows += silences_in(build_call(seed, kinds, 12, pauses=pauses, between_s=1).truth)
    return rows


table = table_of(["slow", "thinking", "fluent"], range(36))
print(len(table), "rows, such as", table[:4])

# %% [markdown]
# Here are the commonest last words. After which would you wait longest? Is there one that leaves
# you in doubt?

# %%
common = [word for word, _ in Counter(word for word, _ in table).most_common(14)]
alt = "For each common last word, the lengths of the pauses after it, and how many turns it ended"
ax = display.axes("What follows a word", "pause (s)", "last word", alt=alt, height=4)
for row, word in enumerate(common):
    after = [pause_s for said, pause_s in table if said == word]
    pauses = [it for it in after if it is not None]
    ax.plot(pauses, [row] * len(pauses), "o", alpha=0.5, color=display.COLORS["found"])
    ax.text(1.85, row, f"{after.count(None)} ends in {len(after)} silences", va="center")
ax.set(xlim=(0, 2.5), yticks=range(len(common)), ylim=(len(common), -1), yticklabels=common)
display.show(ax)

# %% [markdown]
# ## One price
#
# A wait can go wrong in two ways. Each pause that is longer than it gets cut. And at each end, the
# caller sits through all of it. A pause that is *not* cut costs nothing: the caller was thinking.
#
# To add the two up, name a **price**: how many cut-offs is one second of waiting as bad as? At 0.1,
# you would keep ten callers waiting a second longer to save one from being cut off.
#
# $$\text{cost} = \text{pauses longer than the wait} + \text{price} \times \text{ends} \times \text{wait}$$
#
# Say that a word is followed by pauses of 0.45 s and 1.15 s, and by four ends. At a price of 0.5,
# waiting 0.5 s costs 1 + 0.5 × 4 × 0.5 = 2, and waiting 1.2 s costs 0 + 0.5 × 4 × 1.2 = 2.4. Which
# is cheaper at a price of 0.1?
#
# **Exercise.** Write `cheapest_wait`.

# %%
WAITS_S = [tenths / 10 for tenths in range(2, 31)]


def cheapest_wait(silences, price):
    """The one of WAITS_S that costs least, or the shortest of several that tie.

    `silences` is a list such as [0.45, None, 1.15, None]: pauses in seconds, and None for each end.
    """
    ### BEGIN SOLUTION
    pauses = [it for it in silences if it is not None]
    ends = len(silences) - len(pauses)

    def cost(wait_s):
        return sum(pause_s > wait_s for pause_s in pauses) + price * ends * wait_s

    return min(WAITS_S, key=cost)
    ### END SOLUTION


# %%
lab.hints("cheapest_wait")

# %%
lab.check("cheapest_wait")

# %% [markdown]
# ## A budget for each word
#
# Now do that word by word. But a word that was seen once, at an end, would get the shortest wait on
# no evidence. So only words with at least 8 rows get a budget of their own. The **rare** ones share
# one, under the key `"*"`, which also serves for words that were never seen.
#
# **Exercise.** Write `fit_budgets`.


# %%
def fit_budgets(table, price, least=8):
    """A dict such as {"the": 1.4, "please": 0.2, "*": 0.5}, from rows of (word, silence).

    "*" is fitted to the rows of all the rare words together, or to every row if no word is rare.
    """
    ### BEGIN SOLUTION
    by_word = {}
    for word, silence in table:
        by_word.setdefault(word, []).append(silence)
    budgets, rare = {}, []
    for word, silences in by_word.items():
        if len(silences) >= least:
            budgets[word] = cheapest_wait(silences, price)
        else:
            rare += silences
    everything = [silence for _, silence in table]
    return budgets | {"*": cheapest_wait(rare or everything, price)}
    ### END SOLUTION


# %%
lab.hints("fit_budgets")

# %%
lab.check("fit_budgets")

# %% [markdown]
# Nobody told it about articles or prepositions. How much of lab 2's word list has it found?

# %%
if lab.ready("fit_budgets"):
    fitted = sorted(fit_budgets(table, price=0.1).items(), key=lambda it: -it[1])
    display.show(str(dict(fitted)))

# %% [markdown]
# **Exercise.** Write `trade_off`, which says what a set of budgets would do to a table.


# %%
def trade_off(table, budgets):
    """(the share of the pauses that are cut, from 0 to 1; the mean wait at the ends, in seconds).

    A pause is cut if it is longer than its word's budget. The table has both pauses and ends.
    """
    ### BEGIN SOLUTION
    rows = [(budgets.get(word, budgets["*"]), silence) for word, silence in table]
    cut = [pause_s > budget_s for budget_s, pause_s in rows if pause_s is not None]
    waits = [budget_s for budget_s, pause_s in rows if pause_s is None]
    return sum(cut) / len(cut), sum(waits) / len(waits)
    ### END SOLUTION


# %%
lab.hints("trade_off")

# %%
lab.check("trade_off")

# %% [markdown]
# Each price gives one point, and together they draw the whole trade-off. We fit on one table and
# measure on **other calls**, since any rule looks good on the calls that it was made from.
#
# Before you drag: which way does a higher price move the point? If the agent may wait 0.7 s on
# average, how many pauses do your budgets cut, and how many does a fixed timeout?

# %%
unseen = table_of(["slow", "thinking", "fluent"], range(100, 112))
PRICES = np.geomspace(0.01, 1, 25)


def points(table, budget_sets):
    """The mean waits, and the percentages of pauses cut."""
    cuts, waits = np.transpose([trade_off(table, budgets) for budgets in budget_sets])
    return waits, 100 * cuts


def plot(title, fixed, fitted):
    alt = f"Pauses cut against mean wait, for fixed timeouts and for fitted budgets. {title}"
    ax = display.axes(title, "mean wait (s)", "pauses cut (%)", alt=alt)
    ax.plot(*fixed, color="grey", label="fixed timeouts")
    ax.plot(*fitted, "o", markersize=4, label="fitted budgets")
    ax.set(xlim=(0, 1.8), ylim=(-5, 105))
    return ax


def at_price(price):
    cut, wait_s = trade_off(unseen, fit_budgets(table, price))
    ax = plot(f"Price {price:.2f}: {cut:.0%} of pauses cut, mean wait {wait_s:.2f} s", *curves)
    ax.plot(wait_s, 100 * cut, "o", markersize=11)
    return ax


if lab.ready("fit_budgets", "trade_off"):
    timeouts = [{"*": wait_s} for wait_s in WAITS_S]
    fits = [fit_budgets(table, price) for price in PRICES]
    curves = points(unseen, timeouts), points(unseen, fits)
    display.explore(at_price, price=display.slider("price", 0.01, 1.0, 0.1, 0.01))

# %% [markdown]
# ## Other callers
#
# You ship those budgets, and the next month the agent starts asking for order numbers and
# addresses. Here are the same budgets on those callers, and on real ones if you have run
# `voicekit fetch-calls`. Predict first: will they still be below the grey line?

# %%
others = {"callers who read out numbers": table_of("digits", range(200, 208))}
if any(download.default_folder().glob("transcript/*.json")):
    recordings = find_recordings(download.default_folder())
    others["real callers"] = [row for it in recordings for row in silences_in(it.truth())]

if lab.ready("fit_budgets", "trade_off"):
    budgets = fit_budgets(table, price=0.1)
    for name, rows in {"callers like those it was fitted to": unseen, **others}.items():
        cut, wait_s = trade_off(rows, budgets)
        fixed_cut, _ = trade_off(rows, {"*": wait_s})
        count = sum(pause_s is not None for _, pause_s in rows)
        print(f"On {name}, at a mean wait of {wait_s:.2f} s:")
        print(
            f"    {cut:.0%} of {count} pauses cut. A timeout of that length cuts {fixed_cut:.0%}."
        )
    for name, rows in others.items():
        display.show(plot(f"On {name}", points(rows, timeouts), points(rows, fits)))

# %% [markdown]
# Is it only that they were fitted to the wrong callers? Fit to number readers, and try again on
# other number readers. It helps. But look at what follows a street, a town and a digit: which of
# the three does the last word settle, and who still pays?

# %%
if lab.ready("fit_budgets", "trade_off"):
    readers, rows = table_of("digits", range(300, 312)), others["callers who read out numbers"]
    refits = [fit_budgets(readers, price) for price in PRICES]
    display.show(plot("Fitted to number readers", points(rows, timeouts), points(rows, refits)))
    for word in ("road", "lakewood", "five"):
        after = [silence for said, silence in readers if said == word]
        wait_s = cheapest_wait(after, price=0.1)
        print(f'"{word}": {after.count(None)} ends in {len(after)} silences, so wait {wait_s} s')

# %% [markdown]
# ## More than the last word
#
# The library's `best` uses your cost, with a better table. A small network, trained on real
# conversations, forecasts the silence from the recent words, the agent's question and this caller's
# pace, and `best` takes the cheapest wait for that forecast. You give it the mean wait that you can
# afford, as in `best:0.7`, and it finds the price.
#
# Type the rest of this sentence a word at a time, and watch the wait. Then ask "What is your phone
# number?" and answer with three digits in words, then ten. Can you find a text that fools it?


# %%
def judged(agent, text, wait_s):
    over, budget_s, _ = Best(wait_s).judge(text, agent=agent)
    bar = "█" * round(10 * budget_s)
    return f"The chance that the turn is over: {over:.0%}", f"It waits {budget_s:.1f} s {bar}"


display.explore(
    judged,
    agent=display.text_box("the agent asked", "How can I help you?"),
    text=display.text_box("the caller has said", "I'd like to return the"),
    wait_s=display.slider("mean wait to aim for (s)", 0.4, 2.0, 0.85, 0.05),
)

# %% [markdown]
# It too was fitted to somebody else's callers. `voicekit score FOLDER --afford 0.8` tries it on
# yours and recommends a setting, and `voicekit train` fits a model to them.
#
# **Question (5 points).** Using your figures, say how the fitted budgets did on callers like those
# that they were fitted to, and on the number readers. Give two reasons for the difference: one that
# fitting again mends, and one that it can't. What would a rule need to know to mend the second?

# %% [markdown] question="other_callers"
# On new callers of the same kind, the budgets cut far fewer pauses than a timeout with the same mean
# wait. On number readers they were hardly better than that timeout. First, the table had almost no
# digits, streets or towns in it, so they all got the one wait of "*", which is just a fixed timeout.
# Fitting to number readers mends that: it learns that an address goes on after "road" and ends
# after a town. Second, the same digit comes both in the middle of a number and at its end, so any
# budget for "five" either cuts the one caller or keeps the other waiting, however many calls we fit
# to. A rule would need to know what the agent asked for, and how many digits have come so far.

# %% [markdown]
# Save this notebook, and go on to [ship it](3-ship-it.ipynb).
