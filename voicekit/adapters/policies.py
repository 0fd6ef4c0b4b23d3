"""Whatever an adapter is given as its policy, as one call's controller."""

from collections.abc import Callable
from os import PathLike
from pathlib import Path
from types import ModuleType
from typing import Any

from voicekit.audio import AnyPath
from voicekit.endpointing.backchannels import BackchannelGuard
from voicekit.endpointing.policies import controller_for, stop_for
from voicekit.errors import InputError
from voicekit.live import adapters as labs
from voicekit.scoring import own_policy
from voicekit.turntaking import StartStrategy, StopStrategy, TurnController

AnyPolicy = AnyPath | ModuleType | TurnController | Callable[[], Any]

_EXPORTS = ("build_controller", "Agent", "Endpointer", "BargeIn", "detect_turns")
_GAP_S = 0.5  # for lab 1's detector


def controller_from(
    policy: AnyPolicy = "best", language: str = "en", start: StartStrategy | None = None
) -> TurnController:
    """A controller for one live call, which no detector can leave hanging.

    `policy` is a name such as "best:0.6", a lab's exported module or its path, one of that module's
    classes, a controller, or a function that makes a controller or a stop strategy. `start` is for
    a policy that only ends turns, and takes the place of the usual backchannel guard.
    """
    if isinstance(policy, str) and not own_policy.is_file(policy):
        if start is None:
            return controller_for(policy, language)
        return TurnController(start, stop_for(policy, language))
    if isinstance(policy, str | PathLike):
        policy = own_policy.own_module(Path(policy))
    if isinstance(policy, ModuleType):
        export = next((name for name in _EXPORTS if hasattr(policy, name)), None)
        if export is None:
            raise InputError(f"{policy.__file__}: defines none of {', '.join(_EXPORTS)}")
        made = _made(getattr(policy, export), export, language)
    elif callable(policy):
        made = _made(policy, getattr(policy, "__name__", ""), language)
    else:
        made = policy
    if isinstance(made, StopStrategy):
        return TurnController(start or BackchannelGuard(language), made)
    if not isinstance(made, TurnController):
        raise InputError(
            f"a policy is a name, a module, a class or a controller, not {type(made).__name__}"
        )
    if start:
        raise InputError("this policy starts turns itself, so it must also deal with echo itself")
    return made


def _made(maker: Callable[..., Any], export: str, language: str) -> object:
    if export == "detect_turns":
        return labs.turns_stop(maker, _GAP_S)
    made = maker()
    if isinstance(made, TurnController) or not hasattr(made, "push"):
        return made
    if export == "Agent":
        return TurnController(*labs.agent_strategies(made))
    if export == "BargeIn":
        return TurnController(labs.barge_in_start(made), stop_for("best", language))
    return labs.endpointer_stop(made)
