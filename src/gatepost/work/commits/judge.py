"""Judging an agent's finished commit, from git's hook, before the branch moves."""

from collections.abc import Sequence

from gatepost.core.error import Problem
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
    """Aborting a merge, a rebase or a reset would leave it half done, so those are only recorded."""
    words = iter(argv[1:])
    for word in words:
        if word in _GIT_OPTIONS_WITH_VALUE:
            next(words, None)
        elif not word.startswith("-"):
            return word == "commit" or (word == "merge" and "--continue" in words)
    return False


def new_commit(updates: str) -> str | None:
    """The commit that a ref transaction is about to put on a branch or on HEAD."""
    for _, new, ref in (line.split(" ", 2) for line in updates.split("\n") if line):
        if (
            (ref == "HEAD" or ref.startswith("refs/heads/"))
            and new.strip("0")
            and not new.startswith("ref:")
        ):
            return new
    return None


def commit_problem(checkout: WorkCheckout, session: str, commit: str) -> Problem | None:
    record = checkout.ledger.session(session)
    work = checkout.ledger.work(record.work)
    under_way = bool(checkout.under_way)
    problem = (
        None if under_way else refusals.change_problem(record, work, checkout.root, commits=True)
    )
    if problem := problem or guards_problem(
        checkout.clone, commit, _replayed(checkout) if under_way else ()
    ):
        return problem
    if work is None or work.finished or work.checkout != checkout.root:
        return None  # git is concluding a pull, which needs no work
    (made,) = commit_log.describe(checkout.clone.git, "--max-count=1", commit)
    with checkout.observing() as now:
        for call in reversed(checkout.ledger.calls.find(session=session, checkout=checkout.root)):
            if call.after is None or not call.reach.is_exact:
                attribution.settle(checkout, call, now)
        work = attribution.caught_up(checkout, work, now)
        if under_way:
            return evidence.resolution_problem(checkout, work, now, made.tree)
        if problem := evidence.commit_problem(checkout, work, now, made.tree):
            return problem
        commit_log.record(checkout, work, made)
    return None


def _replayed(checkout: WorkCheckout) -> list[str]:
    """The commits from which a rebase, a cherry-pick or a revert takes what it commits."""
    if checkout.under_way == ["MERGE_HEAD"]:
        return []
    return list(
        filter(
            None,
            map(
                checkout.clone.git.resolve,
                ("HEAD", "REBASE_HEAD", "CHERRY_PICK_HEAD", "REVERT_HEAD^"),
            ),
        )
    )
