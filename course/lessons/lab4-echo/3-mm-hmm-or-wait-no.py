# %% [markdown]
# # "Mm-hmm" or "wait, no"?
#
# **Goal:** stop the agent for an interruption, but not for its echo or a polite noise, and put a
# price on each kind of mistake.
#
# **Time:** 60 minutes. You write `SpeechTimer`, `should_stop` and `BargeIn`, and export
# `bargein.py`.

# %%
from collections import deque
from functools import partial

import numpy as np

from autograder.notebook import open_lab
from voicekit import display
from voicekit.call import Spoken
from voicekit.calls import Tape, bank
from voicekit.chart import Curve, Lane, Mark, Track
from voicekit.echo import BargeInStart, cancel_echo, find_barge_in
from voicekit.echo.rooms import Room, impulse_response
from voicekit.echo.scenes import build_scene
from voicekit.endpointing.transcripts import timed_words
from voicekit.endpointing.words import word_list
from voicekit.turntaking import (
    Audio,
    ScriptedBot,
    SpeechDetector,
    SpeechTimeoutStop,
    TurnController,
    frames_of,
    rehearse,
)

lab = open_lab("lab4-echo")
find_delay = lab.answer("find_delay")
GuardedNLMS = lab.answer("GuardedNLMS")

# %% [markdown]
# ## Not all speech is an interruption
#
# Suppose for now that the echo is gone. The agent is explaining something, and the caller says two
# things. The first is a **backchannel**: it means "go on". Silero hears speech in both.

# %%
tape = Tape()
tape.backchannel(bank.find("Mm-hmm", "cori").pieces[0], 1.0)
tape.say(bank.find("Wait no, that's", "cori").pieces, 4.0)
caller = tape.mix(7)
probabilities = [frame.probability for frame in frames_of(caller)]
words = Lane("words", tape.words, "truth")
silero = Curve("Silero", probabilities, 0.032, threshold=0.5, limits=(0, 1))
display.show(display.timeline(caller, silero, words, title="Go on, or stop?"))

# %% [markdown]
# ## The first guard: how long?
#
# Someone who wants the floor keeps talking. So the **duration gate** waits for about 240 ms of
# sustained speech. Speech has tiny silences inside it, such as the one before a "t", so a dip of
# one or two chunks must not restart the clock.
#
# **Exercise.** Time the present stretch of speech.


# %%
class SpeechTimer:
    """Times a stretch of speech, from one True or False for each 32 ms chunk."""

    def __init__(self):
        self.speech = 0  # chunks of speech in this stretch
        self.quiet = 0  # quiet chunks in a row

    def push(self, is_speech):
        """The seconds of speech in the present stretch. Quiet chunks add nothing."""
        # 1. Update both counts.
        # 2. The third quiet chunk in a row ends the stretch.
        ### BEGIN SOLUTION
        if is_speech:
            self.speech, self.quiet = self.speech + 1, 0
        else:
            self.quiet += 1
        if self.quiet >= 3:
            self.speech = 0
        return self.speech * 0.032
        ### END SOLUTION


# %%
lab.hints("speech_timer")

# %%
lab.check("speech_timer")

# %% [markdown]
# Does the gate alone keep this "mm-hmm" out?

# %%
if lab.ready("SpeechTimer"):
    timer = SpeechTimer()
    lasted = Curve("speech", [timer.push(p >= 0.5) for p in probabilities], 0.032, "s", 0.24)
    display.show(display.timeline(caller, lasted, words, title="The gate opens at the line"))

# %% [markdown]
# ## The second guard: which words?
#
# The **word check** looks at the transcript so far, and talks on if it holds only backchannels. The
# catch is that a recogniser's words arrive about 0.3 s after they end, well after the gate opens.
# So the agent needs some **patience**: how long it will talk over speech that has no words yet.
#
# **Exercise.** Combine the two guards. `ENGLISH.is_backchannel(text)` is the library's word list.

