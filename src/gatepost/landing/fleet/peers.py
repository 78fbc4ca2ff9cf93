"""How the gate reaches the other nodes: commits travel through the git remote, and errands through the queue."""

import time
from contextlib import suppress

import msgspec
from msgspec import Struct

from gatepost.config import Policy
from gatepost.core.agent import AgentFailed
from gatepost.core.error import ErrorCode, GatepostError, Outage, Problem, Stopped
from gatepost.core.goals.goal import Candidate, Goal, Step
from gatepost.core.goals.history import Noted
from gatepost.core.goals.node import NodeRole
from gatepost.core.stop import Stop
from gatepost.core.text import short
from gatepost.landing.context import LandingContext, RemoteJob, retry_command
from gatepost.landing.fleet.dispatch import SETTLED, Dispatch, FleetJob
from gatepost.landing.goals.pins import PINS
from gatepost.landing.leaks import leaks_of, refuse_leaks
from gatepost.landing.publish.lfs import upload_objects
from gatepost.landing.target import FETCH, contact
from gatepost.system import secrets

_POLL = 0.04
# leases for which a node keeps an agent's work, before it leaves the step to one that reaches the remote
_HOLD = 10
_PUSH = ("push", "--porcelain", "--no-follow-tags", "--recurse-submodules=no")


class Returned(Struct, frozen=True, omit_defaults=True):
    """What an errand has to say beyond the evidence that it recorded."""

    problem: Problem | None = None
    output: str = ""
    edited: Candidate | None = None


def _push(context: LandingContext, *updates: str) -> str:
    """Returns the remote's reason if it says no. That is an answer, where an outage is none."""
    remote = context.target.remote
    done = contact(context.clone.git, *_PUSH, "--", remote, *updates)
    said = secrets.redact(done.stderr)
    if done.code and "[remote rejected]" not in done.text:
        raise Outage(
            "remote-unreachable", f"{remote} cannot be reached: {said}", f"git fetch {remote}"
        )
    return (said or "it gave no reason") if done.code else ""


def _send(context: LandingContext, goal: Goal, candidate: Candidate) -> None:
    target = context.target
    commit = candidate.commit
    ref = PINS + candidate.commit
    refuse_leaks(context, goal, leaks_of(context, candidate))
    # a remote that hangs is given up on sooner here than in a transfer
    if target.remote_tip(ref) == commit:
        return
    if failure := upload_objects(target, commit):
        raise Outage("remote-unreachable", failure, f"git lfs push {target.remote} {commit}")
    # Another node may have made the same ref at the same moment.
    if (refusal := _push(context, f"{commit}:{ref}")) and target.remote_tip(ref) != commit:
        message = (
            f"{target.remote} rejected {ref}, by which the fleet passes a candidate on.\n{refusal}"
        )
        raise GatepostError(
            "push-rejected", message, retry_command(goal) if goal.number else "gatepost land"
        )


def _needed_by_another(context: LandingContext, goal: Goal) -> bool:
    twins = context.goals.submitted(goal.submitted)
    return any(
        twin.number != goal.number and not twin.result and twin.step is not Step.CANCELLED
        for twin in twins
    )


