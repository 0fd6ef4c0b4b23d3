# %% [markdown]
# # A room is not one delay
#
# **Goal:** hear lab 1's echo removal fail in a room, see why, and find the delay in a way that a
# room can't blur.
#
# **Time:** 30 minutes. You write `find_delay`.

# %%
import numpy as np

from autograder.notebook import open_lab
from voicekit import display
from voicekit.chart import Lane, Mark, Track
from voicekit.echo.measures import echo_removed_db
from voicekit.echo.rooms import Room, impulse_response
from voicekit.echo.scenes import build_scene
from voicekit.models import speech_segments
from voicekit.simple_echo import estimate_echo, remove_echo

lab = open_lab("lab4-echo")

# %% [markdown]
# ## It worked in lab 1
#
# The agent talks, its voice comes back into the microphone, and nobody else says a word. A
# **scene** holds what was played and what was heard. In this first one, the echo is what lab 1
# assumed: the playback, 80 ms late.
#
# We measure a canceller by how much quieter it makes the echo, in decibels. Engineers call that the
# **ERLE** (echo return loss enhancement). 10 dB leaves a tenth of the power, 20 dB a hundredth.


# %%
def try_lab_1(scene):
    """Subtract one delay and one gain, and show where Silero still hears speech."""
    residual = remove_echo(scene.mic, scene.playback, *estimate_echo(scene.mic, scene.playback))
    heard = speech_segments(residual)
    stops = [Mark(segment.start, "agent stops", "error") for segment in heard[:1]]
    title = f"{echo_removed_db(scene.mic, residual):.0f} dB of echo removed"
    parts = Track("residual", residual), Lane("speech in residual", heard, "error"), *stops
    return display.timeline(scene.mic, *parts, title=title)


# %%
no_walls = Room(np.ones(1, np.float32), delay_s=0.08)
display.show(try_lab_1(build_scene(1, "echo", room=no_walls, seconds=4)))

# %% [markdown]
# Now the same words with the same delay, from a laptop on a kitchen table. Predict the ERLE, then
# run the cell and play the residual.

# %%
kitchen = Room(impulse_response(np.random.default_rng(3), reverb_s=0.4, direct_db=-3), delay_s=0.08)
scene = build_scene(1, "echo", room=kitchen, seconds=4)
display.show(try_lab_1(scene))

# %% [markdown]
# ## What a room does to a click
#
# Play one click through the loudspeaker, and record it. That recording is the room's **impulse
# response**: first the direct sound, then the table and the nearest walls, then a tail of
# reflections of reflections. The **reverberation time** is how long the tail takes to fall 60 dB.

# %%
click = np.zeros(8000, np.float32)
click[0] = 0.9
response = kitchen.echo(click)
display.listen({"click": click, "in the kitchen": response}, title="One click")

# %%
alt = "One tall spike at 80 ms, a few lower ones just after it, then a long tail that fades."
ax = display.axes("The kitchen's impulse response", "time (ms)", "amplitude", alt=alt)
ax.plot(np.arange(len(response)) / 16, response, linewidth=0.6)
ax.set_xlim(60, 260)
display.show(ax)

# %% [markdown]
# Every sample of the playback is a small click, and sets off a copy of that whole response. So the
# echo is the sum of thousands of delays, each with a gain of its own, called a **tap**:
#
# $$\text{echo}[t] = \sum_k h[k] \cdot \text{playback}[t - k]$$
#
# Lab 1 subtracts one tap. How much of the response's energy is in its largest?

# %%
share = np.max(response**2) / np.sum(response**2)
print(f"{share:.0%} of the energy; taking it out is worth {-10 * np.log10(1 - share):.1f} dB")

# %% [markdown]
# Move the microphone. `direct` is how much louder the direct sound is than all the rest, and it
# falls about 6 dB each time that the distance doubles. How high must it be for lab 1's method to
# remove 20 dB? Does Silero stop hearing the agent even then?


# %%
def in_room(direct_db):
    room = Room(impulse_response(np.random.default_rng(3), 0.4, direct_db), delay_s=0.08)
    return try_lab_1(build_scene(1, "echo", room=room, seconds=4))


