"""What the work operations answer. Agents read these too, so they are short."""

from msgspec import Struct

from gatepost.core.error import Exit, Problem
from gatepost.core.evidence import CheckResult, Ending
from gatepost.core.text import printable
from gatepost.work import drafts, evidence, refusals, settle
from gatepost.work.depth import Depth
from gatepost.work.lifecycle import State
from gatepost.work.records import Commit, Entry, Review, Standing, Verification, Work
from gatepost.work.snapshot import Snapshot
from gatepost.work.tasks import Tasks
from gatepost.work.workplace import Workplace, is_checkout

_OUTPUT_SHOWN = 6000
_PATHS_SHOWN = 200
_OTHERS_SHOWN = 10


class Summary(Struct, frozen=True, omit_defaults=True):
    id: str
    title: str
    depth: Depth
    state: State
    checkout: str
    note: str = ""
    next: str = ""


def summary(work: Work, note: str = "", next: str = "") -> Summary:
    return Summary(work.id, work.title, work.depth, work.state, printable(work.checkout), note, next)


def bound(tasks: Tasks, work: Work) -> Summary:
    """Whatever would stop the first edit is said now."""
    session, idle = tasks.actor.session, tasks.here.policy.work.idle
    if work.depth is Depth.READ_ONLY:
        return summary(work, "It may change nothing.")
    if problem := refusals.on_depth(work, accepted=drafts.is_accepted(work)):
        return summary(work, problem.message, problem.next)
    if session and tasks.books.other_writer(work.checkout, session, idle):
        problem = refusals.other_writer(work.checkout, work)
        return summary(work, problem.message, problem.next)
    where = "" if work.checkout == tasks.here.root else f" in {printable(work.checkout)}"
    note = f"Make the change{where}, and verify it before you commit."
    if session and (earlier := tasks.books.holder(work, tasks.here.dirty(work.seen) - work.scope.paths)):
        note += refusals.held_by(earlier)
    return summary(work, note, refusals.VERIFY)


class Checked(Struct, frozen=True, omit_defaults=True):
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
    checks: tuple[Checked, ...] = ()
    paths: tuple[str, ...] = ()  # what the permitted commit changes
    left_out: tuple[str, ...] = ()  # uncommitted changes that it does not hold
    mixed: tuple[str, ...] = ()  # of `paths`, those that also hold someone else's changes
    running: bool = False
    error: Problem | None = None

    @property
    def exit(self) -> Exit:
        return Exit.DONE if self.verified else Exit.WAITING if self.running else Exit.FAILED


def verified(verification: Verification) -> Verified:
    checks = tuple(_checked(it, verification) for it in verification.results)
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


def _checked(result: CheckResult, verification: Verification) -> Checked:
    if result.altered:
        outcome = f"changed {refusals.paths(result.altered)}"
    elif result.ending is Ending.EXITED:
        outcome = "passed" if result.passed else f"exited {result.exit_code}"
    else:
        outcome = "timed out"
    output = "" if result.passed else result.output[-_OUTPUT_SHOWN:]
    reused, inherited = result.name in verification.reused, result.name in verification.inherited
    return Checked(result.name, result.passed, outcome, result.seconds, reused, inherited, output)


class Presented(Struct, frozen=True, omit_defaults=True):
    work: str
    accepted: bool
    draft: str
    plan: str = ""  # for the person; an agent has it already
    review: Review | None = None
    error: Problem | None = None

    @property
    def exit(self) -> Exit:
        return Exit.DONE if self.accepted else Exit.WAITING


class Details(Struct, frozen=True, kw_only=True):
    work: Summary
    branch: str | None
    standing: Standing  # of its changes as they now are
    plan: str  # none, draft, accepted or edited
    scope: tuple[str, ...]
    mixed: tuple[str, ...]  # those that also hold someone else's changes
    others: tuple[str, ...]  # uncommitted changes that are not the work's
    pending: tuple[str, ...]
    notes: tuple[str, ...]
    commits: tuple[Commit, ...]
    history: tuple[Entry, ...]
    next: str


class Status(Struct, frozen=True):
    current: Details | None
    unfinished: tuple[Summary, ...]


def status(tasks: Tasks, work: Work | None) -> Status:
    if work and not (work.finished or is_checkout(work.checkout)):
        work = None  # all that can be said of it is in the list
    others = (it for it in tasks.books.works.find(_OTHERS_SHOWN, finished=False) if not work or it.id != work.id)
    unfinished = tuple(summary(it, it.barred.code, it.barred.next) if it.barred else summary(it) for it in others)
    if work is None:
        return Status(None, unfinished)
    place = tasks.here if work.finished else tasks.place(work)
    with place.observing() as now:
        settle.reconcile(place, now, lambda it: settle.is_deserted(place, it))
        return Status(_details(place, settle.caught_up(place, work, now), now), unfinished)


def _details(place: Workplace, work: Work, now: Snapshot) -> Details:
    books = place.books
    own = frozenset() if work.finished else evidence.own_paths(place, work, now)
    standing = evidence.standing(place, work, evidence.candidate(place, work, now))
    if work.finished:
        passed = work.state is State.COMPLETED and work.depth is not Depth.READ_ONLY
        standing = Standing.VERIFIED if passed else Standing.UNVERIFIED
    accepted = drafts.is_accepted(work)
    made = tuple(reversed(books.commits.find(work=work.id)))
    return Details(
        work=summary(work),
        branch=printable(work.branch) if work.branch else None,
        standing=standing,
        plan="none" if not work.plan else "accepted" if accepted else "edited" if work.plan.acceptance else "draft",
        scope=_shown(own),
        mixed=_shown(work.scope.mixed & own),
        others=() if work.finished else _shown(place.dirty(now) - own),
        pending=tuple(it.label for it in settle.pending(place) if it.work == work.id),
        notes=work.notes,
        commits=made,
        history=tuple(reversed(books.history.find(_OTHERS_SHOWN, work=work.id))),
        next=_next(work, standing, accepted=accepted, changed=bool(own)),
    )


def _next(work: Work, standing: Standing, *, accepted: bool, changed: bool) -> str:
    if work.state is State.COMPLETED and work.depth is not Depth.READ_ONLY:
        return "gatepost land"
    if problem := refusals.on_state(work):
        return problem.next
    if work.depth is Depth.READ_ONLY:
        return "gatepost work complete"
    if problem := refusals.on_depth(work, accepted=accepted):
        return problem.next
    if standing is Standing.UNVERIFIED or (standing is Standing.WAIVED and not changed):
        return refusals.VERIFY
    return "git commit" if changed else "gatepost work complete"


def _shown(paths: frozenset[str]) -> tuple[str, ...]:
    names = sorted(map(printable, paths))
    more = [f"and {len(names) - _PATHS_SHOWN:,} more"] if len(names) > _PATHS_SHOWN else []
    return (*names[:_PATHS_SHOWN], *more)
