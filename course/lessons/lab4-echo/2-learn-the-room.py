# %% [markdown]
# # Learn the room
#
# **Goal:** write a filter that learns a room's taps while the agent talks. Watch the caller's voice
# wreck it, and guard it.
#
# **Time:** 45 minutes. You write `NLMS` and `GuardedNLMS`.

# %%
import numpy as np
from ipywidgets import SelectionSlider

from autograder.notebook import open_lab
from voicekit import display
from voicekit.chart import Curve, Lane, Track
from voicekit.echo.measures import echo_removed_db, speech_kept
from voicekit.echo.rooms import Room, impulse_response
from voicekit.echo.scenes import build_scene

lab = open_lab("lab4-echo")

# %% [markdown]
# ## Guess, listen, correct
#
# Here is a small study, with the delay already taken out. We can't ask every caller to play a
# click, so we have to learn its taps from the agent's own speech.

# %%
study = Room(impulse_response(np.random.default_rng(5), reverb_s=0.15, direct_db=0))
alone = build_scene(2, "echo", room=study, seconds=3)
display.listen({"playback": alone.playback, "microphone": alone.mic}, title="Only echo")

# %% [markdown]
# Keep a guess $w$ at the taps, called the **weights**, and start it at zero. Let $x$ be the latest
# samples of the playback, newest first. For each sample of the microphone:
#
# 1. **Predict** the echo: $w \cdot x$.
# 2. The **error** is what the prediction missed: $e = \text{mic} - w \cdot x$. It is also our
#    output, the residual.
# 3. **Correct** each weight, in proportion to the sample that it multiplied:
#
# $$w \leftarrow w + \mu \, \frac{e}{x \cdot x + \text{caution}} \, x$$
#
# That is **NLMS**, normalised least mean squares. Dividing by $x \cdot x$ makes it learn equally
# fast at any volume. The **step size** $\mu$ is the share of the error that one correction removes.
# For now the caution is a small constant, so that silence doesn't divide by zero.
#
# Try one correction by hand, with three taps. What does a step of 1 do? And 2?

# %%
w, x, heard = np.zeros(3), np.array([0.5, -0.2, 0.1]), 0.3
error = heard - w @ x
w += 0.5 * error / (x @ x) * x
print(f"error before {error:.2f}, after {heard - w @ x:.2f}")

# %% [markdown]
# **Exercise.** Do that for every sample. The audio comes in chunks, so the filter is an object that
# remembers its weights and the end of the last chunk. We wrote the remembering; you write the loop.


# %%
class NLMS:
    """An adaptive filter. `weights[k]` is its guess at the gain of a delay of k samples."""

    def __init__(self, taps=1024, step=1.0):
        self.weights = np.zeros(taps)
        self.step = step
        self.recent = np.zeros(taps)  # the latest playback, newest first

    def caution(self, error):
        """What to add to `x @ x`. Call it once for each sample."""
        return 1e-3

    def windows(self, playback):
        """Row i is x for sample i of this chunk: that sample, and those before it."""
        taps = len(self.weights)
        backwards = np.concatenate([playback[::-1], self.recent])
        self.recent = backwards[:taps]
        return np.lib.stride_tricks.sliding_window_view(backwards[:-1], taps)[::-1]

    def process(self, mic, playback):
        """The residual of the next chunk. `mic` and `playback` are equally long."""
        # For each `i, x` in `enumerate(self.windows(playback))`:
        # 1. The error is `mic[i]` minus the prediction.
        # 2. It is sample i of the residual.
        # 3. Correct `self.weights`, using `self.step` and `self.caution(error)`.
        ### BEGIN SOLUTION
        residual = np.zeros(len(mic))
        for i, x in enumerate(self.windows(playback)):
            error = mic[i] - self.weights @ x
            residual[i] = error
            self.weights += self.step * error / (x @ x + self.caution(error)) * x
        return residual
        ### END SOLUTION


# %%
lab.hints("nlms")

# %%
lab.check("nlms")

# %% [markdown]
# ## Watch it learn
#
# We built this room, so we know the true taps, and can do what no real agent can: compare. `watch`
# runs a filter over a scene, and keeps a copy of the weights every tenth of a second.


# %%
def watch(nlms, scene):
    """The residual, and the weights after each 0.1 s."""
    pieces, snapshots = [], []
    for start in range(0, len(scene.mic), 1600):
        chunk = slice(start, start + 1600)
        pieces.append(nlms.process(scene.mic[chunk], scene.playback[chunk]))
        snapshots.append(nlms.weights.copy())
    return np.concatenate(pieces), np.array(snapshots)


def true_taps(scene):
    """The room's first 1,024 taps, at the scene's volume."""
    return scene.room.response[:1024] * scene.echo.std() / scene.room.echo(scene.playback).std()


# %% [markdown]
# Play the microphone, then the residual. They share one gain, so what sounds quieter really is.

# %%
if lab.ready("NLMS"):
    residual, snapshots = watch(NLMS(step=0.5), alone)
    title = f"{echo_removed_db(alone.mic, residual, after_s=2):.0f} dB removed in the last second"
    display.listen({"microphone": alone.mic, "residual": residual}, title=title)

