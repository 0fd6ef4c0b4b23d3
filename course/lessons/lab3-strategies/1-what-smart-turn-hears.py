# %% [markdown]
# # What Smart Turn hears
#
# **Goal:** see what a learned turn model is given and what it says, and judge how far to trust it.
#
# **Time:** 25 minutes. There is no code to write, and one question to answer.

# %%
import numpy as np
from tqdm.auto import tqdm

import voicekit
from autograder.notebook import open_lab
from voicekit import display
from voicekit.calls import bank, build_call, spoken
from voicekit.chart import Lane
from voicekit.models.turn_model import band_edges_hz, log_mel
from voicekit.scoring import download, read_calls

lab = open_lab("lab3-strategies")
RATE = voicekit.SAMPLE_RATE

# %% [markdown]
# In lab 2 the words told us whether a caller had finished. But words arrive late, and word lists
# know one language. A person can often tell from the sound alone. Can you?

# %%
line = bank.find("Can you check", "john")
whole, broken_off = spoken(line), line.pieces[0].samples
display.listen({"whole": whole, "broken off": broken_off}, title=line.text)

# %% [markdown]
# [Smart Turn](https://github.com/pipecat-ai/smart-turn) is a small model, by Daily, trained to make
# that call. It gives the probability that a turn is complete. We ask it as a controller does:
# 0.2 s into a pause.

# %%
smart_turn = voicekit.models.smart_turn()


def paused(samples, seconds=0.2):
    return np.pad(samples, (0, round(seconds * RATE)))


print(f"whole:      {smart_turn(paused(whole), RATE):.2f}")
print(f"broken off: {smart_turn(paused(broken_off), RATE):.2f}")

# %% [markdown]
# Did it agree with your ears? Hold your judgement: we will test it properly below.
#
# ## What it is given
#
# The model never sees a waveform. It sees a picture of the last 8 seconds: 800 steps of 10 ms, each
# split into 80 bands that are spaced as the ear hears pitch. This is a **log-mel spectrogram**.


# %%
def picture(samples, title):
    alt = f"Log-mel spectrogram: {title}. Silence pads the left; the speech is at the right."
    ax = display.axes(title, "time before we ask (s)", "frequency (Hz)", alt=alt)
    image = ax.imshow(log_mel(samples), origin="lower", aspect="auto", extent=(-8, 0, 0, 80))
    ax.figure.colorbar(image, label="log power")
    ticks_hz = [250, 1000, 2000, 4000, 7000]
    ax.set_yticks(np.interp(ticks_hz, band_edges_hz(), np.arange(82) - 0.5), ticks_hz)
    ax.grid(False)
    return ax


display.show(picture(paused(whole), "The whole sentence"))

# %% [markdown]
# A short turn is padded on the **left**, so that its end is always at the right edge. Can you find
# the 0.2 s of pause there? The bright patches low down are vowels.
#
# Now cut the sentence off wherever you like, and listen. Before you drag, guess: where, apart from
# the end, might it sound finished?

# %%
cuts = (np.arange(2, 10 * len(whole) / RATE + 1) / 10).tolist()
clips = {seconds: paused(whole[: round(seconds * RATE)]) for seconds in cuts}
chances = {seconds: smart_turn(clips[seconds], RATE) for seconds in tqdm(cuts, leave=False)}


def cut_at(seconds):
    seconds = round(seconds, 1)
    title = f"Cut at {seconds} s: P(complete) = {chances[seconds]:.2f}"
    return display.timeline(clips[seconds], title=title)


display.explore(cut_at, seconds=display.slider("cut at (s)", cuts[0], cuts[-1], 0.8, 0.1))

# %% [markdown]
# ## At each pause of a call
#
# In a call the model is asked at every pause, about the whole turn so far. We know which pauses
# were really ends, so we can mark its work.


# %%
def verdicts(call):
    """(time, probability, whether the turn really ended) for each of the caller's pauses."""
    for turn in call.truth.turns:
        for segment in filter(turn.overlaps, call.truth.speech_segments):
            first, last = max(turn.start - 0.5, 0), segment.end + 0.2
            clip = call.samples[round(first * RATE) : round(last * RATE)]
            yield last, smart_turn(clip, RATE), segment.end >= turn.end


