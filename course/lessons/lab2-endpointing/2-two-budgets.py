# %% [markdown]
# # Two budgets, a cap and a guard
#
# **Goal:** find the faults in a fix that really shipped, then write `endpointer.py` without them.
#
# **Time:** 60 minutes.

# %%
import re
from functools import partial

from autograder.notebook import open_lab
from voicekit import display
from voicekit.calls import build_call
from voicekit.chart import Curve
from voicekit.endpointing import Replay, hard_calls, score_policy
from voicekit.endpointing.chunks import ChunkedCall, score_endpointer
from voicekit.scoring import summarise

lab = open_lab("lab2-endpointing")

# %% [markdown]
# ## The words tell
#
# A recogniser sends words while the caller speaks, each about 0.3 s after it ends. Here is what
# arrives, and when, from a caller who hesitates in each of three turns.

# %%
hesitant = ChunkedCall(hard_calls.hesitant(1))
for chunk in hesitant.chunks:
    for word in chunk.words:
        print(f"{word} ({chunk.time_s:.1f})", end="\n" if word.endswith(".") else " ")

# %% [markdown]
# Don't trust those full stops: this recogniser, like many, writes one at any pause. Look at the
# word before each. Nobody finishes on "the". Text that stops on such a word **dangles**.
#
# That was the team's discovery, and they made three rules of it.
#
# 1. **Two budgets.** Wait for 0.55 s of silence if the text looks finished, 1.3 s if it dangles.
# 2. **A hard cap**, so that a noisy line can't hold a turn open for ever.
# 3. **A guard** against **backchannels**: the "mm-hmm" of someone who is only listening.
#
# Their cut-offs fell from about 18% of turns to about 3%. Here is their logic, on our chunks.


# %%
class FirstFix:
    """The rules as they first shipped. There are five faults in here."""

    dangling = ("to", "and", "or", "but", "the", "a", "for", "with", "um", "uh", "so")
    backchannels = ("uh huh", "mm hmm", "yeah", "right", "okay", "sure")

    def __init__(self):
        self.listen_from(0.0)

    def listen_from(self, time_s):
        self.since_s, self.last_speech_s, self.words = time_s, None, []

    def push(self, chunk):
        self.words += [word.lower() for word in chunk.words]
        if chunk.speech >= 0.5:
            self.last_speech_s = chunk.time_s
            return None
        if self.last_speech_s is None:
            return None
        if " ".join(self.words) in self.backchannels:
            self.listen_from(chunk.time_s)
            return None
        budget_s = 1.3 if not self.words or self.words[-1] in self.dangling else 0.55
        if chunk.time_s - self.last_speech_s >= budget_s or chunk.time_s - self.since_s >= 8:
            self.listen_from(chunk.time_s)
            return "turn over"
        return None


# %% [markdown]
# ## Break it
#
# The ideas are sound. The code is not. Try it on each of these calls, first as the recogniser
# writes the words and then with the punctuation taken out. Each time that it goes wrong, find the
# line to blame. Some faults hide behind others.

# %%
calls = {
    "thinks after the, is, on": hard_calls.hesitant(1),
    "says yeah to a question": hard_calls.short_answer(1),
    "says mm-hmm while listening": hard_calls.listening(1),
    "talks for a long time": hard_calls.long_turn(1),
    "stands in a crowd": hard_calls.steady_noise(1),
}
written = {name: ChunkedCall(call) for name, call in calls.items()}
plain = {name: ChunkedCall(call, punctuation=False) for name, call in calls.items()}


def try_out(make, name, punctuation=True):
    heard = (written if punctuation else plain)[name]
    speech = Curve("speech", [chunk.speech for chunk in heard.chunks], 0.032, threshold=0.5)
    decisions = heard.decisions(make())
    title = f"{summarise(heard.scores(make()))}; answers given: {len(decisions)}"
    return display.agent_chart(heard.call, decisions, speech, title=title)


display.explore(
    partial(try_out, FirstFix),
    name=display.picker("a caller who", list(calls)),
    punctuation=display.checkbox("punctuation", True),
)

# %% [markdown]
# **Question (5 points).** Name the five faults in `FirstFix`. For each, say in one sentence what in
# the code causes it, and what the caller goes through.

