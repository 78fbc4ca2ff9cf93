"""Building the candidate: the history that is wanted, on an exact base, before anything judges it."""

import shlex

from msgspec import Struct

from gatepost.config import Policy
from gatepost.core.error import GatepostError
from gatepost.core.goals.goal import Candidate, Goal, LandingOutcome, Strategy
from gatepost.core.text import counted, short
from gatepost.git.commits import Commit
from gatepost.landing.commits import commits_between, make_commit, stand_in
from gatepost.landing.context import LandingContext, remake_command
from gatepost.landing.merge_detection import find_merged
from gatepost.landing.verify.merging import merge
from gatepost.landing.verify.squash import squashed_message
from gatepost.project.clone import Clone


class Conflict(Struct, frozen=True):
    """The change does not apply to the base without help."""

    ours: str  # the base, or for a merge a commit that stands in for it
    commits: list[Commit]  # what is to be applied to it


class AlreadyThere(Struct, frozen=True):
    """The base has all of the change."""


def strategy_of(goal: Goal, policy: Policy) -> Strategy:
    if goal.holds_others_commits:  # which are never rewritten
        return "merge"
    return goal.strategy or policy.land.strategy


def build(context: LandingContext, goal: Goal, base: str) -> Candidate | Conflict | AlreadyThere:
    """Put the goal's change on the base, by the goal's strategy. No checkout is touched."""
    clone = context.clone
    source = goal.source
    assert source
    strategy = strategy_of(goal, context.policy)
    fork = clone.git.attempt("merge-base", base, source.commit).text
    if fork == source.commit:
        return AlreadyThere()
    _require_descent(clone, goal, source, fork)
    if fork != base:
        _require_unmoved_branch(clone, goal)
    elif (
        strategy == "rebase"
        or goal.holds_others_commits
        or _has_shape(clone, strategy, base, source.commit)
    ):
        return Candidate(base, source.commit, source.tree, source.rewrites)

    commits = commits_between(clone, fork, source.commit)
    landed = _landed_part(context, base, commits)
    if landed:
        commits = commits_between(clone, fork, source.commit, landed)
    if not commits:
        return AlreadyThere()
    if strategy == "rebase":
        return _replay(context, goal, base, fork, commits)

    ours = base
    if landed:
        ours = stand_in(clone, clone.git.tree_of(base), landed, fork)
    merged = merge(context, ours, source.commit)
    if merged.has_conflicts:
        return Conflict(ours, commits)
    return combine(clone, context.policy, goal, base, commits, merged.tree)


def _landed_part(context: LandingContext, base: str, commits: list[Commit]) -> str | None:
    """Return the last of the commits that the base has in rewritten form.

    That happens because the user's branch is never moved. Merging those commits in again would
    cancel out a later commit that undoes part of them.
    """
    for commit in reversed(commits):
        if any(_is_on(context, goal, base) for goal in context.goals.submitted(commit.id)):
            return commit.id
    return None


def _is_on(context: LandingContext, goal: Goal, base: str) -> bool:
    """Return whether the base has a goal's candidate, or what a forge made of it."""
    git = context.clone.git
    if goal.candidate and git.is_ancestor(goal.candidate.commit, base):
        return True
    result = goal.result
    if result is None or not result.review_branch:
        return False
    if result.merged_as:
        return git.is_ancestor(result.merged_as, base)
    if not git.resolve(result.commit):
        return False
    return find_merged(git, base, result.base, result.commit).outcome is not LandingOutcome.OPEN


def combine(
    clone: Clone, policy: Policy, goal: Goal, base: str, commits: list[Commit], tree: str
) -> Candidate | AlreadyThere:
    """Make the merge commit or the squashed commit that has this tree."""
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
    """Return the candidate for a rebase that ended at `commit`."""
    if commit == base:
        return AlreadyThere()
    rewrite = (
        f"Gatepost rebased {short(source.commit)} from {short(source.base)} onto {short(base)}"
    )
    return Candidate(base, commit, tree, (*source.rewrites, rewrite))


def _has_shape(clone: Clone, strategy: Strategy, base: str, commit: str) -> bool:
    """Return whether a commit is already the merge, or the single commit, that is wanted."""
    first_parent, *other_parents = commits_between(clone, base, commit)[-1].parents
    return first_parent == base and bool(other_parents) == (strategy == "merge")


def _require_descent(clone: Clone, goal: Goal, source: Candidate, fork: str) -> None:
    if not fork and not (clone.git.resolve(source.base) and clone.git.resolve(source.commit)):
        raise GatepostError(
            "inputs-missing",
            f"The commits of {goal.id} are no longer in the repository.",
            remake_command(goal),
        )
    if not fork or not clone.git.is_ancestor(source.base, fork):
        message = (
            f"{goal.target} no longer contains {short(source.base)}, on which {goal.id} was made."
        )
        raise GatepostError("target-rewritten", message, remake_command(goal))


def _require_unmoved_branch(clone: Clone, goal: Goal) -> None:
    if not goal.branch or goal.clone != clone.identity:
        return
    if clone.git.resolve(f"refs/heads/{goal.branch}") not in (None, goal.submitted):
        message = (
            f"{goal.branch} has moved from {short(goal.submitted)} since it was handed in, and "
            f"so has {goal.target}."
        )
        raise GatepostError("branch-moved", message, remake_command(goal))


def _replay(
    context: LandingContext, goal: Goal, base: str, fork: str, commits: list[Commit]
) -> Candidate | Conflict | AlreadyThere:
    """Rebase in the object store. A commit keeps its author and message, unless it is now empty."""
    assert goal.source
    clone = context.clone
    if any(len(commit.parents) != 1 for commit in commits):
        message = (
            f"{goal.target} has moved, and {goal.branch or goal.id} cannot be rebased because it "
            "contains merges."
        )
        name = shlex.quote(goal.branch or goal.source.commit)
        raise GatepostError("not-linear", message, f"gatepost land --strategy merge {name}")
    head = base
    head_tree = clone.git.tree_of(base)
    for commit in commits:
        (parent,) = commit.parents
        ours = base
        if head != base or parent != fork:
            ours = stand_in(clone, head_tree, parent)
        merged = merge(context, ours, commit.id)
        if merged.has_conflicts:
            return Conflict(base, commits)
        became_empty = merged.tree == head_tree and commit.tree != clone.git.tree_of(parent)
        if not became_empty:
            head_tree = merged.tree
            head = make_commit(
                clone, context.policy, head_tree, [head], commit.message, commit.author
            )
    return rebased(goal.source, base, head, head_tree)
