"""Judging an agent's finished commit, from git's hook, before the branch moves."""

import time
from collections.abc import Mapping, Sequence

from msgspec.structs import replace

from gatepost.core.error import Problem
from gatepost.git.commits import Commit, list_commits
from gatepost.git.refs import updated_refs
from gatepost.work import evidence, implicit, refusals, target
from gatepost.work.calls import adoption, attribution, commit_log
from gatepost.work.checkout import WorkCheckout
from gatepost.work.commits import checking
from gatepost.work.commits.relay import Relay
from gatepost.work.guards.commit import guards_problem
from gatepost.work.snapshot import Snapshot
from gatepost.work.state.records import Work

_MENDED_BY_A_PASS = ("unverified", "files-left-out")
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


def open_work(checkout: WorkCheckout, session: str) -> None:
    """Open work for a commit that nothing foretold, such as a script's, where a change would."""
    record = checkout.ledger.session(session)
    work = checkout.ledger.work(record.work)
    has_work = refusals.change_problem(record, work, checkout.root, commits=True) is None
    calls = checkout.ledger.calls.find(session=session, checkout=checkout.root)
    if has_work or checkout.under_way or not any(call.opens for call in calls):
        return
    with checkout.observing():
        opened = implicit.open_or_continue(checkout, session, calls[0].before)
        for call in reversed(checkout.ledger.calls.find(session=session, checkout=checkout.root)):
            if opened and call.opens and call.after is None:
                checkout.ledger.calls.put(replace(call, work=opened.id))


def commit_problem(
    checkout: WorkCheckout, session: str, commit: str, env: Mapping[str, str], deadline: float
) -> Problem | None:
    """Return why a session may not put a commit on its branch. One that may is recorded.

    Checks that the commit starts get `env`, and are waited for until the time `deadline`.
    """
    open_work(checkout, session)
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
        work = _settled(checkout, session, work, now)
        problem = _tree_problem(checkout, work, now, made)
    if problem and problem.code in _MENDED_BY_A_PASS and checkout.policy.work.is_implicit:
        Relay(checkout, session).ask(made.tree, deadline)
        problem = checking.checks_problem(checkout, work, made.tree, env, deadline - time.time())
    if problem is None and not concludes_a_merge:
        commit_log.record(checkout, work, made)
    return problem


def _settled(checkout: WorkCheckout, session: str, work: Work, now: Snapshot) -> Work:
    """Return a work with what the session's calls have changed, up to the one that commits."""
    calls = checkout.ledger.calls.find(session=session, checkout=checkout.root)
    # Only the latest call can be the one that runs. The person may have declined any other.
    if calls and calls[0].after is None:
        calls[0] = adoption.adopt_agreed(checkout, calls[0])
    for call in reversed(calls):
        if call.after is None or not call.reach.is_exact:
            attribution.settle(checkout, call, now)
    return attribution.caught_up(checkout, work, now)


def _tree_problem(
    checkout: WorkCheckout, work: Work, now: Snapshot, made: Commit
) -> Problem | None:
    if checkout.under_way:
        return evidence.resolution_problem(checkout, work, now, made.tree)
    if checkout.policy.work.is_implicit:
        foreign = evidence.foreign_paths(checkout, work, now, made.tree)
        work = adoption.take_over_left(checkout, work, now, foreign)
    problem = target.policy_problem(checkout, now, made.tree)
    return problem or evidence.commit_problem(checkout, work, now, made.tree)


def _replayed(checkout: WorkCheckout) -> list[str]:
    """Return the commits from which a rebase, a cherry-pick or a revert takes what it commits."""
    if checkout.under_way in ([], ["MERGE_HEAD"]):
        return []
    names = ("HEAD", "REBASE_HEAD", "CHERRY_PICK_HEAD", "REVERT_HEAD^")
    commits = map(checkout.clone.git.resolve, names)
    return [commit for commit in commits if commit]