rooms = {direct_db: in_room(direct_db) for direct_db in range(-6, 43, 6)}
display.explore(lambda db: rooms[db], db=display.slider("direct (dB)", -6, 42, 0, step=6))

# %% [markdown]
# ## The peak is smeared too
#
# The next lesson learns all the taps. It still needs the delay, to know where they begin: sound
# cards and networks add up to half a second before the room adds anything.
#
# Lab 1 scored every delay with a dot product. The Fourier transform gives all those scores at once.
# Multiply one spectrum by the conjugate of the other to get the **cross-spectrum**, and transform
# back. Doubling the length keeps the ends of the signals from wrapping round.

# %%
size = 2 * len(scene.mic)
cross = np.fft.rfft(scene.mic, size) * np.fft.rfft(scene.playback, size).conj()
plain = np.fft.irfft(cross)

# %% [markdown]
# At each frequency, the *angle* of `cross` says how late the echo is. Its *magnitude* only says how
# loud that frequency was. Speech has most of its power in a few low harmonics, so these outvote all
# the rest, and a slow wave can't mark a sharp moment.
#
# So give every frequency one vote: keep the angles, and set every magnitude to 1. This is
# **GCC-PHAT**, the generalised cross-correlation with phase transform.

# %%
phat = np.fft.irfft(np.exp(1j * np.angle(cross)))

alt = "The plain correlation has many broad peaks of like height. GCC-PHAT has one sharp spike."
axes = display.axes("Scores of each delay", "delay (ms)", ["plain", "GCC-PHAT"], alt=alt)
for ax, scores in zip(axes, (plain[:3200], phat[:3200]), strict=True):
    ax.plot(np.arange(3200) / 16, scores / scores.max(), linewidth=0.7)
    ax.plot(scores.argmax() / 16, 1, "o", label=f"peak at {scores.argmax() / 16:.1f} ms")
display.show(axes[0])

# %% [markdown]
# The true delay is 80 ms. Compare the lower curve with the impulse response above: with the voice
# divided out, what is left is the room.
#
# **Exercise.** Make that a function.


# %%
def find_delay(mic, playback, max_delay=8000):
    """How many samples late the echo is, from 0 to `max_delay`, by GCC-PHAT.

    `mic` and `playback` are equally long 16 kHz arrays.
    """
    # 1. Take the cross-spectrum, at twice the signals' length.
    # 2. Set its magnitudes to 1. Some may be 0, so don't divide by them as they are.
    # 3. Transform back, and return the best delay as an int.
    ### BEGIN SOLUTION
    size = 2 * len(mic)
    cross = np.fft.rfft(mic, size) * np.fft.rfft(playback, size).conj()
    scores = np.fft.irfft(cross / (np.abs(cross) + 1e-9))
    return int(scores[: max_delay + 1].argmax())
    ### END SOLUTION


# %%
lab.hints("find_delay")

# %%
lab.check("find_delay")

# %% [markdown]
# Lab 1 needed a stretch in which the caller was silent. Here the caller talks from the very start,
# ever louder. How loud must they be before each method loses the delay?

# %%
if lab.ready("find_delay"):
    for user_db in (0, 10, 20, 30, 40):
        busy = build_scene(3, room=kitchen, onset_s=0, seconds=1.5, user_db=user_db)
        old, new = estimate_echo(busy.mic, busy.playback)[0], find_delay(busy.mic, busy.playback)
        print(f"caller {user_db:+3} dB:  lab 1 {old / 16:5.1f} ms,  yours {new / 16:5.1f} ms")

# %% [markdown]
# **Question (3 points).** A colleague says: "So lab 1 only had the wrong delay. Put GCC-PHAT in,
# and it will work in the kitchen." Are they right? Use a number from this notebook. Two or three
# sentences.

# %% [markdown] question="one_tap"
# No. The right delay only lets us subtract the direct sound, which in the kitchen is about a third
# of the echo's energy, or about 2 dB. The rest arrives at thousands of other delays, each with its
# own gain, and Silero still hears it as speech.

# %% [markdown]
# Next: [learn all the taps](2-learn-the-room.ipynb). Save this notebook first, since the later ones
# use your `find_delay`.
