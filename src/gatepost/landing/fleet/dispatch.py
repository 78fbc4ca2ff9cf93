"""Turns each change of a goal into the job that it calls for, in the same transaction."""

import msgspec
from msgspec import Struct

from gatepost.core.digest import digest
from gatepost.core.goals.goal import GATES, Goal, Step
from gatepost.core.goals.node import NodeRole
from gatepost.core.text import to_json
from gatepost.landing.context import RemoteJob
from gatepost.landing.goals import steps
from gatepost.landing.goals.holds import is_held
from gatepost.landing.goals.intake import MAX_PRIORITY
from gatepost.landing.goals.status import unmet
from gatepost.ledger.clone.goals import Goals
from gatepost.ledger.fleet.nodes import FleetLedger

SETTLED = (Step.REVIEW, *steps.FINAL)
_URGENT = 10 * MAX_PRIORITY  # finishing a goal comes before starting one


class FleetJob(Struct, frozen=True, omit_defaults=True):
    """A job in the queue.

    With no goal, it calls for a leader. With neither `errand` nor `tidy`, it is the goal's present
    step.
    """

    role: NodeRole = msgspec.field(name="duty")
    goal: int = 0
    occurrence: int = 0
    errand: RemoteJob | None = None
    tidy: bool = False  # take the goal's candidates off the remote

    @property
    def claim(self) -> str:
        """The name under which its errand is posted, whichever leader asks for it."""
        assert self.errand
        job = self.errand
        wanted = [job.candidate, job.due, job.tests, job.commit, job.stack]
        return digest([self.role, self.goal, self.occurrence, *wanted])


class Dispatch:
    """Puts jobs into the fleet's queue, and takes out those that are no longer wanted."""

    def __init__(self, ledger: FleetLedger) -> None:
        self.ledger = ledger

    def entrypoint(self, role: NodeRole) -> str:
        """Return the name of a role's jobs. Repositories share the queue, so it names this one."""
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
        if not jobs:
            return
        from gatepost.ledger.fleet import queue  # loads PGQueuer, which reading goals does without

        for job in jobs:
            queue.cancel(self.ledger.store, job)

    def stranded(self) -> list[FleetJob]:
        """The jobs that only a node which is gone could take."""
        return [
            msgspec.json.decode(payload, type=FleetJob)
            for payload in self.ledger.stranded(self.node_entrypoint(""))
        ]

    def changed(self, goals: Goals, old: Goal | None, new: Goal) -> None:
        """Replace a goal's jobs after it has changed, and queue the goals that waited for it."""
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
        elif not steps.is_running(goal) or is_held(goal):  # a worker's beat resumes it
            return
        elif goal.step in GATES and not goal.failure:
            self.wake_train()
        elif unmet(goals, goal):
            self.ledger.add_step(goal.number, None)
        else:
            job = FleetJob(_role_for(goal), goal.number, goal.occurrence)
            # Among goals of one priority, the further step goes first.
            priority = len(steps.ORDER) * goal.priority + steps.ORDER.index(goal.step)
            self.ledger.add_step(goal.number, self.send(job, priority, goal.assigned))

    def send_tidying(self, goal: Goal) -> None:
        self.send(FleetJob(NodeRole.TRAIN, goal.number, goal.occurrence, tidy=True))

    def wake_train(self) -> None:
        """Call for a leader, unless there is one. That one will see every goal that waits."""
        if not self.ledger.leader():
            self.send(FleetJob(NodeRole.TRAIN))


def _role_for(goal: Goal) -> NodeRole:
    if goal.failure:
        return NodeRole.HANDLER
    if goal.step is Step.IMPLEMENT:
        return NodeRole.IMPLEMENTER
    return NodeRole.PLANNER


def _situation(goal: Goal) -> tuple[int, bool, bool]:
    """Return the parts of a goal that decide which job it needs."""
    return goal.occurrence, goal.waiting is None, goal.failure is None