# %%
ENGLISH = word_list("en")
[ENGLISH.is_backchannel(text) for text in ("Mm-hmm.", "Yeah, okay", "Yeah, but")]


# %%
def should_stop(speech_s, text, min_speech_s=0.24, patience_s=0.9):
    """Whether to stop the agent.

    `speech_s` is the caller's longest stretch of speech so far. `text` is the words that have
    arrived, or "" if there are none yet.
    """
    # 1. Speech shorter than `min_speech_s` never stops the agent.
    # 2. If there are words, they decide.
    # 3. If there are none, stop once the speech has lasted `patience_s`.
    ### BEGIN SOLUTION
    if speech_s < min_speech_s:
        return False
    if text:
        return not ENGLISH.is_backchannel(text)
    return speech_s >= patience_s
    ### END SOLUTION


# %%
lab.hints("should_stop")

# %%
lab.check("should_stop")

# %% [markdown]
# ## The price of each mistake
#
# A **false stop** is a stop for something that was no interruption. The **time to yield** runs from
# the caller's first sound to the agent's stop. Let's measure both, on every backchannel and every
# interruption in the speech bank.


# %%
def moments(line):
    """(time, longest stretch of speech, words so far) for each chunk of a line, said at time 0."""
    said, timer, longest = Tape(), SpeechTimer(), 0
    said.say(line.pieces, 0.512)
    for i, frame in enumerate(frames_of(said.mix(3)), 1):
        longest = max(longest, timer.push(frame.probability >= 0.5))
        text = " ".join(word.text for word in said.words if word.end + 0.3 <= i * 0.032)
        yield i * 0.032 - 0.512, longest, text


def cost(rule):
    """The mean time to yield in seconds, and the percentage of backchannels that stop the agent."""
    stops = {
        kind: [next((time for time, *heard in line if rule(*heard)), None) for line in lines]
        for kind, lines in heard_lines.items()
    }
    waits = [2.5 if stop is None else stop for stop in stops["interruption"]]  # a miss costs 2.5 s
    return np.mean(waits), 100 * np.mean([stop is not None for stop in stops["backchannel"]])


# %% [markdown]
# One curve lengthens the gate and reads no words. The other keeps the gate at 0.24 s and lengthens
# the patience. Each point is labelled with its setting, and the table gives its figures. The best
# place is the bottom left. Which gets to no false stops sooner? And which would you trust with a
# caller who says "yeah, okay, right" in one breath?

# %%
if lab.ready("SpeechTimer", "should_stop"):
    kinds = ("backchannel", "interruption")
    heard_lines = {kind: [list(moments(line)) for line in bank.lines(kind)] for kind in kinds}
    gate = {s: cost(lambda speech_s, text, s=s: speech_s >= s) for s in (0.24, 0.5, 0.7, 0.9)}
    both = {s: cost(partial(should_stop, patience_s=s)) for s in (0.4, 0.6, 0.9)}

    alt = "False stops fall as the time to yield grows, for the gate alone and with the word check."
    title = f"{len(heard_lines[kinds[0]])} backchannels, {len(heard_lines[kinds[1]])} interruptions"
    ax = display.axes(title, "mean time to yield (s)", "false stops (%)", alt=alt)
    curves = ("gate", gate, "o-", "gate alone"), ("patience", both, "s--", "with the word check")
    for (setting, points, style, label), side in zip(curves, ("left", "right"), strict=True):
        (drawn,) = ax.plot(*zip(*points.values(), strict=True), style, label=label)
        place = {"xytext": (7, 5) if side == "left" else (-7, -8), "textcoords": "offset points"}
        for seconds, (yield_s, false) in points.items():
            name = f"{setting} {seconds} s"
            ax.annotate(name, (yield_s, false), ha=side, color=drawn.get_color(), **place)
            print(f"{name:<15} yields in {yield_s:.2f} s, with {false:3.0f}% false stops")
    ax.margins(0.15)
    display.show(ax)

