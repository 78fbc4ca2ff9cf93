"""Turns each change of a goal into the job that it calls for, in the same transaction."""

import msgspec
from msgspec import Struct

from gatepost.core.digest import digest
from gatepost.core.goals.goal import AUTHORING, GATES, Goal, Step
from gatepost.core.goals.node import NodeRole
from gatepost.core.text import to_json
from gatepost.landing.context import RemoteJob
from gatepost.landing.goals import steps
from gatepost.landing.goals.intake import MAX_PRIORITY
from gatepost.landing.goals.status import unmet
from gatepost.ledger.clone.goals import Goals
from gatepost.ledger.fleet.nodes import FleetLedger

SETTLED = (Step.REVIEW, *steps.FINAL)
_URGENT = 10 * MAX_PRIORITY  # finishing a goal comes before starting one


class FleetJob(Struct, frozen=True, omit_defaults=True):
    """With no goal, it calls for a leader. With neither `errand` nor `tidy`, it is the goal's present step."""

    role: NodeRole = msgspec.field(name="duty")
    goal: int = 0
    occurrence: int = 0
    errand: RemoteJob | None = None
    tidy: bool = False  # take the goal's candidates off the remote

    @property
    def claim(self) -> str:
        """The name under which its errand is posted, whichever leader asks for it."""
        assert self.errand
        return digest([self.role, self.goal, self.occurrence, self.errand.candidate])


class Dispatch:
    def __init__(self, ledger: FleetLedger) -> None:
        self.ledger = ledger

    def entrypoint(self, role: NodeRole) -> str:
        """Repositories share the queue, and each has its own entry points in it."""
        return f"{self.ledger.store.schema}/{role}"

    def node_entrypoint(self, node: str) -> str:
        return f"{self.ledger.store.schema}/node/{node}"

    def send(self, job: FleetJob, priority: int = 0, node: str = "") -> int:
        from gatepost.ledger.fleet import queue

        entrypoint = self.node_entrypoint(node) if node else self.entrypoint(job.role)
        return queue.enqueue(
            self.ledger.store, entrypoint, to_json(job), _URGENT if job.errand else priority
        )

    def cancel(self, jobs: list[int]) -> None:
        for job in jobs:
            from gatepost.ledger.fleet import queue

            queue.cancel(self.ledger.store, job)

    def stranded(self) -> list[FleetJob]:
        """The jobs that only a node which is gone could take."""
        return [
            msgspec.json.decode(payload, type=FleetJob)
            for payload in self.ledger.stranded(self.node_entrypoint(""))
        ]

    def changed(self, goals: Goals, old: Goal | None, new: Goal) -> None:
        if old is None and new.step in SETTLED:
            return  # imported, with nothing left to do
        if old is None or _situation(old) != _situation(new):
            self.cancel(
                [*self.ledger.remove_step(new.number), *self.ledger.remove_errands(new.number)]
            )
            self._call_for(goals, new)
        if old and steps.satisfies(new) and not steps.satisfies(old):
            for number in self.ledger.blocked():
                self.ledger.remove_step(number)
                self._call_for(goals, goals.get(number))

    def _call_for(self, goals: Goals, goal: Goal) -> None:
        if goal.step in SETTLED:
            self.send_tidying(goal)
        elif goal.waiting or goal.step not in (*AUTHORING, *GATES):
            return
        elif goal.step in GATES and not goal.failure:
            self.wake_train()
        elif unmet(goals, goal):
            self.ledger.add_step(goal.number, None)
        else:
            writing = NodeRole.IMPLEMENTER if goal.step is Step.IMPLEMENT else NodeRole.PLANNER
            job = FleetJob(
                NodeRole.HANDLER if goal.failure else writing, goal.number, goal.occurrence
            )
            # the further step goes first
            priority = len(steps.ORDER) * goal.priority + steps.ORDER.index(goal.step)
            self.ledger.add_step(goal.number, self.send(job, priority, goal.assigned))

    def send_tidying(self, goal: Goal) -> None:
        self.send(FleetJob(NodeRole.TRAIN, goal.number, goal.occurrence, tidy=True))

    def wake_train(self) -> None:
        """A leader sees every goal that waits: it gives up the lease only in a transaction that finds none."""
        if not self.ledger.leader():
            self.send(FleetJob(NodeRole.TRAIN))


def _situation(goal: Goal) -> tuple[int, bool, bool]:
    return goal.occurrence, goal.waiting is None, goal.failure is None
