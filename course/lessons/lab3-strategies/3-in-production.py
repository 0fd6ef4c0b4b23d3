# %% [markdown]
# # What goes wrong in production
#
# **Goal:** hear four failures that no demo shows, mend each, and build a controller to a brief.
#
# **Time:** 50 minutes. You write `on_empty_turn` and `build_controller`, and answer one question.
#
# The recogniser, the turn service and the language model here are all scripted. Nothing needs a key
# or a network.

# %%
from dataclasses import replace

from autograder.notebook import open_lab
from voicekit import display
from voicekit.turntaking import (
    ClassifierStop,
    EagerStop,
    ExternalStart,
    ExternalStop,
    MarkerStop,
    SpeechTimeoutStop,
    TurnController,
    mute,
    scenes,
)

lab = open_lab("lab3-strategies")

# %% [markdown]
# ## A late transcript
#
# The recogniser runs in someone else's data centre, and today its last word is 1.7 s late. Most
# frameworks wait for a final transcript until a fixed deadline after the speech. Here that is
# `stt_wait_s`.
#
# What does the agent answer first, and what happens when the word turns up? Then find the shortest
# wait that mends it. Does a longer one than that make this call any slower?

# %%
late = scenes.late_transcript(1.7)


def waiting(stt_wait_s):
    def controller():
        return TurnController(stop=SpeechTimeoutStop(), stt_wait_s=stt_wait_s)

    answered = [answer.text for answer in late.rehearse(controller()).of("answer")]
    return late.chart(controller()), f"The model was given: {answered}"


display.explore(waiting, stt_wait_s=display.slider("stt_wait_s", 0.5, 3.0, 1.0, 0.1))

# %% [markdown]
# It is a deadline, not a delay, and nobody knows the right one in advance. So unless you give one,
# the controller keeps count of the speech that it has heard and has no words for. It waits for
# those, for as long as this recogniser has shown that it needs.

# %%
display.show(late.chart(TurnController(stop=SpeechTimeoutStop()), "With no deadline given"))

# %% [markdown]
# ## A cough that interrupts
#
# The VAD takes a cough for speech, and the agent stops. No words come, so the stop timeout closes an
# **empty turn**, and there is nothing to answer. Listen to what that leaves.

# %%
cough = scenes.cough()
controller = TurnController(stop=SpeechTimeoutStop(), on_empty=lambda turn: None)
display.show(cough.chart(controller, "A cough, and no rule for empty turns"))

# %% [markdown]
# After a long silence the agent **resumes** in mid-sentence, as if nothing had happened. That is
# the controller's last resort, so that the two sides don't wait for each other for ever. But what
# if the sound was "stop", and the recogniser missed it? It is better to run the model anyway, on a
# **prompt** from us that says what happened. Not always, though:
#
# - If the agent was only waiting, nothing is stuck, and answering a door slam is intrusive.
# - In a noisy room the recovery gets interrupted too, and so does the next, for ever.
# - A realtime model hears the audio itself, and has already made up its own mind.
#
# **Exercise.** Write the rule. The wording of the prompts is yours.


# %%
def on_empty_turn(turn):
    """A prompt for the model, or None to leave this empty turn unanswered.

    turn.interrupted   it stopped the agent
    turn.recoveries    empty turns answered in a row before this one; words reset it to 0
    turn.realtime      the model hears the audio itself
    """
    # 1. A realtime model, or an agent that was only waiting: no answer.
    # 2. The first time, have the agent go on or ask again.
    # 3. The second time in a row, use another prompt: have it mention the noise.
    # 4. After that, no answer.
    ### BEGIN SOLUTION
    prompts = (
        "A sound cut you off, but no words came. Go on, or ask the caller to say it again.",
        "Noise has cut you off again. Say so, and ask whether they can move somewhere quieter.",
    )
    if turn.realtime or not turn.interrupted or turn.recoveries >= len(prompts):
        return None
    return prompts[turn.recoveries]
    ### END SOLUTION


# %%
lab.hints("empty_turns")

# %%
lab.check("empty_turns")

# %%
if lab.ready("on_empty_turn"):
    controller = TurnController(stop=SpeechTimeoutStop(), on_empty=on_empty_turn)
    display.show(cough.chart(controller, "The same cough, with your rule"))