# %% [markdown]
# ### Stop first, ask later
#
# There is a third way: stop at the gate, and **resume** if the words turn out to be a backchannel,
# or never come. A false stop then costs a hiccup, not the rest of the sentence. The library's start
# strategy, `BargeInStart`, does either. Slide its patience to 0 and watch the agent's row.


# %%
def with_patience(patience_s):
    controller = TurnController([BargeInStart(patience_s=patience_s)], [SpeechTimeoutStop()])
    script = ScriptedBot([Spoken(0, 7, "the agent explains")])
    call = rehearse(controller, caller_frames, timed_words(tape.words), script)
    marks = [Mark(d.time_s, d.kind.value) for d in call.of("interruption", "resume")]
    agent = Lane("agent", call.bot, "agent")
    return display.timeline(caller, words, agent, *marks, title=f"Patience {patience_s:.1f} s")


caller_frames = frames_of(caller)
display.explore(with_patience, patience_s=display.slider("patience (s)", 0, 1.2, 0.9, step=0.1))

# %% [markdown]
# **Question (4 points).** Your agent reads out long delivery instructions to callers who say "okay"
# a lot. Choose a gate, a patience, and whether to resume. Give the false stops and the time to
# yield that you expect from the plot, and one reason why real calls could come out worse.

# %% [markdown] question="operating_point"
# I would keep the 0.24 s gate, with the word check and a patience of about 0.9 s. On the plot that
# gives no false stops and a time to yield of about 0.7 s, against about 0.3 s for the gate alone,
# which stops for most backchannels. These callers backchannel far more often than they interrupt,
# so the wait is worth it, and I would resume after any stop that brings no real words. Real calls
# could be worse because recognisers often drop or mishear "mm-hmm", and send their words later.

# %% [markdown]
# ## Put it together
#
# Back to the echo, and first to a microphone that has none: the caller wears headphones, or their
# browser has already cancelled it. They break in at 2.2 s, the agent yields, and at 6 s it answers.
# Your filter has nothing to remove, so what could go wrong? Watch Silero after 6 s.

# %%
dry = build_scene(4, onset_s=2.2, seconds=8, user_db=10, noise_db=-70)
echo_free, played = dry.mic - dry.echo, dry.playback.copy()
played[44000:96000] = 0
if lab.ready("NLMS", "GuardedNLMS"):
    left = GuardedNLMS().process(echo_free, played)
    powers = [np.mean(sound.reshape(-1, 512) ** 2, axis=1) for sound in (left, echo_free)]
    parts = (
        Track("playback", played, "agent"),
        Track("residual", left),
        Curve("Silero", [f.probability for f in frames_of(left)], 0.032, threshold=0.5),
        Curve("residual over mic", 10 * np.log10(powers[0] / powers[1]), 0.032, "dB", 0),
    )
    display.show(display.timeline(echo_free, *parts, title="An echo that the filter made"))

# %% [markdown]
# The guard only slows the learning, so the caller's voice still nudges the weights off zero. When
# the agent next speaks, the filter subtracts an echo that isn't there, which *adds* the agent's
# voice. It is faint, but it is all there is to hear, so the agent would stop for itself.
#
# The lowest curve shows the cure. Taking away a real echo makes a chunk quieter. So whenever the residual
# is louder than the microphone, the filter is wrong, and the microphone is the better answer.
#
# This class joins your work from the last two notebooks, and ends with that rule. It listens to the
# first second of playback, finds the delay, and from then on feeds your filter the delayed
# playback.


