"""Which tree a work may commit.

A pass names the tree that its checks saw, and permits that tree alone.
"""

from gatepost.config import Policy
from gatepost.core.digest import digest
from gatepost.core.error import Problem
from gatepost.work import refusals
from gatepost.work.checkout import WorkCheckout
from gatepost.work.snapshot import Snapshot
from gatepost.work.state.records import CommitBasis, Verification, Work
from gatepost.work.state.scope import Paths

_LOOK_BACK = 20


def definitions(policy: Policy) -> str:
    """Return a digest of all that the policy says of verifying.

    A pass holds only under the same.
    """
    checks = {name: check for name, check in policy.checks.items() if "commit" in check.at}
    return digest([checks, policy.workspace, policy.guards.reflection])


def own_paths(checkout: WorkCheckout, work: Work, now: Snapshot) -> Paths:
    """Return the paths that a work has changed.

    The person makes no calls, so their work has all.
    """
    return work.scope.paths if work.session else checkout.uncommitted(now)


def own_tree(checkout: WorkCheckout, work: Work, now: Snapshot) -> str:
    """Return the tree of HEAD with the work's changes and no others."""
    if checkout.under_way:
        base = now.index  # which has what the merge brought in
    else:
        base = now.head or checkout.snapshots.trees.empty()
    own = own_paths(checkout, work, now)
    if checkout.changed(base, now.tree) <= own:
        return now.tree
    return checkout.snapshots.overlay(base, now.tree, own)


def foreign_paths(checkout: WorkCheckout, work: Work, now: Snapshot, tree: str) -> Paths:
    """Return what a tree changes that neither the work changed nor a merge brought in."""
    foreign = checkout.changed(now.head, tree) - own_paths(checkout, work, now)
    if checkout.under_way:
        foreign &= work.scope.beside
    return foreign


def foreign_problem(checkout: WorkCheckout, work: Work, now: Snapshot, tree: str) -> Problem | None:
    """Return a problem if a tree has changes that are not the work's."""
    foreign = foreign_paths(checkout, work, now, tree)
    if not foreign:
        return None
    if checkout.policy.work.is_implicit and not checkout.under_way:
        return refusals.not_agreed(foreign)
    return refusals.swept_in(work, foreign, checkout.ledger.holder(work, foreign))


def pass_for(checkout: WorkCheckout, work: Work, tree: str) -> Verification | None:
    """Return the latest verification of a tree, if it passed under today's policy."""
    latest = checkout.ledger.verifications.latest(work=work.id, tree=tree)
    if latest is None or latest.problem or latest.definitions != definitions(checkout.policy):
        return None
    return latest


def is_current(checkout: WorkCheckout, verification: Verification) -> bool:
    """Return whether verifying again would check the same tree in the same way."""
    work = checkout.ledger.work(verification.work)
    if work is None or verification.definitions != definitions(checkout.policy):
        return False
    now = checkout.snapshots.take()
    if verification.snapshot != now.digest:
        return False
    return verification.staged or verification.tree == own_tree(checkout, work, now)


def commit_basis(checkout: WorkCheckout, work: Work, tree: str) -> CommitBasis:
    """Return what a commit of this tree would rest on: a pass, a waiver, or neither."""
    if pass_for(checkout, work, tree):
        return CommitBasis.VERIFIED
    return CommitBasis.WAIVED if work.waived == tree else CommitBasis.UNVERIFIED


def is_permitted(checkout: WorkCheckout, work: Work, tree: str, *, whole: bool) -> bool:
    """Return whether a tree may be committed.

    Where the agent verifies, a tree that is not the `whole` of the work's changes, as they now
    are, needs a `--staged` pass.
    """
    if work.waived == tree:
        return True
    passed = pass_for(checkout, work, tree)
    return passed is not None and (whole or passed.staged or checkout.policy.work.is_implicit)


def attempt_problem(checkout: WorkCheckout, work: Work, now: Snapshot) -> Problem | None:
    """Return a problem if no tree is permitted. Before a call commits, no more can be known."""
    whole = own_tree(checkout, work, now)
    if is_permitted(checkout, work, whole, whole=True):
        return None
    anything_staged = now.index != checkout.snapshots.tree_of(now.head)
    if anything_staged and is_permitted(checkout, work, now.index, whole=False):
        return None
    return why_unverified(checkout, work, whole)


def commit_problem(checkout: WorkCheckout, work: Work, now: Snapshot, tree: str) -> Problem | None:
    """Return why a work may not commit a tree."""
    problem = foreign_problem(checkout, work, now, tree)
    if problem:
        return problem
    whole = own_tree(checkout, work, now)
    if is_permitted(checkout, work, tree, whole=tree == whole):
        return None
    if is_permitted(checkout, work, whole, whole=True):
        return refusals.left_out(work, checkout.changed(tree, whole))
    return why_unverified(checkout, work, whole)


def resolution_problem(
    checkout: WorkCheckout, work: Work, now: Snapshot, tree: str
) -> Problem | None:
    """Return why a tree may not conclude a merge or the like.

    A resolution needs no pass, so no other change may come along with it unverified.
    """
    problem = foreign_problem(checkout, work, now, tree)
    if problem:
        return problem
    early = checkout.changed(now.head, tree) & work.scope.beside
    if not early:
        return None
    is_whole = tree == own_tree(checkout, work, now)
    if is_permitted(checkout, work, tree, whole=is_whole):
        return None
    return refusals.not_resolution(work, early)


def why_unverified(checkout: WorkCheckout, work: Work, tree: str) -> Problem:
    """Return the refusal of a tree, with what has changed since the work's last pass."""
    for verification in checkout.ledger.verifications.find(_LOOK_BACK, work=work.id):
        if not verification.problem:
            return refusals.unverified(work, since=checkout.changed(verification.tree, tree))
    return refusals.unverified(work, since=None)


def is_unverified(checkout: WorkCheckout, work: Work, now: Snapshot) -> bool:
    """Whether the work has changes that nobody has verified or waived."""
    if not (own_paths(checkout, work, now) or work.owed):
        return False
    return not is_permitted(checkout, work, own_tree(checkout, work, now), whole=True)