# %% [markdown]
# ## A silent caller
#
# No speech means no turn, so no stop strategy and no cap will ever fire. That takes a timer of its
# own, `idle_s`, which starts each time the agent finishes.

# %%
display.show(scenes.silent_caller().chart(TurnController(stop=SpeechTimeoutStop(), idle_s=5)))

# %% [markdown]
# Sometimes we want the opposite: not to hear the caller at all. While any **mute** rule holds,
# their speech and words are dropped.
#
# | Rule | Mutes |
# |---|---|
# | `mute.while_bot_speaks` | whenever the agent speaks |
# | `mute.during_first_speech` | while it first speaks |
# | `mute.until_first_speech_ends` | from the start of the call until then |
# | `mute.during_tool_calls` | while a tool, such as a payment, is running |

# %%
controller = TurnController(stop=SpeechTimeoutStop(), mute=[mute.during_first_speech])
display.show(cough.chart(controller, "The same cough, muted"))

# %% [markdown]
# ## An eager answer
#
# Some recognisers detect turns themselves, and send an early guess before they are sure.
# `EagerStop` starts the model on that guess, and keeps the reply back. If the turn ends with the
# same words, the reply is ready. If the caller goes on, it must be **withdrawn**.

# %%
guessing = scenes.eager()
display.show(guessing.chart(TurnController(ExternalStart(), EagerStop())))

# %% [markdown]
# Follow the `answer` lane: the caller never hears the first one. Here is what the guessing buys
# and costs, with a model that takes 0.4 s.

# %%
for stop in (ExternalStop(), EagerStop()):
    played = guessing.rehearse(TurnController(ExternalStart(), stop))
    wait_s = played.bot[-1].start - guessing.call.truth.turns[-1].end
    print(f"{stop.name:13} wait: {wait_s:.2f} s   runs of the model: {len(played.of('answer'))}")

# %% [markdown]
# **Question (5 points).** What limits the time that an eager answer can save? Now suppose that the
# model can call a tool that cancels an order, and the caller says "Cancel my order… no, only the
# lamp". What can go wrong, and what rule would you give your application?

# %% [markdown] question="eager_cost"
# It saves at most the smaller of two times: the model's own delay, and the gap between the guess
# and the confirmed end. Here the first is the limit, 0.4 s. The price is a wasted run for every
# wrong guess. Text can be withdrawn, but an action can't: a speculative answer to "Cancel my order"
# might call the tool before "no, only the lamp" arrives. So nothing from a speculative answer may
# be spoken, run or written to the conversation until it is confirmed.

# %% [markdown]
# ## Let the model say "not yet"
#
# The language model that answers could also judge whether to. `MarkerStop` has it begin each reply
# with a marker: ● the caller is done, ◐ they will go on shortly, ○ they need time. The last two
# hold the turn for 5 s and 10 s, and then re-prompt the caller.
#
# Our stand-in for the model knows just one thing.


# %%
def scripted_model(answer):
    return "○" if answer.text.endswith("pen") else "● Okay, let me look that up."


pen = scenes.needs_time()
pen.bot = replace(pen.bot, reply=scripted_model)
display.show(pen.chart(TurnController(stop=[SpeechTimeoutStop(), MarkerStop()])))

# %% [markdown]
# Small models often forget the markers. `ClassifierStop` asks a separate, simpler question at each
# pause. Any function that gives "complete", "short" or "long" will do.


# %%
def scripted_classifier(text, bot_text):
    return "long" if text.endswith("pen") else "complete"


stop = [SpeechTimeoutStop(), ClassifierStop(scripted_classifier)]
display.show(pen.chart(TurnController(stop=stop), "The same caller, with a classifier"))

# %% [markdown]
# ## A controller to a brief
#
# A pharmacy wants a phone agent, and has sent you this.
#
# 1. The call opens with a legal notice. Nothing may interrupt it, and talk over it is ignored.
# 2. The same holds while a payment, which is a tool call, is running.
# 3. At other times a sentence stops the agent within 1.5 s. A cough or "mm-hmm" doesn't.
# 4. Callers pause for up to 0.6 s in mid-sentence. When they are done, even after one word, run the
#    model within 1 s if the transcript is in.
# 5. The final transcript can be 1.6 s late. Never answer half a sentence.
# 6. After "hold on", "one moment" or "let me check", allow at least 6 s.
# 7. If the caller says nothing for 6 s after the agent has spoken, check on them.
# 8. However noisy the line, answer within 10 s of the caller's last word arriving.
#
# Line 8 is the hard cap, which a controller takes as `hard_cap_s`. One line needs no setting.
#
# **Exercise.** Meet the brief. Any strategies will do, yours or the library's, and the next cell
# fetches yours from the last notebook. The scenarios have no audio, so leave Smart Turn out.

