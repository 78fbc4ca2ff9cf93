"""How the gate reaches the other nodes: commits travel through the git remote, and errands through the queue."""

import time
from contextlib import suppress

import msgspec
from msgspec import Struct

from gatepost import secrets
from gatepost.config import Policy
from gatepost.core.agent import AgentFailed
from gatepost.core.digest import digest
from gatepost.core.error import GatepostError, Outage, Problem, Stopped
from gatepost.core.goal import Candidate, Goal, Step
from gatepost.core.history import Noted
from gatepost.core.stop import Stop
from gatepost.core.text import short
from gatepost.landing import steps
from gatepost.landing.commits import PINS
from gatepost.landing.fleet.dispatch import Dispatch, Duty, Job
from gatepost.landing.gate import Errand, Gate, retry_command
from gatepost.landing.leaks import refuse_secrets
from gatepost.landing.scrutiny import scrutinise
from gatepost.landing.target import FETCH

_POLL = 0.04
_HOLD = 10  # leases for which a node keeps an agent's work, before it leaves the step to one that reaches the remote
_PUSH = ("push", "--porcelain", "--no-follow-tags", "--recurse-submodules=no")


class Returned(Struct, frozen=True, omit_defaults=True):
    """What an errand has to say beyond the evidence that it recorded."""

    problem: Problem | None = None
    output: str = ""
    edited: Candidate | None = None


def errand_name(job: Job) -> str:
    assert job.errand
    return digest([job.duty, job.goal, job.occurrence, job.errand.candidate])


def _push(gate: Gate, *updates: str) -> str:
    """Returns the remote's reason if it says no. That is an answer, where an outage is none."""
    remote = gate.target.remote
    done = gate.clone.git.attempt(*_PUSH, "--", remote, *updates)
    said = secrets.redact(done.stderr)
    if done.code and "[remote rejected]" not in done.text:
        raise Outage("remote-unreachable", f"{remote} cannot be reached: {said}", f"git fetch {remote}")
    return (said or "it gave no reason") if done.code else ""


def _send(gate: Gate, goal: Goal, commit: str) -> None:
    target, ref = gate.target, PINS + commit
    if b"filter=lfs" in (gate.clone.git.blob(commit, ".gitattributes") or b""):
        target.reach("lfs", "push", target.remote, commit)
    # Another node may have made the same ref at the same moment.
    if (refusal := _push(gate, f"{commit}:{ref}")) and target.remote_tip(ref) != commit:
        message = f"{target.remote} rejected {ref}, by which the fleet passes a candidate on.\n{refusal}"
        raise GatepostError("push-rejected", message, retry_command(goal) if goal.number else "gatepost land")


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
        try:
            _send(gate, goal, commit)
        except Outage:
            if not (self.book.store.patient and goal.step is Step.IMPLEMENT):
                raise
            self._send_when_back(gate, goal, commit)
        if goal.number:
            self._note(gate, goal, commit)

    def _send_when_back(self, gate: Gate, goal: Goal, commit: str) -> None:
        store = self.book.store
        gate.goals.record(goal, Noted(f"{short(commit)} is written, and waits for {gate.target.remote}"))
        deadline = time.monotonic() + _HOLD * store.lease
        while store.patient and time.monotonic() < deadline:
            time.sleep(1)
            with suppress(Outage):
                return _send(gate, gate.goals.current(goal), commit)
        return _send(gate, goal, commit)

    def _note(self, gate: Gate, goal: Goal, commit: str) -> None:
        with gate.goals.transaction():
            self.book.note_shared(goal.number, commit)
            # Only a worker has a goal that may have been tidied since. An import's is not in the ledger yet.
            now = gate.goals.get(goal.number) if self.book.store.patient else goal
            if now.step in (Step.REVIEW, *steps.FINAL):
                self.dispatch.send(Job(Duty.TRAIN, now.number, now.occurrence, tidy=True))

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
            if kept and (refusal := _push(gate, *(f":{PINS}{commit}" for commit in kept))):
                gate.goals.record(goal, Noted(f"Its candidates stay on {gate.target.remote}: {refusal}"))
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
