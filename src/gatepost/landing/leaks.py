"""The secrets that landing a range of commits would publish."""

import shlex
from collections.abc import Sequence

from msgspec import Struct

from gatepost.checkouts.private_values import private_values
from gatepost.core.error import ErrorCode, GatepostError
from gatepost.core.goals.goal import Candidate, Goal
from gatepost.core.text import listed, printable, short
from gatepost.git.changes import Change, compare_each, own_changes
from gatepost.git.commits import Commit
from gatepost.landing.commits import commits_between
from gatepost.landing.context import LandingContext, reimplement_command
from gatepost.project.clone import Clone
from gatepost.project.secret_scan import Scanner
from gatepost.system import secrets


class Leak(Struct, frozen=True):
    """Where a secret is. It never holds the secret itself."""

    kind: str
    commit: str
    path: str  # empty when it is in the commit's message

    def __str__(self) -> str:
        return f"{self.kind} in {self.path or 'the message'} of {short(self.commit)}"


def leaks_of(context: LandingContext, candidate: Candidate) -> list[Leak]:
    """Return the secrets that a candidate's commits add."""
    commits = commits_between(context.clone, candidate.base, candidate.commit)
    return leaks_in(context, candidate.base, commits)


def leaks_in(context: LandingContext, base: str, commits: Sequence[Commit]) -> list[Leak]:
    """Return the secrets that each commit adds. A value that `base` holds already is no secret."""
    clone = context.clone
    scanner = Scanner(clone, context.policy.guards.exempt.secrets, private_values(clone), base)
    changes = _changes_by_commit(clone, commits)
    leaks = []
    with clone.git.objects:
        for commit in commits:
            for kind in scanner.kinds_in(commit.message):
                leaks.append(Leak(kind, commit.id, ""))
            for found in scanner.added_by(changes[commit.id]):
                leaks.append(Leak(found.kind, commit.id, printable(found.path)))
    return list(dict.fromkeys(leaks))


def _changes_by_commit(clone: Clone, commits: Sequence[Commit]) -> dict[str, list[Change]]:
    """Return each commit's own changes. One process lists them for all that have one parent."""
    ordinary = [commit for commit in commits if len(commit.parents) == 1]
    compared = compare_each(clone.git, [(commit.parents[0], commit.id) for commit in ordinary])
    changes = {commit.id: found for commit, found in zip(ordinary, compared, strict=True)}
    for commit in commits:
        if commit.id not in changes:
            changes[commit.id] = own_changes(clone.git, commit.id, commit.parents)
    return changes


def refuse_leaks(context: LandingContext, goal: Goal, leaks: Sequence[Leak]) -> None:
    """Raise the goal's error if there are any leaks."""
    if not leaks:
        return
    message = (
        f"The candidate holds a secret: {listed(map(str, leaks))}. It must leave every commit, "
        "not only the last. If it is only a fixture, list its path in `[guards] exempt.secrets` "
        "on the target."
    )
    next_command = reimplement_command(goal)
    if goal.branch:
        branch = shlex.quote(goal.branch)
        target = shlex.quote(context.target.label)
        next_command = f"git rebase --interactive {target} {branch} && gatepost land {branch}"
    raise GatepostError(ErrorCode.SECRET, message, next_command)


def without_secrets(clone: Clone, text: str) -> str:
    """Return a text without the secrets of known formats and those of the user's included files."""
    return secrets.redact(text, known=[private.value for private in private_values(clone)])