call = build_call(3, "thinking", turns=3, between_s=3)
right, wrong = [], []
for time, probability, ended in verdicts(call):
    lane = right if (probability > 0.5) == ended else wrong
    lane.append((time, time + 0.2, f"{probability:.2f}"))
lanes = Lane("right verdicts", right), Lane("wrong verdicts", wrong, "error")
display.show(display.timeline(call, *lanes, title="P(complete) at each pause"))

# %% [markdown]
# "But that is a synthetic voice", you say, "and it never meant to pause." Quite so. These verdicts
# say little about people, which is why no mark in this course depends on one.
#
# ## Three things to know before you trust it
#
# First, it assumes that somebody spoke. Ask it about nothing at all:

# %%
round(smart_turn(np.zeros(RATE), RATE), 2)

# %% [markdown]
# So it can't replace the VAD. It only judges the pauses that the VAD finds.
#
# Second, changes that you could not hear can move it. Here is one phrase, asked about a few
# milliseconds apart.

# %%
phrase = bank.find("Can you check", "ljspeech").pieces[0].samples
{f"{ms} ms": round(smart_turn(paused(phrase, ms / 1000), RATE), 2) for ms in range(190, 215, 5)}

# %% [markdown]
# Third, its makers report over 90% accuracy, on largely synthetic clips of their own. Your callers
# are not those clips. So measure it: on real phone calls if you ran `voicekit fetch-calls` in
# lab 2, and otherwise on built ones.

# %%
if any(download.default_folder().glob("transcript/*.json")):
    name, calls = "real calls", read_calls(download.default_folder())
else:
    name, calls = "built calls", [build_call(n, ["thinking", "digits"]) for n in range(4)]
    print("No real calls yet. Run `voicekit fetch-calls` in a terminal, then this cell again.")

marked = [verdict for call in tqdm(calls, leave=False) for verdict in verdicts(call)]
ends = np.array([probability for _, probability, ended in marked if ended])
pauses = np.array([probability for _, probability, ended in marked if not ended])

# %% [markdown]
# A perfect model would put every end on the right, and every pause inside a turn on the left.

# %%
alt = "Histogram of Smart Turn's probability at true ends and at pauses inside turns"
ax = display.axes(f"Smart Turn on {name}", "P(complete)", "count", alt=alt)
ax.hist([ends, pauses], np.linspace(0, 1, 11), label=["true ends", "pauses inside a turn"])
ax.locator_params("y", integer=True)
display.show(
    ax,
    f"Ends called incomplete: {(ends <= 0.5).sum()} of {len(ends)}.",
    f"Pauses called complete: {(pauses > 0.5).sum()} of {len(pauses)}.",
)

# %% [markdown]
# The two mistakes cost different things. A pause called complete cuts the caller off. An end called
# incomplete leaves them in silence until the controller gives up, 3 s later.
#
# **Question (5 points).** From the counts above, estimate the mean wait after a true end, taking
# 0.2 s for a right verdict and 3.2 s for a wrong one. Would you ship Smart Turn on this evidence?
# Name one limit of the evidence, and the comparison that would settle it.

# %% [markdown] question="trust_smart_turn"
# With a share *m* of ends called incomplete, the mean wait is 0.2 + 3*m* seconds: 1.2 s if a third
# are missed. A fixed timeout that long already sits out most pauses, while Smart Turn still cuts in
# at every pause that it calls complete. So I would not ship it on this evidence. But a few dozen
# pauses give wide intervals, and neither built voices nor role-played bank calls are my callers. I
# would label some of my own calls and compare the turns cut off by Smart Turn and by a fixed
# timeout at the same mean wait, with `voicekit score --policy smart-turn`.

# %% [markdown]
# No single signal is enough, then. Save this notebook, and go on to
# [a controller](2-compose-a-controller.ipynb), in which several vote.
