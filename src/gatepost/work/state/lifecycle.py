"""A work's states. Nothing but these moves changes one."""

from enum import StrEnum


class WorkState(StrEnum):
    """Where a work is in its life."""

    ACTIVE = "active"
    PAUSED = "paused"
    COMPLETED = "completed"
    ABANDONED = "abandoned"

    @property
    def is_final(self) -> bool:
        return self in (WorkState.COMPLETED, WorkState.ABANDONED)


class Move(StrEnum):
    """A command that changes a work's state."""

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
    """Return the state that a move leads to, or None if the move is not allowed."""
    return _MOVES.get((state, move))