# %% [markdown] question="faults"
# 1. Words are compared with their punctuation on, so "the." and "Okay." match neither list: the
#    thinking caller is cut off, and the agent answers a backchannel.
# 2. The dangling list lacks "is" and "on", so "my order number is" gets the short budget and the
#    caller is cut off before the number.
# 3. A backchannel is known by its text alone, so "yeah" in answer to a question is thrown away and
#    the caller waits for a reply that never comes.
# 4. The cap counts from the start of listening, so at the first breath after 8 s the agent talks
#    over an honest turn.
# 5. A speech chunk returns before the cap is tested, so steady noise that the VAD takes for speech
#    holds the turn open, and the caller hears nothing.

# %% [markdown]
# ## Mend the words
#
# Now build your own, from the bottom up. First, words that can be looked up in a list.
#
# **Exercise.** Write `split_words`.


# %%
def split_words(text):
    """The words in lower case, without punctuation. Apostrophes stay, and a hyphen parts words.

    "Mm-hmm, it's 4021." gives ["mm", "hmm", "it's", "4021"].
    """
    ### BEGIN SOLUTION
    return re.findall(r"[\w']+", text.lower())
    ### END SOLUTION


# %%
lab.hints("split_words")

# %%
lab.check("split_words")

# %% [markdown]
# English stalls on a few dozen little words, of a few kinds.
#
# | Kind | Such as |
# |---|---|
# | articles and possessives | the, a, my, your |
# | prepositions | to, on, for, with, of |
# | conjunctions | and, but, if, because |
# | forms of "be" | is, was, it's |
# | fillers | um, uh |
#
# **Exercise.** Write `looks_finished`, with a list that has more of each kind. Every word on it
# costs the callers who do finish on that word 0.75 s, so leave out those that often end a sentence.


# %%
def looks_finished(text):
    """False if the text has no words or ends on a dangling one. Otherwise True."""
    ### BEGIN SOLUTION
    dangling = split_words("""
        the a an my your our their
        to on for with of in at from about by under after before until
        and or but so if because when who
        is was are were it's i i'm
        um uh er
    """)
    words = split_words(text)
    return bool(words) and words[-1] not in dangling
    ### END SOLUTION


# %%
lab.hints("looks_finished")

# %%
lab.check("looks_finished")

# %% [markdown]
# ## The state of a turn
#
# An endpointer is a **state machine** with two states: *waiting*, and *in a turn*. Speech or a word
# takes it from the first to the second. In a turn it keeps the words, and two clocks:
#
# ```
# the VAD hears   ███████  █████        █   ██    █████████
# words arrive        ▲   ▲   ▲  ▲                              now
# silence_s                                                ├─────┤
# stalled_s                      ├───────────────────────────────┤
# ```
#
# Noise can restart the first clock, but not the second, since it brings no words.
#
# **Exercise.** Finish `hear`, which keeps both up to date.


# %%
class Turn:
    """What is known about the turn that began with the chunk `first`."""

    def __init__(self, first):
        self.over_agent = first.agent_speaking
        self.now_s = self.last_speech_s = self.last_word_s = first.time_s
        self.words = []

    def hear(self, chunk):
        """Take in the next chunk."""
        # 1. Move now_s on.
        # 2. If the chunk is speech, note its time.
        # 3. If it brings words, keep them and note its time.
        ### BEGIN SOLUTION
        self.now_s = chunk.time_s
        if chunk.speech >= 0.5:
            self.last_speech_s = chunk.time_s
        if chunk.words:
            self.words.extend(chunk.words)
            self.last_word_s = chunk.time_s
        ### END SOLUTION

    @property
    def text(self):
        return " ".join(self.words)

    @property
    def silence_s(self):
        return self.now_s - self.last_speech_s

    @property
    def stalled_s(self):
        return self.now_s - self.last_word_s


# %%
lab.hints("turn")

# %%
lab.check("turn")

# %% [markdown]
# ## The endpointer, a rule at a time
#
# **Exercise.** Write steps 1 and 2 of `push`, and run the two checks below. Come back to this cell
# for steps 3 and 4 when the text says so.

# %%
BACKCHANNELS = {"mm", "hmm", "mhm", "uh", "huh", "yeah", "yep", "right", "okay", "sure"}