# %%
class Canceller:
    """`find_delay`, then `GuardedNLMS`. It is `ready` once it has learnt from two seconds."""

    def __init__(self):
        self.mic = self.playback = np.zeros(0)  # heard, but not yet filtered
        self.filter, self.learnt, self.ready = None, 0, False

    def process(self, mic, playback):
        if self.filter is None and not (len(self.mic) or playback.any()):
            return mic  # the agent hasn't begun
        self.mic, self.playback = np.append(self.mic, mic), np.append(self.playback, playback)
        if self.filter is None:
            if len(self.mic) < 16000:
                return mic
            delay = max(find_delay(self.mic, self.playback) - 32, 0)  # 2 ms early, to be safe
            self.filter, self.playback = GuardedNLMS(), np.pad(self.playback, (delay, 0))
        count = len(self.mic)
        residual = self.filter.process(self.mic, self.playback[:count])
        self.mic, self.playback = self.mic[count:], self.playback[count:]
        self.learnt += count
        self.ready = self.learnt >= 32000
        residual = residual[-len(mic) :]
        return residual if residual @ residual < mic @ mic else mic  # never add an echo


# %% [markdown]
# Is that enough? Here the caller comes in at 3 s. Look at what Silero says before then, and at the
# lower curve: the residual's power against the microphone's loudest in the last quarter second.

# %%
scene = build_scene(4, onset_s=3, seconds=4.8, user_db=3)
if lab.ready("find_delay", "NLMS", "GuardedNLMS"):
    canceller = Canceller()
    mic, playback = scene.mic.reshape(-1, 512), scene.playback.reshape(-1, 512)
    left = np.array([canceller.process(*chunk) for chunk in zip(mic, playback, strict=True)])
    loudest = [np.mean(mic[max(i - 7, 0) : i + 1] ** 2, axis=1).max() for i in range(len(mic))]
    share = 10 * np.log10(np.mean(left**2, axis=1) / loudest)
    speech = [frame.probability for frame in frames_of(left.ravel())]
    parts = (
        Track("residual", left.ravel()),
        Curve("Silero", speech, 0.032, threshold=0.5, limits=(0, 1)),
        Curve("residual's share", share, 0.032, "dB", threshold=-15),
        Lane("caller", scene.words, "truth"),
    )
    display.show(display.timeline(scene.mic, *parts, title="A faint echo is still a voice"))

# %% [markdown]
# Silero cares little about volume, so it can go on hearing an echo that is 20 dB down. The level
# tells them apart: the filter takes away most of an echo, and little of the caller. The line is at
# -15 dB, a share of 0.03. The caller dips under it between syllables, so we take the residual's
# highest power in three chunks.
#
# **Exercise.** Write the detector. It works from the sound alone, so it is the "stop first" half of
# an agent. The grader streams it scenes in rooms that you haven't heard, in which nobody speaks for
# the first two seconds, and gives marks for three things:
#
# | Check | Full marks |
# |---|---|
# | Echo removed | 15 dB after the first two seconds, with 70% of the caller's voice kept |
# | False stops | None for echo, a blip or a loud noise, from a detector that stops for the caller |
# | Time to yield | 0.65 s, from a detector that doesn't stop as soon as it hears itself |


# %%
class BargeIn:
    """Hears a caller over the agent's echo, 512 samples at a time."""

    def __init__(self):
        self.canceller = Canceller()
        self.vad = SpeechDetector()
        self.timer = SpeechTimer()
        self.mic_powers = deque(maxlen=8)  # the mean square of each of the latest chunks
        self.residual_powers = deque(maxlen=3)

    def push(self, mic, playback):
        """(residual, stop): this chunk without its echo, and whether the agent should stop."""
        # 1. Cancel the echo.
        # 2. Score the residual: `self.vad.push(Audio(residual))[0].probability`.
        # 3. Note both powers. It's loud if the residual's highest is over 0.03 of the microphone's.
        # 4. The chunk is the caller's if it is speech, is loud, and the canceller is ready.
        # 5. Stop when the caller's speech has lasted 0.24 s.
        ### BEGIN SOLUTION
        residual = self.canceller.process(mic, playback)
        speech = self.vad.push(Audio(residual))[0].probability >= 0.5
        self.mic_powers.append(np.mean(mic**2))
        self.residual_powers.append(np.mean(residual**2))
        loud = max(self.residual_powers) > 0.03 * max(self.mic_powers)
        return residual, self.timer.push(speech and loud and self.canceller.ready) >= 0.24
        ### END SOLUTION


