"""The record of how each of a work's commits came to be."""

from gatepost.core.digest import digest
from gatepost.core.text import printable, short
from gatepost.git.commits import Commit, commit_ids, list_commits
from gatepost.work import evidence
from gatepost.work.checkout import WorkCheckout
from gatepost.work.snapshot import Snapshot
from gatepost.work.state.records import CommitBasis, RecordedCall, RecordedCommit, Work

_MOST = 500


def stamp_of(commit: Commit) -> str:
    """Return a digest of what a rebase keeps of a commit: its author, date and subject."""
    author = commit.author
    return digest(printable(f"{author.email} {author.seconds} {commit.subject}"))


def record(
    checkout: WorkCheckout,
    work: Work,
    made: Commit,
    otherwise: CommitBasis = CommitBasis.UNVERIFIED,
) -> RecordedCommit:
    """Record a commit once. Its basis is `otherwise` unless its tree has a pass or a waiver."""
    known = checkout.ledger.commits.latest(id=made.id)
    if known:
        return known
    basis = evidence.commit_basis(checkout, work, made.tree)
    if basis is CommitBasis.UNVERIFIED:
        basis = otherwise
    recorded = RecordedCommit(
        id=made.id,
        work=work.id,
        tree=made.tree,
        stamp=stamp_of(made),
        standing=basis,
        waiver=work.waiver if basis is CommitBasis.WAIVED else "",
    )
    with checkout.ledger.database.transaction():
        checkout.ledger.note(work, "agent", f"committed {short(made.id)}, {basis}")
        return checkout.ledger.commits.put(recorded)


def record_made(
    checkout: WorkCheckout, work: Work, call: RecordedCall, now: Snapshot, otherwise: CommitBasis
) -> list[RecordedCommit]:
    """Record and return the commits that a call made, however it made them.

    Those that it only fetched or switched to are not its own.
    """
    if now.head is None:
        return []
    git = checkout.clone.git
    limits = (f"--max-count={_MOST}", f"--max-age={int(call.started) - 1}")
    reached = [*limits, "--ignore-missing", "--reverse", now.head, "--not"]
    if call.before.head:
        reached.append(call.before.head)
    elsewhere = [f"--exclude={git.current_branch()}", "--branches"]
    if call.reach.integrates:
        elsewhere += ["FETCH_HEAD", "--remotes"]
    new = set(commit_ids(git, *reached, *elsewhere))
    return [
        record(checkout, work, commit, otherwise)
        for commit in list_commits(git, *reached)
        if commit.id in new or checkout.ledger.commits.find(id=commit.id)
    ]
