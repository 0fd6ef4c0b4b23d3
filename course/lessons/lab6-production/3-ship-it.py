# %% [markdown]
# # Ship it
#
# **Goal:** see a slow recogniser break lab 2's design, mend it, and run `production.py` in a
# pipeline.
#
# **Time:** 45 minutes. You write `Endpointer`.

# %%
from functools import partial

import numpy as np

from autograder.notebook import open_lab
from voicekit import display
from voicekit.calls import Tape, bank, build_call
from voicekit.chart import Lane
from voicekit.endpointing import Replay, hard_calls, score_policy
from voicekit.endpointing.backchannels import BackchannelGuard
from voicekit.endpointing.transcripts import HABITS, timed_words
from voicekit.live.adapters import endpointer_stop
from voicekit.scoring import download, read_calls, score_turns, summarise
from voicekit.text import split_words
from voicekit.turntaking import Chunker, TurnController, frames_of, in_order, rehearse, run
from voicekit.turntaking.lanes import finals_lane

lab = open_lab("lab6-production")

# %% [markdown]
# ## The recogniser that you get
#
# So far each word has arrived 0.3 s after it was said. Many recognisers send **finals only**:
# nothing while the caller speaks, and the whole phrase some time after they pause. That time is the
# **lag**, and on a busy day it is a second or more.
#
# Here is lab 2's design, with its budgets in a table like those that you have just fitted.

# %%
DANGLING = split_words("the a my to on for with of and or but if is um uh")
BUDGETS = dict.fromkeys(DANGLING, 1.4) | {"*": 0.6}


class Hasty:
    """Right for as long as the words keep up with the speech."""

    def __init__(self):
        self.in_turn = False

    def push(self, chunk):
        now_s = chunk.time_s
        if not self.in_turn:
            if chunk.speech < 0.5 and not chunk.words:
                return None
            self.in_turn, self.last_word = True, ""
            self.last_speech_s = self.last_words_s = now_s
        if chunk.speech >= 0.5:
            self.last_speech_s = now_s
        if words := split_words(" ".join(chunk.words)):
            self.last_word, self.last_words_s = words[-1], now_s

        budget_s = BUDGETS.get(self.last_word, BUDGETS["*"]) if self.last_word else 1.4
        if now_s - self.last_speech_s >= budget_s or now_s - self.last_words_s >= 3:
            self.in_turn = False
            return "turn over"
        return None


# %% [markdown]
# It gets all three of these callers right. Now tick **finals only** and raise the lag. Each caller
# shows a different fault. For each, find the lag at which it begins, and the line to blame.


# %%
def saying(opening, pauses):
    tape = Tape()
    end = tape.say(bank.find(opening, "john").pieces, 0.5, pauses).end
    return tape.call(opening, end + 1)


calls = {
    "greets you, then thinks": saying("Hi. I'm calling about my", [0.45, 1.2]),
    "talks without a pause": hard_calls.long_turn(1),
    "asks a short question": saying("Are you taking", []),
}
frames = {name: frames_of(np.pad(call.samples, (0, 64_000))) for name, call in calls.items()}


def try_out(make, name, finals_only, lag_s):
    call, endpointer = calls[name], make()
    sent = list(timed_words(call.words, lag_s, finals_only=finals_only, punctuates=True))
    chunks = filter(None, map(Chunker().push, in_order(frames[name], sent)))
    decisions = [chunk.time_s for chunk in chunks if endpointer.push(chunk)]
    title = f"{summarise(score_turns(call.truth, decisions))}; answers given: {len(decisions)}"
    lanes = Lane("said", call.words, "neutral"), finals_lane(sent)
    return display.agent_chart(call, decisions, *lanes, title=title, truth=False)


def explore(make, finals_only, lag_s):
    display.explore(
        partial(try_out, make),
        name=display.picker("a caller who", list(calls)),
        finals_only=display.checkbox("finals only", finals_only),
        lag_s=display.slider("lag (s)", 0.3, 2.5, lag_s, 0.1),
    )


explore(Hasty, finals_only=False, lag_s=0.3)

