"""What the work operations answer. Agents read these too, so they are short."""

from msgspec import Struct

from gatepost.core.error import Exit, Problem
from gatepost.core.evidence import CheckResult, Ending
from gatepost.core.text import printable
from gatepost.work import evidence, refusals
from gatepost.work.calls import attribution
from gatepost.work.checkout import WorkCheckout
from gatepost.work.commands.actor import Actor
from gatepost.work.snapshot import Snapshot
from gatepost.work.state import drafts
from gatepost.work.state.depth import Depth
from gatepost.work.state.lifecycle import WorkState
from gatepost.work.state.records import (
    CommitBasis,
    PlanReview,
    RecordedCommit,
    Verification,
    Work,
    WorkHistoryEntry,
)

_OUTPUT_SHOWN = 6000
_PATHS_SHOWN = 200
_OTHERS_SHOWN = 10
_HISTORY_SHOWN = 10


class WorkSummary(Struct, frozen=True, omit_defaults=True):
    id: str
    title: str
    depth: Depth
    state: WorkState
    checkout: str
    note: str = ""
    next: str = ""


def summary(work: Work, note: str = "", next: str = "") -> WorkSummary:
    return WorkSummary(
        work.id, work.title, work.depth, work.state, printable(work.checkout), note, next
    )


def opened(actor: Actor, work: Work) -> WorkSummary:
    """Whatever would stop the first edit is said now."""
    where = "" if work.checkout == actor.here.root else f" in {printable(work.checkout)}"
    if work.depth is Depth.READ_ONLY:
        return summary(work, "It may change nothing.")
    if problem := refusals.depth_problem(work):
        return summary(
            work,
            problem.message + (f" The change is to be made{where}." if where else ""),
            problem.next,
        )
    if actor.session and actor.ledger.other_writer(
        work.checkout, actor.session, actor.here.policy.work.idle
    ):
        problem = refusals.other_writer(work.checkout, work)
        return summary(work, problem.message, problem.next)
    note = f"Make the change{where}, and verify it before you commit."
    if actor.session and (
        earlier := actor.ledger.holder(work, actor.here.dirty(work.seen) - work.scope.paths)
    ):
        note += refusals.held_by(earlier)
    return summary(work, note, refusals.VERIFY)


class CheckSummary(Struct, frozen=True, omit_defaults=True):
    name: str
    passed: bool
    outcome: str
    seconds: float
    reused: bool = False
    fails_on_baseline: bool = False
    output: str = ""  # of a failure


class Verified(Struct, frozen=True, omit_defaults=True):
    work: str
    verified: bool
    tree: str = ""
    checks: tuple[CheckSummary, ...] = ()
    paths: tuple[str, ...] = ()  # what the permitted commit changes
    left_out: tuple[str, ...] = ()  # uncommitted changes that it does not hold
    mixed: tuple[str, ...] = ()  # of `paths`, those that also hold someone else's changes
    running: bool = False
    error: Problem | None = None

    @property
    def exit(self) -> Exit:
        return Exit.DONE if self.verified else Exit.WAITING if self.running else Exit.FAILED


def verified(verification: Verification) -> Verified:
    checks = tuple(_checked(result, verification) for result in verification.results)
    return Verified(
        verification.work,
        verification.problem is None,
        verification.tree,
        checks,
        _shown(verification.paths),
        _shown(verification.left_out),
        _shown(verification.mixed & verification.paths),
        error=verification.problem,
    )


def _checked(result: CheckResult, verification: Verification) -> CheckSummary:
    if result.altered:
        outcome = f"changed {refusals.paths(result.altered)}"
    elif result.ending is Ending.EXITED:
        outcome = "passed" if result.passed else f"exited {result.exit_code}"
    else:
        outcome = "timed out"
    output = "" if result.passed else result.output[-_OUTPUT_SHOWN:]
    reused = result.name in verification.reused
    inherited = result.name in verification.inherited
    return CheckSummary(
        result.name, result.passed, outcome, result.seconds, reused, inherited, output
    )


