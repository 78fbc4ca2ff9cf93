"""Permits: while one of a session's calls may commit, git's hook holds that session's commits to its work's passes."""

from collections.abc import Sequence
from pathlib import Path

from gatepost.clone import Clone
from gatepost.core.digest import digest
from gatepost.core.error import Problem
from gatepost.work import commits, drafts, evidence, refusals, settle
from gatepost.work.guards.commit import judge_commit
from gatepost.work.records import Seat, Work
from gatepost.work.workplace import Workplace

_GIT_OPTIONS_WITH_VALUE = ("-C", "-c", "--git-dir", "--work-tree", "--namespace", "--config-env", "--attr-source")


def permit_file(clone: Clone, session: str) -> Path:
    """It only wakes the hook. Which tree is permitted is the ledger's to say."""
    return clone.state / "permits" / digest(session)[:32]


def grant(clone: Clone, session: str) -> None:
    file = permit_file(clone, session)
    file.parent.mkdir(exist_ok=True)
    file.touch()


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
        if (ref == "HEAD" or ref.startswith("refs/heads/")) and new.strip("0") and not new.startswith("ref:"):
            return new
    return None


def judge(place: Workplace, session: str, commit: str) -> Problem | None:
    seat = place.books.seat(session)
    work = place.books.work(seat.work)
    under_way = bool(place.under_way)
    problem = None if under_way else _on_authority(place, seat, work)
    if problem := problem or judge_commit(place.clone, commit, _replayed(place) if under_way else ()):
        return problem
    if work is None or work.finished or work.checkout != place.root:
        return None  # git is concluding a pull, which needs no work
    (made,) = commits.describe(place.clone.git, "--max-count=1", commit)
    with place.observing() as now:
        for call in reversed(place.books.calls.find(session=session, checkout=place.root)):
            if call.after is None or not call.reach.is_exact:
                settle.settle(place, call, now)
        work = settle.caught_up(place, work, now)
        if under_way:
            return evidence.on_resolution(place, work, now, made.tree)
        if problem := evidence.on_commit(place, work, now, made.tree):
            return problem
        commits.record(place, work, made)
    return None


def _on_authority(place: Workplace, seat: Seat, work: Work | None) -> Problem | None:
    if (problem := refusals.on_binding(seat, work)) or work is None:
        return problem
    if work.checkout != place.root:
        return refusals.other_checkout(work)
    return refusals.on_depth(work, accepted=drafts.is_accepted(work))


def _replayed(place: Workplace) -> list[str]:
    """The commits from which a rebase, a cherry-pick or a revert takes what it commits."""
    if place.under_way == ["MERGE_HEAD"]:
        return []
    return list(filter(None, map(place.clone.git.resolve, ("HEAD", "REBASE_HEAD", "CHERRY_PICK_HEAD", "REVERT_HEAD^"))))
