"""What the ledger can tell the landing gate's reviewer of how some commits came to be."""

from collections.abc import Sequence

from msgspec import Struct

from gatepost.system import secrets
from gatepost.work.calls import commit_log
from gatepost.work.checkout import WorkCheckout
from gatepost.work.guards.fixes import declared
from gatepost.work.state.depth import Depth
from gatepost.work.state.ledger import WorkLedger
from gatepost.work.state.lifecycle import WorkState
from gatepost.work.state.records import CommitBasis, RecordedCommit, Work

_MEANINGS = {
    CommitBasis.VERIFIED: (
        "verified: its tree passed the checks that were due before it was committed"
    ),
    CommitBasis.WAIVED: "unverified: the person approved committing it without a pass",
    CommitBasis.INTEGRATED: "unverified: a merge, a rebase or the like made it",
    CommitBasis.UNVERIFIED: "unverified: it was made during an agent's call, past the commit gate",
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
    state: WorkState
    accepted_plan: str = ""
    plan_review: str = ""


class Provenance(Struct, frozen=True):
    work: tuple[WorkFact, ...]
    commits: tuple[CommitFact, ...]
    tooling: tuple[str, ...]


def provenance_of(here: WorkCheckout, ids: Sequence[str]) -> Provenance | None:
    """None where no work made any of these commits."""
    ledger = here.ledger
    listed = commit_log.describe(
        here.clone.git, "--no-walk=unsorted", "--stdin", stdin="\n".join(ids).encode()
    )
    found = [
        (commit, ledger.commits.latest(id=commit.id) or ledger.commits.latest(stamp=commit.stamp))
        for commit in listed
    ]
    works = [
        work
        for id in dict.fromkeys(record.work for _, record in found if record)
        if (work := ledger.work(id))
    ]
    if not works:
        return None
    facts = (_commit_fact(ledger, described, record) for described, record in found)
    return Provenance(
        tuple(map(_work_fact, works)), tuple(facts), tuple(declared(here.policy.guards))
    )


def _commit_fact(
    ledger: WorkLedger, described: commit_log.Described, record: RecordedCommit | None
) -> CommitFact:
    if record is None:
        return CommitFact(described.id, "unverified: no work made it")
    if record.tree != described.tree:
        standing = f"unverified: rewritten from {record.id}, which was {record.standing}"
        return CommitFact(described.id, standing, record.work, waiver=record.waiver)
    passes = [
        verification
        for verification in ledger.verifications.find(work=record.work, tree=record.tree)
        if not verification.problem
    ]
    standing = _MEANINGS[record.standing]
    if passes and record.standing is not CommitBasis.VERIFIED:
        standing += "; its tree passed the checks afterwards"
    checks = tuple(result.name for result in passes[0].results) if passes else ()
    return CommitFact(described.id, standing, record.work, checks, record.waiver)


def _work_fact(work: Work) -> WorkFact:
    acceptance, review = (work.plan.acceptance, work.plan.review) if work.plan else (None, None)
    plan = secrets.redact(acceptance.text) if acceptance else ""
    return WorkFact(
        work.id, work.title, work.depth, work.state, plan, review.notes if review and plan else ""
    )