# %% [markdown]
# ## Words that are owed
#
# All three faults come from one belief: that the text is up to date.
#
# 1. **Stale words.** In the thinking pause the text is still "Hi.", which looks finished.
# 2. **A cap on honest talk.** No words for 3 s used to mean noise. Now it means a long phrase.
# 3. **A second answer.** Words that come after their turn has ended start another one.
#
# Why not make every budget as long as the worst lag? That stops the first fault, and makes every
# caller pay for the recogniser's worst day. It is better to know when the text is behind. If the
# caller has spoken since the latest words arrived, more words are **owed**.
#
# ```
# the VAD hears   ████    ████████████
# words arrive               ▲ "Hi."        ▲ "I'm calling about my."
# owed            ├─────────────────────────┤
# silence                             ├───────────────┤ the budget for "my"
# ```
#
# While words are owed, don't judge the text. But a cough brings no words, and a recogniser can lose
# some, so give up at a **deadline**. And the budget is still silence since the *speech* ended: if
# the words took longer than that, answer as soon as they come.
#
# **Exercise.** Write `push`. Begin with a copy of `Hasty`'s, and mend it a step at a time.


# %%
class Endpointer:
    """Ends turns on the caller's latest words, however late they come.

    `deadline_s` is the longest lag to wait for. The recogniser sends a phrase at the latest when it
    has lasted `longest_phrase_s`.
    """

    def __init__(self, budgets=BUDGETS, deadline_s=2.0, longest_phrase_s=15.0):
        self.budgets, self.deadline_s, self.longest_phrase_s = budgets, deadline_s, longest_phrase_s
        self.in_turn = False

    def push(self, chunk):
        """Return None to go on listening, or a reason such as "silence" to end the turn."""
        # 1. While words are owed, wait for deadline_s of silence. Otherwise wait for the last
        #    word's budget in self.budgets.
        # 2. Let only speech start a turn.
        # 3. Make the cap as long as honest words can take: the longest phrase, then the deadline.
        ### BEGIN SOLUTION
        now_s, speech = chunk.time_s, chunk.speech >= 0.5
        if not self.in_turn:
            if not speech:
                return None
            self.in_turn, self.last_word = True, ""
            self.last_speech_s = self.last_words_s = now_s
        if speech:
            self.last_speech_s = now_s
        if words := split_words(" ".join(chunk.words)):
            self.last_word, self.last_words_s = words[-1], now_s

        owed = self.last_words_s <= self.last_speech_s
        budget_s = self.budgets.get(self.last_word, self.budgets["*"])
        silence_s = now_s - self.last_speech_s  # not from the words
        stalled_s = now_s - self.last_words_s
        if silence_s >= (self.deadline_s if owed else budget_s):
            reason = "deadline" if owed else "silence"
        elif stalled_s >= self.longest_phrase_s + self.deadline_s:
            reason = "cap"
        else:
            return None
        self.in_turn = False
        return reason
        ### END SOLUTION


# %% [markdown]
# The checks give it budgets and limits of their own, so read those from `self`. The first two need
# only step 1.

# %%
lab.hints("late_words")

# %%
lab.check("late_words")

# %%
lab.hints("no_needless_wait")

# %%
lab.check("no_needless_wait")

# %%
lab.hints("every_turn_ends")

# %%
lab.check("every_turn_ends")

# %% [markdown]
# Hear yours on the calls that broke `Hasty`. What happens to the wait as the lag grows? At what lag
# does the first caller get an answer to words that have not come?

# %%
if lab.ready("Endpointer"):
    explore(lab.answer("Endpointer"), finals_only=True, lag_s=1.0)

# %% [markdown]
# To ship budgets that you fitted, paste them over `BUDGETS` above, and run the cells again. Raise
# any that are under 0.4 s: the table knew each last word at once, and a live agent doesn't.
#
# `production.py` gets your answers from all three notebooks, so save the other two first.

# %%
lab.export()

# %% [markdown]
# ## In a pipeline
#
# A voice agent is a **pipeline**: audio goes to a VAD and a recogniser, both feed a turn controller,
# and its decisions start and stop the language model and the voice. Your endpointer is one part of
# that controller. The others come from lab 3: a guard that lets the agent talk through
# "mm-hmm", and time limits in case your part never decides. Here is a whole call, with a scripted agent and words a second late.


# %%
def pipeline(make):
    return TurnController(BackchannelGuard(), endpointer_stop(make()))


if lab.ready("Endpointer"):
    call = build_call(3, ["thinking", "fluent"], turns=2)
    sent = list(timed_words(call.words, HABITS["finals only"]))
    played = rehearse(pipeline(lab.answer("Endpointer")), call.samples, sent)
    parts = finals_lane(sent), *played.lanes()
    starts = [line.start for line in played.bot]
    display.hear_agent(call, starts, *parts, title="Your endpointer in a pipeline", truth=False)

