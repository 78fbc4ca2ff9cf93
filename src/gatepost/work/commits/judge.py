"""Judging an agent's finished commit, from git's hook, before the branch moves."""

from collections.abc import Sequence

from gatepost.core.error import Problem
from gatepost.git.commits import list_commits
from gatepost.git.refs import updated_refs
from gatepost.work import evidence, refusals
from gatepost.work.calls import attribution, commit_log
from gatepost.work.checkout import WorkCheckout
from gatepost.work.guards.commit import guards_problem

_GIT_OPTIONS_WITH_VALUE = (
    "-C",
    "-c",
    "--git-dir",
    "--work-tree",
    "--namespace",
    "--config-env",
    "--attr-source",
)


def is_git_commit(argv: Sequence[str]) -> bool:
    """Return whether a git process is making a commit that can be refused.

    Refusing a merge, a rebase or a reset would leave it half done, so those are only recorded.
    """
    words = iter(argv[1:])
    for word in words:
        if word in _GIT_OPTIONS_WITH_VALUE:
            next(words, None)
        elif not word.startswith("-"):
            return word == "commit" or (word == "merge" and "--continue" in words)
    return False


def new_commit(updates: str) -> str | None:
    """Return the commit that a ref transaction is about to put on a branch or on HEAD."""
    for ref, commit in updated_refs(updates):
        if ref == "HEAD" or ref.startswith("refs/heads/"):
            return commit
    return None


def commit_problem(checkout: WorkCheckout, session: str, commit: str) -> Problem | None:
    """Return why a session may not put a commit on its branch. One that may is recorded."""
    record = checkout.ledger.session(session)
    work = checkout.ledger.work(record.work)
    concludes_a_merge = bool(checkout.under_way)  # or a rebase, or the like
    if not concludes_a_merge:
        problem = refusals.change_problem(record, work, checkout.root, commits=True)
        if problem:
            return problem
    problem = guards_problem(checkout.clone, commit, _replayed(checkout))
    if problem:
        return problem
    if work is None or work.finished or work.checkout != checkout.root:
        return None  # git is concluding a pull, which needs no work

    (made,) = list_commits(checkout.clone.git, "--max-count=1", commit)
    with checkout.observing() as now:
        for call in reversed(checkout.ledger.calls.find(session=session, checkout=checkout.root)):
            if call.after is None or not call.reach.is_exact:
                attribution.settle(checkout, call, now)
        work = attribution.caught_up(checkout, work, now)
        if concludes_a_merge:
            return evidence.resolution_problem(checkout, work, now, made.tree)
        problem = evidence.commit_problem(checkout, work, now, made.tree)
        if problem is None:
            commit_log.record(checkout, work, made)
        return problem


def _replayed(checkout: WorkCheckout) -> list[str]:
    """Return the commits from which a rebase, a cherry-pick or a revert takes what it commits."""
    if checkout.under_way in ([], ["MERGE_HEAD"]):
        return []
    names = ("HEAD", "REBASE_HEAD", "CHERRY_PICK_HEAD", "REVERT_HEAD^")
    commits = map(checkout.clone.git.resolve, names)
    return [commit for commit in commits if commit]
