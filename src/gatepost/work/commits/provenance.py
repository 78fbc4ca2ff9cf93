"""What the ledger can tell the landing gate's reviewer of how some commits came to be."""

from collections.abc import Sequence

from msgspec import Struct

from gatepost.git.commits import Commit, list_commits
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
    """How one commit came to be."""

    commit: str
    standing: str
    work: str = ""
    checks_passed: tuple[str, ...] = ()
    waiver: str = ""


class WorkFact(Struct, frozen=True, omit_defaults=True):
    """What one work was for."""

    id: str
    title: str
    depth: Depth
    state: WorkState
    accepted_plan: str = ""
    plan_review: str = ""


class Provenance(Struct, frozen=True):
    """The works behind some commits, and what Gatepost itself added to those commits."""

    work: tuple[WorkFact, ...]
    commits: tuple[CommitFact, ...]
    tooling: tuple[str, ...]


def provenance_of(here: WorkCheckout, ids: Sequence[str]) -> Provenance | None:
    """Return what is known of some commits, or None where no work made any of them."""
    ledger = here.ledger
    request = "\n".join(ids).encode()
    commits = list_commits(here.clone.git, "--no-walk=unsorted", "--stdin", stdin=request)
    found = [(commit, _record_of(ledger, commit)) for commit in commits]
    work_ids = dict.fromkeys(record.work for _, record in found if record)
    works = list(filter(None, map(ledger.work, work_ids)))
    if not works:
        return None
    return Provenance(
        work=tuple(map(_work_fact, works)),
        commits=tuple(_commit_fact(ledger, commit, record) for commit, record in found),
        tooling=tuple(declared(here.policy.guards)),
    )


def _record_of(ledger: WorkLedger, commit: Commit) -> RecordedCommit | None:
    """Return the record of a commit, or else of the one that it was rewritten from."""
    own = ledger.commits.latest(id=commit.id)
    return own or ledger.commits.latest(stamp=commit_log.stamp_of(commit))


def _commit_fact(ledger: WorkLedger, commit: Commit, record: RecordedCommit | None) -> CommitFact:
    if record is None:
        return CommitFact(commit.id, "unverified: no work made it")
    if record.tree != commit.tree:
        standing = f"unverified: rewritten from {record.id}, which was {record.standing}"
        return CommitFact(commit.id, standing, record.work, waiver=record.waiver)
    standing = _MEANINGS[record.standing]
    verifications = ledger.verifications.find(work=record.work, tree=record.tree)
    passes = [verification for verification in verifications if not verification.problem]
    if not passes:
        return CommitFact(commit.id, standing, record.work, waiver=record.waiver)
    if record.standing is not CommitBasis.VERIFIED:
        standing += "; its tree passed the checks afterwards"
    checks = tuple(result.name for result in passes[0].results)
    return CommitFact(commit.id, standing, record.work, checks, record.waiver)


def _work_fact(work: Work) -> WorkFact:
    accepted_plan = ""
    review = ""
    if work.plan and work.plan.acceptance:
        accepted_plan = secrets.redact(work.plan.acceptance.text)
        review = work.plan.review.notes if work.plan.review else ""
    return WorkFact(work.id, work.title, work.depth, work.state, accepted_plan, review)