# %%
BreakIn = lab.answer("BreakIn")
PatientStop = lab.answer("PatientStop")


# %%
def build_controller():
    """A new TurnController, with new strategies, for one call to the pharmacy."""
    ### BEGIN SOLUTION
    return TurnController(
        start=BreakIn(),
        stop=PatientStop(quiet_s=0.7, hold_s=7),
        mute=[mute.until_first_speech_ends, mute.during_tool_calls],
        idle_s=6,
        hard_cap_s=9,
        on_empty=on_empty_turn,
    )
    ### END SOLUTION


# %%
lab.hints("brief")

# %%
lab.check("brief")

# %%
lab.export()

# %% [markdown]
# Here it is on the call from the last notebook. The agent's first speech is now the notice. Watch
# the thinking pause: does meeting the brief make this a good agent? What would you add to it?

# %%
if lab.ready("build_controller"):
    display.show(scenes.ordinary().chart(build_controller(), "Your pharmacy controller"))

# %% [markdown]
# ## Try your own voice
#
# Record yourself, or upload a file. Then drag across each of your turns to mark it, and see your
# controller's score. The recording stays on your own server, outside this lab's folder, and is not
# submitted.

# %%
if lab.ready("build_controller"):
    display.own_voice(controller=lab.answer("build_controller"))

# %% [markdown]
# Now live. Ask the agent something, say "hold on", and break in while it answers.

# %%
if lab.ready("build_controller"):
    display.talk(controller=lab.answer("build_controller"))

# %% [markdown]
# ## Take it to work
#
# The same ideas go by other names in Pipecat (Python), jargo (Go) and LiveKit Agents. In Pipecat's
# column, … stands for `UserTurnStartStrategy` or `UserTurnStopStrategy`.
#
# | Here | Pipecat 1.19 | jargo | LiveKit Agents 1.9 (nearest) |
# |---|---|---|---|
# | `TurnController` | `UserTurnController` | `UserTurnProcessor` | `TurnHandlingOptions` |
# | `VadStart`, `TranscriptStart` | `VAD…`, `Transcription…` | `DefaultStartStrategies` | `interruption.mode="vad"` |
# | `MinWordsStart` | `MinWords…` | `NewMinWordsStart` | `interruption.min_words` |
# | `WakePhraseStart` | `WakePhrase…` | `NewWakePhraseStart` | |
# | `SpeechTimeoutStop` | `SpeechTimeout…` | `NewSpeechTimeoutStop` | `endpointing.min_delay` |
# | `SmartTurnStop` | `TurnAnalyzer…` | `NewTurnAnalyzerStop` | a turn detector, with `endpointing.max_delay` |
# | `ExternalStop` | `External…` | `NewExternalStop` | `turn_detection="stt"` |
# | `EagerStop` | `Eager…` | the eager stop | `preemptive_generation` |
# | `MarkerStop` | `LLMTurnCompletion…` | `LLMTurnCompletionStop` | |
# | `ClassifierStop` | `Classifier…` | `ClassifierStop` | |
# | `stop_mode`, `stop_merge` | `StrategyMode`, `MergeMode` | `StopMode`, `StopMergeMode` | |
# | `mute.while_bot_speaks` | `AlwaysUserMuteStrategy` | `NewAlwaysUserMute` | `interruption.enabled=False` |
# | `stop_timeout_s` | `user_turn_stop_timeout` | `StopTimeout` | |
# | `idle_s` | `user_idle_timeout` | `IdleTimeout` | `user_away_timeout` |
# | `on_empty` | `EmptyUserTurnConfig` | `EmptyUserTurn` | resuming after a false interruption |
#
# One thing to check when you get there: Pipecat's stop timeout starts again with every sound, and
# never ends a turn while the VAD hears speech. It is not a hard cap.
