"""Building the candidate: the history that is wanted, on an exact base, before anything judges it."""

import shlex

from msgspec import Struct

from gatepost.config import Policy
from gatepost.core.error import GatepostError
from gatepost.core.goals.goal import Candidate, Goal, Strategy
from gatepost.core.text import counted, short
from gatepost.landing.commits import Commit, commits_between, make_commit, stand_in
from gatepost.landing.context import LandingContext
from gatepost.landing.verify.merging import merge
from gatepost.landing.verify.squash import squashed_message
from gatepost.project.clone import Clone


class Conflict(Struct, frozen=True):
    ours: str  # the base, or for a merge a commit that stands in for it
    commits: list[Commit]  # what is to be applied to it


class AlreadyThere(Struct, frozen=True):
    """The base has all of the change."""


def strategy_of(goal: Goal, policy: Policy) -> Strategy:
    return goal.strategy or policy.land.strategy


def build(context: LandingContext, goal: Goal, base: str) -> Candidate | Conflict | AlreadyThere:
    clone = context.clone
    policy = context.policy
    source = goal.source
    strategy = strategy_of(goal, policy)
    assert source
    fork = clone.git.attempt("merge-base", base, source.commit).text
    if fork == source.commit:
        return AlreadyThere()
    _require_descent(clone, goal, source, fork)
    if fork == base and (strategy == "rebase" or _has_shape(clone, strategy, base, source.commit)):
        return Candidate(base, source.commit, source.tree, source.rewrites)
    if fork != base:
        _require_unmoved_branch(clone, goal)
    every = commits_between(clone, fork, source.commit)
    landed = _landed_part(context, base, every)
    commits = commits_between(clone, fork, source.commit, landed) if landed else every
    if not commits:
        return AlreadyThere()
    if strategy == "rebase":
        return _replay(context, goal, base, fork, commits)
    ours = stand_in(clone, clone.git.tree_of(base), landed, fork) if landed else base
    tree, conflicts = merge(context, ours, source.commit)
    return (
        Conflict(ours, commits) if conflicts else combine(clone, policy, goal, base, commits, tree)
    )


def _landed_part(context: LandingContext, base: str, commits: list[Commit]) -> str | None:
    """The last of the commits that the base has in rewritten form, as happens because a branch is never moved.

    Merging them in again would cancel out a later commit that undoes part of them.
    """
    for commit in reversed(commits):
        built = (
            goal.candidate.commit for goal in context.goals.submitted(commit.id) if goal.candidate
        )
        if any(context.clone.git.is_ancestor(candidate, base) for candidate in built):
            return commit.id
    return None


def combine(
    clone: Clone, policy: Policy, goal: Goal, base: str, commits: list[Commit], tree: str
) -> Candidate | AlreadyThere:
    """The merge commit or the squashed commit that has this tree."""
    assert goal.source
    if tree == clone.git.tree_of(base):
        return AlreadyThere()
    if strategy_of(goal, policy) == "merge":
        message = f"Merge {goal.branch or goal.id} into {goal.target}"
        commit = make_commit(clone, policy, tree, [base, goal.source.commit], message)
        rewrite = f"Gatepost merged {short(goal.source.commit)} into {short(base)}"
    else:
        written = [commit for commit in commits if len(commit.parents) == 1] or commits
        message = squashed_message(written)
        commit = make_commit(clone, policy, tree, [base], message, written[0].author)
        rewrite = (
            f"Gatepost squashed {counted(len(commits), 'commit')} up to {short(goal.source.commit)}"
        )
    return Candidate(base, commit, tree, (*goal.source.rewrites, rewrite))


def rebased(source: Candidate, base: str, commit: str, tree: str) -> Candidate | AlreadyThere:
    rewrite = (
        f"Gatepost rebased {short(source.commit)} from {short(source.base)} onto {short(base)}"
    )
    return (
        AlreadyThere()
        if commit == base
        else Candidate(base, commit, tree, (*source.rewrites, rewrite))
    )


def _has_shape(clone: Clone, strategy: Strategy, base: str, commit: str) -> bool:
    first, *others = clone.git.text("rev-parse", f"{commit}^@").split()
    return first == base and bool(others) == (strategy == "merge")


def _require_descent(clone: Clone, goal: Goal, source: Candidate, fork: str) -> None:
    if not fork and not (clone.git.resolve(source.base) and clone.git.resolve(source.commit)):
        raise GatepostError(
            "inputs-missing",
            f"The commits of {goal.id} are no longer in the repository.",
            anew(goal),
        )
    if not fork or not clone.git.is_ancestor(source.base, fork):
        message = (
            f"{goal.target} no longer contains {short(source.base)}, on which {goal.id} was made."
        )
        raise GatepostError("target-rewritten", message, anew(goal))


def _require_unmoved_branch(clone: Clone, goal: Goal) -> None:
    if (
        goal.branch
        and goal.clone == clone.identity
        and clone.git.resolve(f"refs/heads/{goal.branch}") not in (None, goal.submitted)
    ):
        message = (
            f"{goal.branch} has moved from {short(goal.submitted)} since it was handed in, and "
            f"so has {goal.target}."
        )
        raise GatepostError("branch-moved", message, anew(goal))


def anew(goal: Goal, step: str = "plan") -> str:
    """The command that has the change made again."""
    return (
        f"gatepost land {shlex.quote(goal.branch)}"
        if goal.branch
        else f"gatepost goal move {goal.id} {step}"
    )


def _replay(
    context: LandingContext, goal: Goal, base: str, fork: str, commits: list[Commit]
) -> Candidate | Conflict | AlreadyThere:
    """A rebase in the object store. Commits keep author and message; one that has become empty is dropped."""
    assert goal.source
    clone = context.clone
    policy = context.policy
    if any(len(commit.parents) != 1 for commit in commits):
        message = (
            f"{goal.target} has moved, and {goal.branch or goal.id} cannot be rebased because it "
            "contains merges."
        )
        next_command = (
            f"gatepost land --strategy merge {shlex.quote(goal.branch or goal.source.commit)}"
        )
        raise GatepostError("not-linear", message, next_command)
    head = base
    head_tree = clone.git.tree_of(base)
    for commit in commits:
        (parent,) = commit.parents
        forks_here = head == base and parent == fork
        tree, conflicts = merge(
            context, base if forks_here else stand_in(clone, head_tree, parent), commit.id
        )
        if conflicts:
            return Conflict(base, commits)
        if tree != head_tree or commit.tree == clone.git.tree_of(parent):
            head = make_commit(clone, policy, tree, [head], commit.message, commit.author)
            head_tree = tree
    return rebased(goal.source, base, head, head_tree)
