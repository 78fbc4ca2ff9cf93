"""The secrets that landing a range of commits would publish."""

import shlex
from collections.abc import Sequence

from msgspec import Struct

from gatepost.checkouts.private_values import private_values
from gatepost.core.error import ErrorCode, GatepostError
from gatepost.core.goals.goal import Candidate, Goal
from gatepost.core.text import listed, printable, short
from gatepost.git.changes import compare_each, own_changes
from gatepost.landing.commits import Commit, commits_between
from gatepost.landing.context import LandingContext
from gatepost.project.secret_scan import Scanner


class Leak(Struct, frozen=True):
    kind: str
    commit: str
    path: str  # empty when it is in the commit's message


def leaks_of(context: LandingContext, candidate: Candidate) -> list[Leak]:
    return leaks_in(
        context, candidate.base, commits_between(context.clone, candidate.base, candidate.commit)
    )


def leaks_in(context: LandingContext, base: str, commits: Sequence[Commit]) -> list[Leak]:
    """Return the secrets that each commit adds. A value that `base` holds already is no secret."""
    git = context.clone.git
    scanner = Scanner(
        context.clone, context.policy.guards.exempt.secrets, private_values(context.clone), base
    )
    plain = {commit.id: commit.parents[0] for commit in commits if len(commit.parents) == 1}
    changes_of = dict(
        zip(plain, compare_each(git, ((parent, id) for id, parent in plain.items())), strict=True)
    )
    leaks: list[Leak] = []
    with git.objects:
        for commit in commits:
            changes = (
                changes_of[commit.id]
                if commit.id in plain
                else own_changes(git, commit.id, commit.parents)
            )
            leaks += (Leak(kind, commit.id, "") for kind in scanner.kinds_in(commit.message))
            leaks += (
                Leak(found.kind, commit.id, printable(found.path))
                for found in scanner.added_by(changes)
            )
    return list(dict.fromkeys(leaks))


def refuse_leaks(context: LandingContext, goal: Goal, leaks: Sequence[Leak]) -> None:
    if not leaks:
        return
    found = (
        f"{leak.kind} in {leak.path or 'the message'} of {short(leak.commit)}" for leak in leaks
    )
    message = (
        f"The candidate holds a secret: {listed(found)}. It must leave every commit, not only "
        "the last."
    )
    message += " If it is only a fixture, list its path in `[guards] exempt.secrets` on the target."
    branch = shlex.quote(goal.branch)
    rewrite = (
        f"git rebase --interactive {shlex.quote(context.target.label)} {branch} && gatepost land "
        f"{branch}"
    )
    raise GatepostError(
        ErrorCode.SECRET,
        message,
        rewrite if goal.branch else f"gatepost goal move {goal.id} implement",
    )
