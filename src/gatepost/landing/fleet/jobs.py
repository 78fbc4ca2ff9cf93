"""What a worker does with each job. Any of them may be delivered more than once."""

from contextlib import suppress
from functools import partial

from msgspec.structs import replace

from gatepost.core.agent import AgentFailed
from gatepost.core.error import GatepostError, Outage, Stopped
from gatepost.core.goals.goal import Goal
from gatepost.core.goals.history import Entered, Noted
from gatepost.core.goals.node import NodeRole
from gatepost.core.stop import Stop
from gatepost.core.text import to_json
from gatepost.landing.author import agent_steps
from gatepost.landing.context import LandingContext, RemoteJob
from gatepost.landing.fleet.dispatch import FleetJob
from gatepost.landing.fleet.leader import Leader
from gatepost.landing.fleet.peers import Peers, Returned
from gatepost.landing.goals import clearing, steps
from gatepost.landing.goals.crashes import Attempts
from gatepost.landing.train.entry import TrainEntry
from gatepost.landing.verify.check_lock import CheckLock
from gatepost.landing.verify.review import Edited
from gatepost.system.locks import Lock


class Jobs:
    def __init__(self, context: LandingContext, peers: Peers) -> None:
        self.context = context
        self.peers = peers
        self.ledger = peers.ledger
        self.leader = Leader(context, peers.dispatch)
        self._check_lock = CheckLock()

    def do(self, job: FleetJob, stop: Stop) -> None:
        """Raises Outage if the job has to wait for the database or the remote."""
        with suppress(Stopped):
            if not job.goal:
                self.leader.lead(stop)
                return
            goal = self.context.goals.get(job.goal)
            if goal.occurrence != job.occurrence:
                return
            if job.tidy:
                self.peers.tidy(self.context, goal)
            elif job.errand:
                self._run_errand(job, job.errand, goal, stop)
            else:
                self._take_step(job, goal, stop)

    def _take_step(self, job: FleetJob, seen: Goal, stop: Stop) -> None:
        context = self.context
        goals = self.context.goals
        # With the remote away there is nothing to claim yet, and so nothing to fence off.
        context.target.look()
        with goals.transaction():
            goal = goals.current(seen)
            if goal.waiting or (job.role is NodeRole.HANDLER) != bool(goal.failure):
                return
            if goal.node:
                # A second delivery: whoever had it fell silent. The new occurrence fences them off, and is queued.
                goals.change(
                    goal, steps.again, Entered(goal.step, f"{goal.node} did not finish it")
                )
                return
            goal = goals.change(
                goal,
                lambda current: replace(current, node=context.node),
                Noted(f"{context.node} took the step"),
            )
        lock = Lock(context.clone.lock_file(goal.id))
        if not lock.acquire(wait=False):
            context = replace(context, checkout_suffix=f"-{goal.occurrence}")
        try:
            (agent_steps.handle if goal.failure else agent_steps.author)(context, goal, stop)
            # The next step may be another node's. Commits inside a submodule may exist nowhere else.
            checkout = context.checkout_of(goal)
            if not (checkout.path / ".gitmodules").exists():
                clearing.remove(context, goal, checkout)
        finally:
            lock.release()

    def _run_errand(self, job: FleetJob, errand: RemoteJob, goal: Goal, stop: Stop) -> None:
        claim = self.ledger.take(job.claim, self.context.node)
        if claim is None:
            return
        try:
            with Attempts(self.context.clone, goal.number, "errand").making(goal):
                returned = self._judge(
                    self.context.fenced(partial(self.ledger.holds, claim)), errand, goal, stop
                )
        except Outage:
            raise
        except GatepostError as error:
            returned = Returned(
                error.problem, error.output if isinstance(error, AgentFailed) else ""
            )
        self.ledger.answer(claim, to_json(returned).decode())

    def _judge(
        self, context: LandingContext, errand: RemoteJob, goal: Goal, stop: Stop
    ) -> Returned:
        self.peers.obtain(context, errand.candidate.commit)
        if goal.submitted and errand.review:
            self.peers.obtain(context, goal.submitted)
        # The base has the target's policy: nothing is stacked on a candidate that changes it.
        car = TrainEntry(context.at(errand.candidate.base), goal, errand.candidate.base, stop)
        car.examine(errand.candidate)
        context.goals.record(
            goal, Noted(f"{context.node} took the {'review' if errand.review else 'checks'}")
        )
        if not errand.review:
            car.check_here(self._check_lock)
            return Returned()
        car.results = list(errand.results)
        if not isinstance(outcome := car.review_here(), Edited):
            return Returned()
        self.peers.share(context, goal, outcome.candidate)
        return Returned(edited=outcome.candidate)

    def is_moot(self, job: FleetJob) -> bool:
        """A cancellation that was sent while this node was cut off is not sent again."""
        return bool(job.goal) and self.context.goals.get(job.goal).occurrence != job.occurrence

    def reclaim_transfers(self) -> None:
        """A goal that was transferred to a node goes back to all of them when that node is gone."""
        goals = self.context.goals
        for job in self.peers.dispatch.stranded():
            with goals.transaction():
                goal = goals.get(job.goal)
                if goal.occurrence == job.occurrence:
                    goals.change(goal, steps.again, Entered(goal.step, f"{goal.assigned} is gone"))
