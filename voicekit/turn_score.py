"""What happened to one turn, whether in a replayed call or a simulated one."""

from dataclasses import dataclass

from voicekit.segments import Segment

TOLERANCE_S = 0.1  # a decision this near a turn's end is no cut
HANG_S = 5.0


@dataclass(frozen=True)
class TurnScore:
    """What happened to one true turn. `cuts_s` are the decisions that fell inside it."""

    turn: Segment
    cuts_s: tuple[float, ...]
    wait_s: float
    hang: bool
    call_id: str = ""
    speaker_kind: str | None = None
    pauses: int = 0
    pauses_cut: int = 0

    @property
    def truncated(self) -> bool:
        return bool(self.cuts_s)
