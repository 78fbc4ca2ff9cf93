"""How the gate reaches the other nodes: commits travel through the git remote, and errands through the queue."""

import time

import msgspec
from msgspec import Struct

from gatepost.config import Policy
from gatepost.core.agent import AgentFailed
from gatepost.core.digest import digest
from gatepost.core.error import Outage, Problem, Stopped
from gatepost.core.goal import Candidate, Goal, Step
from gatepost.core.stop import Stop
from gatepost.landing.commits import PINS
from gatepost.landing.fleet.dispatch import Dispatch, Duty, Job
from gatepost.landing.gate import Errand, Gate
from gatepost.landing.leaks import refuse_secrets
from gatepost.landing.scrutiny import scrutinise
from gatepost.landing.target import FETCH

_POLL = 0.04
_PUSH = ("push", "--quiet", "--no-follow-tags", "--recurse-submodules=no")


class Returned(Struct, frozen=True, omit_defaults=True):
    """What an errand has to say beyond the evidence that it recorded."""

    problem: Problem | None = None
    output: str = ""
    edited: Candidate | None = None


def errand_name(job: Job) -> str:
    assert job.errand
    return digest([job.duty, job.goal, job.occurrence, job.errand.candidate])


class Courier:
    spread = True

    def __init__(self, dispatch: Dispatch) -> None:
        self.dispatch, self.book = dispatch, dispatch.book

    def checks_at_once(self, policy: Policy) -> int:
        return policy.land.window  # each node keeps to `jobs` itself

    def share(self, gate: Gate, goal: Goal, candidate: Candidate) -> None:
        git, remote, commit = gate.clone.git, gate.target.remote, candidate.commit
        if not remote or commit in self.book.shared(goal.number):
            return
        refuse_secrets(gate, goal, scrutinise(git, gate.policy, candidate.base, commit))
        if b"filter=lfs" in (git.blob(commit, ".gitattributes") or b""):
            gate.target.reach("lfs", "push", remote, commit)
        gate.target.reach(*_PUSH, "--", remote, f"{commit}:{PINS}{commit}")
        if goal.number:
            self.book.note_shared(goal.number, commit)

    def obtain(self, gate: Gate, commit: str) -> bool:
        target, ref = gate.target, PINS + commit
        if gate.clone.git.resolve(commit):
            return True
        if not target.remote:
            return False
        try:
            target.reach(*FETCH, "--", target.remote, f"{ref}:{ref}")
        except Outage:
            if target.remote_tip(ref):
                raise
            target.look()  # if it has landed, its ref is gone
        return bool(gate.clone.git.resolve(commit))

    def tidy(self, gate: Gate, goal: Goal) -> None:
        """Take a settled goal's commits off the remote. This clone keeps them pinned."""
        others = (it for it in gate.goals.submitted(goal.submitted) if goal.submitted and it.number != goal.number)
        commits = set(self.book.shared(goal.number))
        commits |= (
            {goal.submitted}
            if goal.submitted and all(it.result or it.step is Step.CANCELLED for it in others)
            else set()
        )
        if commits and gate.target.remote:
            kept = [commit for commit in commits if self.obtain(gate, commit)]
            if kept:
                gate.target.reach(*_PUSH, "--", gate.target.remote, *(f":{PINS}{commit}" for commit in kept))
        self.book.forget_shared(goal.number)

    def delegate(self, gate: Gate, goal: Goal, errand: Errand, stop: Stop) -> Candidate | None:
        job = Job(Duty.REVIEWER if errand.review else Duty.CHECKS, goal.number, goal.occurrence, errand)
        name = errand_name(job)
        self.share(gate, goal, errand.candidate)
        with gate.goals.transaction():
            goal = gate.goals.current(goal)
            # One that an earlier leader posted is simply waited for.
            if not self.book.result(name)[0]:
                self.dispatch.cancel(self.book.recall(goal.number))
                self.book.post(name, goal.number, self.dispatch.send(job, node=goal.assigned))
        returned = self._await(gate, goal, name, stop)
        if problem := returned.problem:
            raise AgentFailed(problem.code, problem.message, problem.next, returned.output)
        if returned.edited:
            self.obtain(gate, returned.edited.commit)
        return returned.edited

    def _await(self, gate: Gate, goal: Goal, name: str, stop: Stop) -> Returned:
        while not stop.is_set:
            posted, result = self.book.result(name)
            if result is not None:
                return msgspec.json.decode(result, type=Returned)
            if not posted:
                raise Stopped
            time.sleep(_POLL)
        with gate.goals.transaction():
            # It is moot, unless this train has merely lost the lease.
            if gate.goals.is_current(goal) and self.book.result(name)[0]:
                self.dispatch.cancel(self.book.recall(goal.number))
        raise Stopped
