"""What a worker does with each job. Any of them may be delivered more than once."""

from contextlib import suppress
from functools import partial

import msgspec
from msgspec.structs import replace

from gatepost.core.agent import AgentFailed
from gatepost.core.error import GatepostError, Outage, Stopped
from gatepost.core.goal import GATES, Goal
from gatepost.core.history import Entered, Noted
from gatepost.core.stop import Stop
from gatepost.core.text import to_json
from gatepost.landing import duties, steps
from gatepost.landing.car import Car
from gatepost.landing.fleet.courier import Courier, Returned, errand_name
from gatepost.landing.fleet.dispatch import Duty, Job
from gatepost.landing.gate import Errand, Gate
from gatepost.landing.governance import Edited
from gatepost.landing.quality import Floor
from gatepost.landing.tasks import POLL, Tasks
from gatepost.landing.train import Train
from gatepost.ledger.fleet import Claim
from gatepost.locks import Lock


class Jobs:
    def __init__(self, gate: Gate, courier: Courier) -> None:
        self.gate, self.courier, self.book = gate, courier, courier.book
        self.lease: Claim | None = None
        self.draining = False
        self._floor = Floor()

    def do(self, job: Job, stop: Stop) -> None:
        """Raises Outage if the job has to wait for the database or the remote."""
        with suppress(Stopped):
            if not job.goal:
                self._lead(stop)
                return
            goal = self.gate.goals.get(job.goal)
            if goal.occurrence != job.occurrence:
                return
            if job.tidy:
                self.courier.tidy(self.gate, goal)
            elif job.errand:
                self._run_errand(job, job.errand, goal, stop)
            else:
                self._take_step(job, goal, stop)

    def _take_step(self, job: Job, seen: Goal, stop: Stop) -> None:
        gate, goals = self.gate, self.gate.goals
        # With the remote away there is nothing to claim yet, and so nothing to fence off.
        gate.target.look()
        with goals.transaction():
            goal = goals.current(seen)
            if goal.waiting or (job.duty is Duty.HANDLER) != bool(goal.failure):
                return
            if goal.node:
                # A second delivery: whoever had it fell silent. The new occurrence fences them off, and is queued.
                goals.change(goal, steps.again, Entered(goal.step, f"{goal.node} did not finish it"))
                return
            goal = goals.change(goal, lambda it: replace(it, node=gate.node), Noted(f"{gate.node} took the step"))
        lock = Lock(gate.clone.lock_file(goal.id))
        if not lock.acquire(wait=False):
            gate = replace(gate, aside=f"-{goal.occurrence}")
        try:
            (duties.handle if goal.failure else duties.author)(gate, goal, stop)
            # The next step may be another node's. Commits inside a submodule may exist nowhere else.
            checkout = gate.checkout_of(goal)
            if not (checkout.path / ".gitmodules").exists():
                checkout.remove()
        finally:
            lock.release()

    def _run_errand(self, job: Job, errand: Errand, goal: Goal, stop: Stop) -> None:
        claim = self.book.take(errand_name(job), self.gate.node)
        if claim is None:
            return
        try:
            returned = self._judge(self.gate.fenced(partial(self.book.holds, claim)), errand, goal, stop)
        except Outage:
            raise
        except GatepostError as error:
            returned = Returned(error.problem, error.output if isinstance(error, AgentFailed) else "")
        self.book.answer(claim, to_json(returned).decode())

    def _judge(self, gate: Gate, errand: Errand, goal: Goal, stop: Stop) -> Returned:
        self.courier.obtain(gate, errand.candidate.commit)
        if goal.submitted and errand.review:
            self.courier.obtain(gate, goal.submitted)
        # The base has the target's policy: nothing is stacked on a candidate that changes it.
        car = Car(gate.at(errand.candidate.base), goal, errand.candidate.base, stop)
        car.examine(errand.candidate)
        gate.goals.record(goal, Noted(f"{gate.node} took the {'review' if errand.review else 'checks'}"))
        if not errand.review:
            car.check_here(self._floor)
            return Returned()
        car.results = list(errand.results)
        if not isinstance(outcome := car.review_here(), Edited):
            return Returned()
        self.courier.share(gate, goal, outcome.candidate)
        return Returned(edited=outcome.candidate)

    def _lead(self, stop: Stop) -> None:
        if not self._has_work() or (claim := self.book.take_lease(self.gate.node)) is None:
            return
        self.lease = claim
        gate, tasks, train = self.gate.fenced(partial(self.book.holds, claim)), Tasks(), None
        try:
            train = Train(gate, tasks)
            while self._stays(claim, train, stop):
                hurry = train.advance(boarding=True)
                if not tasks.collect(0 if hurry else POLL) and not hurry:
                    train.follow()
        finally:
            # The lease goes first, so that the errands which are out are left for the next leader.
            self.lease = None
            try:
                self.book.release(claim)
            finally:
                if train:
                    train.halt()
                tasks.join()
        self.call_for_leader()

    def _stays(self, claim: Claim, train: Train, stop: Stop) -> bool:
        if stop.is_set or (self.draining and not train.publishing) or not self.book.holds(claim):
            return False
        if not train.idle:
            return True
        train.follow()
        with self.gate.goals.transaction():
            if self.gate.goals.ready(GATES, 1):
                return True
            self.book.release(claim)
        return False

    def _has_work(self) -> bool:
        return bool(self.gate.goals.ready(GATES, 1) or self.gate.goals.deciding())

    def is_moot(self, job: Job) -> bool:
        """A cancellation that was sent while this node was cut off is not sent again."""
        return bool(job.goal) and self.gate.goals.get(job.goal).occurrence != job.occurrence

    def rescue(self) -> None:
        """A goal that was transferred to a node goes back to all of them when that node is gone."""
        goals = self.gate.goals
        for payload in self.book.stranded(self.courier.dispatch.entrypoint("node/")):
            job = msgspec.json.decode(payload, type=Job)
            with goals.transaction():
                goal = goals.get(job.goal)
                if goal.occurrence == job.occurrence:
                    goals.change(goal, steps.again, Entered(goal.step, f"{goal.assigned} is gone"))

    def call_for_leader(self) -> None:
        """For when the lease has lapsed with goals still waiting."""
        if self._has_work():
            self.courier.dispatch.wake_train()