class Presented(Struct, frozen=True, omit_defaults=True):
    work: str
    accepted: bool
    draft: str
    plan: str = ""  # for the person; an agent has it already
    review: PlanReview | None = None
    error: Problem | None = None

    @property
    def exit(self) -> Exit:
        return Exit.DONE if self.accepted else Exit.WAITING


class Details(Struct, frozen=True, kw_only=True):
    work: WorkSummary
    branch: str | None
    standing: CommitBasis  # of its changes as they now are
    plan: str  # none, draft, accepted or edited
    scope: tuple[str, ...]
    mixed: tuple[str, ...]  # those that also hold someone else's changes
    others: tuple[str, ...]  # uncommitted changes that are not the work's
    pending: tuple[str, ...]
    notes: tuple[str, ...]
    commits: tuple[RecordedCommit, ...]
    history: tuple[WorkHistoryEntry, ...]
    next: str


class WorkStatus(Struct, frozen=True):
    current: Details | None
    unfinished: tuple[WorkSummary, ...]


def status(actor: Actor, work: Work | None) -> WorkStatus:
    if work and not (work.finished or actor.here.clone_has(work.checkout)):
        work = None  # all that can be said of it is in the list
    others = (
        other
        for other in actor.ledger.works.find(_OTHERS_SHOWN, finished=False)
        if not work or other.id != work.id
    )
    unfinished = tuple(
        summary(other, other.barred.code, other.barred.next) if other.barred else summary(other)
        for other in others
    )
    if work is None:
        return WorkStatus(None, unfinished)
    checkout = actor.here if work.finished else actor.checkout_of(work)
    with checkout.observing() as now:
        attribution.settle_orphans(checkout, now)
        return WorkStatus(
            _details(checkout, attribution.caught_up(checkout, work, now), now), unfinished
        )


def _details(checkout: WorkCheckout, work: Work, now: Snapshot) -> Details:
    ledger = checkout.ledger
    own = frozenset() if work.finished else evidence.own_paths(checkout, work, now)
    standing = evidence.commit_basis(checkout, work, evidence.own_tree(checkout, work, now))
    if work.finished:
        passed = work.state is WorkState.COMPLETED and work.depth is not Depth.READ_ONLY
        standing = CommitBasis.VERIFIED if passed else CommitBasis.UNVERIFIED
    accepted = drafts.is_accepted(work)
    made = tuple(reversed(ledger.commits.find(work=work.id)))
    return Details(
        work=summary(work),
        branch=printable(work.branch) if work.branch else None,
        standing=standing,
        plan="none"
        if not work.plan
        else "accepted"
        if accepted
        else "edited"
        if work.plan.acceptance
        else "draft",
        scope=_shown(own),
        mixed=_shown(work.scope.mixed & own),
        others=() if work.finished else _shown(checkout.dirty(now) - own),
        pending=tuple(call.label for call in attribution.pending(checkout) if call.work == work.id),
        notes=work.notes,
        commits=made,
        history=tuple(reversed(ledger.history.find(_HISTORY_SHOWN, work=work.id))),
        next=_next(work, standing, changed=bool(own)),
    )


def _next(work: Work, standing: CommitBasis, *, changed: bool) -> str:
    if work.state is WorkState.COMPLETED and work.depth is not Depth.READ_ONLY:
        return "gatepost land"
    if problem := refusals.state_problem(work):
        return problem.next
    if work.depth is Depth.READ_ONLY:
        return "gatepost work complete"
    if problem := refusals.depth_problem(work):
        return problem.next
    if standing is CommitBasis.UNVERIFIED or (standing is CommitBasis.WAIVED and not changed):
        return refusals.VERIFY
    return "git commit" if changed else "gatepost work complete"


def _shown(paths: frozenset[str]) -> tuple[str, ...]:
    names = sorted(map(printable, paths))
    more = [f"and {len(names) - _PATHS_SHOWN:,} more"] if len(names) > _PATHS_SHOWN else []
    return (*names[:_PATHS_SHOWN], *more)
