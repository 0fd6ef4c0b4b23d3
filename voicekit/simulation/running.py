"""Running an agent against the caller, 32 ms at a time."""

from collections.abc import Callable, Iterable

from voicekit.audio import to_samples
from voicekit.scoring import HANG_S, TurnScore
from voicekit.segments import Segment
from voicekit.simulation.agents import Agent, checked_action
from voicekit.simulation.caller import Caller, HangsUp
from voicekit.simulation.outcome import SimulatedCall
from voicekit.simulation.script import Script
from voicekit.simulation.stage import LONGEST_CALL_S, Stage

_HEADSET_EVERY = 4


def simulate(agent: Agent, seed: int, line: str = "speakerphone") -> SimulatedCall:
    """One call, on a "speakerphone" or a "headset". A seed and the actions fix all of it."""
    script = Script(seed, line)
    stage = Stage(script.echo_path, script.hiss)
    caller, stops_s, hung_up = Caller(script, stage), [], ""
    scene = caller.converse()
    next(scene)
    while not hung_up:
        action = checked_action(agent.push(stage.next_chunk()))
        if action == "stop" and stage.agent_speaking:
            stops_s.append(stage.now_s)
        try:
            scene.send(action)
        except StopIteration:
            break
        except HangsUp as reason:
            hung_up = str(reason)
        if stage.now_s >= LONGEST_CALL_S:
            hung_up = "the call took too long"
    end = stage.now if hung_up else to_samples(stage.agent_ends_s)
    unreached = TurnScore(Segment(stage.now_s, stage.now_s), (), HANG_S, True)
    return SimulatedCall(
        f"{line} {seed}",
        caller.turns + [unreached] * (len(script.exchanges) - len(caller.turns)),
        caller.false_stops,
        caller.interruption,
        caller.time_to_yield_s,
        hung_up,
        stops_s,
        caller.said,
        caller.asides,
        stage.agent_said,
        stage.words,
        stage.mic(0, end),
        stage.playback[:end].copy(),
        stage.voice[:end].copy(),
    )


def line_of(number: int) -> str:
    """Three calls in four are on a speakerphone."""
    return "speakerphone" if number % _HEADSET_EVERY else "headset"


def simulate_many(make: Callable[[], Agent], seeds: Iterable[int]) -> list[SimulatedCall]:
    """A call for each seed, with a new agent from `make`. Seeds divisible by 4 use a headset."""
    return [simulate(make(), seed, line_of(seed)) for seed in seeds]
