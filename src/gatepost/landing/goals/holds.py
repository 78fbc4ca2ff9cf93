"""Goals that wait for an outage to end: when each goes on, and whether a process stays for it.

Such a goal keeps its step and its failure, which has a `hold`. It needs no person.
"""

import time
from collections.abc import Iterable
from contextlib import suppress

from gatepost.core.error import Stopped
from gatepost.core.goals.goal import Goal
from gatepost.landing.goals.controls import redirect
from gatepost.landing.pauses import GoalPauses, pause_of
from gatepost.ledger.clone.goals import Goals


def is_held(goal: Goal) -> bool:
    return goal.failure is not None and goal.failure.hold is not None


def next_attempt(goals: Goals, goal: Goal) -> float:
    """Return the earliest time at which a held goal may go on, as far as is known now."""
    assert goal.failure and goal.failure.hold
    if not _bindings(goal):
        return goal.failure.hold.until
    obstacles = map(GoalPauses(goals, goal).obstacle, _bindings(goal))
    # A probe may end at any moment.
    return min(pause.until if pause and not pause.probe else 0 for pause in obstacles)


def is_awaited(goals: Goals, goal: Goal) -> bool:
    """Return whether a process that works the queue should stay for a goal that has a failure."""
    assert goal.failure
    hold = goal.failure.hold
    if goal.waiting:
        return False
    if hold is None:  # the user's handler has it
        return True
    return next_attempt(goals, goal) <= max(hold.deadline, time.time())


def resume_due(goals: Goals, failing: Iterable[Goal]) -> None:
    """Retry the held goals whose time has come. Of those behind one pause, only one goes first."""
    held = [goal for goal in failing if is_held(goal) and not goal.waiting]
    for goal in sorted(held, key=lambda goal: (-goal.priority, goal.number)):
        if _may_go_on(goals, goal):
            with suppress(Stopped), goals.transaction():
                _resume(goals, goals.current(goal))


def insist(goals: Goals, goal: Goal) -> None:
    """Let a goal that an operator retries find out now whether its bindings are back.

    A time that the provider named gives way only once the goal has been told to wait for it.
    """
    if goal.failure is None or goal.failure.downtime is None:
        return
    for key in _bindings(goal):
        pause = pause_of(goals, key)
        if pause and not pause.probe and (is_held(goal) or not pause.stated):
            GoalPauses(goals, goal).probe(key)


def _may_go_on(goals: Goals, goal: Goal) -> bool:
    if not _bindings(goal):
        return next_attempt(goals, goal) <= time.time()
    return not all(map(GoalPauses(goals, goal).obstacle, _bindings(goal)))


def _resume(goals: Goals, goal: Goal) -> None:
    if goal.waiting or not _may_go_on(goals, goal):
        return
    pauses = GoalPauses(goals, goal)
    for key in _bindings(goal):
        if pauses.claim(key) is None:
            break
    redirect(goals, goal, None, "", "Gatepost, after an outage")


def _bindings(goal: Goal) -> tuple[str, ...]:
    """Return the keys of the bindings that the goal waits for. A remote or a forge has none."""
    assert goal.failure and goal.failure.downtime
    return goal.failure.downtime.bindings
