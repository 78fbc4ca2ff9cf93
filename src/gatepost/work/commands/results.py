"""What the work operations answer. Agents read these too, so they are short."""

from msgspec import Struct

from gatepost.core.error import Exit, Problem
from gatepost.core.evidence import CheckResult, Ending
from gatepost.core.suite import failure_lines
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
    """A work in brief, with what to do next."""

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
    """Describe work that was opened or continued, with whatever would stop its first edit."""
    if work.depth is Depth.READ_ONLY:
        return summary(work, "It may change nothing.")
    where = "" if work.checkout == actor.here.root else f" in {printable(work.checkout)}"
    problem = refusals.depth_problem(work)
    if problem:
        place = f" The change is to be made{where}." if where else ""
        return summary(work, problem.message + place, problem.next)
    note = f"Make the change{where}, and verify it before you commit."
    step = refusals.VERIFY
    if actor.session and actor.here.policy.work.is_implicit:
        note = f"Make the change{where}. A commit runs the checks by itself."
        step = "git commit"
    if actor.session:
        if actor.ledger.other_writer(work.checkout, actor.session, actor.here.policy.work.idle):
            problem = refusals.other_writer(work.checkout, work)
            return summary(work, problem.message, problem.next)
        holder = actor.ledger.holder(work, actor.here.dirty(work.seen) - work.scope.paths)
        if holder:
            note += refusals.held_by(holder)
    return summary(work, note, step)


class CheckSummary(Struct, frozen=True, omit_defaults=True):
    """How one check ended."""

    name: str
    passed: bool
    outcome: str
    seconds: float
    reused: bool = False
    fails_on_baseline: bool = False
    output: str = ""  # of a failure


class Verified(Struct, frozen=True, omit_defaults=True):
    """The result of `gatepost work verify`."""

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
        if self.verified:
            return Exit.DONE
        return Exit.WAITING if self.running else Exit.FAILED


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


def failures(verification: Verification) -> list[str]:
    """Return a paragraph for each check that failed, for an agent to act on."""
    paragraphs = []
    for result in verification.results:
        if not result.passed:
            check = _checked(result, verification)
            failing_tests = failure_lines(result.tests) if result.tests else []
            details = "\n".join(failing_tests) or check.output
            paragraphs.append(f"{check.name} {check.outcome}:\n{details}".rstrip(":\n"))
    return paragraphs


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
    """A plan that was presented, and whether the person accepted it."""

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
    """All that `gatepost work status` says of one work."""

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
    """The work that was asked about, and the other unfinished ones."""

    current: Details | None
    unfinished: tuple[WorkSummary, ...]


def status(actor: Actor, work: Work | None) -> WorkStatus:
    if work and not (work.finished or actor.here.clone_has(work.checkout)):
        work = None  # all that can be said of it is in the list
    others = actor.ledger.works.find(_OTHERS_SHOWN, finished=False)
    unfinished = tuple(_listed(other) for other in others if not work or other.id != work.id)
    if work is None:
        return WorkStatus(None, unfinished)
    checkout = actor.here if work.finished else actor.checkout_of(work)
    with checkout.observing() as now:
        attribution.settle_orphans(checkout, now)
        work = attribution.caught_up(checkout, work, now)
        return WorkStatus(_details(checkout, work, now), unfinished)


def _listed(work: Work) -> WorkSummary:
    if work.barred:
        return summary(work, work.barred.code, work.barred.next)
    return summary(work)


def _details(checkout: WorkCheckout, work: Work, now: Snapshot) -> Details:
    ledger = checkout.ledger
    if work.finished:
        own = others = frozenset[str]()
        passed = work.state is WorkState.COMPLETED and work.depth is not Depth.READ_ONLY
        basis = CommitBasis.VERIFIED if passed else CommitBasis.UNVERIFIED
    else:
        own = evidence.own_paths(checkout, work, now)
        others = checkout.dirty(now) - own
        basis = evidence.commit_basis(checkout, work, evidence.own_tree(checkout, work, now))
    return Details(
        work=summary(work),
        branch=printable(work.branch) if work.branch else None,
        standing=basis,
        plan=_plan_state(work),
        scope=_shown(own),
        mixed=_shown(work.scope.mixed & own),
        others=_shown(others),
        pending=tuple(call.label for call in attribution.pending(checkout) if call.work == work.id),
        notes=work.notes,
        commits=tuple(reversed(ledger.commits.find(work=work.id))),
        history=tuple(reversed(ledger.history.find(_HISTORY_SHOWN, work=work.id))),
        next=_next(checkout, work, basis, changed=bool(own)),
    )


def _plan_state(work: Work) -> str:
    if work.plan is None:
        return "none"
    if work.plan.acceptance is None:
        return "draft"
    return "accepted" if drafts.is_accepted(work) else "edited"


def _next(checkout: WorkCheckout, work: Work, basis: CommitBasis, *, changed: bool) -> str:
    """Return the command that takes a work further."""
    if work.state is WorkState.COMPLETED and work.depth is not Depth.READ_ONLY:
        return "gatepost land"
    if work.depth is Depth.READ_ONLY and not refusals.state_problem(work):
        return "gatepost work complete"
    problem = refusals.state_problem(work) or refusals.depth_problem(work)
    if problem:
        return problem.next
    if changed and work.session and checkout.policy.work.is_implicit:
        return "git commit"
    if basis is CommitBasis.UNVERIFIED or (basis is CommitBasis.WAIVED and not changed):
        return refusals.VERIFY
    return "git commit" if changed else "gatepost work complete"


def _shown(paths: frozenset[str]) -> tuple[str, ...]:
    names = sorted(map(printable, paths))
    more = [f"and {len(names) - _PATHS_SHOWN:,} more"] if len(names) > _PATHS_SHOWN else []
    return (*names[:_PATHS_SHOWN], *more)