# %% [markdown]
# Drag the step size, then the time.
#
# - Which step removes the most echo in the first half second? Which in the last?
# - At the largest step, each correction overshoots by almost as much as it fixes. What do you hear?
# - The echo is faint long before the weights match the room. Which frequencies can speech teach?


# %%
def show_learning(step, time_s):
    residual, snapshots = learnt[step]
    alt = "The room's first 20 ms of taps, with the filter's weights drawn over them."
    ax = display.axes(f"The taps after {time_s:.1f} s", "delay (ms)", "gain", alt=alt)
    ax.plot(
        np.arange(320) / 16, true_taps(alone)[:320], color=display.COLORS["truth"], label="room"
    )
    weights = snapshots[round(time_s * 10) - 1][:320]
    ax.plot(np.arange(320) / 16, weights, color=display.COLORS["agent"], lw=1, label="weights")
    ax.set_ylim(-0.25, 0.5)
    tenths = zip(alone.mic.reshape(-1, 1600), residual.reshape(-1, 1600), strict=True)
    removed = Curve(
        "echo removed", [echo_removed_db(*t) for t in tenths], 0.1, "dB", None, (-10, 40)
    )
    track = Track("residual", residual)
    return ax, display.timeline(alone.mic, track, removed, title=f"Step size {step}")


if lab.ready("NLMS"):
    learnt = {step: watch(NLMS(step=step), alone) for step in (0.02, 0.1, 0.5, 1.0, 1.95)}
    steps = SelectionSlider(options=list(learnt), value=0.5, description="step size")
    display.explore(
        show_learning, step=steps, time_s=display.slider("time (s)", 0.1, 3, 3, step=0.1)
    )

# %% [markdown]
# ## Then the caller speaks
#
# Both voices at once is **double talk**, and it is the very moment that we built all this for. The
# filter takes every error for its own mistake. Predict what it does with the caller's voice.
#
# The curve is the weights' distance from the true taps: 0 dB is no better than all zeros.


# %%
def double_talk(nlms, name):
    residual, snapshots = watch(nlms, both)
    taps = true_taps(both)
    distance = 10 * np.log10(np.sum((snapshots - taps) ** 2, axis=1) / np.sum(taps**2))
    curve = Curve("weights' error", distance, 0.1, "dB", threshold=0, limits=(-20, 30))
    parts = Track("residual", residual), Track("caller alone", both.voice, "truth"), curve
    title = f"{name}: {speech_kept(both.voice, residual):.0%} of the caller's voice is kept"
    return display.timeline(both.mic, *parts, Lane("caller", both.words, "truth"), title=title)


both = build_scene(2, room=study, onset_s=2.5, seconds=6, user_db=3)
if lab.ready("NLMS"):
    display.show(double_talk(NLMS(), "No guard"))

# %% [markdown]
# ## The guard
#
# The filter **diverges**: it bends its weights to cancel the caller with the playback, which
# garbles the caller and forgets the room.
#
# We could freeze the weights whenever the error is large. But the error is also large at the start,
# and after someone moves the laptop, and a frozen filter would never recover. So slow down instead.
# Keep a running mean $P$ of the squared error, and let it raise the caution:
#
# $$\text{caution} = 0.001 + 100 \cdot \text{taps} \cdot P$$
#
# Since $x \cdot x$ is the taps times the playback's power, the step halves when the error is 20 dB
# under the playback. An error as loud as the playback cuts it to a hundredth.
#
# **Exercise.** Write it. Everything else is inherited from your `NLMS`.


# %%
class GuardedNLMS(NLMS):
    """NLMS that takes small steps while the error is large."""

    error_power = 0.0

    def caution(self, error):
        # 1. Move `self.error_power` 0.005 of the way to `error**2`: a mean over about 12 ms.
        # 2. Return the caution.
        ### BEGIN SOLUTION
        self.error_power += 0.005 * (error**2 - self.error_power)
        return 1e-3 + 100 * len(self.weights) * self.error_power
        ### END SOLUTION


# %%
lab.hints("guard")

# %%
lab.check("guard")

# %% [markdown]
# The same scene again. Play the residual and the caller alone, and compare with the one above.

# %%
if lab.ready("NLMS", "GuardedNLMS"):
    display.show(double_talk(GuardedNLMS(), "Guarded"))

# %% [markdown]
# **Question (3 points).** Why does the caller's voice drive plain NLMS away from the room's taps?
# Name one situation in which the guard makes things worse, and say why. Three or four sentences.

# %% [markdown] question="double_talk"
# NLMS treats the whole error as echo that it failed to predict. The caller's voice is in the error
# but not in the playback, so each correction is large and points nowhere useful, and the weights
# wander. The guard can't tell the caller from a changed room: at the start, or after the device
# moves, the error is large because the weights really are wrong, and it slows the learning just
# when we need it most.

# %% [markdown]
# Next: [decide when to stop](3-mm-hmm-or-wait-no.ipynb). Save this notebook first.
