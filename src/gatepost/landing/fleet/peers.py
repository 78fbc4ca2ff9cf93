"""How the train reaches the other nodes: commits go through the remote, and jobs through the queue."""

import time
from contextlib import suppress

import msgspec
from msgspec import Struct

from gatepost.config import Policy
from gatepost.core.agent import AgentFailed
from gatepost.core.error import Downtime, ErrorCode, GatepostError, Outage, Problem, Stopped
from gatepost.core.goals.goal import Candidate, Goal, Step
from gatepost.core.goals.history import Noted
from gatepost.core.goals.node import NodeRole
from gatepost.core.stop import Stop
from gatepost.core.text import short
from gatepost.landing.context import LandingContext, RemoteJob
from gatepost.landing.fleet import sharing
from gatepost.landing.fleet.dispatch import SETTLED, Dispatch, FleetJob
from gatepost.landing.goals.pins import PINS
from gatepost.landing.target import FETCH

_POLL = 0.04
# leases for which a node keeps an agent's work, before it leaves the step to one that reaches the
# remote
_HOLD = 10


class Returned(Struct, frozen=True, omit_defaults=True):
    """What a remote job has to say beyond the evidence that it recorded."""

    problem: Problem | None = None
    output: str = ""
    edited: Candidate | None = None
    downtime: Downtime | None = None


def _needed_by_another(context: LandingContext, goal: Goal) -> bool:
    """Return whether another goal for the same commit has yet to land."""
    twins = context.goals.submitted(goal.submitted)
    others = [twin for twin in twins if twin.number != goal.number]
    return any(not other.result and other.step is not Step.CANCELLED for other in others)


class Peers:
    """The `Fleet` of a clone whose goals are in a shared database."""

    spread = True

    def __init__(self, dispatch: Dispatch) -> None:
        self.dispatch = dispatch
        self.ledger = dispatch.ledger

    def checks_at_once(self, policy: Policy) -> int:
        return policy.land.window  # each node keeps to `jobs` itself

    def probes_at_once(self, policy: Policy) -> int:
        nodes = [node for node in self.ledger.nodes() if node.online and not node.draining]
        checkers = [node for node in nodes if NodeRole.CHECKS in node.roles]
        return sum(min(node.capacity, policy.land.jobs) for node in checkers)

    def share(self, context: LandingContext, goal: Goal, candidate: Candidate) -> None:
        if not context.target.remote or candidate.commit in self.ledger.shared(goal.number):
            return
        try:
            sharing.send(context, goal, candidate)
        except Outage:
            if goal.step is not Step.IMPLEMENT:
                raise
            self._send_when_back(context, goal, candidate)
        if not goal.number:  # a branch that is being handed in has none yet
            return
        with context.goals.transaction():
            self.ledger.note_shared(goal.number, candidate.commit)
            now = context.goals.get(goal.number)
            if now.step in SETTLED:  # and so may have been tidied already
                self.dispatch.send_tidying(now)

    def _send_when_back(self, context: LandingContext, goal: Goal, candidate: Candidate) -> None:
        """Wait a while for the remote, so that an agent's work need not be done again."""
        store = self.ledger.store
        text = f"{short(candidate.commit)} is written, and waits for {context.target.remote}"
        context.goals.record(goal, Noted(text))
        deadline = time.monotonic() + _HOLD * store.lease
        while store.waits_out_outages and time.monotonic() < deadline:
            time.sleep(1)
            with suppress(Outage):
                sharing.send(context, context.goals.current(goal), candidate)
                return
        sharing.send(context, goal, candidate)

    def share_imported(self, context: LandingContext, goal: Goal) -> None:
        """Send the commits that this clone has of a goal which is not in the ledger yet.

        A commit that may not reach the remote stays here, and its goal moves all the same.
        """
        if not context.target.remote or goal.step in SETTLED:
            return
        for candidate in (goal.source, goal.candidate):
            if candidate is None or not context.clone.git.resolve(candidate.commit):
                continue
            try:
                sharing.send(context, goal, candidate)
            except GatepostError as error:
                if error.code != ErrorCode.SECRET and not isinstance(error, sharing.HookRefused):
                    raise
            else:
                self.ledger.note_shared(goal.number, candidate.commit)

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
        remote = context.target.remote
        commits = set(self.ledger.shared(goal.number))
        if goal.submitted and not _needed_by_another(context, goal):
            commits.add(goal.submitted)
        kept = [commit for commit in commits if remote and self.obtain(context, commit)]
        if kept:
            refusal = sharing.remove(context, kept)
            if refusal:
                context.goals.record(goal, Noted(f"Its candidates stay on {remote}: {refusal}"))
        self.ledger.forget_shared(goal.number)

    def delegate(
        self, context: LandingContext, goal: Goal, job: RemoteJob, stop: Stop
    ) -> Candidate | None:
        role = NodeRole.REVIEWER if job.review else NodeRole.CHECKS
        queued = FleetJob(role, goal.number, goal.occurrence, job)
        self.share(context, goal, job.candidate)
        with context.goals.transaction():
            goal = context.goals.current(goal)
            # A job that an earlier leader posted is simply waited for.
            if not self.ledger.errand(queued.claim).posted:
                self.dispatch.cancel(self.ledger.remove_errands(goal.number))
                queue_id = self.dispatch.send(queued, node=goal.assigned)
                self.ledger.add_errand(queued.claim, goal.number, queue_id)
        returned = self._await(context, goal, queued.claim, stop)
        problem = returned.problem
        if problem:
            raise AgentFailed(
                problem.code, problem.message, problem.next, returned.output, returned.downtime
            )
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
