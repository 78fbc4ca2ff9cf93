"""Which tree a work may commit. A pass names the tree that its checks saw, and permits that tree alone."""

from gatepost.config import Policy
from gatepost.core.digest import digest
from gatepost.core.error import Problem
from gatepost.work import refusals
from gatepost.work.records import Standing, Verification, Work
from gatepost.work.scope import Paths
from gatepost.work.snapshot import Snapshot
from gatepost.work.workplace import Workplace

_LOOK_BACK = 20


def definitions(policy: Policy) -> str:
    checks = {name: it for name, it in policy.checks.items() if "commit" in it.at}
    return digest([checks, policy.workspace, policy.guards.reflection])


def own_paths(place: Workplace, work: Work, now: Snapshot) -> Paths:
    """The person has no calls, so every change is their own work's."""
    return work.scope.paths if work.session else place.uncommitted(now)


def candidate(place: Workplace, work: Work, now: Snapshot) -> str:
    """HEAD with the work's changes and no others. During a merge, what it brought in is in the index."""
    own = own_paths(place, work, now)
    base = now.index if place.under_way else now.head or place.snapshots.trees.empty()
    return now.tree if place.changed(base, now.tree) <= own else place.snapshots.overlay(base, now.tree, own)


def on_foreign(place: Workplace, work: Work, now: Snapshot, tree: str) -> Problem | None:
    """Whether a tree changes something that neither the work did nor a merge brought in."""
    foreign = place.changed(now.head, tree) - own_paths(place, work, now)
    if place.under_way:
        foreign &= work.scope.beside
    return refusals.swept_in(work, foreign, place.books.holder(work, foreign)) if foreign else None


def pass_for(place: Workplace, work: Work, tree: str) -> Verification | None:
    """The latest word on a tree stands."""
    latest = place.books.verifications.latest(work=work.id, tree=tree)
    return latest if latest and not latest.problem and latest.definitions == definitions(place.policy) else None


def is_current(place: Workplace, verification: Verification) -> bool:
    """Whether verifying again would be asking the same question."""
    work, now = place.books.work(verification.work), place.snapshots.take()
    if work is None or (verification.snapshot, verification.definitions) != (now.digest, definitions(place.policy)):
        return False
    return verification.staged or verification.tree == candidate(place, work, now)


def standing(place: Workplace, work: Work, tree: str) -> Standing:
    if pass_for(place, work, tree):
        return Standing.VERIFIED
    return Standing.WAIVED if work.waived == tree else Standing.UNVERIFIED


def is_permitted(place: Workplace, work: Work, tree: str, *, whole: bool) -> bool:
    """Only `--staged` permits a tree that is not the whole of the work's changes as they now are."""
    passed = pass_for(place, work, tree)
    return work.waived == tree or (passed is not None and (whole or passed.staged))


def on_attempt(place: Workplace, work: Work, now: Snapshot) -> Problem | None:
    """Before a call that commits, when all that can be known is whether any tree is permitted."""
    whole = candidate(place, work, now)
    if is_permitted(place, work, whole, whole=True):
        return None
    if now.index != place.snapshots.tree_of(now.head) and is_permitted(place, work, now.index, whole=False):
        return None
    return why_unverified(place, work, whole)


def on_commit(place: Workplace, work: Work, now: Snapshot, tree: str) -> Problem | None:
    if problem := on_foreign(place, work, now, tree):
        return problem
    whole = candidate(place, work, now)
    if is_permitted(place, work, tree, whole=tree == whole):
        return None
    if is_permitted(place, work, whole, whole=True):
        return refusals.left_out(work, place.changed(tree, whole))
    return why_unverified(place, work, whole)


def on_resolution(place: Workplace, work: Work, now: Snapshot, tree: str) -> Problem | None:
    """Concluding a merge or the like needs no pass, so nothing else may come along unverified."""
    if problem := on_foreign(place, work, now, tree):
        return problem
    early = place.changed(now.head, tree) & work.scope.beside
    if early and not is_permitted(place, work, tree, whole=tree == candidate(place, work, now)):
        return refusals.not_resolution(work, early)
    return None


def why_unverified(place: Workplace, work: Work, tree: str) -> Problem:
    passes = (it for it in place.books.verifications.find(_LOOK_BACK, work=work.id) if not it.problem)
    last = next(passes, None)
    return refusals.unverified(work, place.changed(last.tree, tree) if last else None)


def is_owing(place: Workplace, work: Work, now: Snapshot) -> bool:
    """Whether the work has changes that nobody has verified or waived."""
    if not (own_paths(place, work, now) or work.owed):
        return False
    return not is_permitted(place, work, candidate(place, work, now), whole=True)