class Endpointer:
    """Decides, one chunk at a time, when the caller's turn is over."""

    def __init__(self, finished_s=0.55, dangling_s=1.3, cap_s=3.0):
        self.finished_s, self.dangling_s, self.cap_s = finished_s, dangling_s, cap_s
        self.turn = None  # None while waiting

    def push(self, chunk):
        """Return None to go on listening, or a reason such as "silence" to end the turn."""
        # 1. While waiting, speech or a word starts a Turn. In a turn, let it hear the chunk.
        # 2. Choose a budget from the text. When the silence reaches it, the turn is over:
        #    go back to waiting, and return a reason.
        # 3. The turn is also over when it has stalled for cap_s.
        # 4. A turn that is over may have been only a backchannel: then return None.
        ### BEGIN SOLUTION
        if self.turn is None:
            if chunk.speech < 0.5 and not chunk.words:
                return None
            self.turn = Turn(chunk)
        turn = self.turn
        turn.hear(chunk)

        budget_s = self.finished_s if looks_finished(turn.text) else self.dangling_s
        if turn.silence_s >= budget_s:
            reason = "silence"
        elif turn.stalled_s >= self.cap_s:
            reason = "cap"
        else:
            return None

        self.turn = None
        if turn.over_agent and set(split_words(turn.text)) <= BACKCHANNELS:
            return None
        return reason
        ### END SOLUTION


# %% [markdown]
# These two checks play the same calls, and each needs the other: patience earns nothing if everyone
# is kept waiting, and speed earns nothing if everyone is cut off.

# %%
lab.hints("truncation")

# %%
lab.check("truncation")

# %%
lab.hints("wait")

# %%
lab.check("wait")

# %% [markdown]
# **Step 3: the cap.** It must end the turn of the caller in the crowd, and leave the long talker
# alone. What does the long talker have that the crowd has not? Add it, and run the cell again.

# %%
lab.hints("no_hangs")

# %%
lab.check("no_hangs")

# %% [markdown]
# **Step 4: the guard.** "Yeah" while the agent explains something is a backchannel. "Yeah" after it
# has asked a question and stopped is an answer. And "wait, no" over the agent is a turn too.

# %%
lab.hints("backchannels")

# %%
lab.check("backchannels")

# %% [markdown]
# Now hear yours on the calls that broke the first fix. `lab.answer` loads the version that is
# graded, so this also plays any edits that you make in `endpointer.py` itself.

# %%
if lab.ready("split_words", "looks_finished", "Turn", "Endpointer"):
    yours = partial(try_out, lab.answer("Endpointer"))
    display.explore(yours, name=display.picker("a caller who", list(calls)))

# %% [markdown]
# ## Off the line
#
# The grey line is what fixed timeouts do on these callers. The point is you.
# Before you drag: which slider moves it sideways, and which moves it up and down? Where is it when
# the two are equal? What goes wrong when the short budget is less than the words' 0.3 s lag?

# %%
callers = [build_call(seed, ["fluent", "thinking"], 6, "telephone") for seed in (7, 8)]
chunked, replays = [ChunkedCall(c) for c in callers], [Replay(c) for c in callers]
fixed = [summarise(score_policy(replays, f"fixed:{tenths / 10}")) for tenths in range(2, 17)]


def trade_off(make, finished_s, dangling_s):
    yours = summarise(score_endpointer(chunked, partial(make, finished_s, dangling_s)))
    alt = f"Turns cut off against mean wait, for fixed timeouts and for your endpointer: {yours}"
    ax = display.axes(str(yours), "mean wait (s)", "turns cut off (%)", alt=alt)
    waits, cuts = [s.mean_wait_s for s in fixed], [100 * s.truncation_rate for s in fixed]
    ax.plot(waits, cuts, ".-", color="grey", label="fixed timeouts")
    ax.plot(yours.mean_wait_s, 100 * yours.truncation_rate, "o", markersize=11, label="yours")
    ax.set(xlim=(0, 1.8), ylim=(-5, 105))
    return ax


if lab.ready("split_words", "looks_finished", "Turn", "Endpointer"):
    display.explore(
        partial(trade_off, lab.answer("Endpointer")),
        finished_s=display.slider("finished (s)", 0.1, 1.5, 0.55, 0.05),
        dangling_s=display.slider("dangling (s)", 0.1, 2.0, 1.3, 0.05),
    )

# %% [markdown]
# The grader makes an `Endpointer()` with your defaults and gives it calls that you have not heard,
# one chunk at a time. It must answer each chunk before it gets the next.

# %%
lab.export()

# %% [markdown]
# Save this notebook, and go on to [who still gets cut off](3-who-gets-cut-off.ipynb).