class Peers:
    spread = True

    def __init__(self, dispatch: Dispatch) -> None:
        self.dispatch = dispatch
        self.ledger = dispatch.ledger

    def checks_at_once(self, policy: Policy) -> int:
        return policy.land.window  # each node keeps to `jobs` itself

    def share(self, context: LandingContext, goal: Goal, candidate: Candidate) -> None:
        if not context.target.remote or candidate.commit in self.ledger.shared(goal.number):
            return
        try:
            _send(context, goal, candidate)
        except Outage:
            if goal.step is not Step.IMPLEMENT:
                raise
            self._send_when_back(context, goal, candidate)
        if goal.number:  # a branch that is being handed in has none yet
            with context.goals.transaction():
                self.ledger.note_shared(goal.number, candidate.commit)
                # and so may have been tidied already
                if (now := context.goals.get(goal.number)).step in SETTLED:
                    self.dispatch.send_tidying(now)

    def _send_when_back(self, context: LandingContext, goal: Goal, candidate: Candidate) -> None:
        store = self.ledger.store
        context.goals.record(
            goal,
            Noted(f"{short(candidate.commit)} is written, and waits for {context.target.remote}"),
        )
        deadline = time.monotonic() + _HOLD * store.lease
        while store.waits_out_outages and time.monotonic() < deadline:
            time.sleep(1)
            with suppress(Outage):
                return _send(context, context.goals.current(goal), candidate)
        return _send(context, goal, candidate)

    def share_imported(self, context: LandingContext, goal: Goal) -> None:
        """Send the commits that this clone has of a goal which is not in the ledger yet."""
        for candidate in filter(None, (goal.source, goal.candidate)):
            if (
                context.target.remote
                and goal.step not in SETTLED
                and context.clone.git.resolve(candidate.commit)
            ):
                try:
                    _send(context, goal, candidate)
                    self.ledger.note_shared(goal.number, candidate.commit)
                except GatepostError as error:
                    # that commit stays here, and its goal moves all the same
                    if error.code != ErrorCode.SECRET:
                        raise

    def obtain(self, context: LandingContext, commit: str) -> bool:
        target = context.target
        ref = PINS + commit
        if context.clone.git.resolve(commit):
            return True
        if not target.remote:
            return False
        if target.remote_tip(ref):
            target.reach(*FETCH, "--", target.remote, f"{ref}:{ref}")
        else:
            target.look()  # if it has landed, its ref is gone
        return bool(context.clone.git.resolve(commit))

    def tidy(self, context: LandingContext, goal: Goal) -> None:
        """Take a settled goal's commits off the remote. This clone keeps them pinned."""
        commits = set(self.ledger.shared(goal.number))
        if goal.submitted and not _needed_by_another(context, goal):
            commits.add(goal.submitted)
        if commits and context.target.remote:
            kept = [commit for commit in commits if self.obtain(context, commit)]
            if kept and (refusal := _push(context, *(f":{PINS}{commit}" for commit in kept))):
                context.goals.record(
                    goal, Noted(f"Its candidates stay on {context.target.remote}: {refusal}")
                )
        self.ledger.forget_shared(goal.number)

    def delegate(
        self, context: LandingContext, goal: Goal, errand: RemoteJob, stop: Stop
    ) -> Candidate | None:
        job = FleetJob(
            NodeRole.REVIEWER if errand.review else NodeRole.CHECKS,
            goal.number,
            goal.occurrence,
            errand,
        )
        name = job.claim
        self.share(context, goal, errand.candidate)
        with context.goals.transaction():
            goal = context.goals.current(goal)
            # One that an earlier leader posted is simply waited for.
            if not self.ledger.errand(name).posted:
                self.dispatch.cancel(self.ledger.remove_errands(goal.number))
                self.ledger.add_errand(
                    name, goal.number, self.dispatch.send(job, node=goal.assigned)
                )
        returned = self._await(context, goal, name, stop)
        if problem := returned.problem:
            raise AgentFailed(problem.code, problem.message, problem.next, returned.output)
        if returned.edited:
            self.obtain(context, returned.edited.commit)
        return returned.edited

    def _await(self, context: LandingContext, goal: Goal, name: str, stop: Stop) -> Returned:
        while not stop.is_set:
            errand = self.ledger.errand(name)
            if errand.answer is not None:
                return msgspec.json.decode(errand.answer, type=Returned)
            if not errand.posted:
                raise Stopped
            time.sleep(_POLL)
        with context.goals.transaction():
            # It is moot, unless this train has merely lost the lease.
            if context.goals.is_current(goal) and self.ledger.errand(name).posted:
                self.dispatch.cancel(self.ledger.remove_errands(goal.number))
        raise Stopped
