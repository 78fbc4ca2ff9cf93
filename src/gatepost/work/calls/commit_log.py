"""The record of how each of a work's commits came to be."""

from collections.abc import Iterator

from msgspec import Struct

from gatepost.core.digest import digest
from gatepost.core.text import printable, short
from gatepost.git import Git
from gatepost.work import evidence
from gatepost.work.checkout import WorkCheckout
from gatepost.work.snapshot import Snapshot
from gatepost.work.state.records import CommitBasis, RecordedCall, RecordedCommit, Work

_MOST = 500


class Described(Struct, frozen=True):
    id: str
    tree: str
    stamp: str


def describe(git: Git, *revisions: str, stdin: bytes = b"") -> Iterator[Described]:
    listing = git.run(
        "rev-list", "--no-commit-header", "--format=%H %T %ae %at %s", *revisions, "--", stdin=stdin
    )
    for line in filter(None, listing.text.split("\n")):
        id, tree, kept = line.split(" ", 2)
        yield Described(id, tree, digest(printable(kept)))


def record(
    checkout: WorkCheckout,
    work: Work,
    made: Described,
    otherwise: CommitBasis = CommitBasis.UNVERIFIED,
) -> RecordedCommit:
    if known := checkout.ledger.commits.latest(id=made.id):
        return known
    standing = evidence.standing(checkout, work, made.tree)
    standing = otherwise if standing is CommitBasis.UNVERIFIED else standing
    waiver = work.waiver if standing is CommitBasis.WAIVED else ""
    with checkout.ledger.database.transaction():
        checkout.ledger.note(work, "agent", f"committed {short(made.id)}, {standing}")
        return checkout.ledger.commits.put(
            RecordedCommit(
                id=made.id,
                work=work.id,
                tree=made.tree,
                stamp=made.stamp,
                standing=standing,
                waiver=waiver,
            )
        )


def record_made(
    checkout: WorkCheckout, work: Work, call: RecordedCall, now: Snapshot, otherwise: CommitBasis
) -> list[RecordedCommit]:
    """The commits that a call made, however it made them. Those that it only fetched or switched to are not its own."""
    if now.head is None:
        return []
    git = checkout.clone.git
    span = (
        f"--max-count={_MOST}",
        f"--max-age={int(call.started) - 1}",
        "--ignore-missing",
        "--reverse",
        now.head,
    )
    before = ("--not", *filter(None, [call.before.head]))
    fetched = ("FETCH_HEAD", "--remotes") if call.reach.integrates else ()
    elsewhere = (*fetched, f"--exclude={git.current_branch()}", "--branches")
    new = {commit.id for commit in describe(git, *span, *before, *elsewhere)}
    reached = describe(git, *span, *before)
    return [
        record(checkout, work, commit, otherwise)
        for commit in reached
        if commit.id in new or checkout.ledger.commits.find(id=commit.id)
    ]
