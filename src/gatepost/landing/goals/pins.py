"""Keeping the commits that the ledger names from git's garbage collection.

A commit gets a ref, unless it holds a secret: `git push --mirror` would send that. It is then
withheld instead.
"""

from collections import defaultdict
from collections.abc import Iterable
from contextlib import suppress

from gatepost.core.goals.goal import Candidate, Goal
from gatepost.core.goals.history import Built, HistoryEntry
from gatepost.git.commits import list_commits
from gatepost.git.refs import refs
from gatepost.landing.context import LandingContext
from gatepost.landing.goals import steps
from gatepost.landing.goals.withheld import withhold
from gatepost.landing.leaks import leaks_in, leaks_of

PINS = "refs/gatepost/candidates/"
_SCANNED = "pins-scanned"


def pin(context: LandingContext, goal: Goal, candidate: Candidate) -> None:
    """Keep a commit. This comes before any mention of it in the ledger."""
    clean = False
    with suppress(Exception):  # the train scans it again, and there an error fails this goal alone
        clean = not leaks_of(context, candidate)
    if clean:
        _update_refs(context, f"update {PINS}{candidate.commit} {candidate.commit}\n")
    else:
        withhold(context.clone, goal, candidate.commit, context.target.last_seen())


def pinned(context: LandingContext, *options: str) -> set[str]:
    """Return the pinned commits. Options of `git for-each-ref` narrow them down."""
    return set(refs(context.clone.git, *options, PINS).values())


def unpin(context: LandingContext, commits: set[str]) -> None:
    _update_refs(context, "".join(f"delete {PINS}{commit}\n" for commit in commits))


def owners(goals: list[Goal], history: Iterable[HistoryEntry]) -> dict[str, list[Goal]]:
    """Return, for each commit that was handed in or built, the goals that name it."""
    by_number = {goal.number: goal for goal in goals}
    found = defaultdict[str, list[Goal]](list)
    for goal in goals:
        for commit in {
            goal.submitted,
            *(made.commit for made in (goal.source, goal.candidate, goal.draft) if made),
        }:
            found[commit].append(goal)
    for entry in history:
        if isinstance(entry.fact, Built):
            found[entry.fact.candidate.commit].append(by_number[entry.goal])
    return dict(found)


def unpin_secrets(context: LandingContext) -> None:
    """Take the refs away from commits with secrets, such as those that an earlier release pinned."""
    tip = context.target.last_seen()
    commits = list_commits(context.clone.git, f"--glob={PINS}*", "--not", tip)
    if not commits:
        return
    leaking = {leak.commit for leak in leaks_in(context, tip, commits)}
    if leaking:
        tainted = pinned(context, *(f"--contains={commit}" for commit in leaking))
        goals, rows = context.goals.everything()
        named_by = owners(goals, (row.entry for row in rows))
        for commit in tainted:
            for goal in named_by.get(commit, ()):
                if goal.step not in steps.FINAL:
                    withhold(context.clone, goal, commit, tip)
        unpin(context, tainted)


def unpin_secrets_once(context: LandingContext) -> None:
    """Run `unpin_secrets` at the first landing in a clone after an upgrade."""
    if not (context.clone.state / _SCANNED).exists():
        # Begun counts as done, so that a pin which crashes the scan holds up no landing. `gc` tries
        # again.
        with suppress(Exception):
            (context.clone.state / _SCANNED).touch()
            unpin_secrets(context)


def _update_refs(context: LandingContext, updates: str) -> None:
    context.clone.git.run(
        "-c", "core.filesRefLockTimeout=10000", "update-ref", "--stdin", stdin=updates.encode()
    )
