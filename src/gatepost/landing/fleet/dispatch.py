"""Turns each change of a goal into the job that it calls for, in the same transaction."""

from enum import StrEnum

import msgspec
from msgspec import Struct

from gatepost.core.goal import AUTHORING, GATES, Goal, Step
from gatepost.landing import steps
from gatepost.landing.gate import Errand
from gatepost.landing.intake import MAX_PRIORITY
from gatepost.landing.story import unmet
from gatepost.ledger.fleet import FleetBook
from gatepost.ledger.goals import Goals

_URGENT = 10 * MAX_PRIORITY  # finishing a goal comes before starting one


class Duty(StrEnum):
    """The roles that a node can offer."""

    PLANNER = "planner"  # the critic too
    IMPLEMENTER = "implementer"  # the tester too
    CHECKS = "checks"
    REVIEWER = "reviewer"
    HANDLER = "handler"
    TRAIN = "train"  # holding the lease, resolving conflicts and publishing


class Job(Struct, frozen=True, omit_defaults=True):
    duty: Duty
    goal: int = 0
    occurrence: int = 0
    errand: Errand | None = None
    tidy: bool = False


class Dispatch:
    def __init__(self, book: FleetBook) -> None:
        self.book = book

    def entrypoint(self, name: str) -> str:
        """Repositories share the queue, and each has its own entry points in it."""
        return f"{self.book.store.schema}/{name}"

    def send(self, job: Job, priority: int = 0, node: str = "") -> int:
        from gatepost.ledger import queue

        priority = _URGENT if job.errand else priority
        entrypoint = self.entrypoint(f"node/{node}" if node else job.duty)
        return queue.enqueue(self.book.store, entrypoint, msgspec.json.encode(job), priority)

    def cancel(self, jobs: list[int]) -> None:
        for job in jobs:
            from gatepost.ledger import queue

            queue.cancel(self.book.store, job)

    def changed(self, goals: Goals, old: Goal | None, new: Goal) -> None:
        if old is None and new.step in (Step.REVIEW, *steps.FINAL):
            return  # imported, with nothing left to do
        if old is None or _situation(old) != _situation(new):
            self.cancel([*self.book.unassign(new.number), *self.book.recall(new.number)])
            self._call_for(goals, new)
        if old and steps.satisfies(new) and not steps.satisfies(old):
            for number in self.book.blocked():
                self.book.unassign(number)
                self._call_for(goals, goals.get(number))

    def _call_for(self, goals: Goals, goal: Goal) -> None:
        if goal.step in (Step.REVIEW, *steps.FINAL):
            self.send(Job(Duty.TRAIN, goal.number, goal.occurrence, tidy=True))
        elif goal.waiting or goal.step not in (*AUTHORING, *GATES):
            return
        elif goal.step in GATES and not goal.failure:
            self.wake_train()
        elif unmet(goals, goal):
            self.book.assign(goal.number, None)
        else:
            writing = Duty.IMPLEMENTER if goal.step is Step.IMPLEMENT else Duty.PLANNER
            job = Job(Duty.HANDLER if goal.failure else writing, goal.number, goal.occurrence)
            # Among equals, the further step goes first.
            self.book.assign(
                goal.number, self.send(job, 8 * goal.priority + steps.ORDER.index(goal.step), goal.assigned)
            )

    def wake_train(self) -> None:
        """A leader sees every goal that waits: it gives up the lease only in a transaction that finds none."""
        if not self.book.leader():
            self.send(Job(Duty.TRAIN))


def _situation(goal: Goal) -> tuple[int, bool, bool]:
    return goal.occurrence, goal.waiting is None, goal.failure is None