# %% [markdown]
# Recognisers have more bad habits than one. Try them all before a supplier does it for you. Which
# still hurt, and is the harm a cut-off or a wait?


# %%
def scored(make, habits):
    scores = []
    for name, call in calls.items():
        decisions = run(pipeline(make), frames[name], timed_words(call.words, habits))
        ends = [it.time_s for it in decisions if it.kind == "turn_stopped"]
        scores += score_turns(call.truth, ends)
    return summarise(scores)


if lab.ready("Endpointer"):
    for name, habits in HABITS.items():
        print(f"{name:18}", scored(lab.answer("Endpointer"), habits))

# %% [markdown]
# Yours has a blind spot. It takes any words that arrive in a silence for the latest, but a slow
# recogniser may still be sending earlier ones. The library's policies keep account of each stretch
# of speech, and learn the lag as the call goes on.
#
# So compare, on calls that you have not tuned to: real ones, if you have fetched them. Here the
# exported file itself runs, just as it would in a terminal with
# `voicekit score FOLDER --policy production.py --finals-only --lag 1`. For calls with no
# transcript, give `--asr` in place of the last two options, or every turn will wait for the deadline.

# %%
if lab.ready("Endpointer", "production.py"):
    if any(download.default_folder().glob("transcript/*.json")):
        unheard = read_calls(download.default_folder())
    else:
        unheard = [build_call(seed, ["thinking", "fluent", "digits"], 6) for seed in range(4)]
    replays = [Replay(call, lag_s=1.0, finals_only=True) for call in unheard]
    for policy in ("fixed:0.7", "fixed:1.1", "production.py", "best"):
        print(f"{policy:14}", summarise(score_policy(replays, policy)))

# %% [markdown]
# No rule that reads the words can answer before they come. If a plain timeout as long as the lag
# does about as well here, the thing to mend next is the recogniser.
#
# ## In Pipecat or LiveKit
#
# Each framework's adapter runs the very controller that you have just tried, and takes the exported
# file unchanged. They are optional installs, so these lines are for your own project, where you have
# a `transport` or a room, a recogniser `stt`, a model `llm` and a voice `tts`. Make one for each call.
#
# ```python
# from voicekit.adapters.pipecat import PipecatTurns
#
# turns = PipecatTurns("production.py")
# # For your transport:
# params = TransportParams(
#     audio_in_enabled=True, audio_out_enabled=True, audio_out_filter=turns.output_filter
# )
# caller, agent = LLMContextAggregatorPair(context, user_params=turns.user_params)
# steps = [transport.input(), stt, caller, llm, tts, transport.output(), agent]
# pipeline = Pipeline(turns.wire(steps))
# ```
#
# ```python
# from voicekit.adapters.livekit import LiveKitTurns
#
# session = AgentSession(
#     stt=stt, llm=llm, tts=tts, turn_handling={"turn_detection": "manual"}, aec_warmup_duration=None
# )
# LiveKitTurns(session, "production.py")
# await session.start(agent, room=ctx.room)
# ```
#
# To ship the library's policy instead, put a name such as `"best:0.7"` in place of the file's. The
# manual's pages `docs/pipecat.md` and `docs/livekit.md` say how to install each.
#
# ## Talk to it
#
# Say something that is finished, and then something that stops on "the". Your code gets each
# phrase only once you pause.

# %%
if lab.ready("Endpointer"):
    display.talk(endpointer=lab.answer("Endpointer"))

# %% [markdown]
# **Question (5 points).** Your `production.py` is to replace a 0.7 s timeout next week. Write the
# plan in five or six sentences: what you measure beforehand and on which calls, how you choose
# `deadline_s`, what you watch afterwards, what would make you roll back, and one fault that your
# figures would miss.

# %% [markdown] question="release_plan"
# I would audit a few hundred recent calls for the cut-off rate and the median and 90th percentile
# delay, with intervals. On calls that the budgets were not fitted to, I would replay
# `production.py` at our recogniser's real lag, beside a timeout with the same mean wait, split by
# kind of caller. I would log the lag at busy hours and set `deadline_s` just above its 99th
# percentile, since a shorter one judges without the words and a longer one is what each cough
# costs. It would go to a tenth of calls first, with the same audit on both groups each day and a
# count of turns that end on the deadline or the cap. I would roll back if cut-offs did not fall, or
# the 90th percentile delay rose by more than half a second. The audit misses callers who are cut
# off and give up, so I would also listen to a sample of calls each week.

# %% [markdown]
# Save all three notebooks, and see where you stand. That is the course: go and measure your own.

# %%
lab.progress()
