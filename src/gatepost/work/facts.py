"""What the ledger can tell others of a work: the landing gate's reviewer, and the person."""

from collections.abc import Sequence

from msgspec import Struct

from gatepost import secrets
from gatepost.config import Policy
from gatepost.core.text import printable
from gatepost.git import Git
from gatepost.work import commits, refusals
from gatepost.work.books import Books
from gatepost.work.depth import Depth
from gatepost.work.guards.fixes import declared
from gatepost.work.lifecycle import State
from gatepost.work.records import Commit, Standing, Work

_RECENT = 50
_MEANINGS = {
    Standing.VERIFIED: "verified: its tree passed the checks that were due before it was committed",
    Standing.WAIVED: "unverified: the person approved committing it without a pass",
    Standing.INTEGRATED: "unverified: a merge, a rebase or the like made it",
    Standing.UNVERIFIED: "unverified: it was made during an agent's call, past the commit gate",
}


class CommitFact(Struct, frozen=True, omit_defaults=True):
    commit: str
    standing: str
    work: str = ""
    checks_passed: tuple[str, ...] = ()
    waiver: str = ""


class WorkFact(Struct, frozen=True, omit_defaults=True):
    id: str
    title: str
    depth: Depth
    state: State
    accepted_plan: str = ""
    plan_review: str = ""


class Provenance(Struct, frozen=True):
    work: tuple[WorkFact, ...]
    commits: tuple[CommitFact, ...]
    tooling: tuple[str, ...]


def provenance(books: Books, git: Git, policy: Policy, ids: Sequence[str]) -> Provenance | None:
    """None where no work made any of these commits."""
    listed = commits.describe(git, "--no-walk=unsorted", "--stdin", stdin="\n".join(ids).encode())
    found = [(it, books.commits.latest(id=it.id) or books.commits.latest(stamp=it.stamp)) for it in listed]
    works = [work for id in dict.fromkeys(it.work for _, it in found if it) if (work := books.work(id))]
    if not works:
        return None
    facts = (_commit_fact(books, described, record) for described, record in found)
    return Provenance(tuple(map(_work_fact, works)), tuple(facts), tuple(declared(policy.guards)))


def _commit_fact(books: Books, described: commits.Described, record: Commit | None) -> CommitFact:
    if record is None:
        return CommitFact(described.id, "unverified: no work made it")
    if record.tree != described.tree:
        standing = f"unverified: rewritten from {record.id}, which was {record.standing}"
        return CommitFact(described.id, standing, record.work, waiver=record.waiver)
    passes = [it for it in books.verifications.find(work=record.work, tree=record.tree) if not it.problem]
    standing = _MEANINGS[record.standing]
    if passes and record.standing is not Standing.VERIFIED:
        standing += "; its tree passed the checks afterwards"
    checks = tuple(it.name for it in passes[0].results) if passes else ()
    return CommitFact(described.id, standing, record.work, checks, record.waiver)


def _work_fact(work: Work) -> WorkFact:
    acceptance, review = (work.plan.acceptance, work.plan.review) if work.plan else (None, None)
    plan = secrets.redact(acceptance.text) if acceptance else ""
    return WorkFact(work.id, work.title, work.depth, work.state, plan, review.notes if review and plan else "")


class Attention(Struct, frozen=True):
    work: str
    title: str
    checkout: str
    why: str
    next: str


def needing_attention(books: Books) -> list[Attention]:
    """As of when each work was last looked at, so that no snapshot is needed."""
    found = ((work, _want(books, work)) for work in books.works.find(_RECENT, finished=False))
    return [Attention(work.id, work.title, printable(work.checkout), *want) for work, want in found if want]


def _want(books: Books, work: Work) -> tuple[str, str] | None:
    if work.barred:
        return "was imported, and cannot be resumed", work.barred.next
    if work.state is State.PAUSED:
        return "is paused", f"{refusals.STATUS} {work.id}"
    if work.depth is Depth.PLANNED and work.plan and not work.plan.acceptance:
        return "has a plan that waits for you", f"gatepost work plan --work {work.id}"
    seat = books.seat(work.session)
    if seat.work == work.id and seat.told not in ("", work.waived) and (work.scope.paths or work.owed):
        latest = books.verifications.latest(work=work.id)
        if latest is None or latest.problem or latest.at < seat.told_at:
            return "has unverified changes", f"{refusals.VERIFY} {work.id}"
    return None
