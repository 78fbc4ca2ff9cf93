"""The result of every operation that hands in goals or works the queue."""

from msgspec import Struct

from gatepost.core.error import Exit, Problem
from gatepost.landing.goals.status import GoalStatus


class RunResult(Struct, frozen=True, omit_defaults=True):
    target: str
    goals: list[GoalStatus]
    notes: tuple[str, ...] = ()
    error: Problem | None = None

    @property
    def exit(self) -> Exit:
        if self.error:
            exits = {goal.exit for goal in self.goals}
            for worst in (Exit.FAILED, Exit.WAITING):
                if worst in exits:
                    return worst
        return Exit.DONE
