"""Which tree a work may commit. A pass names the tree that its checks saw, and permits that tree alone."""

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
    checks = {name: check for name, check in policy.checks.items() if "commit" in check.at}
    return digest([checks, policy.workspace, policy.guards.reflection])


def own_paths(checkout: WorkCheckout, work: Work, now: Snapshot) -> Paths:
    """The person has no calls, so every change is their own work's."""
    return work.scope.paths if work.session else checkout.uncommitted(now)


def own_tree(checkout: WorkCheckout, work: Work, now: Snapshot) -> str:
    """HEAD with the work's changes and no others. During a merge, what it brought in is in the index."""
    own = own_paths(checkout, work, now)
    base = now.index if checkout.under_way else now.head or checkout.snapshots.trees.empty()
    return (
        now.tree
        if checkout.changed(base, now.tree) <= own
        else checkout.snapshots.overlay(base, now.tree, own)
    )


def foreign_problem(checkout: WorkCheckout, work: Work, now: Snapshot, tree: str) -> Problem | None:
    """Whether a tree changes something that neither the work did nor a merge brought in."""
    foreign = checkout.changed(now.head, tree) - own_paths(checkout, work, now)
    if checkout.under_way:
        foreign &= work.scope.beside
    return (
        refusals.swept_in(work, foreign, checkout.ledger.holder(work, foreign)) if foreign else None
    )


def pass_for(checkout: WorkCheckout, work: Work, tree: str) -> Verification | None:
    """The latest word on a tree stands."""
    latest = checkout.ledger.verifications.latest(work=work.id, tree=tree)
    return (
        latest
        if latest and not latest.problem and latest.definitions == definitions(checkout.policy)
        else None
    )


def is_current(checkout: WorkCheckout, verification: Verification) -> bool:
    """Whether verifying again would be asking the same question."""
    work = checkout.ledger.work(verification.work)
    now = checkout.snapshots.take()
    if work is None or (verification.snapshot, verification.definitions) != (
        now.digest,
        definitions(checkout.policy),
    ):
        return False
    return verification.staged or verification.tree == own_tree(checkout, work, now)


def standing(checkout: WorkCheckout, work: Work, tree: str) -> CommitBasis:
    if pass_for(checkout, work, tree):
        return CommitBasis.VERIFIED
    return CommitBasis.WAIVED if work.waived == tree else CommitBasis.UNVERIFIED


def is_permitted(checkout: WorkCheckout, work: Work, tree: str, *, whole: bool) -> bool:
    """Only `--staged` permits a tree that is not the whole of the work's changes as they now are."""
    passed = pass_for(checkout, work, tree)
    return work.waived == tree or (passed is not None and (whole or passed.staged))


def attempt_problem(checkout: WorkCheckout, work: Work, now: Snapshot) -> Problem | None:
    """Before a call that commits, when all that can be known is whether any tree is permitted."""
    whole = own_tree(checkout, work, now)
    if is_permitted(checkout, work, whole, whole=True):
        return None
    if now.index != checkout.snapshots.tree_of(now.head) and is_permitted(
        checkout, work, now.index, whole=False
    ):
        return None
    return why_unverified(checkout, work, whole)


def commit_problem(checkout: WorkCheckout, work: Work, now: Snapshot, tree: str) -> Problem | None:
    if problem := foreign_problem(checkout, work, now, tree):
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
    """Concluding a merge or the like needs no pass, so nothing else may come along unverified."""
    if problem := foreign_problem(checkout, work, now, tree):
        return problem
    early = checkout.changed(now.head, tree) & work.scope.beside
    if early and not is_permitted(
        checkout, work, tree, whole=tree == own_tree(checkout, work, now)
    ):
        return refusals.not_resolution(work, early)
    return None


def why_unverified(checkout: WorkCheckout, work: Work, tree: str) -> Problem:
    passes = (
        verification
        for verification in checkout.ledger.verifications.find(_LOOK_BACK, work=work.id)
        if not verification.problem
    )
    last = next(passes, None)
    return refusals.unverified(work, checkout.changed(last.tree, tree) if last else None)


def is_unverified(checkout: WorkCheckout, work: Work, now: Snapshot) -> bool:
    """Whether the work has changes that nobody has verified or waived."""
    if not (own_paths(checkout, work, now) or work.owed):
        return False
    return not is_permitted(checkout, work, own_tree(checkout, work, now), whole=True)