# %%
lab.hints("echo_removed")

# %%
lab.check("echo_removed")

# %%
lab.hints("false_stops")

# %%
lab.check("false_stops")

# %%
lab.hints("time_to_yield")

# %%
lab.check("time_to_yield")

# %%
lab.export()

# %% [markdown]
# ## A room that fights back
#
# Your filter assumes a room that holds still and a loudspeaker that plays what it is given. Here
# the loudspeaker clips, and at 2.5 s someone moves the laptop. The caller comes in at 4.5 s,
# quieter than the echo. Where will yours stop?

# %%
rng = np.random.default_rng(8)
before, after = impulse_response(rng, 0.4, 3), impulse_response(rng, 0.4, 3)
hard_room = Room(before, delay_s=0.2, clip=0.4, moved_s=2.5, moved_response=after)
hard = build_scene(5, room=hard_room, onset_s=4.5, seconds=6.4, user_db=-3)

if lab.ready("find_delay", "NLMS", "GuardedNLMS", "SpeechTimer", "BargeIn"):
    detector = BargeIn()
    chunks = zip(hard.mic.reshape(-1, 512), hard.playback.reshape(-1, 512), strict=True)
    pieces, stops = zip(*(detector.push(*chunk) for chunk in chunks), strict=True)
    times = {
        "yours": (np.argmax(stops) + 1) * 0.032 if any(stops) else None,
        "library": find_barge_in(hard.mic, hard.playback).barge_in_s,
    }
    parts = (
        Track("your residual", np.concatenate(pieces)),
        Track("the library's", cancel_echo(hard.mic, hard.playback)),
        Lane("caller", hard.words, "truth"),
        *(Mark(time, name) for name, time in times.items() if time),
    )
    display.show(display.timeline(hard.mic, *parts, title="Where each would stop the agent"))

# %% [markdown]
# The library has the same parts as yours, each made sturdier. Its GCC-PHAT never stops running. Its
# filter is a Kalman filter, which works out its own caution at every frequency. And in place of one
# level, a small trained network asks whether the residual has the playback's harmonics or someone
# else's. Try it on your own recordings with `voicekit bargein MIC PLAYBACK`.
#
# ## What a browser does for you
#
# In a web page, one line puts an echo canceller in front of your microphone:
#
# ```js
# const stream = await navigator.mediaDevices.getUserMedia({ audio: { echoCancellation: true } });
# stream.getAudioTracks()[0].getSettings().echoCancellation;  // did you get it?
# ```
#
# It finds the delay, learns the room and suppresses what is left, all close to the sound card, so
# your server needs no copy of the playback. Three things remain yours:
#
# - **Coverage.** A browser must try to cancel the audio of a WebRTC call. Whether it also cancels
#   other sound that your page plays is up to the browser, so test it.
# - **The caller's voice.** It is built to spare a human listener any echo, and in double talk it
#   may turn the caller down too.
# - **Meaning.** It can't tell "mm-hmm" from "wait, no".
#
# So leave it on, and keep the gate and the word check behind it. Turn it off to record echo for a
# canceller of your own. On a phone line there is no such switch, and the caller's speakerphone is
# your problem.
#
# ## Try your own room
#
# Take your headphones off, and ask the agent for something. Let it talk for a few seconds, which
# your filter needs to learn the room, and then break in. Do it with `echoCancellation` off, so that
# your `BargeIn` is on its own, and again with it on, so that your microphone is all but free of
# echo. Does the agent ever stop for itself? With it on, what changes if `Canceller` always
# returns the residual?

# %%
if lab.ready("BargeIn"):
    display.talk(bargein=lab.answer("BargeIn"))

# %% [markdown]
# Save this notebook. The capstone puts this lab and the others into one agent.
