"""A work's states. Nothing but these moves changes one."""

from enum import StrEnum


class WorkState(StrEnum):
    ACTIVE = "active"
    PAUSED = "paused"
    COMPLETED = "completed"
    ABANDONED = "abandoned"

    @property
    def is_final(self) -> bool:
        return self in (WorkState.COMPLETED, WorkState.ABANDONED)


class Move(StrEnum):
    PAUSE = "pause"
    RESUME = "resume"
    COMPLETE = "complete"
    ABANDON = "abandon"


_MOVES = {
    (WorkState.ACTIVE, Move.PAUSE): WorkState.PAUSED,
    (WorkState.ACTIVE, Move.COMPLETE): WorkState.COMPLETED,
    (WorkState.ACTIVE, Move.ABANDON): WorkState.ABANDONED,
    (WorkState.PAUSED, Move.RESUME): WorkState.ACTIVE,
    (WorkState.PAUSED, Move.COMPLETE): WorkState.COMPLETED,
    (WorkState.PAUSED, Move.ABANDON): WorkState.ABANDONED,
}


def after(state: WorkState, move: Move) -> WorkState | None:
    return _MOVES.get((state, move))
