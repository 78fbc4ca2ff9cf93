"""Building the candidate: the history that is wanted, on an exact base, before anything judges it."""

import shlex

from msgspec import Struct

from gatepost.clone import Clone
from gatepost.config import Policy
from gatepost.core.error import GatepostError
from gatepost.core.goal import Candidate, Goal, Strategy
from gatepost.core.text import counted, short
from gatepost.landing.commits import Commit, commits_between, make_commit, tree_of


class Conflict(Struct, frozen=True):
    fork: str  # the commit from which the change is replayed
    paths: tuple[str, ...]


class AlreadyThere(Struct, frozen=True):
    """The base has all of the change."""


def strategy_of(goal: Goal, policy: Policy) -> Strategy:
    return goal.strategy or policy.land.strategy


def build(clone: Clone, policy: Policy, goal: Goal, base: str) -> Candidate | Conflict | AlreadyThere:
    source, strategy = goal.source, strategy_of(goal, policy)
    assert source
    fork = clone.git.attempt("merge-base", base, source.commit).text
    if fork == source.commit:
        return AlreadyThere()
    _require_descent(clone, goal, source, fork)
    if fork == base and (strategy == "rebase" or _has_shape(clone, strategy, base, source.commit)):
        return Candidate(base, source.commit, source.tree, source.rewrites)
    if fork != base:
        _require_unmoved_branch(clone, goal)
    commits = commits_between(clone, fork, source.commit)
    if strategy == "rebase":
        return _replay(clone, policy, goal, base, fork, commits)
    tree, conflicts = _merge(clone, base, source.commit)
    return Conflict(fork, conflicts) if conflicts else combine(clone, policy, goal, base, commits, tree)


def combine(
    clone: Clone, policy: Policy, goal: Goal, base: str, commits: list[Commit], tree: str
) -> Candidate | AlreadyThere:
    """The merge commit or the squashed commit that has this tree."""
    assert goal.source
    if tree == tree_of(clone, base):
        return AlreadyThere()
    if strategy_of(goal, policy) == "merge":
        message = f"Merge {goal.branch or goal.id} into {goal.target}"
        commit = make_commit(clone, policy, tree, [base, goal.source.commit], message)
        rewrite = f"Gatepost merged {short(goal.source.commit)} into {short(base)}"
    else:
        written = [commit for commit in commits if len(commit.parents) == 1] or commits
        message = "\n\n".join(commit.message.strip() for commit in written)
        commit = make_commit(clone, policy, tree, [base], message, written[0].author)
        rewrite = f"Gatepost squashed {counted(len(commits), 'commit')} up to {short(goal.source.commit)}"
    return Candidate(base, commit, tree, (*goal.source.rewrites, rewrite))


def rebased(source: Candidate, base: str, commit: str, tree: str) -> Candidate | AlreadyThere:
    rewrite = f"Gatepost rebased {short(source.commit)} from {short(source.base)} onto {short(base)}"
    return AlreadyThere() if commit == base else Candidate(base, commit, tree, (*source.rewrites, rewrite))


def _has_shape(clone: Clone, strategy: Strategy, base: str, commit: str) -> bool:
    first, *others = clone.git.text("rev-parse", f"{commit}^@").split()
    return first == base and bool(others) == (strategy == "merge")


def _require_descent(clone: Clone, goal: Goal, source: Candidate, fork: str) -> None:
    if not fork and not (clone.git.resolve(source.base) and clone.git.resolve(source.commit)):
        raise GatepostError("inputs-missing", f"The commits of {goal.id} are no longer in the repository.", _anew(goal))
    if not fork or not clone.git.is_ancestor(source.base, fork):
        message = f"{goal.target} no longer contains {short(source.base)}, on which {goal.id} was made."
        raise GatepostError("target-rewritten", message, _anew(goal))


def _require_unmoved_branch(clone: Clone, goal: Goal) -> None:
    if (
        goal.branch
        and goal.clone == clone.identity
        and clone.git.resolve(f"refs/heads/{goal.branch}") not in (None, goal.submitted)
    ):
        message = (
            f"{goal.branch} has moved from {short(goal.submitted)} since it was handed in, and so has {goal.target}."
        )
        raise GatepostError("branch-moved", message, _anew(goal))


def _anew(goal: Goal) -> str:
    return f"gatepost land {shlex.quote(goal.branch)}" if goal.branch else f"gatepost goal move {goal.id} plan"


def _replay(
    clone: Clone, policy: Policy, goal: Goal, base: str, fork: str, commits: list[Commit]
) -> Candidate | Conflict | AlreadyThere:
    """A rebase in the object store: each commit in turn is merged with the base, and keeps its author and message."""
    assert goal.source
    if any(len(commit.parents) != 1 for commit in commits):
        message = f"{goal.target} has moved, and {goal.branch or goal.id} cannot be rebased because it contains merges."
        raise GatepostError(
            "not-linear", message, f"gatepost land --strategy merge {shlex.quote(goal.branch or goal.source.commit)}"
        )
    head, head_tree = base, tree_of(clone, base)
    for commit in commits:
        tree, conflicts = _merge(clone, base, commit.id)
        if conflicts:
            return Conflict(fork, conflicts)
        if tree != head_tree:
            head, head_tree = make_commit(clone, policy, tree, [head], commit.message, commit.author), tree
    return rebased(goal.source, base, head, head_tree)


def _merge(clone: Clone, ours: str, theirs: str) -> tuple[str, tuple[str, ...]]:
    done = clone.git.attempt("merge-tree", "--write-tree", "--name-only", "--no-messages", "-z", ours, theirs)
    tree, *conflicts = done.text.rstrip("\0").split("\0")
    if not tree:
        raise GatepostError("git-failed", f"`git merge-tree` failed: {done.stderr}", "git --version")
    return tree, tuple(conflicts or ["a renamed directory"]) if done.code else ()
