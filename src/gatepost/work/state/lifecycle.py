"""A work's states. Nothing but these moves changes one."""

from enum import StrEnum


class State(StrEnum):
    ACTIVE = "active"
    PAUSED = "paused"
    COMPLETED = "completed"
    ABANDONED = "abandoned"

    @property
    def is_final(self) -> bool:
        return self in (State.COMPLETED, State.ABANDONED)


class Move(StrEnum):
    PAUSE = "pause"
    RESUME = "resume"
    COMPLETE = "complete"
    ABANDON = "abandon"


_MOVES = {
    (State.ACTIVE, Move.PAUSE): State.PAUSED,
    (State.ACTIVE, Move.COMPLETE): State.COMPLETED,
    (State.ACTIVE, Move.ABANDON): State.ABANDONED,
    (State.PAUSED, Move.RESUME): State.ACTIVE,
    (State.PAUSED, Move.COMPLETE): State.COMPLETED,
    (State.PAUSED, Move.ABANDON): State.ABANDONED,
}


def after(state: State, move: Move) -> State | None:
    return _MOVES.get((state, move))
